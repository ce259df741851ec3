"""One row of an RBF model, in as few numpy calls as possible, since a call costs more than its arithmetic.

A shortcut answers only when the row is well inside the envelope, and its score is further from
every boundary than the shortcut's own rounding error (`slack`). Anything else goes to the plain
code, so both always give the same answer.

With u the row's features and s a support vector, both centred and divided by σ, the kernel is
exp(2 u·s - |s|² - |u|²). All of that but |u|² is linear in the row.
"""

import math
from collections.abc import Callable
from contextvars import Context
from functools import partial
from typing import Any

import numpy as np
from numpy import arcsinh, exp, less, multiply, square, subtract

from edge.model.base import Result, Values
from edge.model.card import Floats
from edge.model.envelope import Envelope, LevelFloor
from edge.model.fast_rules import Pick, make_picker
from edge.model.machine import Machine
from edge.model.scaling import Scaling

Classify = Callable[[Values], Result]
Shortcut = Callable[[Any], Result | None]
MakePicker = Callable[[float], Pick]

NARROW_CHANNELS = 24
LARGEST_EXPONENT = 300.0
WALL_STEEPNESS = 100.0
FLOAT32_ABOVE_CELLS = 16_384
FLOAT32_SLACK = 0.1


def speed_up(
    plain: Classify, machine: Machine, scaling: Scaling, envelope: Envelope, results: list[Result]
) -> Classify:
    unusual = machine.kernel.name != "rbf" or not results or machine.shaping.components is not None
    if unusual or scaling.is_category.any() or np.any(envelope.floor == envelope.ceiling):
        return plain
    terms = _Terms(machine, scaling, envelope)
    shortcut = _choose(terms, partial(make_picker, machine, results))
    if terms.warp:
        shortcut = _warped(shortcut, *terms.warp)
    if envelope.floors:
        shortcut = _with_floors(shortcut, envelope.floors, results)

    # The context silences overflow for a tenth of np.errstate's cost. It also guards the shortcut's
    # buffers: a second thread cannot enter it, gets RuntimeError, and takes the plain code.
    context = Context()
    context.run(np.seterr, all="ignore")
    run, channels = context.run, terms.channels

    def classify(values: Values) -> Result:
        try:
            result = run(shortcut, values) if len(values) == channels else None
        except (RuntimeError, TypeError, ValueError):
            result = None
        return plain(values) if result is None else result

    return classify


class _Terms:
    """The model, recast around the centre of its envelope. A value is raw, or warped if there is a warp."""

    def __init__(self, machine: Machine, scaling: Scaling, envelope: Envelope) -> None:
        shaping, sigma = machine.shaping, math.sqrt(machine.kernel.sigma2)
        ends = np.array([envelope.floor, envelope.ceiling])
        corners, lost_digits = shaping(scaling(ends)), np.zeros(1)
        self.warp = None
        if shaping.warp is not None:
            self.warp = origin, rate = (
                scaling.low + shaping.warp[0] * scaling.span,
                shaping.warp[1] / scaling.span,
            )
            ends, lost_digits = np.arcsinh((ends - origin) * rate), np.abs(origin * rate)
        self.machine, self.channels = machine, len(scaling.low)
        self.centre, self.reach = ends.mean(axis=0), (ends[1] - ends[0]) / 2
        self.unit = (corners[1] - corners[0]) / (2 * self.reach * sigma)  # u = (value - centre) * unit
        vectors = (machine.vectors - corners.mean(axis=0)) / sigma
        self.slopes, self.offsets = 2 * vectors * self.unit, -np.square(vectors).sum(axis=1)
        self.largest_norm = float(np.square(self.reach * self.unit).sum())
        self._largest_values = np.abs(self.centre) + self.reach + lost_digits

    def slack(self, dtype: type[np.floating]) -> float:
        """The error of a score: rounding in each exponent, with every α pulling the same way."""
        slopes, rest = np.abs(self.slopes), self.largest_norm + 1 - self.offsets
        errors = np.finfo(dtype).eps * (slopes @ self.reach + rest)
        errors += np.finfo(float).eps * (slopes @ self._largest_values)
        return float(2 * (errors @ np.abs(self.machine.alpha)).max())


def _choose(terms: _Terms, make_picker: MakePicker) -> Shortcut:
    if terms.channels <= NARROW_CHANNELS and terms.largest_norm < LARGEST_EXPONENT:
        return _narrow(terms, make_picker)
    double = _wide(terms, make_picker, np.float64)
    if terms.slopes.size < FLOAT32_ABOVE_CELLS or terms.slack(np.float32) > FLOAT32_SLACK:
        return double
    single = _wide(terms, make_picker, np.float32)
    return lambda values: single(values) or double(values)


