"""Gives each score of each row a target band, and solves least squares on the distance to those bands."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, solve_triangular
from scipy.optimize import nnls

from edge.model.card import Floats, Ints
from edge.model.machine import Machine
from edge.model.rules import pair_sides

LEVEL_BAND = 0.2  # a level stands for a stretch of air, so a score this near to it is right
ROUNDS = 30
STEP_SIZES = 0.5 ** np.arange(10)


class Bands(NamedTuple):
    """Rows, and where their scores should lie. A score that does not matter has a band with no ends."""

    features: Floats
    low: Floats  # [rows, scores]
    high: Floats
    weights: Floats  # [rows]


def joined(*parts: Bands) -> Bands:
    """Return the rows of all the parts."""
    return Bands(*map(np.concatenate, zip(*parts, strict=True)))


def is_one_level_score(machine: Machine) -> bool:
    """Return whether the machine's one score is the number of a level."""
    return machine.rule.name == "cuts" and len(machine.bias) == 1 < len(machine.rule.cuts)


def targets_of(machine: Machine, classes: Ints) -> Floats:
    """Return the scores that the machine was trained to give each class, with NaN where a score has no part."""
    scores = np.arange(len(machine.bias))
    if is_one_level_score(machine):
        return classes[:, None].astype(float)
    if machine.rule.name == "cuts":
        return np.where(classes[:, None] > scores, 1.0, -1.0)
    if machine.rule.name == "highest":
        return np.where(classes[:, None] == scores, 1.0, -1.0)
    sides = pair_sides(len(scores)).T[classes]
    return np.where(sides == 0, np.nan, sides)


def around(machine: Machine, features: Floats, scores: Floats, weights: Floats) -> Bands:
    """Return the bands that hold rows at these scores. A NaN is left free."""
    low, high = scores, scores
    if is_one_level_score(machine):
        low, high = scores - LEVEL_BAND, scores + LEVEL_BAND
    if is_one_level_score(machine) or machine.directions is not None:  # past the last level is still right
        first, last = targets_of(machine, np.array([0, len(machine.rule.cuts)]))
        low = np.where(scores <= first, -np.inf, np.minimum(low, last))
        high = np.where(scores >= last, np.inf, np.maximum(high, first))
    is_free = np.isnan(scores)
    return Bands(features, np.where(is_free, -np.inf, low), np.where(is_free, np.inf, high), weights)


def sparing_absent_classes(machine: Machine, bands: Bands, classes: Ints) -> Bands:
    """Return the bands of labelled rows, where a score against a class with no row has a nearer target.

    No row pushes back on that boundary, so a full target would move it deep into that class's air.
    The more classes are absent, the more is at stake, and the nearer the target is.
    """
    if machine.rule.name == "cuts":
        return bands
    count = len(machine.bias)
    sides = np.eye(count) if machine.rule.name == "highest" else pair_sides(count)
    is_spared = np.delete(sides, classes, axis=1).any(axis=1)
    target = (len(np.unique(classes)) / sides.shape[1]) ** 2
    low = np.where(is_spared, np.where(bands.low > 0, target, -np.inf), bands.low)
    high = np.where(is_spared, np.where(bands.high < 0, -target, np.inf), bands.high)
    return bands._replace(low=low, high=high)


def solve_bands(
    design: Floats, low: Floats, high: Floats, weights: Floats, least: Floats | None = None
) -> Floats:
    """Return the β, none below `least`, that minimises |β|² + Σ w (distance of design·β from its band)².

    This is Newton's method: each round solves for the rows that are out of their bands, and moves towards that.
    """
    matters = np.isfinite(low) | np.isfinite(high)
    design, low, high, weights = design[matters], low[matters], high[matters], weights[matters]

    def cost(sizes: Floats) -> float:
        scores = design @ sizes
        return float(sizes @ sizes + weights @ np.square(scores - scores.clip(low, high)))

    sizes = np.zeros(design.shape[1])
    for _ in range(ROUNDS):
        scores = design @ sizes
        is_out = (scores <= low) | (scores >= high)
        goal = _ridge(design[is_out], scores.clip(low, high)[is_out], weights[is_out], least)
        to_beat = cost(sizes) * (1 - 1e-6)
        steps = (sizes + step * (goal - sizes) for step in STEP_SIZES)
        better = next((step for step in steps if cost(step) < to_beat), None)
        if better is None:
            break
        sizes = better
    return sizes if least is None else np.maximum(sizes, least)


def _ridge(design: Floats, targets: Floats, weights: Floats, least: Floats | None) -> Floats:
    weighted = design.T * weights
    system = weighted @ design + np.eye(design.shape[1])
    lower = np.linalg.cholesky(system)
    if least is None:
        return cho_solve((lower, True), weighted @ targets, check_finite=False)
    whitened = solve_triangular(lower, weighted @ targets - system @ least, lower=True, check_finite=False)
    above_least, _ = nnls(lower.T, whitened, maxiter=30 * len(least))
    return least + above_least
