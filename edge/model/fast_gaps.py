"""Shortcuts for the two kernels that add up a gap for each feature: the monotone and the laplacian.

The last argument of each numpy call, or its `out`, is the buffer that takes its result.
"""

from typing import Any

import numpy as np
from numpy import exp, less, maximum, square

from edge.model.base import Result
from edge.model.card import Floats
from edge.model.fast_frame import INSIDE, Frame, MakePicker, Shortcut, aligned

MOST_CELLS = 200_000  # in a shortcut's first matrix; with more, the plain code is as quick
WALL_STEEPNESS = 1e12


def monotone_shortcut(frame: Frame, make_picker: MakePicker) -> Shortcut | None:
    """Return a shortcut that finds every gap with one matrix, since a monotone model has few vectors.

    The range check is two more vectors, at the margins. Their kernels are 1 inside, and 0 or NaN elsewhere.
    """
    machine = frame.machine
    assert machine.directions is not None and machine.linear is not None
    channels = frame.channels
    vectors, scores = machine.alpha.shape
    if (vectors + 2) * channels**2 > MOST_CELLS:
        return None
    # Each gap is turned so that it counts when it is above 0. It is slope * (value - centre) + offset.
    turns = np.where(machine.directions > 0, -1.0, 1.0)
    wall = WALL_STEEPNESS / frame.reach
    slopes = np.vstack([turns * frame.gain, wall, -wall])
    offsets = np.vstack(
        [turns * (frame.middle - machine.vectors), np.full((2, channels), -WALL_STEEPNESS * INSIDE)]
    )
    least = np.r_[np.where(machine.directions == 0, -np.inf, 0).ravel(), np.zeros(2 * channels)]
    linear = machine.linear.T
    gap_slopes = (slopes[:, :, None] * np.eye(channels)).reshape(-1, channels)
    matrix = _from_values(
        frame, np.r_[linear * frame.gain, gap_slopes], np.r_[linear @ frame.middle, offsets.ravel()]
    )

    weights = np.zeros((scores + 1, vectors + 2 + scores))
    weights[:scores] = np.c_[machine.alpha.T, np.zeros((scores, 2)), np.eye(scores)]
    weights[scores, vectors : vectors + 2] = 1
    largest_gap = np.abs(offsets[:vectors]).max() + np.abs(frame.gain * frame.reach).max()
    steepness = 2 * largest_gap / machine.kernel.sigma2 * np.abs(machine.alpha).sum(axis=0) + np.abs(
        linear
    ).sum(axis=1)
    pick = make_picker(_feature_error(frame, np.float64) * float(steepness.max()))

    # One buffer holds the kernels, then the linear terms, then the gaps, so that the last product takes the first two.
    buffer = np.zeros(vectors + 2 + len(matrix))
    kernels, terms = buffer[: vectors + 2], buffer[: vectors + 2 + scores]
    found, gaps = buffer[vectors + 2 :], buffer[vectors + 2 + scores :]
    to_found = aligned(matrix, np.float64).dot
    to_exponents = gaps.reshape(-1, channels).dot
    widths = np.full(channels, -1 / machine.kernel.sigma2)
    to_sums = weights.dot
    row_and_one = np.ones(channels + 1)
    row = row_and_one[:channels]
    out = np.empty(scores + 1)

    def shortcut(values: Any) -> Result | None:
        row[...] = values
        to_found(row_and_one, found)
        maximum(gaps, least, out=gaps)
        square(gaps, gaps)
        to_exponents(widths, kernels)
        exp(kernels, kernels)
        sums = to_sums(terms, out).tolist()
        return pick(sums, 1.0) if sums[scores] == 2 else None

    return shortcut


def laplacian_shortcut(frame: Frame, make_picker: MakePicker) -> Shortcut | None:
    """Return a shortcut in float32 that makes one pass over the vectors, as Σ|u - s| = 2 Σ max(u, s) - Σu - Σs."""
    machine = frame.machine
    channels = frame.channels
    if 2 * channels**2 > MOST_CELLS:
        return None
    # The first matrix gives u, then Σu, then a number below any Σs, and then each value as a share of its reach.
    lowest = float(np.finfo(np.float32).min)
    slopes = np.vstack([np.diag(frame.gain), frame.gain, np.zeros(channels), np.diag(1 / frame.reach)])
    offsets = np.r_[np.zeros(channels + 1), lowest, np.zeros(channels)]
    to_found = aligned(_from_values(frame, slopes, offsets), np.float64).dot
    vectors = machine.vectors - frame.middle
    table = aligned(np.c_[vectors, np.full(len(vectors), lowest), vectors.sum(axis=1)], np.float32).T
    weights = np.r_[np.full(channels, -2.0), 1, 1] / machine.kernel.sigma2
    to_exponents = weights.astype(np.float32).dot
    to_sums = np.array(machine.alpha.T, np.float32, order="C").dot
    error = _feature_error(frame, np.float32) / machine.kernel.sigma2 + np.finfo(np.float32).eps
    pick = make_picker(float(4 * error * np.abs(machine.alpha).sum(axis=0).max()))

    row_and_one = np.ones(channels + 1)
    row = row_and_one[:channels]
    found = np.empty(len(slopes))
    extended, shares = found[: channels + 2, None], found[channels + 2 :]
    narrowed = extended.astype(np.float32)
    larger = aligned(table.T, np.float32).T
    kernels = aligned(vectors[:, 0], np.float32)
    out = np.empty(len(machine.bias), np.float32)
    limit = np.full(channels, INSIDE)
    # The flags share their memory with bytes, which can be compared with no numpy call.
    inside = bytearray(channels)
    all_inside = b"\x01" * channels
    flags = np.frombuffer(inside, bool)

    def shortcut(values: Any) -> Result | None:
        row[...] = values
        to_found(row_and_one, found)
        less(square(shares, shares), limit, flags)
        if inside != all_inside:
            return None
        narrowed[...] = extended
        to_exponents(maximum(narrowed, table, out=larger), kernels)
        exp(kernels, kernels)
        return pick(to_sums(kernels, out).tolist(), 1.0)

    return shortcut


def _from_values(frame: Frame, slopes: Floats, offsets: Floats) -> Floats:
    """Return the matrix that takes the values and a 1, and gives slopes · (values - centre) + offsets."""
    return np.c_[slopes, offsets - slopes @ frame.centre]


def _feature_error(frame: Frame, dtype: type[np.floating]) -> float:
    """Return the most that rounding can add to the sum of a vector's gaps."""
    sizes = np.abs(frame.gain * frame.reach) + np.abs(frame.machine.vectors - frame.middle).max(axis=0)
    digits_lost = 4 * np.finfo(float).eps * np.abs(frame.gain) @ frame.largest_values
    return float(np.finfo(dtype).eps * sizes.sum() + digits_lost)
