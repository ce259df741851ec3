import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.monitor.inputs import Inhibit, Offline, Readings
from edge.monitor.monitor import Monitor
from edge.monitor.verdict import Skipped
from firmware_bridge.readings import Quality
from tests.monitors import ack, kinds, monitor_for, plan_for, step
from tests.support import BAD, CHANNELS, SAFE

LATER = 1000  # past every hold time


def test_it_starts_in_fault(tmp_path):
    verdict = monitor_for(tmp_path).step(0)
    assert (verdict.state, verdict.channels["ch4"].quality, verdict.channels["ch4"].value) == (
        "fault",
        "missing",
        None,
    )


@pytest.mark.parametrize(
    ("name", "value", "state", "quality"),
    [
        ("ch4", 0.99, "ok", "good"),
        ("temperature", 27, "warning", "good"),
        ("ch4", 1.0, "alarm", "good"),
        ("co", 23.9, "ok", "good"),
        ("co", 24, "alarm", "good"),
        ("o2", 20, "ok", "good"),
        ("o2", 18.8, "alarm", "good"),
        ("wind_speed", 0, "alarm", "good"),
        ("ch4", -0.05, "ok", "good"),
        ("ch4", -1, "fault", "under_range"),
        ("co", -3650, "fault", "under_range"),
        ("co", 1999, "alarm", "over_range"),
        ("o2", 25, "fault", "over_range"),
        ("ch4", math.nan, "fault", "invalid"),
        ("ch4", Quality.CORRUPT, "fault", "corrupt"),
    ],
)
def test_one_reading(tmp_path, name, value, state, quality):
    verdict = step(monitor_for(tmp_path), 0, **{name: value})
    channel = verdict.channels[name]
    assert (verdict.state, channel.quality, channel.value) == (
        state,
        quality,
        value if quality == "good" else None,
    )
    assert all(name in reason for reason in verdict.reasons) and bool(verdict.reasons) == (state != "ok")


def test_a_fault_hides_no_warning(tmp_path):
    verdict = step(monitor_for(tmp_path), 0, temperature=27, co=math.nan)
    assert (verdict.state, verdict.warning, verdict.channels["temperature"].warning) == ("fault", True, True)


def test_silence_is_stale_with_its_age(tmp_path):
    monitor = monitor_for(tmp_path)
    step(monitor, 10)
    assert monitor.step(15).state == "ok"
    channel = monitor.step(16).channels["ch4"]
    assert (channel.quality, channel.value, channel.age_s) == ("stale", None, 6)


def test_a_sensor_warms_up_again_after_an_unplug(tmp_path):
    monitor = monitor_for(tmp_path, device="warmup_s = 3")
    assert [step(monitor, now).channels["ch4"].quality for now in (0, 2, 3)] == ["warming", "warming", "good"]
    monitor.step(3, Offline(SAFE, "unplugged"))
    assert step(monitor, 4).channels["ch4"].quality == "warming"


def test_over_range_latches_until_it_has_gone_and_is_acknowledged(tmp_path):
    monitor = monitor_for(tmp_path)
    step(monitor, 0, co=2000)
    assert ack(monitor, 0) == []
    step(monitor, 1, co=math.nan)
    assert ack(monitor, 1) == []
    assert step(monitor, 2).state == "alarm"
    assert ack(monitor, LATER) == []  # the reading is stale by then
    step(monitor, LATER)
    assert len(ack(monitor, LATER)) == 1
    assert monitor.step(LATER).state == "ok"


def test_an_alarm_on_a_channel_that_left_the_config_waits_for_a_person(tmp_path):
    before = monitor_for(tmp_path)
    step(before, 0, ch4=2)
    monitor = monitor_for(tmp_path, before.memory(), rest=CHANNELS.replace("ch4 =", "methane ="))
    air = {name.replace("ch4", "methane"): value for name, value in SAFE.items()}
    assert step(monitor, 0, air).state == "alarm"
    ack(monitor, 0)
    assert monitor.step(0).state == "ok"


def test_the_model_grades_in_its_own_units(tmp_path, either_format):
    monitor = monitor_for(tmp_path, top='limits = "none"', model=either_format)
    assert (step(monitor, 0).label, monitor.step(0).state) == ("1", "ok")
    assert (step(monitor, 1, BAD).label, monitor.step(1).state) == ("5", "alarm")


