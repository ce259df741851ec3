"""A forecast as a warning: the judge, the trigger's tuning and the verdict. All the logs are simulated."""

import json
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from sklearn.metrics import roc_auc_score

from edge.model.card import Horizon, Trigger
from edge.model.numpy_model import NumpyModel
from edge.model.trigger import triggered
from tests.forecasts import write_forecast
from tests.support import saved, train, write_config
from trainer import export_forecast
from trainer.fitting import training
from trainer.forecast.evaluation import auc, score_forecast
from trainer.forecast.examples import Examples, examples
from trainer.forecast.held_out import held_out_forecast
from trainer.forecast.judge import Judge
from trainer.forecast.log import Log
from trainer.forecast.triggers import plain_threshold, tune_trigger
from trainer.recipe import Recipe

FIXED = {"gamma": 10.0, "sigma2": 1.0, "max_vectors": 30}


def waves(rows, noise=0.015):
    """Return methane that swells and fades, and now and then passes 1 %."""
    row = np.arange(rows)
    return (
        0.75
        + 0.2 * np.sin(row / 5)
        + 0.1 * np.sin(row / 23)
        + np.random.default_rng(0).normal(0, noise, rows)
    ).round(2)


def moments(methane):
    return examples(Log((("ch4", "%vol"),), 30.0 * np.arange(len(methane)), methane[:, None]), 180)


def by_hand(level, highest, period_s, rows=None):
    times = period_s * np.array(rows or range(len(level)), float)
    level = np.array(level, float)[:, None]
    return Examples(Horizon((), 2 * period_s, period_s, (2,)), times, level, np.array(highest), 0 * level)


@pytest.mark.parametrize("noise", [0, 0.015, 0.3])
def test_the_area_under_the_curve_is_that_of_scikit_learn_with_ties_too(noise):
    part = moments(waves(500, noise))
    below = part.level < 1
    for forecast in (part.level, -part.level, part.highest, np.zeros(len(below))):
        expected = roc_auc_score(part.highest[below] >= 1, forecast[below])
        assert auc(part, forecast, 1.0) == pytest.approx(expected, abs=1e-12)


def test_warnings_are_counted_by_episode_and_by_the_minute():
    level = [0.5, 0.5, 0.8, 0.9, 1.1, 0.5, 0.5, 0.5, 0.9, 1.2, 0.5, 0.5]
    highest = [0.8, 0.9, 1.1, 1.1, 0.5, 0.5, 0.9, 1.2, 1.2, 0.5, 0.5, 0.5]
    warns = np.isin(np.arange(12), [1, 2, 3, 4, 10, 11])
    scores = Judge(by_hand(level, highest, 7200), 1.0).score("", warns)
    assert (scores.crossings, scores.caught, scores.minutes) == (2, 1, 240)
    assert (scores.false_a_day, scores.false_minutes_a_day) == (1, 360)


def test_a_missed_sample_does_not_split_a_crossing_or_shorten_its_warning():
    part = by_hand([0] * 4, [2.0] * 4, 60, rows=[0, 1, 3, 4])
    assert Judge(part, 1.0).score("", np.full(4, True))[1:4] == (1, 1, 5)


def test_a_crossing_is_fresh_after_ten_minutes_below_the_limit():
    methane = np.array([0.5] * 200 + [1.1] + [0.9] * 19 + [1.1] + [0.9] * 20 + [1.1] + [0.5] * 20)
    scores = Judge(moments(methane), 1.0).score_threshold(0.9)
    assert (scores.caught, scores.crossings, scores.fresh_caught, scores.fresh_crossings) == (2, 3, 1, 2)


@pytest.mark.parametrize(
    ("readings", "limit", "threshold"),
    [
        ([0, 0.8, 0.9, 1.2], 1.0, 0.9),
        ([0.2, 0.8, 0.9, 1.0], 1.0, 0.9),  # a coarse sensor
        ([0, 3], 50, 45),  # nowhere near the limit
        ([1000, 1008, 1009, 1020], 1010, 1009),
        ([2, 3], 1.0, 1.0),
    ],
)
def test_the_plain_threshold_is_a_tenth_below_the_limit(readings, limit, threshold):
    assert plain_threshold(by_hand(readings, readings, 30), limit) == threshold


def test_a_trigger_makes_up_for_a_timid_forecast_within_half_of_the_thresholds_false_minutes():
    part = moments(waves(3000))
    timid = part.highest - 0.04 + np.random.default_rng(1).normal(0, 0.005, len(part.times))
    trigger = tune_trigger(part, timid, timid, 1.0)
    scores = score_forecast(part, timid, trigger, 0.9)
    assert Judge(part, 1.0).score("", timid >= 1).caught < scores.forecast.caught == scores.forecast.crossings
    assert scores.forecast.false_minutes_a_day < scores.threshold.false_minutes_a_day / 2
    assert scores.distrust is None and "beats both" in scores.summary()[0]
    # A model whose own forecasts lie higher than the held-out ones would warn far more.
    assert tune_trigger(part, timid, timid + 0.1, 1.0).on > trigger.on


@pytest.mark.parametrize("limit", [1.0, 5.0, 0.1])
def test_a_trigger_that_would_catch_no_more_is_the_limit_itself(limit):
    part = moments(waves(1000))
    assert tune_trigger(part, part.highest, part.highest, limit) == Trigger(limit, limit, limit)