def _warped(inner: Shortcut, origin: Floats, rate: Floats) -> Shortcut:
    row = np.empty_like(origin)
    return lambda values: inner(arcsinh(multiply(subtract(values, origin, row), rate, row), row))


def _with_floors(inner: Shortcut, floors: list[LevelFloor], results: list[Result]) -> Shortcut:
    floors = sorted(floors, key=lambda floor: -floor.level)
    higher = {
        result: [floor for floor in floors if floor.level > level] for level, result in enumerate(results)
    }

    def shortcut(values: Any) -> Result | None:
        if result := inner(values):
            for index, sign, threshold, level in higher[result]:
                if sign * float(values[index]) >= threshold:
                    return results[level]
        return result

    return shortcut


def _narrow(terms: _Terms, make_picker: MakePicker) -> Shortcut:
    """Matrix, exp, matrix. With few channels, extra rows are cheaper than extra calls.

    |u|² comes from rows ±h·u, since exp(h·u) + exp(-h·u) - 2 = (h·u)² for a small h. The range check
    is a steep exponential wall at each margin: the walls' sum is small only inside, and never for NaN.
    """
    channels, machine = terms.channels, terms.machine
    vectors, scores = machine.alpha.shape
    rounding = np.finfo(float).eps * (2 * channels + 1) ** 2
    h2 = math.sqrt(12 * rounding) / terms.largest_norm  # balances rounding against the series' next term
    norm_error = 2 * rounding / h2
    slack = terms.slack(np.float64)
    slack += 2 * norm_error * float(np.abs(machine.bias).max() + np.abs([0, *machine.rule.cuts]).max())

    norm, wall = np.diag(math.sqrt(h2) * terms.unit), np.diag(WALL_STEEPNESS / terms.reach)
    slopes = np.vstack([terms.slopes, norm, -norm, np.zeros(channels), wall, -wall])
    offsets = np.r_[terms.offsets, np.zeros(2 * channels + 1), np.full(2 * channels, -WALL_STEEPNESS)]
    weights = np.zeros((scores + 2, len(slopes)))
    weights[:scores, :vectors] = machine.alpha.T
    weights[-2, vectors : -2 * channels] = np.r_[np.full(2 * channels, -1 / h2), 2 * channels / h2]
    weights[-1, -2 * channels :] = 1

    to_exponents = _aligned(np.c_[slopes, offsets - slopes @ terms.centre], np.float64).dot
    to_sums, pick, factor = weights.dot, make_picker(slack), math.exp
    row_and_one, hidden, out = np.ones(channels + 1), _aligned(offsets, np.float64), np.empty(scores + 2)
    row, norm_at, walls_at = row_and_one[:channels], scores, scores + 1

    def shortcut(values: Any) -> Result | None:
        row[...] = values
        to_exponents(row_and_one, hidden)
        exp(hidden, hidden)
        sums = to_sums(hidden, out).tolist()
        return pick(sums, factor(sums[norm_at])) if sums[walls_at] < 0.5 else None

    return shortcut


def _wide(terms: _Terms, make_picker: MakePicker, dtype: type[np.floating]) -> Shortcut:
    """With many channels the matrix is the cost, so it has no extra rows."""
    channels, machine = terms.channels, terms.machine
    matrix = np.c_[terms.slopes * terms.reach, -np.ones_like(terms.offsets), terms.offsets]
    to_exponents, to_sums = _aligned(matrix, dtype).dot, np.array(machine.alpha.T, dtype, order="C").dot
    to_norm, pick = np.square(terms.unit * terms.reach).dot, make_picker(terms.slack(dtype))
    centre, per_reach, limit = terms.centre, 1 / terms.reach, np.full(channels, 1 - 1e-6)
    extended, squares = np.ones(channels + 2), np.empty(channels)
    shares, narrowed = extended[:channels], extended.astype(dtype)
    hidden, out = _aligned(terms.offsets, dtype), np.empty(len(machine.bias), dtype)
    inside, all_inside = bytearray(channels), b"\x01" * channels
    flags = np.frombuffer(inside, bool)

    def shortcut(values: Any) -> Result | None:
        multiply(subtract(values, centre, shares), per_reach, shares)
        less(square(shares, squares), limit, flags)
        if inside != all_inside:
            return None
        extended[channels] = to_norm(squares)
        narrowed[...] = extended
        to_exponents(narrowed, hidden)
        exp(hidden, hidden)
        return pick(to_sums(hidden, out).tolist(), 1.0)

    return shortcut


def _aligned(array: Floats, dtype: type[np.floating]) -> np.ndarray:
    """A column-major copy that starts on a cache line, which makes a large product a fifth faster."""
    size = array.size * np.dtype(dtype).itemsize
    memory = np.empty(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    copy = memory[start : start + size].view(dtype).reshape(array.shape, order="F")
    copy[...] = array
    return copy
