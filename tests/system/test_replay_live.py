import json
import shutil

from tests.support import BAD, CHANNELS, PATIENCE_S, feed, saved, train, write_config

DERIVED = """
[derived]
make = { formula = "co_make", area_m2 = 10, limits = { warning = "> 15" } }
"""


def test_a_live_run_its_journal_and_its_export_give_the_same_verdicts(
    tmp_path, gas_model, cable, start_daemon
):
    shutil.copy(gas_model, tmp_path)
    device = "warmup_s = 0.3\nstale_s = 30"  # nothing is sent while a console starts, which can be slow
    config = write_config(tmp_path, model="mine.lssvm", device=device, rest=CHANNELS + DERIVED, hold_s=0.3)
    live = []

    def start():
        daemon = start_daemon(config)
        until = daemon.until

        def noting(wanted, meanwhile):
            test = wanted if callable(wanted) else lambda verdict: verdict["state"] == wanted
            return until(lambda verdict: live.append(verdict) or test(verdict), meanwhile)

        daemon.until = noting
        return daemon

    def stop(daemon):
        daemon.process.terminate()
        daemon.process.wait(PATIENCE_S)

    def says(text):
        return lambda verdict: any(text in reason for reason in verdict["reasons"])

    daemon = start()
    feed(daemon, cable, says("warming"))
    feed(daemon, cable, "ok")
    feed(daemon, cable, says("make "), co=10, wind_speed=3)
    feed(daemon, cable, "alarm", **BAD)
    feed(daemon, cable, says("clearing"))
    daemon.until(lambda verdict: verdict["channels"]["ch4"]["age_s"] > 0.3, lambda: None)
    feed(daemon, cable, "ok")
    feed(daemon, cable, "alarm", co=2000)
    feed(daemon, cable, says("latched"))
    daemon.console("ack")
    feed(daemon, cable, "ok")
    feed(daemon, cable, lambda verdict: verdict["fault"] and verdict["alarm"], wind_speed=-3)
    feed(daemon, cable, "ok")
    daemon.console("inhibit", "ch4", "5m")
    feed(daemon, cable, lambda verdict: verdict["channels"]["ch4"]["value"] == 2, ch4=2)
    feed(daemon, cable, lambda verdict: verdict["channels"]["ch4"]["value"] < 2)
    daemon.console("inhibit", "ch4", "off")
    feed(daemon, cable, "ok")
    daemon.console("inhibit", "o2", "5m")  # which the restart ends
    feed(daemon, cable, "alarm", co=2000)
    stop(daemon)
    daemon = start()
    feed(daemon, cable, says("warming"))
    feed(daemon, cable, says("latched"))
    daemon.console("ack")
    feed(daemon, cable, "ok")
    stop(daemon)

    def gist(verdict):
        channels = [(c["quality"], c["inhibited_s"]) for c in verdict["channels"].values()]
        return str([verdict["state"], verdict["class"], verdict["sounding"], channels])

    exported = daemon.console("export", "readings").stdout
    recorded = [tuple(line.split(",")[1:3]) for line in exported.splitlines()[1:]]
    for log in (tmp_path / "state/journal.db", saved(tmp_path, exported)):
        result = train("replay", config, log, "--jsonl")
        replayed = list(map(json.loads, result.stdout.splitlines()))
        assert [(verdict["state"], verdict["class"] or "") for verdict in replayed] == recorded
        # The test stops listening a moment before each stop, so the journal may hold a few more.
        remaining = map(gist, replayed)
        assert all(gist(verdict) in remaining for verdict in live)
        assert "class in every row" in result.stderr
    assert {state for state, _ in recorded} == {"ok", "warning", "fault", "alarm"}
