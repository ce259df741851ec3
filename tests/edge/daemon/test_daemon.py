import os
import resource
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from tests.support import EXAMPLES, PATIENCE_S, SAFE, feed, installed, run, write_config


def test_alarm_unplug_and_recovery(tmp_path, either_format, cable, start_daemon):
    daemon = start_daemon(write_config(tmp_path, model=either_format))
    assert daemon.until(lambda verdict: True)["state"] == "fault"
    verdict = feed(daemon, cable, "ok")
    assert (verdict["class"], verdict["simulated"]) == ("1", False) and verdict["latency_ms"] > 0
    feed(daemon, cable, "alarm", ch4=1.8)
    cable.unplug()
    verdict = daemon.until(lambda verdict: verdict["fault"])
    assert (verdict["state"], verdict["channels"]["ch4"]["quality"]) == ("alarm", "offline")
    why = daemon.console("why").stdout
    assert "ch4 1.8 %vol >= 1.5" in why and "ch4 is offline" in why
    cable.plug()
    feed(daemon, cable, "ok")
    daemon.process.send_signal(signal.SIGTERM)
    assert daemon.process.wait(PATIENCE_S) == 0


def test_a_latched_alarm_outlives_a_kill_until_acknowledged(tmp_path, cable, start_daemon):
    daemon = start_daemon(write_config(tmp_path))
    feed(daemon, cable, "alarm", co=1999)
    assert "No alarm has ended" in daemon.console("ack").stdout
    daemon.kill()
    cable.unplug()
    cable.plug()
    daemon = start_daemon(daemon.config)
    assert daemon.until(lambda verdict: True)["state"] == "alarm"
    assert feed(daemon, cable, lambda verdict: not verdict["fault"])["state"] == "alarm"
    assert "Ended: co went over its range" in daemon.console("ack").stdout
    feed(daemon, cable, "ok")


def test_saved_alarms_that_have_vanished_are_a_fault(tmp_path, cable, start_daemon):
    daemon = start_daemon(write_config(tmp_path))
    feed(daemon, cable, "ok")
    daemon.process.terminate()
    daemon.process.wait()
    (tmp_path / "state/alarms.json").unlink()
    verdict = feed(start_daemon(daemon.config), cable, lambda v: v["channels"]["ch4"]["quality"] == "good")
    assert verdict["state"] == "fault" and "alarms.json" in verdict["reasons"][0]


def test_unreadable_state_is_a_fault_through_restarts_until_acknowledged(tmp_path, cable, start_daemon):
    (tmp_path / "state").mkdir()
    (tmp_path / "state/alarms.json").write_text("garbage")
    for _ in range(2):
        daemon = start_daemon(write_config(tmp_path))
        verdict = feed(daemon, cable, lambda verdict: verdict["channels"]["ch4"]["quality"] == "good")
        assert verdict["state"] == "fault" and "could not be read" in verdict["reasons"][0]
        daemon.process.terminate()
        daemon.process.wait()
    assert [path.read_text() for path in tmp_path.glob("state/*unreadable*")] == ["garbage"]
    daemon = start_daemon(daemon.config)
    feed(daemon, cable, lambda verdict: len(verdict["reasons"]) == 1)
    daemon.console("ack")
    feed(daemon, cable, "ok")


def test_limits_outlive_a_damaged_model_and_an_unusable_state_dir(tmp_path, gas_model, cable, start_daemon):
    (tmp_path / "cut.lssvm").write_bytes(gas_model.read_bytes()[:-9])
    (tmp_path / "state").write_text("a file in the folder's place")
    config = write_config(tmp_path, model="cut.lssvm")
    assert "cut.lssvm: the checksum is wrong" in run("edge-daemon", "check", config).stderr
    verdict = feed(start_daemon(config), cable, "alarm", ch4=2)
    assert "cut.lssvm" in str(verdict["reasons"]) and "cannot be saved" in str(verdict["reasons"])


def test_the_binary_model_never_imports_onnxruntime(tmp_path, gas_model, cable, start_daemon):
    (tmp_path / "onnxruntime.py").write_text("import os; os.abort()")
    daemon = start_daemon(write_config(tmp_path, model=gas_model), env={"PYTHONPATH": str(tmp_path)})
    assert feed(daemon, cable, "ok")["class"] == "1"


def test_no_library_starts_a_thread_or_leaves_a_file(tmp_path, either_format, cable, start_daemon):
    env = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / ".cache"), "ORT_DISABLE_TELEMETRY": None}
    daemon = start_daemon(write_config(tmp_path, model=either_format), env=env)
    feed(daemon, cable, "ok")
    ours = ["loop", "reader", "state writer", "journal writer", "stdout", "stderr", "console server"]
    assert len(list(Path(f"/proc/{daemon.process.pid}/task").iterdir())) == len(ours)
    assert not (tmp_path / ".cache").exists()


def test_data_that_is_not_understood_is_named(tmp_path, cable, start_daemon):
    daemon = start_daemon(write_config(tmp_path))
    verdict = daemon.until(lambda v: "baud" in v["reasons"][0], lambda: os.write(cable.far, b"\xf0\x1b[2J\n"))
    assert verdict["state"] == "fault"


def test_a_second_daemon_is_refused(tmp_path, cable, start_daemon):
    first = start_daemon(write_config(tmp_path))
    feed(first, cable, "ok")
    second = run("edge-daemon", "run", first.config)
    assert second.returncode == 1 and "another edge-daemon" in second.stderr
    assert first.console("status").returncode == 0


def test_overruns_are_counted_and_reported(tmp_path, cable, start_daemon):
    daemon = start_daemon(write_config(tmp_path, 'limits = "us"\nlatency_budget_ms = 1e-6'))
    feed(daemon, cable, "ok")
    assert " 0 overruns" not in daemon.console("latency").stdout
    assert "latency overrun" in daemon.log.read_text()


