"""Drawing charts with matplotlib."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

# It comes first, since it is the one that imports matplotlib quietly.
from trainer.report import svg

# isort: split
import numpy as np
from markupsafe import Markup
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import XAxis, YAxis
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import IdentityTransform

from edge.text import printable
from trainer.report.chart import Axis, Box, Chart, Dot, Line, VerticalLine, thinned
from trainer.words import short

INK = "#1b1f23"
GREY = "#7a838c"
RED = "#b3261e"
PURPLE = "#5d43a8"
CHART_STYLE = {
    "font.size": 10,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.linewidth": 1,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.titley": 1,  # a fixed place saves a pass over the ticks
    # Each tick shows its whole value. With a factor or an offset in the corner, 101325 Pa would read as 5 Pa.
    "axes.formatter.limits": (-6, 9),
    "axes.formatter.offset_threshold": 8,
    "axes.unicode_minus": False,
    "grid.color": "black",
    "grid.alpha": 0.08,
    "grid.linewidth": 1,
    "xtick.color": INK,
    "ytick.color": INK,
    "xtick.bottom": False,
    "ytick.left": False,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 6,
    "ytick.major.pad": 6,
    "lines.linewidth": 1.7,
    "lines.markersize": 3,
    "lines.scale_dashes": False,
    "lines.solid_capstyle": "round",
    "lines.dash_capstyle": "round",
    "patch.linewidth": 0,
}
# Dashes as well as colours, for printers that have only black.
LINE_STYLES: list[dict[str, Any]] = [
    {"color": "#1f5c99"},
    {"color": "#c25400", "dashes": (6, 4)},
    {"color": "#00795c", "dashes": (1, 3)},
    {"color": "#a8467f", "dashes": (8, 4, 1, 4)},
    {"color": INK, "dashes": (3, 4)},
    {"color": "#d9a400"},
    {"color": "#3aa3dd", "dashes": (12, 4)},
    {"color": RED, "dashes": (1, 3, 1, 7)},
    {"color": PURPLE, "dashes": (6, 3, 1, 3, 1, 3)},
    {"color": GREY, "linewidth": 1},
]
STYLES: dict[str, dict[str, Any]] = {
    # The search.
    "early": {"color": INK, "markersize": 4.8, "markerfacecolor": "white"},
    "late": {"color": INK, "markersize": 4.8, "markeredgewidth": 0},
    "chosen": {"color": RED, "markersize": 12, "markerfacecolor": "none", "markeredgewidth": 2},
    # The hazard sweep.
    "trained": {"color": "#dcebf7"},
    "outside": {"color": "#cfcfcf"},
    "alarm": {"color": RED, "linewidth": 1.2},
    "warning": {"color": "#a86400", "linewidth": 1.2, "dashes": (3, 2), "dash_capstyle": "butt"},
    # A replay. Boxes are drawn in this order, so that the worst state lies on top.
    "is-ok": {"color": "#cfe6d8"},
    "is-warning": {"color": "#e9b339"},
    "is-fault": {"color": GREY},
    "is-alarm": {"color": RED},
    "is-differs": {"color": PURPLE},
    "over-range": {"color": RED, "markersize": 5},
    "limit-alarm": {"color": RED, "linewidth": 1},
    "limit-warning": {"color": "#d08c00", "linewidth": 1},
    "second-limit-alarm": {"color": RED, "linewidth": 4, "alpha": 0.3},
    "second-limit-warning": {"color": "#d08c00", "linewidth": 4, "alpha": 0.3},
}
SHADES = LinearSegmentedColormap.from_list("shades", ["white", "#4a8bc7"])
ABOVE_FRAME = 3  # as a zorder

# Room, in pixels.
PADDING = 0.8  # around a chart, in heights of its text: the browser's font may be wider than matplotlib's
STACKED_LEFT = 80
STACKED_RIGHT = 20
LONGEST_NAME = 110
NAME_HEIGHT = 18
X_AXIS_ROOM = 50


@contextmanager
def plotter() -> Iterator["Plotter"]:
    """Provide the Plotter for one page."""
    with svg.own_settings(CHART_STYLE):
        yield Plotter()


class Plotter:
    """Draws the charts of one page. They take turns on one Axes, which costs more to make than to draw."""

    def __init__(self) -> None:
        self._figure = svg.new_figure()
        self._axes = self._figure.add_subplot()
        self._axes.set_autoscale_on(False)
        self._drawn = 0

    def chart(self, chart: Chart) -> Markup:
        """Return the chart as an <svg> element."""
        axes = self._axes
        for artist in [*axes.lines, *axes.patches, *axes.collections, *axes.texts]:
            artist.remove()
        _set_size(self._figure, chart.width, chart.height)
        self._figure.subplots_adjust(left=0.2, right=0.9, bottom=0.2, top=0.9)  # not the last chart's margins
        _set_axes(axes, chart)
        _plot(axes, chart)
        TightLayoutEngine(pad=PADDING).execute(self._figure)
        if chart.stacked:
            self._figure.subplots_adjust(
                left=STACKED_LEFT / chart.width, right=1 - STACKED_RIGHT / chart.width
            )
        self._drawn += 1
        attributes = {"class": "chart", "role": "img", "aria-label": printable(chart.title)}
        return Markup(svg.inline_svg(self._figure, f"chart{self._drawn}-", attributes))

    def line_sample(self, index: int) -> Markup:
        """Return a piece of a chart's line, for a legend. Legends are HTML, so the browser wraps their text."""
        return _sample(Line2D([1, 25], [4, 4], **LINE_STYLES[index]))

    def box_sample(self, style: str) -> Markup:
        """Return a small box in a style, for a legend."""
        return _sample(Rectangle((0, 0), 26, 10, **STYLES[style]))


