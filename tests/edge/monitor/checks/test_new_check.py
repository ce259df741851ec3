"""A check of a new kind needs only a place in CHECKS. This one is the example in checks/base.py."""

import re
import textwrap

import msgspec
import pytest

from edge.monitor.causes import Cause, Source
from edge.monitor.checks import CHECKS, base
from edge.monitor.checks.base import Check, Gone, Present, Transient, channel_alert
from edge.monitor.inputs import Acknowledge, Reset
from edge.monitor.memory import Memory
from tests.monitors import Gateway

STUCK = Cause(Source.SENSOR, "stuck", "ch4")


@pytest.fixture
def add_check():
    usual = list(CHECKS)
    yield CHECKS.append
    CHECKS[:] = usual


def documented_check():
    [example] = re.findall(r"(?s)\n    class StuckCheck.*?\n\n(?=\S)", base.__doc__)
    names = vars(base) | {"Source": Source}
    exec(textwrap.dedent(example), names)
    return names["StuckCheck"]


def test_the_documented_check_cuts_the_power_and_outlives_a_reload_and_a_restart(tmp_path, add_check):
    add_check(documented_check())
    gateway = Gateway(tmp_path, hold_s=2)
    assert gateway.powered((0, 0.3), (599, 0.3)) == [True, True]
    gateway.reload(599)
    assert gateway.hear(600, ch4=0.3) == set() and STUCK in gateway.verdict.causes
    kinds = [event.kind for event in gateway.events if event.data.cause == STUCK]
    assert kinds == ["fault", "output", "output"]  # the trip and the fault relay

    stored = msgspec.json.encode(gateway.monitor.memory())
    gateway = Gateway(tmp_path, memory=msgspec.json.decode(stored, type=Memory), hold_s=2)
    assert gateway.powered((0, 0.3), (4, 0.3)) == [False, False]
    assert "power" not in gateway.do(4, Acknowledge()) and STUCK in gateway.verdict.causes
    assert gateway.powered((5, 0.4), (6, 0.3), (7, 0.4), (9, 0.3)) == [False, False, False, True]
    assert STUCK not in gateway.verdict.causes


def test_an_alarm_that_its_check_does_not_list_stands_while_present_and_then_latches(tmp_path, add_check):
    class Forgetful(Check):
        name = "forgetful check"

        def examine(self, snapshot):
            if snapshot.good.get("ch4") == 0.5:
                yield Present(channel_alert(STUCK, "alarm", "ch4 is stuck"))

    add_check(Forgetful)
    gateway = Gateway(tmp_path)
    assert gateway.powered((0, 0.3), (1, 0.5), (2, 0.5)) == [True, False, False]
    assert gateway.do(2, Acknowledge()) == {"health"} and gateway.verdict.alarm
    kinds = [event.kind for event in gateway.events if event.data.cause == STUCK]
    assert kinds == ["alarm", "output", "output"]  # the trip and the sounder
    assert gateway.powered((3, 0.3), (4, 0.3)) == [False, False]
    assert "power" in gateway.do(4, Reset())


def test_an_alarm_that_would_not_be_saved_is_a_fault_of_its_check(tmp_path, add_check):
    class Mistaken(Check):
        name = "mistaken check"

        def examine(self, snapshot):
            yield Transient(channel_alert(STUCK, "alarm", "ch4 is stuck"))

    add_check(Mistaken)
    gateway = Gateway(tmp_path)
    assert gateway.hear(0) == set()
    assert gateway.verdict.reasons == ("the mistaken check failed: an alarm must be Present, not Transient",)


def test_power_returns_after_a_fault_on_a_channel_that_was_calm_throughout(tmp_path, add_check):
    class Doubtful(Check):
        name = "doubtful check"
        causes = (STUCK,)

        def examine(self, snapshot):
            if snapshot.good.get("ch4") == 0.5:
                yield Present(channel_alert(STUCK, "fault", "ch4 is stuck"))
            else:
                yield Gone(STUCK, 0, snapshot.now)

    add_check(Doubtful)
    gateway = Gateway(tmp_path, hold_s=2)
    assert gateway.powered((0, 0.3), (1, 0.5), (2, 0.3), (3, 0.3), (4, 0.3)) == [
        True,
        False,
        False,
        False,
        True,
    ]