def test_systemd_hears_ready_watchdog_and_stopping(tmp_path, start_daemon):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0firedamp-test-{os.getpid()}")
        systemd.settimeout(PATIENCE_S)
        env = {"NOTIFY_SOCKET": f"@firedamp-test-{os.getpid()}", "WATCHDOG_USEC": "200000"}
        daemon = start_daemon(write_config(tmp_path), env=env)  # its port is absent, which is no exit
        messages = iter(lambda: systemd.recv(999), None)
        assert next(messages) == b"READY=1"
        assert all(b"WATCHDOG=1" in messages for _ in range(3))
        daemon.process.terminate()
        assert b"STOPPING=1" in messages


def test_a_reader_who_stops_and_idle_clients_delay_nothing(tmp_path, cable, start_daemon):
    config = write_config(tmp_path)
    command = [installed("edge-daemon"), "run", config, "--jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            while b'"state":"ok"' not in process.stdout.readline():
                cable.send(SAFE)
            idle = [socket.socket(socket.AF_UNIX) for _ in range(20)]
            for client in idle:
                client.connect(f"/proc/self/fd/{os.open(tmp_path / 'state', os.O_RDONLY)}/console.sock")
            for _ in range(3000):  # far more output than the pipe holds
                cable.send(SAFE)
            cable.send(SAFE | {"ch4": 2})
            assert any("ALARM" in run("edge-console", "--config", config, "status").stdout for _ in range(20))
        finally:
            process.terminate()
        assert process.wait(PATIENCE_S) == 0


def test_simulated_devices_are_marked_and_leave_real_alarms_alone(tmp_path, gas_model, start_daemon):
    shutil.copy(gas_model, tmp_path)
    config = tmp_path / "gateway.toml"
    script = "[simulation]\nunplugged = { node = [[1.5, 2]], adc = [[1.5, 2.5]] }"
    config.write_text(
        (EXAMPLES / "gateway.toml").read_text("utf-8").split("[simulation]")[0] + script, "utf-8"
    )
    daemon = start_daemon(config, "--simulate")
    daemon.until(lambda verdict: verdict["channels"]["h2s"]["quality"] == "offline")
    verdict = daemon.until("ok")
    assert verdict["simulated"] and verdict["channels"]["h2s"]["simulated"]
    for command in ("status", "sensors", "why", "ack", "model", "latency", "ports"):
        assert "SIMULATED" in daemon.console(command).stdout
    assert all("SIMULATED" in line for line in daemon.log.read_text().splitlines())
    assert not (tmp_path / "state/alarms.json").exists()


def test_each_reported_event_outlives_a_kill(tmp_path, cable, start_daemon):
    daemon = start_daemon(write_config(tmp_path))
    feed(daemon, cable, "alarm", ch4=1.2)
    reported = daemon.events()
    daemon.kill()
    daemon = start_daemon(daemon.config)
    daemon.until("alarm")
    daemon.process.terminate()
    daemon.process.wait()
    events = daemon.events()
    assert events[: len(reported)] == reported
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    kinds = [event["kind"] for event in events if event["kind"] in ("start", "alarm", "stop")]
    assert kinds == ["start", "alarm", "start", "alarm", "stop"]


@pytest.mark.parametrize("while_running", [False, True])
def test_a_corrupt_journal_is_a_fault_and_is_set_aside(tmp_path, cable, start_daemon, while_running):
    daemon = start_daemon(write_config(tmp_path))
    feed(daemon, cable, "ok")
    daemon.console("ack")  # which waits for the journal
    if not while_running:
        daemon.process.terminate()
        daemon.process.wait()
    (tmp_path / "state/journal.db").write_bytes(b"garbage" * 2000)
    daemon = daemon if while_running else start_daemon(daemon.config)
    feed(
        daemon,
        cable,
        lambda verdict: verdict["alarm"] and "journal was corrupt" in str(verdict["reasons"]),
        ch4=2,
    )
    assert any(path.read_bytes() == b"garbage" * 2000 for path in tmp_path.glob("state/journal.corrupt-*"))
    daemon.console("ack")
    assert any("corrupt" in event["text"] for event in daemon.events("fault"))


def test_a_full_disk_is_a_fault_that_ends_by_itself(tmp_path, cable, start_daemon):
    daemon = start_daemon(write_config(tmp_path))
    feed(daemon, cable, "ok")
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    feed(
        daemon,
        cable,
        lambda verdict: verdict["alarm"] and "cannot be written" in str(verdict["reasons"]),
        ch4=1.2,
    )
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    feed(daemon, cable, "ok")
    assert len(daemon.events("alarm")) == 1


def test_a_reload_takes_a_good_config_and_outlives_a_bad_one(tmp_path, cable, start_daemon):
    daemon = start_daemon(write_config(tmp_path))
    feed(daemon, cable, "alarm", ch4=1.2)
    good = daemon.config.read_text("utf-8")
    daemon.config.write_text(good.replace("range", "rnage"), "utf-8")
    result = daemon.console("reload")
    assert result.returncode == 1 and "rnage" in result.stdout and "ALARM" in daemon.console("status").stdout
    daemon.config.write_text(good.replace('"cn"', '"us"').replace('"port"', '"port"\nbaud = 9600'), "utf-8")
    daemon.process.send_signal(signal.SIGHUP)
    verdict = feed(daemon, cable, lambda verdict: "30 CFR" in verdict["reasons"][0], ch4=1.2)
    assert not verdict["fault"] and feed(daemon, cable, "warning", co=7)
    assert [event["kind"] for event in daemon.events("alarm", "start")] == ["start", "alarm"]