def _sample(artist: Artist) -> Markup:
    figure = svg.new_figure()
    _set_size(figure, 26, 10)
    artist.set_transform(IdentityTransform())
    figure.add_artist(artist)
    return Markup(svg.inline_svg(figure, "", {}))


def _set_size(figure: Figure, width: int, height: int) -> None:
    figure.set_size_inches(width / svg.PIXELS_AN_INCH, height / svg.PIXELS_AN_INCH)


def _set_axes(axes: Axes, chart: Chart) -> None:
    """Set the scales, ticks and titles."""
    x, y = _with_some_span(chart.x), _with_some_span(chart.y)
    axes.set(xscale="log" if x.log else "linear", yscale="log" if y.log else "linear")
    axes.set(xlim=(x.low, x.high), ylim=(y.low, y.high))
    axes.set_xlabel(_fitted(x.title, chart.width / 3))
    axes.set_ylabel(_fitted(y.title, chart.height - X_AXIS_ROOM))
    has_long_numbers = max(abs(x.low), abs(x.high)) >= 1e5
    _set_ticks(axes.xaxis, x, most=3 if has_long_numbers else 6)
    _set_ticks(axes.yaxis, y, most=max(3, (chart.height - X_AXIS_ROOM) // NAME_HEIGHT))


def _set_ticks(drawn: XAxis | YAxis, axis: Axis, most: int) -> None:
    drawn.set_minor_locator(NullLocator())
    if axis.names is not None:
        values = thinned(np.array(sorted(axis.names)), most)
        drawn.set_ticks(values, [_fitted(axis.names[value], LONGEST_NAME) for value in values])
        return
    if axis.log and axis.high > 100 * axis.low:
        drawn.set_major_locator(LogLocator(numticks=6))
    elif axis.log and axis.high > 5 * axis.low:
        drawn.set_major_locator(LogLocator(subs=(1, 2, 5), numticks=6))
    else:
        bins = min(most, 6) - 1
        drawn.set_major_locator(MaxNLocator(bins, steps=[1, 2, 5, 10], integer=axis.whole, min_n_ticks=2))
    if axis.log:
        drawn.set_major_formatter("{x:g}")


def _with_some_span(axis: Axis) -> Axis:
    """Widen an axis whose ends are the same, as they are for a constant reading."""
    if axis.high - axis.low > 1e-9 * abs(axis.high):
        return axis
    half = (abs(axis.high) or 1) / 2
    return axis._replace(low=axis.low - half, high=axis.high + half)


def _fitted(text: str, room: float) -> str:
    """Return a user's text with its control characters spelled out, and cut short if it needs more pixels."""
    text = printable(text)
    most = min(len(text), int(room))
    while text_to_path.get_text_width_height_descent(short(text, most), FontProperties(), False)[0] > room:
        most -= 1 + most // 10
    return short(text, most)


def _plot(axes: Axes, chart: Chart) -> None:
    if chart.heatmap:
        axes.pcolormesh(*chart.heatmap, cmap=SHADES, vmin=0, vmax=1, **_tagged("heatmap"))
    _plot_boxes(axes, chart.boxes)
    for horizontal in chart.horizontals:
        axes.axhline(horizontal.y, **_style(horizontal.style))
    _plot_verticals(axes, chart.verticals)
    for index, line in enumerate(chart.lines):
        style = LINE_STYLES[index]
        if chart.stacked:
            style = style | {"linewidth": 1.1}  # a replay's line is dense
        _plot_line(axes, line, style)
    _plot_dots(axes, chart.dots)


def _plot_boxes(axes: Axes, boxes: Sequence[Box]) -> None:
    """Draw one path for each style, since a replay has hundreds of boxes."""
    for style in STYLES:
        corners = [
            [(left, low), (right, low), (right, high), (left, high)]
            for (left, right), (low, high), own_style in boxes
            if own_style == style
        ]
        if corners:
            path = Path.make_compound_path_from_polys(np.array(corners, dtype=float))
            axes.add_artist(PathPatch(path, **_style(style)))


def _plot_verticals(axes: Axes, verticals: Sequence[VerticalLine]) -> None:
    transform = axes.get_xaxis_transform()  # x in the data's units, and y as a share of the height
    pixel = 1 / axes.bbox.height
    for index, vertical in enumerate(verticals):
        top = 1 + pixel * (13 if index % 2 else 2)  # two heights, so that close letters do not overlap
        axes.plot([vertical.x, vertical.x], [0, top], transform=transform, **_style(vertical.style))
        axes.text(vertical.x, top + 2 * pixel, vertical.letter, transform=transform, ha="center")


def _plot_line(axes: Axes, line: Line, style: dict[str, Any]) -> None:
    """Draw a line, and a dot for each point that has no neighbour to be joined to."""
    finite = np.isfinite(line.y)
    padded = np.pad(finite, 1)
    alone = finite & ~padded[:-2] & ~padded[2:]
    x = line.x.clip(*axes.get_xlim())
    axes.plot(x, line.y, zorder=ABOVE_FRAME, **style, **_tagged("line"))
    if alone.any():
        axes.plot(x[alone], line.y[alone], ".", color=style["color"], zorder=ABOVE_FRAME, **_tagged("point"))


def _plot_dots(axes: Axes, dots: Sequence[Dot]) -> None:
    for style in dict.fromkeys(dot.style for dot in dots):
        x, y = np.array([(dot.x, dot.y) for dot in dots if dot.style == style]).T
        y = y.clip(*axes.get_ylim())  # an infinite loss, or a reading over its range, goes at the top
        axes.plot(x, y, "o", zorder=ABOVE_FRAME, **_style(style))


def _style(name: str) -> dict[str, Any]:
    return STYLES[name] | _tagged(name)


def _tagged(css_class: str) -> dict[str, Any]:
    """Return what every artist gets: a class, and no clipping, which would halve a peak at the edge."""
    return {"gid": svg.CLASS_PREFIX + css_class, "clip_on": False}
