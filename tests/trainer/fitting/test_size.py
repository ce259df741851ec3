"""Large tables and capped models."""

import tracemalloc

import numpy as np
import pytest

from edge import load_model
from edge.model.card import Input
from edge.model.machine import Kernel
from tests.support import (
    EXAMPLES,
    export,
    predictions,
    saved,
    simulated_table,
    summary,
)
from tests.trainer.fitting.rings import rings
from trainer import SwarmLSSVM
from trainer.dataset import Dataset
from trainer.fitting import training
from trainer.fitting.problem import make_problem
from trainer.recipe import Recipe
from trainer.solvers import reduced
from trainer.solvers.lssvm import ExactLssvm


def test_with_every_row_as_a_vector_the_reduced_solver_is_the_exact_one(monkeypatch):
    monkeypatch.setattr(reduced, "BLOCK_ROWS", 16)
    rows, classes = rings(60)
    data = Dataset((Input("x", "", 0, 1),) * 3, rows, classes, tuple("abc"), groups=np.arange(60) // 6)
    problem, kernel = make_problem(data, rows, Recipe(multiclass="ovr")), Kernel("rbf", 0.1)
    exact, approximate = ExactLssvm(problem), reduced.ReducedLssvm(problem, rows)
    assert np.allclose(
        exact.fit(20, kernel).scores(rows), approximate.fit(20, kernel).scores(rows), atol=1e-5
    )
    assert exact.loss(20, kernel) == pytest.approx(approximate.loss(20, kernel), rel=1e-4)


def test_a_hundred_thousand_rows_need_no_large_matrix():
    rows, classes = rings(100_000)
    tracemalloc.start()
    fitted = SwarmLSSVM(max_vectors=48, budget=6, random_state=0).fit(rows, classes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6 and fitted.score(rows, classes) > 0.97


def test_a_sample_keeps_a_rare_class_and_its_weight():
    rows, classes = rings(1000)[0], (np.arange(1000) % 100 == 0).astype(int)
    sample = make_problem(Dataset((), rows, classes, ("a", "b")), rows, Recipe(class_weight=None)).sample(50)
    assert sample.classes.sum() == 10 and np.average(sample.classes, weights=sample.weights) == pytest.approx(
        0.01
    )


@pytest.mark.parametrize("options", [[], ["--levels", "0,1,2"], ["--machine", "svm"], ["--kernel", "poly"]])
def test_max_vectors_caps_the_model_and_the_report_shows_the_cost(tmp_path, options):
    table = simulated_table(tmp_path, *rings(300))
    printed = summary(
        table, tmp_path / "m", "--label", "y", "--max-vectors", 32, "--budget", 8, "--folds", 2, *options
    )
    assert len(load_model(tmp_path / "m.lssvm").machine.vectors) <= 32
    assert float(printed["balanced accuracy"][:-1]) > 75
    assert "Accuracy against size" in (tmp_path / "m.html").read_text("utf-8")


@pytest.mark.parametrize("suffix", [".lssvm", ".onnx"])
def test_a_numbered_category_keeps_its_numbers(tmp_path, suffix):
    path = export(
        EXAMPLES / "outburst_risk.csv", tmp_path / "m", "--label", "Obvious risk", "--category", "Damage type"
    )
    model = load_model(path.with_suffix(suffix))
    statuses = [model.classify([2.11, 0.32, 16.5, kind, 739]).status for kind in (5, "5", 0, 2.5, 6)]
    assert statuses == ["ok", "ok", "outside", "outside", "outside"]
    header = (EXAMPLES / "outburst_risk.csv").read_text().splitlines()[0]
    table = saved(tmp_path, f"{header}\n1,2.11,0.32,16.5,3.0,739,\n2,2.11,0.32,16.5,VI,739,\n")
    assert predictions(path.with_suffix(suffix), table) == [("Yes", "ok"), ("", "outside")]


def test_a_large_table_keeps_few_vectors_unless_it_needs_more():
    random = np.random.default_rng(0)
    rows = random.random((3300, 2))
    labels = {"easy": rows.sum(axis=1) > 1, "hard": np.sin(25 * rows).prod(axis=1) > 0}
    fits = {name: SwarmLSSVM(random_state=0).fit(rows[:1300], y[:1300]) for name, y in labels.items()}
    easy, hard = (len(fitted.fitted_.machine.vectors) for fitted in fits.values())
    assert easy <= 64 and hard >= 256
    for name, fitted in fits.items():
        whole = SwarmLSSVM(random_state=0, max_vectors=1300).fit(rows[:1300], labels[name][:1300])
        assert len(whole.fitted_.machine.vectors) == 1300
        test = rows[1300:], labels[name][1300:]
        assert fitted.score(*test) > whole.score(*test) - 0.01


def test_the_laplacian_kernel_is_kept_where_it_is_better():
    rows = np.random.default_rng(0).random((200, 4))
    steps, smooth = (rows[:, :2] > 0.3).all(axis=1), rows.sum(axis=1) > 2
    kernels = [SwarmLSSVM(random_state=0).fit(rows, y).fitted_.machine.kernel.name for y in (steps, smooth)]
    assert kernels == ["laplacian", "rbf"]


def test_blocks_that_hide_a_class_do_not_shrink_the_model():
    rows = np.random.default_rng(0).random((1200, 2))
    classes = (np.sin(12 * rows).prod(axis=1) > 0).astype(int)
    data = Dataset((Input("x", "", 0, 1), Input("y", "", 0, 1)), rows, classes, ("a", "b"), groups=classes)
    assert len(training.train(data, Recipe(gamma=100, sigma2=0.01)).machine.vectors) > 16
