"""A simulated relay board that is cut off, deaf or stuck, and a daemon that stops or is killed."""

import math
import re
import time
from pathlib import Path

import pytest

from tests.relay_bench import POWER, SIREN, SPARE, SimulatedBoard, adding, reasons, said, wait_for

UNIT = Path(__file__).parents[2] / "systemd/firedamp.service"
HEARTBEAT = adding("outputs", f'beat = {{ device = "board", relay = {SPARE}, role = "heartbeat" }}')


def after_the_exit(bench):
    """Run the service's own ExecStopPost, with the installed command and the bench's config."""
    (line,) = (line for line in UNIT.read_text().splitlines() if line.startswith("ExecStopPost="))
    program, *words, _config = line.split()
    return bench.run(Path(program).name, *words, bench.config)


def trip_events(bench):
    changes = (event["data"] for event in bench.events("output"))
    return [change["energised"] for change in changes if change["output"] == "power"]


@pytest.mark.parametrize("declared", [True, False], ids=["echo in the config", "echo not in the config"])
def test_an_echo_from_a_cut_cable_never_passes_for_a_release(bench, declared):
    bench.board.echoes = declared
    bench.power_up(("unit_id = 9", f"unit_id = 9, echo = {str(declared).lower()}"))
    bench.board.echoes = bench.board.cut = True
    bench.gas(2.0)
    verdict = bench.until(lambda verdict: verdict["fault"])
    assert "power cannot be switched" in reasons(verdict) and verdict["relays"]["power"] is None
    assert "power UNKNOWN" in bench.command("outputs")
    assert bench.board.is_on(POWER) and trip_events(bench) == [True]
    bench.board.echoes = declared
    bench.board.cut = False
    bench.wait_for_coil(POWER, False)


def test_a_cut_cable_is_a_fault_in_clean_air_too(bench):
    bench.board.echoes = True
    bench.power_up(("unit_id = 9", "unit_id = 9, echo = true"))
    bench.board.cut = True
    assert "cannot be switched" in reasons(bench.until(lambda verdict: verdict["fault"]))


def test_a_release_that_is_lost_as_the_daemon_stops_is_sent_again(bench):
    bench.power_up()
    bench.board.releases_to_lose = 1
    assert bench.stop() == 0
    assert bench.board.releases_to_lose == 0 and bench.board.changes(POWER) == [True, False]
    assert trip_events(bench) == [True, False]


def test_a_release_that_never_arrives_as_the_daemon_stops_is_an_error_and_an_event(bench):
    bench.power_up()
    bench.board.releases_to_lose = math.inf
    assert bench.stop() == 1
    assert re.search("Error: power.* could not be released", bench.daemon.log.read_text())
    assert any("power could not be released" in event["text"] for event in bench.events("fault"))
    assert bench.board.is_on(POWER) and trip_events(bench) == [True]


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda bench: None,
        lambda bench: bench.edit(("[outputs]", "[outputs")),
        lambda bench: bench.edit(("range", "rnage")),
        lambda bench: bench.edit((f"relay = {POWER}", "relay = 5")),
        lambda bench: bench.config.write_text(bench.config.read_text().partition("[outputs]")[0]),
        lambda bench: bench.config.unlink(),
    ],
    ids=["the same", "not TOML", "a wrong key", "another relay", "no outputs", "deleted"],
)
def test_the_service_releases_the_trip_after_a_kill_whatever_the_config_has_become(bench, meanwhile):
    bench.power_up()
    meanwhile(bench)
    bench.daemon.kill()
    assert bench.board.is_on(POWER)
    result = after_the_exit(bench)
    assert result.returncode == 0 and "released" in said(result), said(result)
    assert bench.board.changes(POWER) == [True, False]


def test_the_power_returns_by_itself_after_a_kill_and_the_journal_has_the_cut(bench):
    bench.power_up()
    bench.command("ack")  # which waits for the disk
    bench.daemon.kill()
    after_the_exit(bench)
    bench.power_up()
    assert bench.board.changes(POWER) == [True, False, True]
    wait_for(lambda: trip_events(bench) == [True, False, True], "the cut in the journal")


