"""A sensor that stays on one value is a warning, and changes nothing else."""

from dataclasses import replace

import pytest

from edge.monitor.causes import FROZEN
from edge.monitor.inputs import Acknowledge, Inhibit, Offline, Readings
from edge.monitor.monitor import NO_HEALTH, Monitor
from firmware_bridge.readings import Quality
from tests.monitors import Gateway, plan_for
from tests.support import CHANNELS, SAFE

DAY_S = 86_400
SOON = {'"%vol", range = [0, 100]': '"%vol", range = [0, 100], frozen_s = 20'}


def frozen(verdict):
    return [cause.name for cause in verdict.causes if cause.kind == FROZEN]


def plan_of(folder, frozen_s=20, more=""):
    channels = CHANNELS.replace("100] }", f"100], frozen_s = {frozen_s} }}", 1)
    return plan_for(folder, rest=channels + more)


def warned_at(monitor, moments, ch4=0.4):
    """Give the monitor this methane at each moment, and return those at which it was frozen."""
    return [now for now in moments if frozen(monitor.step(now, Readings(SAFE | {"ch4": ch4})))]


@pytest.mark.parametrize(
    ("name", "unit", "span", "value", "warns"),
    [
        *[("ch4", "%vol", [0, top], 0.4, True) for top in (2.5, 5, 100)],
        *[("ch4", "%vol", [0, 100], value, False) for value in (0.0, 0.03, -0.1)],
        ("ch4", "%vol", [0, 100], 0.1, True),
        ("ch4", "ppm", [0, 1000], 300.0, True),
        ("ch4", '%LEL", lel = 5, waiver = "', [0, 100], 8.0, True),
        ("ch4", '%LEL", lel = 5, waiver = "', [0, 100], 1.0, False),
        ("mm116", "%vol", [0, 100], 0.4, True),
        ("mm116", "%vol", [0, 100], 0.0, False),
        ("mm116", "", [0, 100], 0.4, True),
        ("co", "ppm", [0, 2000], 1.0, False),
        ("co", "ppm", [0, 2000], 8.0, True),
        ("h2s", "ppm", [0, 200], 1.0, False),
        ("o2", "%vol", [0, 25], 20.9, False),
        ("o2", "%vol", [0, 25], 20.8, False),
        ("o2", "%vol", [0, 25], 20.3, True),
        ("co2", "ppm", [0, 5000], 400.0, False),
        ("co2", "ppm", [0, 5000], 900.0, True),
        ("air_speed", "m/s", [0, 20], 2.3, True),
        ("air_speed", "m/s", [0, 20], 0.0, False),
        ("temperature", "°C", [-20, 60], 0.0, True),
        ("humidity", "%RH", [0, 110], 100.0, False),
        ("shearer", "A", [0, 500], 0.0, False),
        ("shearer", "A", [0, 500], 1.0, True),
        ("fan", "", [0, 2], 1.0, False),
    ],
)
def test_a_day_on_one_value_warns_unless_the_value_is_at_rest(tmp_path, name, unit, span, value, warns):
    channel = f'{name} = {{ device = "node", unit = "{unit}", range = {span}, limits = "none" }}'
    monitor = Monitor(plan_for(tmp_path, rest=f"[channels]\n{channel}", device="stale_s = 3600"))
    verdicts = [monitor.step(now, Readings({name: value})) for now in range(0, DAY_S + 1, 1800)]
    assert {verdict.state for verdict in verdicts[:-1]} == {"ok"}
    assert verdicts[-1].state == ("warning" if warns else "ok")
    assert ("frozen" in verdicts[-1].line()) == warns


def test_it_is_recorded_once_keeps_the_power_on_and_ends_when_the_value_moves(tmp_path):
    gateway = Gateway(tmp_path, SOON, hold_s=60)
    assert all(gateway.powered(*[(now, 0.4) for now in range(30)]))
    channel = gateway.verdict.channels["ch4"]
    assert (channel.value, channel.quality, channel.warning, channel.fault) == (0.4, "good", True, False)
    assert gateway.do(29, Acknowledge()) == {"power", "health"} and frozen(gateway.verdict)
    assert gateway.powered((30, 0.41)) == [True] and gateway.verdict.state == "ok"
    ours = [event for event in gateway.events if event.data.cause and event.data.cause.kind == FROZEN]
    assert [event.kind for event in ours] == ["warning", "clear"]


def test_alarms_and_power_are_as_they_would_be_without_it(tmp_path):
    gateways = [Gateway(tmp_path, edits, hold_s=25) for edits in (SOON, None)]
    warned = set()
    for now, ch4 in enumerate([0.4] * 30 + [2.0] * 30 + [0.4] * 40):
        ours, theirs = [(each.hear(now, ch4=ch4), each.verdict.alarm) for each in gateways]
        assert ours == theirs
        if frozen(gateways[0].verdict):
            warned.add((ours[1], "power" in ours[0]))
    assert warned == {(False, True), (True, False)}