def test_the_model_cannot_lower_a_limit(tmp_path, gas_model):
    verdict = step(monitor_for(tmp_path, model=gas_model), 0, o2=18.8)
    assert (verdict.label, verdict.state) == ("1", "alarm")


@pytest.mark.parametrize(("base", "state"), [(SAFE, "warning"), (BAD, "alarm")])
def test_outside_on_the_dangerous_side_alarms_only_if_the_margin_does(tmp_path, gas_model, base, state):
    verdict = step(monitor_for(tmp_path, top='limits = "none"', model=gas_model), 0, base, ch4=13.5)
    assert (verdict.label, verdict.model_status, verdict.state) == ("5", "outside", state)
    assert any("ch4 is outside" in reason for reason in verdict.reasons)


def test_not_knowing_holds_the_models_alarm(tmp_path, gas_model):
    monitor = monitor_for(tmp_path, top='limits = "none"', model=gas_model)
    step(monitor, 0, BAD)
    assert step(monitor, LATER, temperature=math.nan).state == "alarm"
    assert step(monitor, 2 * LATER, ch4=13.5).state == "alarm"


def test_the_worst_of_several_raises_with_one_dead_but_does_not_vouch(tmp_path, gas_model):
    extra = 'roof = { device = "node", quantity = "ch4", unit = "ppm", range = [0, 50000] }'
    inputs = '[model.inputs]\nch4 = { worst_of = ["ch4", "roof"] }\no2 = { constant = 20.5 }'
    monitor = monitor_for(
        tmp_path, top='limits = "none"', model=gas_model, rest=f"{CHANNELS}{extra}\n{inputs}"
    )
    assert step(monitor, 0, roof=2500).label == "1"
    assert step(monitor, 1, roof=math.nan).label is None
    assert step(monitor, 2, BAD, ch4=math.nan, roof=20_000).state == "alarm"


def test_limits_outlive_a_model_that_fails(tmp_path, gas_model):
    plan = plan_for(tmp_path, model=gas_model)
    plan.grader.model.classify = lambda values: 1 / 0
    verdict = step(Monitor(plan), 0, ch4=2)
    assert verdict.alarm and verdict.fault


def test_an_alarm_clears_only_past_its_hysteresis_and_its_hold_time(tmp_path):
    monitor = monitor_for(tmp_path, hold_s=5)
    history = [(0, 1.0), (1, 0.99), (100, 0.97), (101, 0.9), (104, math.nan), (105, 0.9), (109, 0.9)]
    verdicts = [step(monitor, now, ch4=value) for now, value in [*history, (110, 0.9)]]
    assert [verdict.alarm for verdict in verdicts] == [True] * len(history) + [False]
    events = [event for verdict in verdicts for event in verdict.events]
    assert [event.kind for event in events if event.data.cause.kind == "high_alarm"] == ["alarm", "clear"]


@pytest.mark.parametrize("top", ['limits = "cn"', 'limits = "none"'], ids=["limits", "model"])
def test_one_low_frame_and_then_silence_clears_nothing(tmp_path, gas_model, top):
    monitor = monitor_for(tmp_path, top=top, model=gas_model, hold_s=5, device="stale_s = 15")
    step(monitor, 0, BAD)
    step(monitor, 1)
    verdicts = [monitor.step(now) for now in range(2, 15)]
    assert all(verdict.alarm for verdict in verdicts) and "clear" not in kinds(verdicts)
    assert step(monitor, 15).state == "ok"


def test_an_oxygen_alarm_clears_in_fresh_air(tmp_path):
    monitor = monitor_for(tmp_path)
    assert [step(monitor, 0, o2=value).state for value in (19, 20.02, 20.5)] == ["alarm", "alarm", "ok"]


def test_ack_silences_and_a_new_alarm_sounds_again(tmp_path):
    monitor = monitor_for(tmp_path)
    assert step(monitor, 0, ch4=2).sounding
    ack(monitor, 0)
    verdict = step(monitor, 1, ch4=2)
    assert (verdict.state, verdict.sounding) == ("alarm", False)
    assert step(monitor, 2, ch4=2, co=50).sounding


