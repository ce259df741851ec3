"""Probabilities, against simulated tables whose true probabilities are known."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax

from edge import load_model
from edge.model.card import Input
from tests.support import GAS_TABLE, export, saved, train
from trainer import SwarmLSSVM
from trainer.dataset import Dataset
from trainer.fitting import training
from trainer.recipe import Recipe

STORED = Path(__file__).parents[2] / "stored" / "1"


def overlapping(count, shares, seed):
    """Return rows from normal clouds in a line, their classes, and each row's true probabilities."""
    random = np.random.default_rng(seed)
    classes = random.choice(len(shares), count, p=shares)
    rows = random.normal(size=(count, 2))
    rows[:, 0] += 2 * classes
    distances = np.square(rows[:, :1] - 2 * np.arange(len(shares)))
    return rows, classes, softmax(np.log(shares) - distances / 2, axis=1)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"multiclass": "ovr"},
        {"multiclass": "dag"},
        {"machine": "svm"},
        {"max_vectors": 24},
        {"levels": [0, 1, 2]},
        {"levels": [0, 1, 2], "danger": {0: "high"}},
        {"levels": [2, 1, 0], "machine": "svm"},
    ],
    ids=str,
)
def test_probabilities_are_near_the_true_ones_and_agree_with_the_class(options):
    rows, classes, _ = overlapping(300, [1 / 3] * 3, seed=0)
    fitted = SwarmLSSVM(random_state=0, budget=8, **options).fit(rows, classes)
    rows, _, true = overlapping(2000, [1 / 3] * 3, seed=1)
    found = fitted.predict_proba(rows)
    assert np.abs(found - true).mean() < 0.07
    assert np.allclose(found.sum(axis=1), 1) and np.array_equal(found.argmax(axis=1), fitted.predict(rows))


@pytest.mark.parametrize("side", [None, "high"])
def test_class_weights_do_not_make_rare_danger_seem_common(side):
    rows, classes, _ = overlapping(600, [0.93, 0.07], seed=0)
    data = Dataset((Input("a", "", 0, 1, side), Input("b", "", 0, 1)), rows, classes, ("no", "yes"), True)
    model = training.train(data, Recipe(budget=8)).model
    assert np.mean(model.classify_rows(rows)[0]) > 0.15
    assert model.probabilities(rows)[:, 1].mean() == pytest.approx(classes.mean(), abs=0.02)


def test_random_labels_give_no_confidence():
    random = np.random.default_rng(0)
    fitted = SwarmLSSVM(random_state=0).fit(random.random((200, 3)), random.integers(2, size=200))
    assert np.abs(fitted.predict_proba(random.random((500, 3))) - 0.5).mean() < 0.1


def test_a_row_with_no_class_has_none_and_too_much_gas_is_the_worst_level(either_format):
    model = load_model(either_format)
    rows = np.tile([0.0006, 21.5, 1.9, 0.25, 0.0002, 20.8], (3, 1))
    rows[1:, 3] = 50, np.nan
    safe, too_much, broken = model.probabilities(rows)
    assert 0.5 < safe[0] < 1 and safe[0] == model.confidence(rows[0], "1")
    assert too_much.tolist() == pytest.approx([0, 0, 0, 0, 1]) and np.isnan(broken).all()


def test_predict_prints_them_on_request(either_format, tmp_path):
    header, first, *_ = GAS_TABLE.read_text("utf-8").splitlines()
    table = saved(tmp_path, f"{header}\n{first}\n{first.replace('0.90', '')}\n")
    good, broken = csv.DictReader(
        io.StringIO(train("predict", either_format, table, "--probabilities").stdout)
    )
    assert list(good) == ["class", "status", "p_1", "p_2", "p_3", "p_4", "p_5"]
    assert float(good["p_4"]) > 0.5 and broken["p_4"] == ""


def test_predict_quotes_a_label_in_its_rows_and_in_its_header(tmp_path):
    labels = ['"nan,""low"""'] * 5 + ["high"] * 5
    rows = (f"{x * x},{label}" for x, label in enumerate(labels))
    table = saved(tmp_path, "\n".join(["x,y", *rows]))
    model = export(table, tmp_path / "m", "--label", "y", "--budget", 4)
    first, *_ = csv.DictReader(io.StringIO(train("predict", model, table, "--probabilities").stdout))
    assert first["class"] == 'nan,"low"' and float(first['p_nan,"low"']) > 0.5


@pytest.mark.parametrize("name", ["mine.lssvm", "mine.onnx"])
def test_a_stored_model_with_none_says_so(name):
    with pytest.raises(ValueError, match="holds no probabilities; export it again"):
        load_model(STORED / name).probabilities(np.ones((1, 6)))
    assert "holds no probabilities" in train("predict", STORED / name, GAS_TABLE, "--probabilities").stderr
