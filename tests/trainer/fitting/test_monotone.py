"""The default ordered model, on tables that would teach an RBF to fall."""

import numpy as np
import pandas as pd
import pytest

from edge import load_model
from edge.model.card import Input
from tests.support import GAS_TABLE, export, saved, simulated_table, train, worsened
from trainer import SwarmLSSVM, export_model
from trainer.dataset import Dataset
from trainer.encoding import encode_checked
from trainer.fitting import training
from trainer.recipe import Recipe
from trainer.solvers import ridge

INPUTS = (
    Input("ch4", "", 0, 1, "high"),
    Input("o2", "", 0, 1, "low"),
    Input("co", "", 0, 1, "high"),
    Input("depth", "", 0, 1),
)


def noisy_table(count, seed=0):
    """Return rows whose level is that of their worst channel, with a long tail and some wrong labels."""
    random = np.random.default_rng(seed)
    rows = random.random((count, 4))
    worst = np.max([rows[:, 0], 1 - rows[:, 1], rows[:, 2] * rows[:, 3] * 1.5], axis=0)
    levels = np.digitize(worst, [0.6, 0.85])
    levels = np.where(random.random(count) < 0.05, random.integers(3, size=count), levels)
    rows[:, 2] = 1 / (1.01 - rows[:, 2])
    return Dataset(INPUTS, rows, levels, tuple("abc"), ordered=True)


def falls(fitted):
    before, after = worsened(fitted.card, 20_000, seed=1)
    model = fitted.model
    first, second = model.classify_rows(before)[0], model.classify_rows(after)[0]
    return int(np.sum(second < first))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"plain": True},
        {"max_vectors": 3},
        {"gamma": 1e6, "sigma2": 0.01},
        {"select": "mi"},
        {"search": "ga"},
    ],
    ids=str,
)
def test_the_level_never_falls(options):
    data = noisy_table(120)
    fitted = training.train(data, Recipe(budget=6, **options))
    assert fitted.card.monotone and falls(fitted) == 0
    assert len(fitted.machine.vectors) <= options.get("max_vectors", 400)
    encode_checked(fitted.model, data.rows_for(fitted.card), {})  # which loads both, and so checks the proof


def test_it_learns_a_grade_by_the_worst_channel_better_than_the_rbf_whose_level_falls():
    rows = np.random.default_rng(0).random((2300, 4))
    levels = np.digitize(np.max([rows[:, 0], 1 - rows[:, 1], 1.1 * rows[:, 2]], axis=0), [0.6, 0.85])
    data = Dataset(INPUTS, rows[:300], levels[:300], tuple("abc"), ordered=True)
    monotone, rbf = (training.train(data, Recipe(kernel=kernel)) for kernel in ("auto", "rbf"))
    right = [np.mean(fitted.model.classify_rows(rows[300:])[0] == levels[300:]) for fitted in (monotone, rbf)]
    assert right[0] > max(0.9, right[1])
    assert falls(rbf) > 0 and not rbf.card.monotone


def test_a_category_and_a_channel_with_no_side_may_act_either_way(tmp_path):
    random = np.random.default_rng(0)
    ch4, depth, seam = random.random(150), random.random(150), random.integers(2, size=150)
    danger = ch4 - 0.4 * seam + 3 * (depth - 0.5) ** 2 > 0.55
    table = simulated_table(tmp_path, np.c_[ch4, depth, seam], danger, ["CH4 (%)", "depth", "seam"])
    model = load_model(
        export(table, tmp_path / "m", "--label", "y", "--levels", "False,True", "--category", "seam")
    )
    rows = [[0.5, 0.02, 0], [0.4, 0.5, 0], [0.5, 0.98, 0], [0.75, 0.5, 0], [0.75, 0.5, 1]]
    assert model.card.monotone and model.classify_rows(rows)[0].tolist() == [1, 0, 1, 1, 0]


def test_the_monotone_kernel_needs_levels(tmp_path):
    result = train(
        "export", GAS_TABLE, "--label", "Safety status", "--kernel", "monotone", "-o", tmp_path / "m"
    )
    assert result.exit_code == 1 and "needs --levels" in result.stderr


def test_the_estimator_takes_sides_from_names_and_from_danger():
    data = noisy_table(60)
    frame = pd.DataFrame(data.rows, columns=["CH4 (%)", "oxygen", "x", "depth"])
    fitted = SwarmLSSVM(levels=[0, 1, 2], danger={"x": "high", 3: "low"}, budget=4).fit(frame, data.classes)
    card = fitted.fitted_.card
    assert card.monotone and [each.danger for each in card.inputs] == ["high", "low", "high", "low"]
    with pytest.raises(ValueError, match="danger names the column 'y'"):
        SwarmLSSVM(levels=[0, 1, 2], danger={"y": "high"}).fit(frame, data.classes)