def test_release_says_so_when_the_board_is_dead(bench):
    bench.power_up()
    bench.daemon.kill()
    bench.board.cut = True
    result = after_the_exit(bench)
    assert result.returncode == 1 and f"relay {POWER} of board" in result.stderr
    assert "may still be energised" in result.stderr and not result.stdout


def test_release_is_refused_while_a_daemon_runs(bench):
    bench.power_up()
    result = after_the_exit(bench)
    assert result.returncode == 1 and "edge-daemon is running" in result.stderr
    assert bench.board.changes(POWER) == [True]


@pytest.mark.parametrize("trouble", ["welded", "cut off"])
def test_the_heartbeat_stops_when_the_trip_cannot_be_released(bench, trouble):
    watchdog = SimulatedBoard(bench.folder / "other-bus")
    bench.callback(watchdog.unplug)
    bench.power_up(
        adding("devices", 'other = { driver = "modbus", port = "other-bus", unit_id = 9 }'),
        adding("outputs", f'beat = {{ device = "other", relay = {SPARE}, role = "heartbeat" }}'),
    )
    wait_for(lambda: len(watchdog.changes(SPARE)) >= 2, "a heartbeat")
    bench.board.welded = {POWER}
    bench.board.cut = trouble == "cut off"
    bench.gas(3.0)
    bench.until(lambda verdict: "power cannot be switched" in reasons(verdict))
    bench.watch(2.0)
    assert bench.board.is_on(POWER) and time.monotonic() - watchdog.history[-1].at > 1.5  # three beats
    beats = len(watchdog.history)
    bench.board.welded = set()
    bench.board.cut = False
    bench.wait_for_coil(POWER, False)
    bench.wait_for_coil(SIREN, True)
    wait_for(lambda: len(watchdog.history) > beats, "the heartbeat return")


def test_a_heartbeat_that_a_busy_line_holds_up_is_a_fault_and_the_trip_must_prove_itself_again(bench):
    bench.board.transmitters = {1: 0.3}
    registers = 'registers.slow = { address = 0, type = "uint16", scale = 0.01 }'
    bench.power_up(
        HEARTBEAT,
        adding("devices", f'slow = {{ driver = "modbus", port = "bus", timeout_s = 2.4, {registers} }}'),
        adding("channels", 'slow = { device = "slow", unit = "m", range = [0, 5] }'),
    )
    bench.gas(1.2)
    bench.board.transmitters = {}
    bench.until(lambda verdict: "beat cannot be switched: its edges are late" in reasons(verdict))
    bench.board.transmitters = {1: 0.3}
    bench.wait_for_coil(POWER, False)


@pytest.mark.parametrize("command", ["check", "doctor"])
def test_a_trip_with_no_heartbeat_is_named(bench, command):
    def answer():
        return said(
            bench.run("edge-daemon", "check", bench.config) if command == "check" else bench.console(command)
        )

    assert "no heartbeat, so power can stay energised" in answer()
    bench.edit(HEARTBEAT)
    after = answer()
    assert "no heartbeat" not in after and "board" in after


def test_a_start_releases_a_relay_that_the_last_run_left_on_and_the_config_has_lost(bench):
    bench.power_up()
    wait_for(lambda: trip_events(bench), "the record of the power")
    bench.daemon.kill()
    bench.edit((f"relay = {POWER}", f"relay = {SPARE}"))
    bench.start()
    bench.wait_for_coil(POWER, False)
    wait_for(lambda: f"relay {POWER} is released" in str(bench.events("output")), "the record of the cut")


def test_a_start_reports_once_a_relay_that_was_left_on_with_a_board_that_the_config_has_lost(bench):
    bench.power_up()
    wait_for(lambda: trip_events(bench), "the record of the power")
    bench.daemon.kill()
    bench.edit(("unit_id = 9", "unit_id = 8"))
    for reported in (True, False):
        bench.start()
        assert ("was last seen energised" in reasons(bench.until(lambda verdict: True))) == reported
        bench.command("ack")
        bench.daemon.kill()
