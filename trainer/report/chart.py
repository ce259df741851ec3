"""What a chart holds, in the data's own units, and where that falls on the page. chart.html draws it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edge.model.card import Floats
from trainer.report.axes import Axis, fitting_axis, linear_axis

MOST_POINTS = 1000  # of one line
LINE_STYLES = 10  # in style.css


class Line(NamedTuple):
    name: str  # in the legend; a line with none is left out of it
    x: Floats
    y: Floats


class Box(NamedTuple):
    x: tuple[float, float]
    y: tuple[float, float]
    style: str
    opacity: float = 1


class Dot(NamedTuple):
    x: float
    y: float
    style: str


class Marker(NamedTuple):
    """An upright line, with a letter above it."""

    x: float
    letter: str
    style: str


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    lines: Sequence[Line] = ()
    boxes: Sequence[Box] = ()
    dots: Sequence[Dot] = ()
    markers: Sequence[Marker] = ()
    width: int = 340  # half the page
    height: int = 220

    @property
    def left(self) -> int:
        """Room for the ticks. A character beyond ASCII may be twice as wide."""
        widths = (sum(6 if c.isascii() else 11 for c in text) for _, text in self.y.ticks)
        return 26 + max(widths, default=0)

    @property
    def right(self) -> int:
        return self.width - 16

    @property
    def top(self) -> int:
        return 26 if self.markers else 8

    @property
    def bottom(self) -> int:
        return self.height - 34

    def across(self, x: Floats | float) -> Floats:
        return np.round(self.left + self.x.share(x) * (self.right - self.left), 1)

    def down(self, y: Floats | float) -> Floats:
        return np.round(self.bottom - self.y.share(y) * (self.bottom - self.top), 1)

    def path(self, line: Line) -> str:
        """Its finite points. The closing h0 makes a line of one point visible."""
        kept = thinned(np.flatnonzero(np.isfinite(line.y)), MOST_POINTS)
        x, y = self.across(line.x[kept]), self.down(line.y[kept])
        bends = np.ones(len(kept), dtype=bool)
        bends[1:-1] = (y[1:-1] != y[:-2]) | (y[1:-1] != y[2:])
        points = " ".join(map("{},{}".format, x[bends], y[bends]))
        return f"M{points}h0" if points else ""


def line_chart(title: str, x_title: str, y_title: str, lines: Sequence[Line]) -> Chart:
    """With axes that fit the lines."""
    x, y = np.concatenate([line.x for line in lines]), np.concatenate([line.y for line in lines])
    x_axis = linear_axis(x_title, x.min(), x.max(), whole=not np.any(x % 1))
    return Chart(title, x_axis, fitting_axis(y_title, y), lines)


def thinned(values: np.ndarray, most: int) -> np.ndarray:
    """Evenly spaced, with the first and the last."""
    return values[np.linspace(0, len(values) - 1, min(most, len(values))).round().astype(int)]
