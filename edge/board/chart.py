"""A trend as the shapes of a small chart, with its limit lines."""

import math
from itertools import groupby
from typing import NamedTuple

from edge.board.trend import SLOTS, Window
from edge.monitor.events import LimitRecord

WIDTH = SLOTS
HEIGHT = 100
MARGIN = 8


class Chart(NamedTuple):
    """SVG paths and heights, in a box of WIDTH by HEIGHT."""

    readings: str
    gaps: str
    limits: list[tuple[str, int]]  # each level, and the height of its line
    extremes: tuple[float, float] | None  # the lowest and the highest reading


def draw(window: Window, limits: list[LimitRecord], also: tuple[float, ...] = ()) -> Chart:
    """Draw a window, on a scale that holds every reading, every limit and the values in `also`."""
    lows, highs, whole = window
    extremes = (_as_sent(min(lows)), _as_sent(max(highs))) if min(lows) < math.inf else None
    on_scale = [*(extremes or ()), *(limit.value for limit in limits), *also]
    bottom, top = min(on_scale, default=0), max(on_scale, default=0)

    def height(value: float) -> int:
        share = (value - bottom) / (top - bottom) if top > bottom else 0.5
        return round(HEIGHT - MARGIN - share * (HEIGHT - 2 * MARGIN))

    readings = []
    for columns in _stretches([low <= high for low, high in zip(lows, highs, strict=True)]):
        # A band: along the highs, and back along the lows.
        there = "".join(f"V{height(highs[n])}h1" for n in columns)
        back = "".join(f"V{height(lows[n])}h-1" for n in reversed(columns))
        readings.append(f"M{columns[0]} {height(lows[columns[0]])}{there}{back}z")
    gaps = [
        f"M{columns[0]} 0h{len(columns)}V{HEIGHT}H{columns[0]}z"
        for columns in _stretches([not each for each in whole])
    ]
    lines = [(str(limit.level), height(limit.value)) for limit in limits]
    return Chart("".join(readings), "".join(gaps), lines, extremes)


def _as_sent(value: float) -> float:
    """Return a reading without the error of a trend's float32, which would put 0.8 just above a limit of 0.8."""
    return float(f"{value:.6g}")


def _stretches(flags: list[bool]) -> list[list[int]]:
    """Return the places of each unbroken stretch of true flags."""
    return [list(places) for flag, places in groupby(range(len(flags)), flags.__getitem__) if flag]
