"""A log that is too slow for stale_s is judged by each channel's own period."""

import math

import numpy as np
import pytest

from edge.config.loaded import load_strictly
from tests.support import saved, train, write_config
from tests.trainer.replay.simulated_logs import blocks
from trainer.replay import periods, summary
from trainer.replay.log import NOT_SAMPLED, Samples
from trainer.replay.run import replay

CHANNELS = """[channels]
ch4 = { device = "node", unit = "%vol", range = [0, 5], limits = "us", place = "return" }
co = { device = "node", unit = "ppm", range = [0, 2000] }
"""


def replayed(folder, times, ch4=0.2, co=2.0, more="", cuts=(), **config):
    """Return the episodes as (time, state, seconds), and the notices. NaN is a row with no new reading."""
    times = np.array(times, float)
    samples = {}
    for name, values in (("ch4", ch4), ("co", co)):
        column = np.broadcast_to(values, times.shape).astype(float)
        samples[name] = Samples(column, np.where(np.isnan(column), NOT_SAMPLED, 0).astype(np.uint8))
    loaded = load_strictly(write_config(folder, rest=CHANNELS + more, **config))
    result = replay(blocks(times, samples, 1, cuts), [loaded])
    episodes = [(round(e.time), e.state, round(e.seconds)) for e in result.runs[0].totals.episodes.top()]
    return episodes, " ".join(summary.period_notices(result))


def test_an_alarm_in_rows_three_minutes_apart_ends_and_a_notice_gives_the_period(tmp_path):
    rows = "".join(f"{180 * row},{1.6 if row == 3 else 0.2},2\n" for row in range(101))
    log = saved(tmp_path, "time,ch4 (%),co (ppm)\n" + rows)
    result = train("replay", write_config(tmp_path, rest=CHANNELS, hold_s=5), log)
    text = " ".join(result.stdout.split())
    assert "ok 4 h 54 min 98.0%" in text and "alarm 6 min 2.0% 1" in text and "fault 0 s" in text
    assert "ch4, co are logged only every 3 min" in result.stderr


@pytest.mark.parametrize("period_s", [4, 5, 30, 180, 86_400])
@pytest.mark.parametrize("missed", [0, 1, 2, 50])
def test_one_missed_sample_is_no_fault_and_a_longer_hole_is(tmp_path, period_s, missed):
    times = period_s * np.delete(np.arange(80), range(10, 10 + missed))
    episodes, _ = replayed(tmp_path, times)
    if missed < 2:
        assert episodes == []
    else:
        stands_s = 2.5 * period_s if period_s > 5 else 5
        hole_s = (missed + 1) * period_s
        assert episodes == [pytest.approx((9 * period_s + stands_s, "fault", hole_s - stands_s), abs=1)]


def test_a_fast_log_keeps_stale_s_through_a_run_of_holes(tmp_path):
    times = [*range(20), 100, 200, 300, *range(400, 420)]
    episodes, notices = replayed(tmp_path, times)
    assert [time for time, _, _ in episodes] == [24, 105, 205, 305] and not notices


@pytest.mark.parametrize("cuts", [(), (1, 99, 100, 101, 130), range(1, 259)])
def test_a_period_that_changes_counts_from_its_first_step(tmp_path, monkeypatch, cuts):
    monkeypatch.setattr(periods, "ROWS_AHEAD", 10)
    steps = [1] * 100 + [180] * 30 + [30] * 30 + [1] * 50 + [60] + [1] * 49
    episodes, notices = replayed(tmp_path, np.cumsum(steps), cuts=cuts)
    assert episodes == [(6455, "fault", 55)] and "every 30 s to 3 min" in notices


def test_the_periods_do_not_depend_on_where_a_log_is_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(periods, "ROWS_AHEAD", 10)
    random = np.random.default_rng(0)
    times = np.cumsum(random.choice([0, 1, 1, 30, 60, 900, -50], 300))
    co = np.where(random.random(300) < 0.6, math.nan, 2)
    whole = replayed(tmp_path, times, co=co)
    assert replayed(tmp_path, times, co=co, cuts=range(1, 300)) == whole and len(whole[0]) > 10


def test_each_channel_has_its_own_period_and_a_slow_one_hides_no_hole_in_a_fast_one(tmp_path):
    times = np.arange(2000)
    ch4 = np.where((times > 500) & (times < 520), math.nan, 0.2)
    co = np.where((times % 60 == 2) & (times < 1500), 2, math.nan)
    episodes, notices = replayed(tmp_path, times, ch4, co)
    # CO has no reading at first, and its last is at 1,442 s.
    assert episodes == [(0, "fault", 2), (506, "fault", 14), (1593, "fault", 406)]
    assert "co is logged only every 1 min" in notices and "ch4" not in notices


def test_a_sensor_warms_up_after_a_hole_and_not_after_each_slow_row(tmp_path):
    times = 180 * np.array([*range(10), *range(20, 30)])
    episodes, _ = replayed(tmp_path, times, device="warmup_s = 60")
    assert episodes == [(0, "fault", 180), (2070, "fault", 1710)]


@pytest.mark.parametrize(("period_s", "states"), [(1, ["warning", "alarm"]), (180, ["warning"])])
def test_gas_may_vanish_between_slow_rows_with_no_alarm_of_a_dead_sensor(tmp_path, period_s, states):
    episodes, _ = replayed(tmp_path, period_s * np.arange(9), [0.2, 0.2, 0.2, 1.1, 0, 0, 0, 0, 0])
    assert [state for _, state, _ in episodes] == states


@pytest.mark.parametrize(("window_s", "is_computed"), [(3600, True), (120, False)])
def test_a_rate_works_on_slow_rows_or_a_notice_says_that_it_cannot(tmp_path, window_s, is_computed):
    rate = f'formula = "rate", of = ["co"], window_s = {window_s}, limits = {{ warning = "> 3" }}'
    more = f"[derived]\nrise = {{ {rate} }}"
    episodes, notices = replayed(tmp_path, 180 * np.arange(30), co=2 + np.arange(30) / 5, more=more)
    assert episodes == ([(1800, "warning", 3420)] if is_computed else [])
    assert ("the rate rise is not computable" in notices) != is_computed