def test_latching_is_set_for_each_alarm(tmp_path):
    channels = CHANNELS.replace("[0, 100] }", '[0, 100], latch = ["alarm"] }', 1)
    monitor = monitor_for(tmp_path, rest=channels)
    step(monitor, 0, ch4=2, co=50)
    verdict = step(monitor, LATER)
    assert (verdict.channels["ch4"].alarm, verdict.channels["co"].alarm, verdict.warning) == (
        True,
        False,
        False,
    )


@pytest.mark.parametrize("dead", [0, -0.01])
def test_methane_that_falls_to_zero_keeps_the_alarm(tmp_path, dead):
    monitor = monitor_for(tmp_path)
    step(monitor, 0, BAD)
    assert all(step(monitor, now, ch4=dead).state == "alarm" for now in (1, LATER))
    ack(monitor, LATER)
    assert step(monitor, LATER, ch4=0).state == "ok"


def test_a_steady_sensor_is_not_a_fault(tmp_path):
    monitor = monitor_for(tmp_path)
    assert all(step(monitor, now).state == "ok" for now in range(0, 12 * 3600, 30))


def test_a_class_that_flickers_does_not_chatter(tmp_path, gas_model):
    monitor = monitor_for(tmp_path, top='limits = "none"', model=gas_model, hold_s=5)
    verdicts = [step(monitor, now, SAFE if now % 3 else BAD) for now in range(60)]
    assert all(verdict.alarm for verdict in verdicts) and kinds(verdicts) == ["alarm"]


def test_a_flapping_fault_is_one_event(tmp_path):
    monitor = monitor_for(tmp_path)
    verdicts = [step(monitor, now, ch4=math.nan if now % 2 and now < 30 else 0.2) for now in range(40)]
    assert kinds(verdicts) == ["fault", "clear"]


def test_an_inhibit_is_shown_affects_one_channel_and_expires(tmp_path):
    monitor = monitor_for(tmp_path)
    monitor.step(0, Readings(SAFE), Inhibit("ch4", 60))
    verdict = step(monitor, 1, ch4=2.5)
    assert (verdict.state, verdict.channels["ch4"].inhibited_s) == ("warning", 59)
    assert "ch4 INHIBITED" in verdict.headline()
    assert step(monitor, 2, ch4=2.5, co=50).channels["co"].alarm
    assert step(monitor, 60, ch4=2.5).channels["ch4"].alarm


def test_a_sensor_that_dies_across_a_restart_latches(tmp_path):
    step(before := monitor_for(tmp_path), 0, ch4=1.6)
    monitor = monitor_for(tmp_path, before.memory())
    assert all(step(monitor, now, ch4=0.0).alarm for now in range(3))


def test_methane_that_falls_during_an_inhibit_is_no_dead_sensor(tmp_path):
    step(monitor := monitor_for(tmp_path), 0, ch4=1.6)
    monitor.step(0, Inhibit("ch4", 3))
    assert [step(monitor, now, ch4=ch4).alarm for now, ch4 in enumerate((1.6, 0.8, 0.3, 0.0, 0.0))][
        -1
    ] is False


def test_a_quickly_checked_frame_raises_what_a_verdict_would(tmp_path):
    step(monitor := monitor_for(tmp_path), 0)
    assert monitor.quick_step(0, Readings(SAFE)) is None
    assert monitor.quick_step(1, Readings({"ch4": 2.0})).alarm


def test_a_quickly_checked_frame_raises_a_fault_once(tmp_path):
    step(monitor := monitor_for(tmp_path), 0)
    assert kinds([monitor.quick_step(1, Readings({"co": math.nan}))]) == ["fault"]
    assert monitor.quick_step(1.1, Readings({"co": math.nan})) is None


@pytest.mark.parametrize("unsure", [math.nan, 1.49])
def test_a_quickly_checked_frame_still_restarts_the_hold(tmp_path, unsure):
    monitor = monitor_for(tmp_path, hold_s=5)
    step(monitor, 0, ch4=1.6)
    step(monitor, 1)
    monitor.quick_step(4, Readings({"ch4": unsure}))
    assert step(monitor, 6).alarm and not step(monitor, 11).alarm


