"""Weighted ridge least squares on a design matrix Φ, and its held-out scores with no second fit."""

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from edge.model.card import Floats, Ints

JITTER = 1e-12  # of the mean diagonal: wide kernels make the columns of Φ nearly equal


def with_ones(columns: Floats) -> Floats:
    """Return Φ: these columns, and one of ones for the bias."""
    return np.c_[columns, np.ones(len(columns))]


def normal_equations(design: Floats, targets: Floats, weights: Floats) -> Floats:
    """Return ΦᵀWΦ and ΦᵀWy, side by side."""
    roots = np.sqrt(weights)[:, None]
    weighted = design * roots
    return np.hstack([weighted.T @ weighted, weighted.T @ (targets * roots)])


def factor(equations: Floats, penalty: Floats) -> Floats:
    """Return Cholesky's lower factor of ΦᵀWΦ plus the penalty."""
    size = len(penalty)
    system = equations[:, :size] + penalty
    system.flat[:: size + 1] += JITTER * (1 + np.trace(system) / size) * size
    lower: Floats = np.linalg.cholesky(system)  # type: ignore[assignment]
    return lower


def solve(equations: Floats, penalty: Floats) -> Floats:
    """Return the coefficients [columns, scores]."""
    return cho_solve((factor(equations, penalty).T, False), equations[:, len(penalty) :], check_finite=False)


def held_out(design: Floats, targets: Floats, weights: Floats, penalty: Floats, folds: Ints | None) -> Floats:
    """Return each row's scores from a fit without its fold, or with no folds, without that row."""
    if folds is None or np.ptp(folds) == 0:
        equations = normal_equations(design, targets, weights)
        both = np.c_[equations[:, len(penalty) :], design.T]
        whitened = solve_triangular(factor(equations, penalty), both, lower=True, check_finite=False)
        coefficients, rows = np.hsplit(whitened, [targets.shape[1]])
        leverage = weights * np.einsum("ij,ij->j", rows, rows)
        return targets - (targets - rows.T @ coefficients) / np.maximum(1 - leverage, 1e-9)[:, None]

    parts = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    blocks = [design[part] for part in parts]
    own = [
        normal_equations(block, targets[part], weights[part])
        for part, block in zip(parts, blocks, strict=True)
    ]
    whole = sum(own)
    scores = np.empty_like(targets)
    for part, block, equations in zip(parts, blocks, own, strict=True):
        scores[part] = block @ solve(whole - equations, penalty)
    return scores
