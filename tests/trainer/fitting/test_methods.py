"""Every valid method, through both file formats."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from sklearn.datasets import load_iris

from edge import load_model
from edge.model.card import Input
from edge.model.loading import decode_model
from tests.support import GAS_OPTIONS, GAS_TABLE, export, predictions, saved, simulated_table, train
from trainer.dataset import Dataset
from trainer.encoding import encode_checked
from trainer.fitting import hazard, training
from trainer.recipe import CHOICES, Recipe

ROWS, CLASSES = load_iris(return_X_y=True)
ROWS = np.c_[ROWS[:, :3], np.exp(4 * ROWS[:, 3] / 2.5) ** 1.5]  # a long tail, so that it is warped
IRIS = Dataset(
    tuple(Input(f"c{i}", "", 0, 1, "high" if i > 1 else None) for i in range(4)), ROWS, CLASSES, tuple("abc")
)

MACHINES = [("lssvm", "exact"), ("lssvm", "apso"), ("svm", "exact"), ("svm", "firefly")]
METHODS = [
    {"machine": machine, "solver": solver, "kernel": kernel, "multiclass": multiclass}
    for (machine, solver), kernel, multiclass in product(MACHINES, CHOICES["kernel"], CHOICES["multiclass"])
    if (machine, kernel) != ("lssvm", "sigmoid") and kernel not in ("auto", "monotone")
    if kernel != "laplacian" or multiclass == "auto"
]
METHODS += [{"kernel": "monotone"}, {"machine": "svm"}, {"multiclass": "ovo"}]
METHODS += [{"search": search} for search in CHOICES["search"]]
METHODS += [{"select": "mi"}, {"select": "swarm"}, {"pca": 2}, {"pca": 2, "kernel": "poly", "select": "mi"}]


@pytest.mark.parametrize("method", METHODS, ids=lambda method: "-".join(map(str, method.values())))
def test_a_method_learns_exports_and_keeps_the_safety_rules(method):
    data = replace(IRIS, ordered=True)
    fitted = training.train(
        data.subset(np.arange(0, 150, 2)),
        Recipe(**method, budget=100 if "firefly" in method.values() else 12),
    )
    rows = data.rows_for(fitted.card)
    expected = fitted.model.classify_rows(rows)
    assert np.mean(expected[0][1::2] == CLASSES[1::2]) > (
        0.6 if method.get("solver", "exact") == "exact" else 0.45
    )
    for content in encode_checked(fitted.model, rows, {}).values():
        model = decode_model(content)
        assert np.array_equal(model.classify_rows(rows), expected)
        assert np.allclose(model.probabilities(rows), fitted.model.probabilities(rows), equal_nan=True)
        assert model.classify(np.r_[rows[0, :-1], 1e9])[:2] == ("c", "outside")
        assert model.classify(np.r_[rows[0, :-1], np.nan])[:2] == (None, "invalid")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--kernel", "sigmoid"], "--kernel sigmoid"),
        (["--kernel", "monotone", "--pca", "2"], "--kernel monotone is a method of its own"),
        (["--solver", "firefly"], "--solver firefly"),
        (["--machine", "svm", "--solver", "apso"], "--solver apso"),
        (["--kernel", "linear", "--sigma2", "1"], "no width"),
        (["--gamma", "0"], "--gamma"),
        (["--gamma", "nan"], "--gamma"),
        (["--gamma-range", "9,1"], "LOW,HIGH"),
        (["--pca", "7"], "--pca 7 is more than the 6 inputs"),
    ],
)
def test_an_invalid_method_is_refused_by_name(tmp_path, options, message):
    result = train("export", GAS_TABLE, "-o", tmp_path / "m", *GAS_OPTIONS, *options)
    assert result.exit_code != 0 and message in result.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize(("gamma", "sigma2"), [(9.57, 3.13), (1e6, 300.0)])
def test_fixed_parameters_are_used_as_given(tmp_path, gamma, sigma2):
    model = load_model(export(GAS_TABLE, tmp_path / "m", *GAS_OPTIONS, "--gamma", gamma, "--sigma2", sigma2))
    assert model.machine.kernel.sigma2 == sigma2 and f"gamma {gamma:.4g}," in model.card.origin["tuned"]


@pytest.mark.parametrize("select", ["mi", "swarm"])
def test_a_dropped_channel_is_not_needed(tmp_path, select):
    rows = np.random.default_rng(0).random((90, 6))
    model = export(
        simulated_table(tmp_path, rows, rows[:, 4] > 0.5), tmp_path / "m", "--label", "y", "--select", select
    )
    assert load_model(model).channels == ("c4",)
    assert predictions(model, saved(tmp_path, "c4\n0.1\n0.9\n")) == [("False", "ok"), ("True", "ok")]


def test_rare_danger_is_weighted_by_default(tmp_path):
    random = np.random.default_rng(0)
    danger = np.arange(300) % 15 == 0
    table = simulated_table(tmp_path, random.normal(danger[:, None], 1, (300, 2)), danger)

    def caught(*options):
        answers = predictions(export(table, tmp_path / "m", "--label", "y", *options), table)
        return np.mean([label == "True" for label, _ in answers[::15]])

    assert caught() > 0.6 > 0.4 > caught("--class-weight", "none")


def test_the_gas_model_never_grades_a_worse_row_as_safer(gas_model):
    model = load_model(gas_model)
    for row, index in product(
        np.loadtxt(GAS_TABLE, delimiter=",", skiprows=1, encoding="utf-8")[:, 1:-1], range(6)
    ):
        assert np.all(np.diff(hazard.sweep(model, row, index).classes) >= 0)


def methane_table(folder, level_at):
    methane = np.linspace(0.1, 1.3, 61)
    return simulated_table(
        folder, methane[:, None].round(3), [level_at(value) for value in methane], ["CH4 (%)"]
    )


@pytest.mark.parametrize("suffix", [".lssvm", ".onnx"])
def test_a_dip_in_the_hazard_sweep_gets_a_level_floor(tmp_path, suffix):
    table = methane_table(tmp_path, lambda ch4: 1 if ch4 < 0.5 or 1 < ch4 < 1.15 else 2 if ch4 < 0.8 else 3)
    path = export(table, tmp_path / "m", "--label", "y", "--levels", "1,2,3", "--kernel", "rbf")
    model = load_model(path.with_suffix(suffix))
    levels = [model.classify([ch4]).label for ch4 in np.linspace(0.2, 3, 300)]
    assert levels == sorted(levels) and set(levels) == set("123")


@pytest.mark.parametrize(
    "level_at", [lambda ch4: 2 if 0.3 < ch4 < 0.6 or ch4 > 1.25 else 1, lambda ch4: 1 + (ch4 < 0.7)]
)
def test_a_table_that_grades_danger_as_safer_is_refused(tmp_path, level_at):
    options = "--label", "y", "--levels", "1,2", "--kernel", "rbf"
    result = train("export", methane_table(tmp_path, level_at), *options, "-o", tmp_path / "m")
    assert result.exit_code == 1 and "higher ch4" in result.stderr and not list(tmp_path.glob("m.*"))
