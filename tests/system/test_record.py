"""What an investigator finds in the journal afterwards."""

import json
import os
import tempfile
import time
from pathlib import Path

import pytest

from tests.relay_bench import CLEAN, POWER, Bench, Typist, methane_channel

SERVICE, MEMBER = 61001, 61002  # each is a user, and a group of its own

# The interpreter may lie where other users cannot read, so everything is loaded before the change of user.
AS_ANOTHER_USER = f"""
import contextlib, importlib, os, pkgutil
import click


def main(*arguments, real=click.Command.main, **options):
    for name in ("edge", "firmware_bridge"):
        for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{{name}}."):
            if not module.name.startswith("edge.model.routine."):  # only Cython reads those
                with contextlib.suppress(ImportError):
                    importlib.import_module(module.name)
    import encodings.utf_8_sig
    from edge.config.gateway import read_config
    from pathlib import Path

    read_config(Path(__file__).parents[1] / "gateway.toml")  # and with it the preset
    user = int(os.environ["RUN_AS"])
    os.setgroups([{SERVICE}])
    os.setgid(user)
    os.setuid(user)
    os.umask(0o007 if user == {SERVICE} else int(os.environ["MEMBERS_UMASK"]))
    return real(*arguments, **options)


click.Command.main = main
"""


@pytest.fixture
def shared_bench():
    """The service has a user of its own, and a technician belongs to its group."""
    if os.geteuid() != 0:
        pytest.skip("only root can run commands as other users")
    with tempfile.TemporaryDirectory() as folder, Bench(Path(folder)) as bench:
        bench.folder.chmod(0o755)
        bench.state.mkdir()
        for path in (bench.state, bench.head.cable.path, bench.board.cable.path):
            os.chown(path, SERVICE, SERVICE)
        bench.customise(AS_ANOTHER_USER)
        bench.env |= {"RUN_AS": str(SERVICE), "MEMBERS_UMASK": str(0o022)}
        yield bench


def highest_stored(bench):
    return max(float(trend["max"]) for trend in bench.export("trends") if trend["max"])


def actions_of(bench):
    return [json.loads(row["# actions"]) for row in bench.export("readings") if row["# actions"]]


def test_a_new_peak_in_an_alarm_is_on_the_disk_within_two_seconds(bench):
    bench.power_up()
    bench.gas(1.6)
    # A young daemon stores its readings at 2, 4 and 8 s anyway, so the ramp comes just after the second.
    bench.watch(4.2)
    for value in (2.2, 3.0, 3.8, 4.6):
        bench.gas(value)
    time.sleep(2)
    bench.daemon.kill()
    assert highest_stored(bench) == 4.6


def test_an_alarms_end_has_its_peak_and_length_and_each_relay_change_is_an_event(bench):
    bench.power_up(('"face"', '"return"'))
    for value in (1.05, 2.6, 1.2, 0.93):
        bench.gas(value)
        bench.watch()
    bench.wait_for_coil(POWER, True)
    bench.until(lambda verdict: verdict["relays"] == {"power": True, "siren": False})
    bench.stop()
    events = bench.events()
    (alarm,) = (event for event in events if event["kind"] == "alarm")
    (end,) = (event for event in events if event["kind"] == "clear")
    assert end["data"]["peak"] == 2.6 and "2.6" in end["text"] and "1.2 %" not in end["text"]
    assert end["data"]["seconds"] == pytest.approx(end["time"] - alarm["time"], abs=0.2)
    changes = [event["data"] for event in events if event["kind"] == "output"]
    for coil, name in enumerate(["power", "siren"]):
        assert [each["energised"] for each in changes if each["output"] == name] == bench.board.changes(coil)
    assert bench.board.changes(POWER) == [True, False, True, False]


def test_gas_during_an_inhibit_is_stored_and_marked(bench):
    bench.power_up()
    bench.command("inhibit", "ch4")
    bench.gas(4.2)
    bench.gas(CLEAN)
    bench.stop()
    (peak,) = bench.events("peak")
    assert peak["data"]["peak"] == 4.2 and "inhibited" in peak["text"]
    assert any(actions.get("inhibited") == {"ch4": 4.2} for actions in actions_of(bench))
    assert any(trend["max"] == "4.2" and "inhibited" in trend["troubles"] for trend in bench.export("trends"))


@pytest.mark.parametrize("around", [CLEAN, 2.0], ids=["in clean air", "in an alarm"])
def test_a_spike_during_an_overload_is_stored_and_marked(bench, around):
    bench.power_up(("[0, 5]", "[0, 100]"))
    line = f"ch4={around}\n".encode()
    bench.head.interrupt(5000 * line + b"ch4=9.5\n" + 1000 * line)
    bench.gas(0.7)
    bench.stop()
    assert any(trend["max"] == "9.5" and "overload" in trend["troubles"] for trend in bench.export("trends"))


@pytest.mark.parametrize("mode", [0o2770, 0o770], ids=["2770", "770, as once installed"])
def test_a_member_of_the_group_who_reads_the_journal_stops_no_later_write(shared_bench, mode):
    bench = shared_bench
    bench.state.chmod(mode)
    bench.power_up()
    bench.stop()
    bench.state.chmod(mode)
    bench.env["RUN_AS"] = str(MEMBER)
    assert "stopped" in bench.command("events")
    assert (bench.state / "journal.db-shm").stat().st_uid == MEMBER
    bench.env["RUN_AS"] = str(SERVICE)
    bench.power_up()
    assert not bench.gas(1.2)["fault"]
    bench.stop()
    assert [event["kind"] for event in bench.events("start", "alarm", "fault")] == ["start", "start", "alarm"]


@pytest.mark.parametrize("umask", [0o022, 0o077], ids=["umask 022", "umask 077"])
def test_the_service_can_read_a_pin_that_a_member_of_the_group_set(shared_bench, umask):
    bench = shared_bench
    bench.state.chmod(0o2770)
    bench.env |= {"RUN_AS": str(MEMBER), "MEMBERS_UMASK": str(umask)}
    bench.command("pin", input="2468\n2468\n")
    bench.env["RUN_AS"] = str(SERVICE)
    assert "Logged in" in Typist.on_serial_port(bench, owner=SERVICE).type("login\r2468\r")


def test_a_start_records_no_missing_readings(bench):
    channels = {f"ch4_{number}": CLEAN for number in range(5)}
    bench.head.air = {}
    bench.edit(*map(methane_channel, channels))
    bench.start()
    assert bench.until(lambda verdict: True)["state"] == "fault"
    bench.head.air = {"ch4": CLEAN} | channels
    bench.wait_for_coil(POWER, True)
    bench.stop()
    assert {event["kind"] for event in bench.events()} - {"setting"} == {"start", "output", "stop"}


def test_a_start_records_a_reading_that_is_late(bench):
    bench.head.air = {}
    bench.edit(('port = "head"', 'port = "head", stale_s = 1'))
    bench.start()
    bench.watch(1.2)
    bench.stop()
    (fault,) = bench.events("fault")
    assert fault["text"] == "ch4 has no reading" and fault["uptime_s"] >= 1
    assert bench.board.changes(POWER) == []
