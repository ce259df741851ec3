"""Fitting probabilities to held-out scores."""

import numpy as np
from msgspec.structs import replace
from scipy.optimize import minimize_scalar

from edge.model.card import Confidence, Floats, Ints
from edge.model.probabilities import probabilities_of
from edge.model.rules import Rule
from trainer.solvers.base import Problem

LOG_SLOPES = (-2.0, 2.0)  # where to look, in powers of ten
MOST_ROWS = 4000
FIRST_STRAY_SHARE = 0.05
ROUNDS = 8
DECIMALS = 6


def fit_confidence(problem: Problem, scores: Floats) -> Confidence:
    """Return the probabilities with the lowest log loss, given each row's held-out scores.

    Only one slope is fitted, so a few rows are enough. The offsets undo the class weights, which would make
    a rare class seem common.
    """
    rule = problem.coding.rule
    count = len(problem.class_weights)
    rows = np.arange(0, len(scores), 1 + len(scores) // MOST_ROWS)
    scores, classes = scores[rows], problem.classes[rows]
    weights = problem.weights[rows] / problem.class_weights[classes]
    targets = _targets(rule, count, len(rows))[classes] * (weights / weights.mean())[:, None]
    offsets = _rounded(-np.log(problem.class_weights))
    confidence = _with_best_slope(Confidence(1, offsets), scores, rule, targets)
    if rule.name == "cuts" and count > 2:
        return _for_levels(confidence, scores, rule, targets, classes)
    return confidence


def with_slope_refitted(confidence: Confidence, scores: Floats, rule: Rule, classes: Ints) -> Confidence:
    """Return the probabilities of a corrected model, given a few rows' held-out scores.

    So few rows say nothing of how common each class is, and they may only make the model less sure.
    """
    targets = _targets(rule, len(confidence.offsets), len(classes))[classes]
    even = replace(confidence, offsets=(0.0,) * len(confidence.offsets))  # picked rows favour rare classes
    return replace(
        confidence, slope=min(confidence.slope, _with_best_slope(even, scores, rule, targets).slope)
    )


def _targets(rule: Rule, count: int, rows: int) -> Floats:
    """Return the target for a row of each class. None is certain, or a table that separates would claim 100 %."""
    apart = np.abs(np.arange(count) - np.arange(count)[:, None])
    rivals = apart == 1 if rule.name == "cuts" else apart > 0  # a level's are its neighbours
    doubts = rivals / (rows + count)
    return doubts + np.diag(1 - doubts.sum(axis=1))


def _with_best_slope(confidence: Confidence, scores: Floats, rule: Rule, targets: Floats) -> Confidence:
    def at(log_slope: float) -> Confidence:
        return replace(confidence, slope=round(10 ** float(log_slope), DECIMALS))

    def log_loss(log_slope: float) -> float:
        shares = probabilities_of(scores, rule, at(log_slope))
        return -float(np.sum(targets * np.log(shares + 1e-300)))

    return at(minimize_scalar(log_loss, bounds=LOG_SLOPES, options={"xatol": 0.01}).x)


def _for_levels(
    confidence: Confidence, scores: Floats, rule: Rule, targets: Floats, classes: Ints
) -> Confidence:
    """Also fit the offsets, and the share of stray labels, which have nothing to do with the score.

    One slope cannot serve both near misses and labels that are several levels off. Each round finds how likely
    each label is to be a stray, and fits the rest to the others.
    """
    weights = targets.sum(axis=1)
    strays = np.full(targets.shape[1], FIRST_STRAY_SHARE / targets.shape[1])
    for _ in range(ROUNDS):
        shares = probabilities_of(scores, rule, confidence)
        own = (1 - strays.sum()) * shares[np.arange(len(classes)), classes]
        is_stray = strays[classes] / (strays[classes] + own + 1e-300)
        strays = np.bincount(classes, weights * is_stray, minlength=len(strays)) / (weights.sum() + 1)
        kept = targets * (1 - is_stray)[:, None]
        too_few = (kept.sum(axis=0) + 1) / (kept.sum(axis=1) @ shares + 1)
        confidence = replace(confidence, offsets=_rounded(confidence.offsets + np.log(too_few)))
        confidence = _with_best_slope(confidence, scores, rule, kept)
    return replace(confidence, strays=_rounded(strays))


def _rounded(values: Floats) -> tuple[float, ...]:
    return tuple(np.round(values, DECIMALS).tolist())
