"""A reading has the digits of its sensor, and always lies on its true side of a limit."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.digits import reading_text
from edge.errors import UserError
from edge.journal.reader import open_journal
from edge.journal.trends import merge_trends
from edge.monitor.inputs import Inhibit, Readings
from edge.monitor.monitor import Monitor
from edge.monitor.plan.limits import COMPARE, Limit
from edge.report.text import report_lines
from tests.monitors import monitor_for, plan_for, step
from tests.recorded_gateway import RecordedGateway
from tests.support import SAFE

ABOVE_ONE = [Limit("alarm", ">", 1.0, "")]


def channel_for(folder, name, keys, preset="cn"):
    rest = f'[channels]\n{name} = {{ device = "node", {keys} }}'
    return plan_for(folder, top=f'limits = "{preset}"', rest=rest).channels[0]


@pytest.mark.parametrize(
    ("value", "decimals", "text"),
    [
        (0.412371, 2, "0.41"),
        (0.4, 2, "0.4"),
        (120.3, 0, "120"),
        (-0.001, 2, "0"),
        (1.0, 2, "1"),
        (1.00412, 2, "1.004"),
        (0.99612, 2, "0.996"),
        (0.0123456, None, "0.0123"),
        (12345.6, None, "12346"),
        (1.00412, None, "1.004"),
        (1e300, 2, "1e+300"),
        (float("nan"), None, "nan"),
    ],
)
def test_a_reading_is_rounded_unless_that_touches_a_limit(value, decimals, text):
    assert reading_text(value, decimals, ABOVE_ONE) == text


def test_with_unknown_limits_a_reading_keeps_six_digits():
    assert reading_text(1.0041234, 2, None, "%vol") == "1.00412 %vol"


@given(
    st.lists(st.floats(-1e4, 1e4) | st.integers(-999, 999).map(lambda n: n / 100), min_size=1, max_size=3),
    st.floats(-1, 1),
    st.integers(-16, 3),
    st.none() | st.integers(0, 9),
)
def test_rounding_never_hides_a_breach_or_invents_one(levels, distance, exponent, decimals):
    value = levels[0] + distance * 10.0**exponent
    shown = float(reading_text(value, decimals, [Limit("alarm", ">", level, "") for level in levels]))
    for breaks in COMPARE.values():
        assert [breaks(shown, level) for level in levels] == [breaks(value, level) for level in levels]
    assert shown == pytest.approx(value, rel=0.006, abs=0.6 * 10.0 ** -(9 if decimals is None else decimals))


@pytest.mark.parametrize("preset", ["cn", "us"])
@pytest.mark.parametrize(
    ("name", "keys", "decimals"),
    [
        ("ch4", 'unit = "%vol", range = [0, 5]', 2),
        ("ch4", 'unit = "%vol", range = [0, 100]', 2),
        ("ch4", 'unit = "%LEL", lel = 5, range = [0, 100]', 1),
        ("ch4", 'unit = "ppm", range = [0, 50000]', 0),
        ("ch4", 'unit = "%vol", range = [0, 5], decimals = 3', 3),
        ("co", 'unit = "ppm", range = [0, 500]', 0),
        ("co", 'unit = "ppm", range = [0, 50]', 1),
        ("o2", 'unit = "%vol", range = [0, 25]', 1),
        ("c2h4", 'unit = "ppm", range = [0, 200], limits = "none"', 1),
        ("air_speed", 'unit = "m/s", range = [0, 25]', 2),
        ("depth", 'unit = "m", range = [0, 2]', 2),
        ("depth", 'unit = "m", range = [0, 2000]', 0),
        ("depth", 'unit = "m", range = [0, 2000], limits = { alarm = ">= 0.5" }', 1),
    ],
)
def test_a_channel_has_the_decimals_of_a_usual_sensor(tmp_path, preset, name, keys, decimals):
    assert channel_for(tmp_path, name, keys, preset).decimals == decimals


@pytest.mark.parametrize(
    ("keys", "gain", "raw", "text"),
    [
        ("", 1, 2.5, "2.5 ppm"),
        ("", 1, 2.5999999, "2.6 ppm"),  # from a register of 32 bits
        ("", 1, 2.61873, "3 ppm"),  # from an ADC
        ("", 1.1, 3, "3 ppm"),
        ("", 1.1, 2.4, "2.6 ppm"),
        (", decimals = 0", 1, 2.6, "3 ppm"),
    ],
)
def test_a_finer_sensor_keeps_its_last_digit(tmp_path, keys, gain, raw, text):
    channel = replace(channel_for(tmp_path, "co", f'unit = "ppm", range = [0, 500]{keys}'), gain=gain)
    assert channel.text(channel.corrected(raw)) == text


def test_a_wrong_count_of_decimals_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"channels.ch4.decimals: expected a whole number"):
        channel_for(tmp_path, "ch4", 'unit = "%vol", range = [0, 5], decimals = -1')


def test_a_calibration_adds_no_digits_to_a_reason_and_takes_none_from_the_value(tmp_path):
    plan = plan_for(tmp_path)
    channels = [replace(channel, gain=1.0123) for channel in plan.channels]
    verdict = step(Monitor(plan._replace(channels=channels)), 0, ch4=1.21, co=31)
    assert {" ".join(reason.split()[:3]) for reason in verdict.reasons} >= {"ch4 1.22 %vol", "co 31 ppm"}
    assert (verdict.channels["ch4"].value, verdict.channels["ch4"].decimals) == (1.224883, 2)


def test_the_peak_under_an_inhibit_is_rounded(tmp_path):
    monitor = monitor_for(tmp_path)
    during = monitor.step(0, Inhibit("ch4", 60), Readings(SAFE | {"ch4": 2.12345}))
    after = monitor.step(1, Readings(SAFE), Inhibit("ch4", 0))
    assert during.events[-1].text == "ch4 read 2.12 %vol while it was inhibited"
    assert after.events[0].text.endswith("its peak was 2.12 %vol")


def test_the_journal_alone_can_write_a_trend_and_a_report(tmp_path):
    gateway = RecordedGateway(tmp_path)
    gateway.run(1500, ch4=0.412371)
    gateway.run(20, ch4=1.00412)
    gateway.run(60, ch4=0.412371)
    gateway.stop()
    report = gateway.report(0, 1600)
    lines = "\n".join(report_lines(report))
    assert report.channels["ch4"].min == 0.412371
    assert " 0.41 " in lines and " 1.004 %vol" in lines and "0.412" not in lines and "1.0041" not in lines

    gateway.save(thin=2)
    with open_journal(gateway.path) as journal:
        trend = merge_trends(journal.summaries(journal.stored_ids()))["ch4", "%vol"]
        limits = journal.limits()["ch4"]
    shown = [reading_text(value, trend.decimals, limits) for value in (trend.low, trend.mean, trend.high)]
    assert shown == ["0.41", "0.42", "1.004"]
