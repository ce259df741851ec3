"""Shortcuts for one row of an RBF model.

With u the row's features and s a support vector, both centred and divided by σ, the kernel is
exp(2 u·s - |s|² - |u|²). All of that but |u|² is linear in the row.

In a shortcut, the last argument of each numpy call is the buffer that takes its result.
"""

import math
from typing import Any

import numpy as np
from numpy import exp, less, multiply, square, subtract

from edge.model.base import Result
from edge.model.fast_frame import INSIDE, Frame, MakePicker, Shortcut, aligned

NARROW_CHANNELS = 24  # the most for which `_narrow` is used
LARGEST_EXPONENT = 300.0  # `_narrow` leaves |u|² out of the exponent, which must not overflow
WALL_STEEPNESS = 100.0
FLOAT32_ABOVE_CELLS = 16_384  # a matrix of this size is tried in float32 first
FLOAT32_SLACK = 0.1  # unless its rounding error is larger than this


class _Terms:
    """The model, recast around the centre of its envelope."""

    def __init__(self, frame: Frame) -> None:
        self.machine, self.channels = frame.machine, frame.channels
        self.centre, self.reach = frame.centre, frame.reach
        sigma = math.sqrt(self.machine.kernel.sigma2)
        self.unit = frame.gain / sigma  # u = (value - centre) * unit
        vectors = (self.machine.vectors - frame.middle) / sigma
        self.slopes = 2 * vectors * self.unit
        self.offsets = -np.square(vectors).sum(axis=1)
        self.largest_norm = float(np.square(self.reach * self.unit).sum())  # of |u|²
        self._largest_values = frame.largest_values

    def slack(self, dtype: type[np.floating]) -> float:
        """Return the largest error of a score: rounding in each exponent, with every α pulling the same way."""
        slopes = np.abs(self.slopes)
        rest = self.largest_norm + 1 - self.offsets
        errors = np.finfo(dtype).eps * (slopes @ self.reach + rest)
        errors += np.finfo(float).eps * (slopes @ self._largest_values)
        return float(2 * (errors @ np.abs(self.machine.alpha)).max())


def rbf_shortcut(frame: Frame, make_picker: MakePicker) -> Shortcut | None:
    """Return the quickest shortcut for a model of this size."""
    terms = _Terms(frame)
    if terms.channels <= NARROW_CHANNELS and terms.largest_norm < LARGEST_EXPONENT:
        return _narrow(terms, make_picker)
    double = _wide(terms, make_picker, np.float64)
    if terms.slopes.size < FLOAT32_ABOVE_CELLS or terms.slack(np.float32) > FLOAT32_SLACK:
        return double
    single = _wide(terms, make_picker, np.float32)
    return lambda values: single(values) or double(values)


def _narrow(terms: _Terms, make_picker: MakePicker) -> Shortcut:
    """Return a shortcut of three calls: matrix, exp, matrix. With few channels, extra rows cost less than calls.

    |u|² comes from rows ±h·u, since exp(h·u) + exp(-h·u) - 2 = (h·u)² for a small h. The range check
    is a steep exponential wall at each margin: the walls' sum is small only inside, and never for NaN.
    """
    channels = terms.channels
    machine = terms.machine
    vectors, scores = machine.alpha.shape
    rounding = np.finfo(float).eps * (2 * channels + 1) ** 2
    h2 = math.sqrt(12 * rounding) / terms.largest_norm  # balances rounding against the series' next term
    norm_error = 2 * rounding / h2
    slack = terms.slack(np.float64)
    slack += 2 * norm_error * float(np.abs(machine.bias).max() + np.abs([0, *machine.rule.cuts]).max())

    # The first matrix has rows for the support vectors, the norm, a constant, and the walls.
    norm = np.diag(math.sqrt(h2) * terms.unit)
    wall = np.diag(WALL_STEEPNESS / terms.reach)
    slopes = np.vstack([terms.slopes, norm, -norm, np.zeros(channels), wall, -wall])
    offsets = np.r_[terms.offsets, np.zeros(2 * channels + 1), np.full(2 * channels, -WALL_STEEPNESS)]
    # The second adds them up to the scores' kernel sums, -|u|², and the walls' sum.
    norm_at, walls_at = scores, scores + 1
    weights = np.zeros((scores + 2, len(slopes)))
    weights[:scores, :vectors] = machine.alpha.T
    weights[norm_at, vectors : -2 * channels] = np.r_[np.full(2 * channels, -1 / h2), 2 * channels / h2]
    weights[walls_at, -2 * channels :] = 1

    to_exponents = aligned(np.c_[slopes, offsets - slopes @ terms.centre], np.float64).dot
    to_sums = weights.dot
    to_factor = math.exp
    pick = make_picker(slack)
    row_and_one = np.ones(channels + 1)
    row = row_and_one[:channels]
    hidden = aligned(offsets, np.float64)
    out = np.empty(scores + 2)

    def shortcut(values: Any) -> Result | None:
        row[...] = values
        to_exponents(row_and_one, hidden)
        exp(hidden, hidden)
        sums = to_sums(hidden, out).tolist()
        return pick(sums, to_factor(sums[norm_at])) if sums[walls_at] < 0.5 else None

    return shortcut


def _wide(terms: _Terms, make_picker: MakePicker, dtype: type[np.floating]) -> Shortcut:
    """Return a shortcut for many channels. There the matrix is the cost, so it has no extra rows."""
    channels = terms.channels
    machine = terms.machine
    matrix = np.c_[terms.slopes * terms.reach, -np.ones_like(terms.offsets), terms.offsets]
    to_exponents = aligned(matrix, dtype).dot
    to_sums = np.array(machine.alpha.T, dtype, order="C").dot
    to_norm = np.square(terms.unit * terms.reach).dot
    pick = make_picker(terms.slack(dtype))
    centre = terms.centre
    per_reach = 1 / terms.reach
    limit = np.full(channels, INSIDE)

    extended = np.ones(channels + 2)  # each value as a share of its reach, then |u|², then 1
    shares = extended[:channels]
    narrowed = extended.astype(dtype)
    squares = np.empty(channels)
    hidden = aligned(terms.offsets, dtype)
    out = np.empty(len(machine.bias), dtype)
    # The flags share their memory with bytes, which can be compared with no numpy call.
    inside = bytearray(channels)
    all_inside = b"\x01" * channels
    flags = np.frombuffer(inside, bool)

    def shortcut(values: Any) -> Result | None:
        subtract(values, centre, shares)
        multiply(shares, per_reach, shares)
        square(shares, squares)
        less(squares, limit, flags)
        if inside != all_inside:
            return None
        extended[channels] = to_norm(squares)
        narrowed[...] = extended
        to_exponents(narrowed, hidden)
        exp(hidden, hidden)
        return pick(to_sums(hidden, out).tolist(), 1.0)

    return shortcut
