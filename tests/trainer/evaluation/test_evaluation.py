import re

import numpy as np
import pytest
from sklearn import metrics

from tests.support import GAS_OPTIONS, GAS_TABLE, saved, simulated_table, summary, train
from trainer.evaluation.comparison import holm, paired_p_value
from trainer.evaluation.scores import Scores, wilson


def accuracy_and_interval(printed):
    return [float(number) / 100 for number in re.findall(r"(\d+\.\d)%", printed["held-out accuracy"])]


def test_measures_are_scikit_learns():
    random = np.random.default_rng(0)
    truth = random.integers(3, size=200)
    answers = np.where(random.random(200) < 0.6, truth, random.integers(-1, 3, size=200))
    scores = Scores(truth, answers, answers < 0, 3, 200)
    expected = metrics.precision_recall_fscore_support(truth, answers, labels=[0, 1, 2])
    assert np.allclose([scores.precision, scores.sensitivity, scores.f_measure, scores.support], expected)
    assert scores.mcc == pytest.approx(metrics.matthews_corrcoef(truth, answers))
    assert scores.specificity[1] == pytest.approx(metrics.recall_score(truth != 1, answers != 1))
    assert scores.too_low.sum() == sum(
        0 <= answer < true for answer, true in zip(answers, truth, strict=True)
    )
    assert wilson(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)


def test_runs_of_errors_in_the_common_class_do_not_hide_a_rare_class_that_is_always_found():
    clusters = np.arange(2000) // 100
    truth = (np.arange(2000) % 20 == 0) * 1
    answers = np.where(clusters < 8, 1, truth)
    scores = Scores(truth, answers, np.zeros_like(truth), 2, 2000, clusters)
    assert scores.interval == pytest.approx(wilson(0.62, 20.7), abs=0.001)  # hardly more rows than clusters
    draws = np.random.default_rng(0).choice(np.arange(20) < 8, size=(4000, 20))  # a bootstrap of the clusters
    low = np.quantile(1 - draws.mean(axis=1) / 2, 0.025)
    assert 0.6 < scores.balanced_interval[0] <= low


def test_the_gas_table_by_nested_leave_one_out(tmp_path):
    scored = summary(GAS_TABLE, tmp_path / "m", *GAS_OPTIONS)["scored by"]
    assert re.fullmatch("nested leave-one-out: (19|20) of 20 right", scored)


@pytest.mark.parametrize("options", [[], ["--select", "mi"], ["--select", "swarm"]])
@pytest.mark.parametrize("rows", [24, 100])
def test_labels_shuffled_at_random_score_as_chance(tmp_path, rows, options):
    random = np.random.default_rng(1)
    table = simulated_table(tmp_path, random.random((rows, 25)), random.permutation(rows) % 2)
    _, low, high = accuracy_and_interval(
        summary(table, tmp_path / "m", "--label", "y", "--budget", 12, *options)
    )
    assert low <= 0.5 <= high


@pytest.mark.parametrize(
    ("column", "options", "method"),
    [
        ("run", ["--group", "run"], "whole groups"),
        ("time", [], "blocks of time"),
        ("id", ["--split", "blocks"], "blocks"),
    ],
)
def test_neighbouring_rows_do_not_give_each_other_away(tmp_path, column, options, method):
    random, runs = np.random.default_rng(0), np.arange(160) // 4
    rows = random.random((40, 4))[runs] + random.normal(0, 0.001, (160, 4))
    first = runs if column == "run" else np.arange(160)
    table = simulated_table(
        tmp_path, np.c_[first, rows], random.integers(2, size=40)[runs], [column, *"abcd"]
    )
    printed = summary(table, tmp_path / "m", "--label", "y", *options)
    flattered = summary(table, tmp_path / "m", "--label", "y", "--split", "shuffle", "--ignore", column)
    assert method in printed["scored by"]
    assert accuracy_and_interval(printed)[0] < 0.7 < 0.9 < accuracy_and_interval(flattered)[0]


def test_a_test_table_is_scored_and_changes_no_coefficient(tmp_path):
    header, *lines = GAS_TABLE.read_text("utf-8").splitlines()
    table, test = (
        saved(tmp_path, "\n".join([header, *part]), name)
        for part, name in [(lines[:10], "a.csv"), (lines[10:], "b.csv")]
    )
    printed = summary(table, tmp_path / "m", *GAS_OPTIONS, "--test", test)
    assert printed["scored by"] == "the test table b.csv: 10 of 10 right"
    assert printed["tuned"] == summary(table, tmp_path / "m", *GAS_OPTIONS, "--folds", 2)["tuned"]
    saved(tmp_path, f"{header}\n{lines[0][:-1]}9", "b.csv")
    assert (
        "b.csv: the label '9' in row 2"
        in train("export", table, "-o", tmp_path / "m", *GAS_OPTIONS, "--test", test).stderr
    )


@pytest.mark.parametrize(
    "options", [[], ["--multiclass", "dag"], ["--machine", "svm", "--multiclass", "ovo"]]
)
def test_a_class_with_one_row_is_no_trouble(tmp_path, options):
    rows = np.random.default_rng(0).random((40, 2))
    table = simulated_table(tmp_path, rows, ["rare", *(rows[1:, 0] > 0.5)])
    assert (
        accuracy_and_interval(summary(table, tmp_path / "m", "--label", "y", "--budget", 12, *options))[0]
        > 0.6
    )


def test_compare_tells_a_real_difference_from_noise(tmp_path):
    rows = np.random.default_rng(0).random((120, 2))
    table = simulated_table(tmp_path, rows, (rows[:, 0] > 0.5) != (rows[:, 1] > 0.5))
    options = [
        "--label",
        "y",
        "--seeds",
        2,
        "--kernel",
        "rbf,linear",
        "--search",
        "pso",
        "--search",
        "random",
    ]
    lines = train("compare", table, *options, "-o", tmp_path / "c").stdout.splitlines()
    findings = [(line.split()[1], re.search("leads|noise|worse", line)[0]) for line in lines[2:6]]
    assert findings == [("rbf", "leads"), ("rbf", "noise"), ("linear", "worse"), ("linear", "worse")]
    assert "Fitness" in lines[8] and (tmp_path / "c.html").exists()


def test_the_paired_test():
    assert paired_p_value(np.zeros(10), 5) == 1
    assert paired_p_value(np.array([0.1, 0.0] * 5), 5) == pytest.approx(
        0.1432, abs=1e-3
    )  # t = 1.604 on 9 degrees
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])