def test_a_held_out_forecast_has_not_seen_its_own_answer():
    part = moments(waves(800))
    recipe = Recipe(kernel="rbf", **FIXED)
    fitted = training.train(part.dataset(), recipe)
    honest = held_out_forecast(part, fitted, recipe)
    assert np.abs(honest - part.forecast_by(fitted.model)).mean() < 0.01
    spoiled = replace(part, highest=part.highest + (np.arange(len(honest)) < 90))
    changed = held_out_forecast(spoiled, fitted, recipe) != honest
    assert not changed[:90].any() and changed[120:].all()


@pytest.mark.parametrize("trigger", [Trigger(1, -9, -9), Trigger(1, 1, -9), Trigger(1, 0.5, 0.5)])
def test_warning_all_the_time_loses(trigger):
    part = moments(waves(3000))
    scores = score_forecast(part, part.highest, trigger, 0.9)
    assert scores.forecast.caught == scores.forecast.crossings
    assert scores.distrust == "no_better_than_threshold" and "Do not rely on it" in scores.summary()[0]


def test_a_forecast_that_is_only_a_threshold_in_disguise_loses():
    part = moments(waves(3000))
    scores = score_forecast(part, part.level + 0.03, Trigger(1, 0.985, 0.985), 0.9)
    assert scores.forecast.false_minutes_a_day < scores.threshold.false_minutes_a_day / 2
    assert scores.distrust == "no_better_than_threshold"


def test_an_early_forecast_of_a_clean_ramp_wins_though_a_threshold_is_never_wrong():
    part = moments(0.5 + np.arange(1000) % 17 / 20)
    scores = score_forecast(part, part.highest, Trigger(1, 1, 1), 0.9)
    assert not scores.equal_threshold.false_minutes_a_day and scores.distrust is None


def test_a_forecast_that_seldom_warns_loses():
    part = moments(waves(3000))
    scores = score_forecast(part, part.highest - 0.06, Trigger(1, 1, 1), 0.9)
    assert scores.forecast.caught and not scores.forecast.false_minutes_a_day
    assert scores.distrust == "no_better_than_threshold"


@pytest.mark.parametrize(("rows", "limit", "word"), [(400, 1.0, "unproven"), (3000, 2.0, "untested")])
def test_few_crossings_or_none_are_no_evidence_against_a_forecast(rows, limit, word):
    part = moments(waves(rows))
    scores = score_forecast(part, part.highest, Trigger(limit, -9, -9), 0.9)
    assert scores.distrust is None and word in scores.summary()[0]


@pytest.mark.parametrize(("rows", "distrust"), [(3000, None), (400, "no_better_than_no_change")])
def test_only_a_clear_win_as_a_warning_outweighs_a_large_error(rows, distrust):
    part = moments(waves(rows))
    scores = score_forecast(part, part.highest - 0.5, Trigger(1, 0.495, 0.495), 0.9)
    assert scores.rmse > scores.no_change_rmse and scores.distrust == distrust
    assert "beats both" not in scores.summary()[0]


def exported(folder, methane):
    lines = (f"{30 * row},{value}" for row, value in enumerate(methane))
    log = saved(folder, "\n".join(["time,ch4 (%)", *lines]))
    return log, export_forecast(log, target="ch4", horizon="3min", output=folder / "f", **FIXED)


def test_the_test_part_has_no_say_in_the_trigger_that_is_scored(tmp_path):
    methane = waves(2000)
    _, first = exported(tmp_path, methane)
    _, second = exported(
        tmp_path, np.append(methane[:1400], np.random.default_rng(0).permutation(methane[1400:]))
    )
    assert first.scores.trigger == second.scores.trigger
    assert first.model.card.trigger != second.model.card.trigger


def test_a_replay_warns_at_the_moments_that_the_trainer_scored(tmp_path):
    methane = waves(2000, noise=0.04)
    log, result = exported(tmp_path, methane)
    found = moments(methane)
    before, after = found.split()
    channels = '[channels]\nch4 = { device = "node", unit = "%vol", range = [0, 5] }\n'

    def replayed(name, part):
        rest = f'{channels}[forecast]\npath = "{name}.lssvm"'
        config = write_config(tmp_path, device="stale_s = 60", rest=rest, hold_s=5)
        verdicts = list(map(json.loads, train("replay", config, log, "--jsonl").stdout.splitlines()))
        verdicts = [verdicts[int(now / 30)] for now in part.times]
        warns = np.array([verdict["forecast"]["warns"] for verdict in verdicts])
        assert np.array_equal(warns, np.array([each["warning"] for each in verdicts]) & (part.level < 1))
        return warns

    trigger = result.model.card.trigger
    assert trigger.on < trigger.limit == 1
    expected = triggered(trigger, found.forecast_by(result.model)) & (found.level < 1)
    assert np.array_equal(replayed("f", found), expected)

    trial = training.train(before.dataset(), Recipe(kernel="rbf", **FIXED))
    card = structs.replace(trial.card, forecast=found.horizon)
    write_forecast(NumpyModel(card, trial.machine), tmp_path / "trial", result.scores.trigger)
    assert Judge(after, 1.0).score("forecast", replayed("trial", after)) == result.scores.forecast
    assert result.scores.forecast.caught > 5
