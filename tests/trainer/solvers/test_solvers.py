"""Fast maths against slow maths."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.svm import SVC

from edge.model.card import Input
from edge.model.machine import Kernel
from edge.model.rules import Rule
from trainer.dataset import Dataset
from trainer.fitting.problem import make_problem
from trainer.fitting.tuning import solver_for, tune
from trainer.recipe import Recipe
from trainer.solvers import lssvm

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.random((120, 3))
CLASSES = (ROWS.sum(axis=1) + RANDOM.normal(0, 0.2, 120) > 1.7).astype(int)
DATA = Dataset(tuple(Input(name, "", 0, 1) for name in "abc"), ROWS, CLASSES, ("no", "yes"))


def bordered_solve(kernel, targets, penalties):
    system = np.block([[np.zeros((1, 1)), np.ones((1, len(kernel)))], [np.ones((len(kernel), 1)), kernel]])
    system[1:, 1:] += np.diag(1 / penalties)
    solved = np.linalg.solve(system, np.vstack([np.zeros(targets.shape[1]), targets]))
    return solved[1:], solved[0]


@pytest.mark.parametrize("blocks", [None, np.arange(15) // 4])
def test_held_out_scores_equal_real_refits(blocks):
    targets, penalties = ROWS[20:35, :2], 30 * ROWS[40:55, 0]
    kernel = Kernel("rbf", 0.7)(ROWS[:15], ROWS[:15])
    solution = lssvm.solve(kernel.copy(), targets, penalties)
    assert all(map(np.allclose, solution[:2], bordered_solve(kernel, targets, penalties)))
    held_out = targets - lssvm.held_out_residuals(solution, blocks)
    for row in range(15):
        rest = np.arange(15) != row if blocks is None else blocks != blocks[row]
        alpha, bias = bordered_solve(kernel[rest][:, rest], targets[rest], penalties[rest])
        assert np.allclose(held_out[row], kernel[row, rest] @ alpha + bias)


@pytest.mark.parametrize(("gamma", "sigma2"), [(0.1, 0.02), (1000, 0.02), (1000, 10)])
def test_float32_trials_keep_the_loss(monkeypatch, gamma, sigma2):
    solver = solver_for(make_problem(DATA, ROWS, Recipe()))
    quick = solver.loss(gamma, Kernel("rbf", sigma2))
    monkeypatch.setattr(lssvm, "FLOAT32_CONDITION", 0)
    assert quick == pytest.approx(solver.loss(gamma, Kernel("rbf", sigma2)), rel=2e-3)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "sigmoid"])
def test_the_c_svm_is_scikit_learns(kernel):
    recipe = Recipe(
        machine="svm", kernel=kernel, gamma=2, sigma2=None if kernel == "linear" else 3, plain=True
    )
    machine = tune(make_problem(DATA, ROWS, recipe)).machine
    svc = SVC(C=2, kernel=kernel, gamma=1 / 3, coef0=kernel == "poly", class_weight="balanced").fit(
        ROWS, CLASSES
    )
    assert np.allclose(machine.scores(ROWS)[:, 0], svc.decision_function(ROWS), atol=0.01)
    assert len(machine.vectors) == len(svc.support_)


@pytest.mark.parametrize(("machine", "solver"), [("lssvm", "apso"), ("svm", "firefly")])
def test_swarm_solvers_keep_the_constraint_and_come_near_the_exact_one(machine, solver):
    exact = Recipe(machine=machine, gamma=1, sigma2=0.3)
    found, best = (tune(make_problem(DATA, ROWS, r)).machine for r in (replace(exact, solver=solver), exact))
    assert abs(found.alpha.sum()) < 1e-9
    assert np.mean(found.rule(found.scores(ROWS)) == best.rule(best.scores(ROWS))) > 0.85


def test_rules_against_their_definitions():
    scores = RANDOM.normal(0, 1.5, (500, 6))
    pairs = [(a, b) for a in range(4) for b in range(a + 1, 4)]
    for row, voted, walked, highest in zip(
        scores, *(Rule(n)(scores) for n in ("votes", "dag", "highest")), strict=True
    ):
        winner = {pair: pair[int(score > 0)] for pair, score in zip(pairs, row, strict=True)}
        votes = np.bincount(list(winner.values()))
        assert votes[voted] == votes.max()
        standing = [0, 1, 2, 3]
        while len(standing) > 1:
            standing.pop(0 if winner[standing[0], standing[-1]] == standing[-1] else -1)
        assert standing == [walked]
        memberships = [min(1, row[i], *-np.delete(row, i)) for i in range(6)]
        assert np.argmax(memberships) == highest  # the fuzzy rule