@pytest.mark.parametrize("folds", [None, np.arange(12) // 3])
def test_held_out_ridge_scores_are_those_of_real_refits(folds):
    random = np.random.default_rng(0)
    design, targets, weights = random.random((12, 4)), random.random((12, 2)), 0.5 + random.random(12)
    penalty = np.eye(4) / 3
    groups = np.arange(12) if folds is None else folds
    expected = []
    for row, group in zip(design, groups, strict=True):
        kept = groups != group
        weighted = design[kept].T * weights[kept]
        expected.append(row @ np.linalg.solve(weighted @ design[kept] + penalty, weighted @ targets[kept]))
    assert np.allclose(ridge.held_out(design, targets, weights, penalty, folds), expected)


def test_a_derived_index_cannot_lower_the_level_as_its_source_worsens(tmp_path):
    random = np.random.default_rng(0)
    ethylene, ethane = random.uniform(1, 2, (2, 80))
    table = simulated_table(
        tmp_path, np.c_[ethylene, ethane], ethylene / ethane + ethylene > 2.5, ["C2H4 (ppm)", "C2H6 (ppm)"]
    )
    config = saved(
        tmp_path, '[derived]\nindex = { formula = "ratio", of = ["c2h4", "c2h6"] }', "derived.toml"
    )
    rows = [[1.5, ethane, 1.5 / ethane] for ethane in np.linspace(0.1, 2, 50)]

    def falls_with(*options):
        options = "--label", "y", "--levels", "False,True", "--derived", config, "--budget", 6, *options
        model = load_model(export(table, tmp_path / "m", *options))
        bound = np.array(rows)[:, [["c2h4", "c2h6", "index"].index(name) for name in model.channels]]
        classes, statuses = model.classify_rows(bound)
        return statuses.any() or np.diff(classes).min() < 0 or np.diff(model.scores(bound)[:, 0]).min() < 0

    assert falls_with("--kernel", "rbf") and not falls_with("--select", "mi") and not falls_with()
    assert "The model ignores index" in (tmp_path / "m.html").read_text("utf-8")


def test_a_few_wrong_labels_do_not_lift_clean_air_or_spoil_the_probabilities():
    random = np.random.default_rng(0)
    rows = random.random((500, 4)) ** 4
    levels = np.digitize(rows[:, [0, 2]].max(axis=1), [0.3, 0.45, 0.7])
    labels = np.where(random.random(500) < 0.1, random.integers(4, size=500), levels)
    model = training.train(Dataset(INPUTS, rows, labels, tuple("abcd"), ordered=True), Recipe()).model
    assert np.mean(model.classify_rows(rows)[0][levels == 0] == 0) > 0.85
    assert model.probabilities(rows).mean(axis=0) == pytest.approx(np.bincount(labels) / 500, abs=0.03)


def test_a_channel_that_is_dangerous_both_ways_can_be_given_no_side(tmp_path):
    rows = np.random.default_rng(0).random((200, 3)) * [1, 5, 1]
    danger = (rows[:, 0] > 0.9) | (np.abs(rows[:, 1] - 2.5) > 1.5)
    table = simulated_table(tmp_path, rows, danger, ["CH4 (%)", "Wind speed (m/s)", "CO (ppm)"])
    options = {"label": "y", "levels": [False, True], "output": tmp_path / "m", "folds": 2}
    assert any("--danger CHANNEL=none" in text for text in export_model(table, **options).cautions)
    result = export_model(table, danger={"wind_speed": "none"}, **options)
    assert result.model.card.monotone and result.scores.accuracy > 0.85
    with pytest.raises(ValueError, match="dangerous side of 'CH4"):
        export_model(table, danger={"ch4": "none"}, **options)


def test_a_channel_that_has_no_effect_is_named(gas_model):
    assert "The labels show no danger from" in gas_model.with_suffix(".html").read_text("utf-8")


def test_a_side_that_is_constant_in_a_fold_is_no_error(tmp_path):
    rows = np.c_[np.arange(20) == 19, np.random.default_rng(0).random(20)]
    table = simulated_table(tmp_path, rows, rows[:, 1] > 0.5, ["CH4 (%)", "x"])
    export(table, tmp_path / "m", "--label", "y", "--levels", "False,True", "--kernel", "monotone")
    assert load_model(tmp_path / "m.lssvm").card.monotone
