"""A chart's axes: their extent, and round values to mark."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.model.card import Floats
from trainer.words import short

MOST_NAMES = 8


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: list[tuple[float, str]]
    log: bool = False

    def share(self, values: Floats | float) -> Floats:
        """How far along the axis, from 0 to 1."""
        scale = np.log10 if self.log else np.asarray
        held = np.clip(values, self.low, self.high)
        return (scale(held) - scale(self.low)) / (scale(self.high) - scale(self.low))


def linear_axis(title: str, low: float, high: float, whole: bool = False) -> Axis:
    if high - low <= 1e-12 * abs(high):
        low, high = low - (abs(low) or 1) / 2, high + (abs(high) or 1) / 2
    rough = max((high - low) / 6, whole)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    values = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)
    return Axis(title, low, high, [(value, f"{value:,.12g}") for value in values])


def log_axis(title: str, low: float, high: float) -> Axis:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    factors = (1,) if high / low > 300 else (1, 3) if high / low > 30 else (1, 2, 5)
    values = [
        value for power in powers for factor in factors if low <= (value := factor * 10.0**power) <= high
    ]
    ticks = [(value, f"{value:g}") for value in values[:: 1 + len(values) // 8]]
    return Axis(title, low, high, ticks if len(ticks) > 1 else linear_axis(title, low, high).ticks, log=True)


def fitting_axis(title: str, values: Floats) -> Axis:
    """Around the finite values, and logarithmic where the largest would flatten the rest."""
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    if low > 0 and high > 20 * low:
        return log_axis(title, low / 1.2, high * 1.2)
    room = (high - low) / 20
    return linear_axis(title, low - room, high + room)


def named_axis(title: str, names: Sequence[str], first: int = 0) -> Axis:
    """One step for each name, counted from `first`."""
    named = np.unique(np.linspace(0, len(names) - 1, MOST_NAMES).round().astype(int))
    room = max(0.4, len(names) / 20)
    ticks = [(first + index, short(names[index], 10)) for index in named]
    return Axis(title, first - room, first + len(names) - 1 + room, ticks)
