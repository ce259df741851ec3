"""The proof, and what it costs against the plain RBF."""

import numpy as np
import pytest

from edge import load_model
from edge.model.proof import proof_text
from tests.support import GAS_OPTIONS, GAS_TABLE, simulated_table, train
from tests.trainer.report.pages import Page
from trainer import export_model


def simulated(folder, rows, name="simulated.csv", seed=0):
    """Write a table whose level is high in a band of methane that moves with CO, which the two follow differently."""
    readings = np.random.default_rng(seed).random((rows, 2))
    labels = (abs(readings[:, 0] + 0.4 * readings[:, 1] - 0.9) < 0.25) * 1
    return simulated_table(folder, readings, labels, ["CH4 (%)", "CO (ppm)"], name)


@pytest.mark.parametrize("by_test_table", [False, True])
def test_the_rival_is_what_kernel_rbf_scores_on_the_same_rows(tmp_path, by_test_table):
    test = simulated(tmp_path, 80, "later.csv", seed=1) if by_test_table else None
    table = simulated(tmp_path, 90)
    options = {"label": "y", "levels": [0, 1], "budget": 6, "folds": 3, "test": test}
    proven = export_model(table, output=tmp_path / "m", **options)
    plain = export_model(table, output=tmp_path / "plain", kernel="rbf", **options)
    assert np.array_equal(proven.rival.plain.answers, plain.scores.answers)
    assert np.array_equal(proven.rival.own.answers, proven.scores.answers)
    assert not np.array_equal(proven.scores.answers, plain.scores.answers)
    both = f"{plain.scores.accuracy:.1%}, against this model's {proven.scores.accuracy:.1%}"
    assert both in proven.model.card.origin["plain RBF"]
    assert both in Page(proven.report_path.read_text("utf-8"))["verdict"]
    assert plain.rival is None and "plain RBF" not in plain.model.card.origin


def test_a_large_table_compares_them_on_one_fold_and_says_so(tmp_path):
    options = {"label": "y", "levels": [0, 1], "gamma": 10, "sigma2": 0.3, "folds": 2, "jobs": 1}
    result = export_model(simulated(tmp_path, 1100), output=tmp_path / "m", **options)
    assert np.array_equal(result.rival.own.truth, result.rival.plain.truth)
    page = Page(result.report_path.read_text("utf-8"))
    assert "same 550 held-out rows" in page["proof"] and "at most 128 support vectors" in page["proof"]


@pytest.mark.parametrize("proven", [True, False])
def test_the_terminal_and_the_report_state_the_proof_or_that_the_level_can_fall(tmp_path, gas_model, proven):
    options = [*GAS_OPTIONS, "--folds", 2, "--budget", 6, *["--kernel", "rbf"] * (not proven)]
    printed = " ".join(train("export", GAS_TABLE, "-o", tmp_path / "m", *options).stdout.split())
    page = Page((tmp_path / "m.html").read_text("utf-8"))
    for text in (printed, page["verdict"] + page["cautions"]):
        assert (proof_text(load_model(gas_model).card) in text) == proven
        assert ("its level can fall" in text) != proven
