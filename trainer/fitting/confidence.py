"""Fitting probabilities to held-out scores."""

import numpy as np
from scipy.optimize import minimize_scalar

from edge.model.card import Confidence, Floats
from edge.model.probabilities import log_probabilities
from trainer.solvers.base import Problem

LOG_SLOPES = (-2.0, 2.0)  # where to look, in powers of ten
MOST_ROWS = 4000


def fit_confidence(problem: Problem, scores: Floats) -> Confidence:
    """Return the probabilities with the lowest log loss, given each row's held-out scores.

    Only one slope is fitted, so a few rows are enough. The offsets undo the class weights, which would make
    a rare class seem common.
    """
    count = len(problem.class_weights)
    offsets = np.round(-np.log(problem.class_weights), 6)
    rows = np.arange(0, len(scores), 1 + len(scores) // MOST_ROWS)
    # No target is quite certain, or a table that separates perfectly would claim 100 %.
    apart = np.abs(np.arange(count) - np.arange(count)[:, None])
    rivals = apart == 1 if problem.coding.rule.name == "cuts" else apart > 0  # a level's are its neighbours
    doubts = rivals / (len(rows) + count)
    targets = (doubts + np.diag(1 - doubts.sum(axis=1)))[problem.classes[rows]]
    targets *= (problem.weights / problem.class_weights[problem.classes])[rows, None]

    def confidence(log_slope: float) -> Confidence:
        return Confidence(round(10**log_slope, 6), tuple(offsets.tolist()))

    def log_loss(log_slope: float) -> float:
        logs = log_probabilities(scores[rows], problem.coding.rule, confidence(log_slope))
        return -float(np.sum(targets * logs))

    best = minimize_scalar(log_loss, bounds=LOG_SLOPES, options={"xatol": 0.01})
    return confidence(float(best.x))