READINGS = st.one_of(st.floats(), st.floats(-1, 3), st.sampled_from([q for q in Quality if q != "good"]))
ACTIONS = st.sampled_from(["wait", "unplug", "ack", "restart", "reload", "inhibit"])
HOLD_S = 5


@pytest.fixture(scope="module")
def plan(tmp_path_factory, gas_model):
    return plan_for(tmp_path_factory.mktemp("config"), model=gas_model, hold_s=HOLD_S)


@settings(max_examples=300)
@given(st.lists(st.tuples(st.floats(0, 8), st.one_of(READINGS.map(lambda r: [r]), ACTIONS)), max_size=40))
def test_safety_rules_over_random_histories(plan, history):
    monitor, now, in_alarm, breached_at, flooded = Monitor(plan), 0.0, False, -math.inf, False
    for seconds, event in history:
        now += seconds
        if isinstance(event, list):
            step(monitor, now, ch4=event[0])
        elif event == "unplug":
            monitor.step(now, Offline(SAFE, "unplugged"))
        elif event == "ack":
            ack(monitor, now)
        elif event == "restart":
            monitor = Monitor(plan, monitor.memory())
        elif event == "reload":
            monitor.step(now, plan)
        elif event == "inhibit":
            monitor.step(now, Inhibit("ch4", 10))
        verdict = monitor.step(now)
        ch4 = verdict.channels["ch4"]
        sent = event[0] if isinstance(event, list) and isinstance(event[0], float) else 0
        if 1.5 <= sent < math.inf and not ch4.inhibited_s:
            assert verdict.state == "alarm"  # rule 1
            breached_at = now
        if ch4.quality != "good":
            assert verdict.state != "ok" and verdict.label is None  # rule 2
            assert verdict.alarm or not in_alarm  # rule 4
        if event == "ack" and ch4.quality == "good":
            flooded, breached_at = False, -math.inf
        flooded |= ch4.quality == "over_range"
        assert verdict.alarm or not in_alarm or event == "ack" or isinstance(event, list)
        assert verdict.alarm or not (flooded or now - breached_at < HOLD_S)
        in_alarm = verdict.alarm


@pytest.mark.parametrize(
    ("channel", "high", "latches"),
    [
        ('ch4_return = { unit = "%vol", range = [0, 5], limits = { alarm = ">= 1" }', 4.5, True),
        ('h2 = { unit = "ppm", range = [0, 1000], limits = { alarm = ">= 50" }', 400, True),
        ('propane = { unit = "%LEL", lel = 2.1, range = [0, 100], limits = { alarm = ">= 20" }', 60, True),
        ('co = { unit = "ppm", range = [0, 1000]', 400, False),
    ],
)
def test_a_fall_to_nearly_zero_latches_for_any_flammable_gas(tmp_path, channel, high, latches):
    name = channel.split()[0]
    monitor = monitor_for(tmp_path, rest=f'[channels]\n{channel}, device = "node" }}')
    verdicts = [step(monitor, now, {name: value}) for now, value in enumerate([high, 0.01, 0.01])]
    assert verdicts[-1].alarm == latches


def test_an_alarm_that_went_over_range_ends_with_that_peak_and_its_length(tmp_path):
    monitor = monitor_for(tmp_path)
    verdicts = [step(monitor, now, ch4=value) for now, value in enumerate([2, 100, 3, 0.6])]
    ends = [event.data for event in verdicts[-1].events if event.kind == "clear"]
    assert [(data.peak, data.seconds) for data in ends] == [(100, 3), (100, 3)]


def test_quickly_checked_frames_leave_their_extremes_and_a_new_peak_gets_a_verdict(tmp_path):
    monitor = monitor_for(tmp_path)
    step(monitor, 0, ch4=2)
    assert [monitor.quick_step(0, Readings({"ch4": value})) for value in (1.6, 1.9)] == [None, None]
    verdict = monitor.quick_step(0, Readings({"ch4": 9.5}))
    assert (verdict.channels["ch4"].value, verdict.skipped) == (9.5, Skipped(2, {"ch4": (1.6, 1.9)}))
