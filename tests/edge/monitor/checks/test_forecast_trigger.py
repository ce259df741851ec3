"""A forecast's trigger on the gateway. The forecast here is always 0.05 % above the methane."""

import math

import msgspec
import pytest

from edge.daemon.check import _trigger_advice
from edge.model.card import Trigger
from edge.monitor.checks.forecast import PAST_LIMIT
from edge.monitor.monitor import Monitor
from tests.forecasts import steady_rise, write_forecast
from tests.monitors import plan_for, step
from tests.support import CHANNELS

TRIGGER = Trigger(1.0, on=0.9, off=0.8)
RISE_AND_FALL = [0.5, 0.8, 0.86, 0.8, 0.76, 0.74, 0.8, 0.96]
TRIGGERED = [False, False, True, True, True, False, False, True]
PLAIN = [False] * 7 + [True]


def plan(folder, trigger=TRIGGER, place="face", suffix="lssvm", channels=CHANNELS, model=None, **parts):
    write_forecast(model or steady_rise(0.05), folder / "f", trigger)
    rest = f'{channels}[forecast]\npath = "f.{suffix}"'
    return plan_for(
        folder, top=f'limits = "cn"\nplace = "{place}"', device="stale_s = 60", rest=rest, **parts
    )


def verdicts(monitor, values):
    """Return the verdict on each value, 30 s apart, after one that fills the history."""
    return [step(monitor, 30 * row, ch4=value) for row, value in enumerate([values[0], *values])][1:]


def warns(monitor, values):
    return [verdict.forecast.warns for verdict in verdicts(monitor, values)]


@pytest.mark.parametrize("suffix", ["lssvm", "onnx"])
def test_it_goes_on_at_one_value_and_off_below_another(tmp_path, suffix):
    found = verdicts(Monitor(plan(tmp_path, suffix=suffix)), RISE_AND_FALL)
    assert [verdict.forecast.warns for verdict in found] == TRIGGERED
    assert [verdict.state == "warning" for verdict in found] == TRIGGERED
    assert found[2].reasons == (
        "ch4 is forecast to reach 0.91 %vol within 3 min, and may pass its alarm limit of 1",
    )
    assert found[7].reasons == ("ch4 is forecast to reach 1.01 %vol within 3 min, past its alarm limit of 1",)
    assert msgspec.to_builtins(found[0].forecast)["warns"] is False


def test_a_forecast_with_no_trigger_warns_only_when_it_is_past_the_limit(tmp_path):
    assert warns(Monitor(plan(tmp_path, None)), RISE_AND_FALL) == PLAIN


def test_a_higher_limit_gets_the_plain_warning(tmp_path):
    assert warns(Monitor(plan(tmp_path)), [1.1, 1.4, 1.46, 1.4]) == [False, False, True, False]
    assert warns(Monitor(plan(tmp_path, place="bunker")), [0.9, 1.4, 1.46]) == [False, False, True]


def test_a_stricter_limit_is_never_warned_of_later_than_the_one_that_was_tuned_for(tmp_path):
    assert warns(Monitor(plan(tmp_path, Trigger(1.2, 0.9, 0.8))), RISE_AND_FALL) == TRIGGERED
    assert warns(Monitor(plan(tmp_path, place="intake")), [0.4, 0.46, 0.4]) == [False, True, False]


def test_the_trigger_follows_the_channel_into_another_unit(tmp_path):
    in_ppm = plan(tmp_path, Trigger(10_000, 9000, 8000), model=steady_rise(500.0, "ppm"))
    assert warns(Monitor(in_ppm), RISE_AND_FALL) == TRIGGERED
    channels = CHANNELS.replace('"%vol", range = [0, 100]', '"%LEL", lel = 4.4, range = [0, 100]')
    in_lel = plan(tmp_path, channels=channels)
    assert warns(Monitor(in_lel), [value / 0.044 for value in RISE_AND_FALL]) == TRIGGERED


def test_between_samples_only_a_forecast_past_the_limit_warns(tmp_path):
    monitor = Monitor(plan(tmp_path))
    verdicts(monitor, [0.5])
    readings = [(35, 0.9), (40, 0.96), (45, 0.9), (60, 0.9), (65, 0.7), (70, 0.5), (90, 0.5)]
    found = [step(monitor, now, ch4=value).forecast.warns for now, value in readings]
    assert found == [False, True, False, True, True, False, False]


@pytest.mark.parametrize(
    ("trigger", "hold_s", "held_rows"), [(TRIGGER, 5, 0), (TRIGGER, 30, 1), (TRIGGER, 70, 3), (None, 5, 1)]
)
def test_a_hold_time_follows_the_trigger_if_it_is_long_enough_to_see_a_sample(
    tmp_path, trigger, hold_s, held_rows
):
    _, *calm = verdicts(Monitor(plan(tmp_path, trigger, hold_s=hold_s)), [0.96] + [0.7] * 5)
    assert not any(verdict.forecast.warns for verdict in calm)
    assert [verdict.warning for verdict in calm] == [True] * held_rows + [False] * (5 - held_rows)


def test_a_reload_keeps_the_trigger_on_unless_the_new_forecast_has_none(tmp_path):
    monitor = Monitor(plan(tmp_path))
    assert warns(monitor, [0.86, 0.8]) == [True, True]
    assert monitor.step(61, plan(tmp_path)).forecast.warns
    assert step(monitor, 90, ch4=0.8).forecast.warns
    assert not monitor.step(91, plan(tmp_path, None)).forecast.warns


def test_neither_a_restart_nor_a_break_in_the_readings_ends_the_warning(tmp_path):
    monitor = Monitor(plan(tmp_path))
    found = verdicts(monitor, [0.86, math.nan, math.nan, math.nan, 0.8, 0.8])
    assert all(PAST_LIMIT in verdict.causes for verdict in found) and found[-1].forecast.warns
    assert warns(Monitor(plan(tmp_path), monitor.memory()), [0.8, 0.7]) == [True, False]
    assert warns(Monitor(plan(tmp_path)), [0.8]) == [False]


def test_a_trigger_from_before_a_long_break_does_not_warn_in_clean_air(tmp_path):
    monitor = Monitor(plan(tmp_path))
    for now in range(100):
        step(monitor, now, ch4=1.2)
    later = [step(monitor, now, ch4=0.7).forecast for now in range(7207, 7400)]
    assert later[-1] and not any(forecast and forecast.warns for forecast in later)


@pytest.mark.parametrize(("place", "advised"), [("face", False), ("intake", True)])
def test_check_says_when_the_trigger_is_for_another_limit(tmp_path, place, advised):
    forecaster = plan(tmp_path, place=place).forecaster
    assert ["--limit of 0.5 %vol" in line for line in _trigger_advice(forecaster)] == [True] * advised


@pytest.mark.parametrize("text", ['{"limit": 1, "on": 1.1, "off": 1}', '{"limit": 1, "on": 0.8, "off": 0.9}'])
def test_a_stored_trigger_that_is_out_of_order_is_refused(text):
    with pytest.raises(msgspec.ValidationError, match="rising order"):
        msgspec.json.decode(text, type=Trigger)