def test_a_silence_or_a_fault_pauses_the_count_and_ends_no_warning(tmp_path):
    monitor = Monitor(plan_of(tmp_path))
    assert not warned_at(monitor, [*range(11), *range(1000, 1006)])
    assert not warned_at(monitor, range(1006, 1100), Quality.SENSOR_FAULT)
    assert warned_at(monitor, range(1100, 1106)) == [1105]
    assert frozen(monitor.step(1106, Offline(["ch4"], "unplugged")))
    assert warned_at(monitor, [2000.1, 2000.3]) == [2000.1, 2000.3]


def test_the_wall_clock_counts_for_nothing(tmp_path):
    monitor = Monitor(plan_of(tmp_path))
    verdicts = [monitor.step(now, Readings(SAFE), time=1e9 + (-1) ** now * 1e8) for now in range(21)]
    assert [now for now, verdict in enumerate(verdicts) if frozen(verdict)] == [20]


def test_test_gas_under_an_inhibit_ends_it_once_the_inhibit_has_ended(tmp_path):
    monitor = Monitor(plan_of(tmp_path))
    assert warned_at(monitor, range(21))
    monitor.step(21, Inhibit("ch4", 3))
    assert warned_at(monitor, [22], 2.0) and warned_at(monitor, range(23, 30)) == [23]


@pytest.mark.parametrize(
    ("changes", "stays"),
    [
        ({}, True),
        ({"zero": 0.1, "gain": 1.1, "calibrated": True}, True),
        ({"zero": 0.4, "calibrated": True}, False),  # so it is at its zero
        ({"signature": "another"}, False),
        ({"frozen_s": 100}, False),
        ({"frozen_s": float("inf")}, False),
    ],
)
@pytest.mark.parametrize("restarts", [False, True])
def test_what_a_new_config_does_to_the_warning(tmp_path, changes, stays, restarts):
    plan = plan_of(tmp_path)
    monitor = Monitor(plan)
    assert warned_at(monitor, range(21))
    plan = plan._replace(channels=[replace(plan.channels[0], **changes), *plan.channels[1:]])
    if restarts:
        monitor = Monitor(plan, monitor.memory(), health=monitor.health_memory())
    else:
        monitor.step(21, plan)
    assert bool(warned_at(monitor, [22])) == stays


def test_short_runs_add_up_and_the_count_does_not_rewrite_the_alarms(tmp_path):
    plan = plan_of(tmp_path)
    monitor = Monitor(plan)
    found = []
    for _ in range(4):
        monitor = Monitor(plan, monitor.memory(), health=monitor.health_memory())
        first = warned_at(monitor, [0])
        memory = monitor.memory()
        found.append(first + warned_at(monitor, range(1, 8)))
        assert (monitor.memory() == memory) == (len(found) != 3)
    assert found == [[], [], [6, 7], list(range(8))]


@pytest.mark.parametrize("is_lost", [False, True])
def test_a_warning_outlives_a_count_that_is_lost_or_old(tmp_path, is_lost):
    plan = plan_of(tmp_path)
    monitor = Monitor(plan)
    warned_at(monitor, range(10))
    old = monitor.health_memory()
    assert warned_at(monitor, range(10, 21))
    monitor = Monitor(plan, monitor.memory(), health=NO_HEALTH if is_lost else old)
    assert frozen(monitor.step(0)) and warned_at(monitor, [1, 2]) == [1, 2]
    assert not warned_at(monitor, [3], 0.41)


def test_a_new_node_in_the_place_of_a_frozen_one_is_no_fault(tmp_path):
    plan = plan_of(tmp_path)
    monitor = Monitor(plan)
    assert frozen([monitor.step(now, Readings(SAFE, sender="old")) for now in range(21)][-1])
    monitor = Monitor(plan, monitor.memory(), health=monitor.health_memory())
    assert monitor.step(0, Readings(SAFE | {"ch4": 0.3}, sender="new")).state == "ok"


def test_a_move_that_only_the_quick_checks_saw_counts(tmp_path):
    monitor = Monitor(plan_of(tmp_path))
    warned_at(monitor, range(15))
    assert monitor.quick_step(15, Readings(SAFE | {"ch4": 0.5})) is None
    assert warned_at(monitor, range(16, 37)) == [36]


def test_a_derived_channel_is_not_judged(tmp_path):
    plan = plan_of(tmp_path, more='[derived]\nsour = { formula = "ratio", of = ["h2s", "co"] }')
    monitor = Monitor(plan._replace(channels=[replace(each, frozen_s=5) for each in plan.channels]))
    verdict = [monitor.step(now, Readings(SAFE)) for now in range(7)][-1]
    assert verdict.channels["sour"].quality == "good"
    assert frozen(verdict) == ["ch4", "h2s", "temperature", "wind_speed"]
