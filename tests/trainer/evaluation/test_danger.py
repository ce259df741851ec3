"""Missed danger, false alarms, and labels that contradict a dangerous side. The rows are simulated."""

import numpy as np
import pytest

from edge.model.card import Input
from trainer.dataset import Dataset
from trainer.evaluation.danger import danger_of
from trainer.evaluation.scores import Scores
from trainer.evaluation.sides import contrary_sides


def danger(truth, answers, labels):
    truth = np.array(truth)
    return danger_of(Scores(truth, np.array(answers), np.zeros_like(truth), len(labels), len(truth)), labels)


def test_each_mistake_is_a_share_of_the_rows_that_it_could_be_made_on():
    found = danger([1] * 170 + [0] * 2414, [0] * 52 + [1] * (118 + 600) + [0] * 1814, ("no", "yes"))
    assert found.missed.text == "52 of 170 dangerous rows (30.6%)"
    assert found.false_alarms.text == "600 of 2,414 safe rows (24.9%)"
    assert found.missed.interval == pytest.approx((0.2416, 0.3789), abs=1e-3)


def test_with_five_levels_the_middle_one_is_dangerous_and_no_class_is_a_warning():
    found = danger([0, 0, 1, 1, 2, 3, 4, 4], [1, -1, 0, 2, 1, -1, 2, 4], tuple("12345"))
    assert (found.safe_levels, found.dangerous_levels) == (("1", "2"), ("3", "4", "5"))
    rates = found.missed, found.false_alarms, found.too_low
    assert [(rate.count, rate.rows) for rate in rates] == [(1, 4), (2, 4), (3, 6)]


def test_with_no_dangerous_row_the_missed_share_is_unknown_and_not_zero():
    assert danger([0, 0], [0, 1], ("no", "yes")).missed.text == "unknown, since no dangerous row was scored"


def graded(risk_of, *, rows=300, seed=0, shared=0.0, mislabelled=0.1):
    """Return rows of three levels. Channels 0 and 1 are dangerous when high, and channel 2 when low."""
    random = np.random.default_rng(seed)
    badness = shared * random.normal(size=(rows, 1)) + random.normal(size=(rows, 3))
    risk = risk_of(*badness.T)
    levels = np.digitize(risk, np.quantile(risk, [1 / 3, 2 / 3]))
    levels = np.where(random.random(rows) < mislabelled, random.integers(3, size=rows), levels)
    inputs = tuple(Input(f"c{n}", "", 0, 1, side) for n, side in enumerate(["high", "high", "low"]))
    return Dataset(inputs, badness * [1, 1, -1], levels, ("a", "b", "c"), ordered=True)


@pytest.mark.parametrize("shared", [0, 2])
def test_a_wrong_side_is_found_even_behind_the_other_channels(shared):
    data = graded(lambda a, b, c: a + b - 0.8 * c, shared=shared)
    [found] = contrary_sides(data)
    assert (found.column, found.part) == (2, "whole")
    bad, mild = found.pair
    assert data.classes[bad] < data.classes[mild]
    assert np.all((data.rows[bad] - data.rows[mild]) * [1, 1, -1] >= 0)


def test_labels_that_rise_and_then_fall_are_found():
    [found] = contrary_sides(graded(lambda a, b, c: a - 2 * abs(b)))
    assert (found.column, found.part) == (1, "dangerous half")


@pytest.mark.parametrize("rows", [6, 20, 300, 5000])
@pytest.mark.parametrize("risk_of", [lambda a, b, c: a, lambda a, b, c: np.maximum(a, b) + np.exp(c)])
def test_label_noise_and_idle_channels_are_no_contradiction(risk_of, rows):
    for seed, (shared, mislabelled) in enumerate([(0, 0.3), (0, 1), (3, 0.1), (10, 0)]):
        assert not contrary_sides(
            graded(risk_of, rows=rows, seed=seed, shared=shared, mislabelled=mislabelled)
        )
