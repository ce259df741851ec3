"""What the shortcuts for one row share: the envelope, seen from its centre."""

from collections.abc import Callable
from typing import Any

import numpy as np

from edge.model.base import Result
from edge.model.card import Floats
from edge.model.envelope import Envelope
from edge.model.fast_rules import Pick
from edge.model.machine import Machine, Scaling

Shortcut = Callable[[Any], Result | None]
MakePicker = Callable[[float], Pick]  # from the largest error that a score may have

INSIDE = 1 - 1e-6  # of the reach, so that rounding cannot hide a value that is past its margin


class Frame:
    """A model's envelope. A value is raw, or warped if there is a warp, and a feature is linear in it."""

    def __init__(self, machine: Machine, scaling: Scaling, envelope: Envelope) -> None:
        self.machine = machine
        self.channels = len(scaling.low)
        shaping = machine.shaping
        ends = np.array([envelope.floor, envelope.ceiling])
        corners = shaping(scaling(ends))  # the same ends, as features
        lost_digits = np.zeros(1)
        self.warp = None
        if shaping.warp is not None:
            origin = scaling.low + shaping.warp[0] * scaling.span
            rate = shaping.warp[1] / scaling.span
            self.warp = origin, rate
            ends = np.arcsinh((ends - origin) * rate)
            lost_digits = np.abs(origin * rate)
        self.centre = ends.mean(axis=0)
        self.reach = (ends[1] - ends[0]) / 2  # from the centre to each end
        self.middle = corners.mean(axis=0)  # the features at the centre
        self.gain = (corners[1] - corners[0]) / (2 * self.reach)  # of a feature, for each unit of its value
        self.largest_values = np.abs(self.centre) + self.reach + lost_digits


def aligned(array: Floats, dtype: type[np.floating]) -> np.ndarray:
    """Return a column-major copy that starts on a cache line. That makes a large product a fifth faster."""
    size = array.size * np.dtype(dtype).itemsize
    memory = np.empty(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    copy = memory[start : start + size].view(dtype).reshape(array.shape, order="F")
    copy[...] = array
    return copy
