"""What a chart shows, as plain data in the data's own units. plotting.py draws it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edge.model.card import Floats

HALF_PAGE = 340  # pixels of width
WHOLE_PAGE = 700
MOST_LINES = 10  # of one chart, since each needs a style of its own


class Axis(NamedTuple):
    """An axis, with its range in the data's units."""

    title: str
    low: float
    high: float
    log: bool = False
    whole: bool = False  # only whole numbers get a tick
    names: dict[int, str] | None = None  # ticks to show in place of numbers


class Line(NamedTuple):
    """A line, which breaks wherever `y` is not finite."""

    name: str  # in the legend; a line with none is left out of it
    x: Floats
    y: Floats


class Box(NamedTuple):
    x: tuple[float, float]
    y: tuple[float, float]
    style: str  # here and below, a key of plotting.STYLES


class Dot(NamedTuple):
    x: float
    y: float
    style: str


class VerticalLine(NamedTuple):
    x: float
    letter: str  # shown above it
    style: str


class HorizontalLine(NamedTuple):
    y: float
    style: str


class Heatmap(NamedTuple):
    x_edges: Floats
    y_edges: Floats
    shades: Floats  # [y, x], from 0 for white to 1 for the darkest


@dataclass(frozen=True)
class Chart:
    """One chart, with all that is drawn on it."""

    title: str
    x: Axis
    y: Axis
    lines: Sequence[Line] = ()
    boxes: Sequence[Box] = ()
    dots: Sequence[Dot] = ()
    verticals: Sequence[VerticalLine] = ()
    horizontals: Sequence[HorizontalLine] = ()
    heatmap: Heatmap | None = None
    width: int = HALF_PAGE
    height: int = 220
    stacked: bool = False  # one of several charts that share their x axis, and so must line up


def line_chart(title: str, x_title: str, y_title: str, lines: Sequence[Line]) -> Chart:
    """Return a chart whose axes fit the lines."""
    x = np.concatenate([line.x for line in lines])
    y = np.concatenate([line.y for line in lines])
    x_axis = Axis(x_title, x.min(), x.max(), whole=not np.any(x % 1))
    return Chart(title, x_axis, axis_around(y_title, y), lines)


def axis_around(title: str, values: Floats) -> Axis:
    """Return an axis around the finite values. It is logarithmic if the largest would flatten the rest."""
    finite = values[np.isfinite(values)]
    if not finite.size:
        return Axis(title, 0, 1)
    low, high = float(finite.min()), float(finite.max())
    if low > 0 and high > 20 * low:
        return Axis(title, low / 1.2, high * 1.2, log=True)
    margin = (high - low) / 20
    return Axis(title, low - margin, high + margin)


def thinned(values: np.ndarray, most: int) -> np.ndarray:
    """Return at most `most` of the values, evenly spaced, with the first and the last."""
    return values[np.linspace(0, len(values) - 1, min(most, len(values))).round().astype(int)]
