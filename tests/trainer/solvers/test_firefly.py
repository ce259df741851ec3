"""The firefly solver learns, and what it gives is a C-SVM."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.datasets import make_circles, make_classification
from sklearn.metrics import matthews_corrcoef

from tests.support import GAS_OPTIONS, GAS_TABLE, train
from trainer import SwarmLSSVM
from trainer.dataset import Dataset
from trainer.fitting.problem import make_problem
from trainer.fitting.tuning import solver_for, tune
from trainer.recipe import Recipe
from trainer.solvers.firefly import _best_line

FIREFLY = {"machine": "svm", "solver": "firefly", "kernel": "rbf"}
RINGS = make_circles(400, noise=0.12, factor=0.5, random_state=0)
RARE_CLASS = make_classification(400, 12, weights=[0.85], class_sep=1.2, random_state=0)


def problem(rows, classes, **settings):
    labels = tuple("abcd"[: classes.max() + 1])
    return make_problem(Dataset((), rows, classes, labels), rows, Recipe(**FIREFLY, **settings))


@pytest.mark.parametrize(("rows", "classes"), [RINGS, RARE_CLASS], ids=["rings", "rare class"])
def test_it_does_as_well_as_libsvm_on_unseen_rows_even_where_a_narrow_kernel_is_allowed(rows, classes):
    def mcc(**settings):
        model = SwarmLSSVM(random_state=0, **settings).fit(rows[:120], classes[:120])
        return matthews_corrcoef(classes[120:], model.predict(rows[120:]))

    exact = mcc(machine="svm", kernel="rbf")
    assert exact > 0.5 and mcc(**FIREFLY, sigma2_range=(1e-4, 10)) > exact - 0.1


def test_it_has_the_papers_budget_and_keeps_the_constraints():
    rows, classes = (part[:60] for part in RINGS)
    tuned = tune(problem(rows, classes, class_weight=None))
    assert [len(losses) for _, losses in tuned.rounds] == [20] * 200
    alpha = tuned.machine.alpha[:, 0]
    sides = [2 * classes[(rows == vector).all(axis=1)][0] - 1 for vector in tuned.machine.vectors]
    assert abs(alpha.sum()) < 1e-9 and len(alpha) < 60
    assert (alpha * sides > 0).all() and (np.abs(alpha) <= tuned.gamma).all()


def test_a_comparison_gives_it_that_budget_and_a_table_of_its_own():
    options = [
        "--machine",
        "svm",
        "--solver",
        "exact,firefly",
        "--kernel",
        "rbf",
        "--seeds",
        "1",
        "--folds",
        "2",
    ]
    _, *tables = train("compare", GAS_TABLE, *GAS_OPTIONS, *options).stdout.split("Fitness:")
    rows = [[line.split() for line in table.strip().splitlines()[1:]] for table in tables]
    assert [(trials[-1], losses[0]) for trials, losses in rows] == [("30", "exact"), ("4000", "firefly")]


def test_its_held_out_scores_are_on_the_scale_of_its_machine():
    rows, classes = RINGS
    posed = problem(rows[:150], classes[:150], sigma2=0.3, budget=400)
    machine = tune(posed).machine
    # At so small a C, libsvm's own scores are all near zero.
    held_out = solver_for(posed).held_out(machine.kernel(rows[:150], rows[:150]), posed.coding.tasks[0], 0.1)
    assert held_out.std() == pytest.approx(machine.scores(rows[150:]).std(), rel=0.3)


def test_given_parameters_hold():
    tuned = tune(problem(*RINGS, gamma=0.03, sigma2=0.7, class_weight=None, budget=60))
    assert tuned.gamma == 0.03 and tuned.machine.kernel.sigma2 == 0.7
    assert 0.02 < np.abs(tuned.machine.alpha).max() <= 0.03


def test_a_row_gets_no_help_from_its_own_block():
    random = np.random.default_rng(0)
    rows, classes = np.repeat(random.random((30, 6)), 2, axis=0), np.repeat(np.arange(30) % 2, 2)
    twins = problem(rows, classes, budget=200, sigma2=0.05)

    def loss(blocks):
        return min(losses.min() for _, losses in tune(replace(twins, blocks=blocks)).rounds)

    assert loss(None) < 0.5 and loss(np.arange(60) // 2) > 0.8


@pytest.mark.parametrize("classes", [[0, 1, 0, 1], [0, 0, 0, 3], [3, 3, 3, 3]])
@pytest.mark.parametrize("multiclass", ["ovo", "ovr"])
def test_missing_classes_and_equal_rows_give_a_finite_machine(classes, multiclass):
    machine = tune(problem(np.ones((4, 2)), np.array(classes), multiclass=multiclass, budget=40)).machine
    assert np.isfinite(machine.scores(np.ones((1, 2)))).all()


def test_the_scale_and_bias_come_near_the_least_squared_hinge():
    random = np.random.default_rng(0)
    sides = np.where(random.random(200) < 0.3, 1.0, -1.0)
    scores, weights = 5 + 0.1 * (sides + random.normal(size=200)), random.random(200)
    best = minimize(
        lambda line: weights @ np.maximum(0, 1 - sides * (line[0] * scores + line[1])) ** 2, [0, 0]
    )
    _, _, misses = _best_line(scores, sides, weights, 1000)
    assert weights @ misses**2 == pytest.approx(best.fun, rel=0.01)
