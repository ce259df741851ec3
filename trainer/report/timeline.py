"""A replay's page: the states, and each channel against its limits."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple

import numpy as np

from edge.monitor.plan.channel import Channel
from trainer.replay import summary
from trainer.replay.run import ConfigRun, Replay
from trainer.replay.totals import MOST_KEPT
from trainer.replay.trace import MOST_SLICES, Slice
from trainer.report.chart import WHOLE_PAGE, Axis, Box, Chart, Dot, HorizontalLine, Line
from trainer.report.page import render
from trainer.words import figure

MOST_CHARTS = 24
TIME_UNITS = {"Days": 86_400, "Hours": 3600, "Minutes": 60}


class TimeAxis(NamedTuple):
    axis: Axis
    unit_s: int


class Span(NamedTuple):
    """A stretch of time in one state."""

    began_s: float
    ended_s: float
    state: str


class Panel(NamedTuple):
    """One channel's chart, and the sentences under it."""

    chart: Chart
    notes: list[str]


def render_timeline(log_name: str, replay: Replay, notices: Sequence[str], command: str) -> str:
    """Return the page of a replay that was traced."""
    time = _time_axis(replay.runs[0])
    owners: dict[str, ConfigRun] = {}  # the first config that has a channel draws it
    for run in replay.runs:
        for name in run.loaded.config.channels:
            owners.setdefault(name, run)
    return render(
        "timeline.html",
        log_name=log_name,
        opening=summary.opening(replay),
        assumptions=summary.assumptions(replay),
        notices=notices,
        overview=summary.overview(replay, MOST_KEPT),
        episodes=[summary.episodes(run, MOST_KEPT) for run in replay.runs],
        states=_state_chart(replay, time),
        names=[run.name for run in replay.runs],
        panels=[_panel(name, owners[name], replay, time) for name in list(owners)[:MOST_CHARTS]],
        more_channels=len(owners) - MOST_CHARTS,
        command=command,
    )


def _time_axis(run: ConfigRun) -> TimeAxis:
    """Return an axis in the largest unit of which the log has at least three."""
    total_s = run.totals.total_s
    unit = next((unit for unit, seconds in TIME_UNITS.items() if total_s >= 3 * seconds), "Seconds")
    unit_s = TIME_UNITS.get(unit, 1)
    start = summary.time_text(run.totals.first.verdict.time or 0)
    return TimeAxis(Axis(f"{unit} since {start}", 0, total_s / unit_s or 1), unit_s)


def _slices(run: ConfigRun) -> list[Slice]:
    return list(run.trace.slices.values()) if run.trace else []


def _state_chart(replay: Replay, time: TimeAxis) -> Chart:
    first = _slices(replay.runs[0])
    if replay.differences:
        lanes = {
            "first": _state_spans(first),
            "against": _state_spans(_slices(replay.runs[1])),
            "differ": [Span(part.began_s, part.last.elapsed_s, "differs") for part in first if part.differs],
        }
    else:
        lanes = {"state": _state_spans(first)}
    narrowest = time.axis.high / MOST_SLICES  # so that one row's alarm shows in a month
    boxes = []
    for lane, spans in enumerate(lanes.values()):
        for span in spans:
            left = min(span.began_s / time.unit_s, time.axis.high - narrowest)
            right = max(span.ended_s / time.unit_s, left + narrowest)
            boxes.append(Box((left, right), (-lane - 0.4, -lane + 0.4), f"is-{span.state}"))
    y = Axis("", 0.5 - len(lanes), 0.5, names={-lane: title for lane, title in enumerate(lanes)})
    return Chart(
        "State", time.axis, y, boxes=boxes, width=WHOLE_PAGE, height=42 + 22 * len(lanes), stacked=True
    )


def _state_spans(parts: list[Slice]) -> list[Span]:
    """Return the states over time. A slice shows its worst state, and its last holds until the next slice."""
    spans = []
    for part, following in zip_longest(parts, parts[1:]):
        spans.append(Span(part.began_s, part.last.elapsed_s, part.worst))
        if following:
            spans.append(Span(part.last.elapsed_s, following.began_s, part.last.verdict.state))
    groups = [list(alike) for _, alike in groupby(spans, key=lambda span: span.state)]
    return [group[0]._replace(ended_s=group[-1].ended_s) for group in groups]


def _panel(name: str, owner: ConfigRun, replay: Replay, time: TimeAxis) -> Panel:
    unit = owner.loaded.config.channels[name].unit
    parts = _slices(owner)
    times_s, values = np.array(list(_points(name, parts))).reshape(-1, 2).T
    good = values[np.isfinite(values)].tolist()
    limits, limit_notes = _limits(name, owner, replay)

    heights = good + [limit.y for limit in limits]
    low, high = min(heights, default=0), max(heights, default=1)
    margin = (high - low) / 12
    dots = [
        Dot(part.began_s / time.unit_s, math.inf, "over-range") for part in parts if name in part.over_range
    ]
    chart = Chart(
        name,
        time.axis,
        Axis(unit, low - margin, high + margin),
        lines=[Line("", times_s / time.unit_s, values)],
        dots=dots,
        horizontals=limits,
        width=WHOLE_PAGE,
        height=150,
        stacked=True,
    )

    notes = [f"From {figure(min(good))} to {figure(max(good), unit)}." if good else "No good reading."]
    notes += limit_notes
    if dots:
        notes.append("A dot at the top is a reading over the sensor's range.")
    return Panel(chart, notes)


def _points(name: str, parts: list[Slice]) -> Iterator[tuple[float, float]]:
    """Yield the time and value of each slice's extremes, and NaN where a slice ends with no good reading."""
    for part in parts:
        if name in part.lows:
            extremes = {part.lows[name], part.highs[name]}
            yield from sorted((elapsed_s, value) for value, elapsed_s in extremes)
        if part.last.verdict.channels[name].value is None:
            yield part.last.elapsed_s, math.nan


def _limits(name: str, owner: ConfigRun, replay: Replay) -> tuple[list[HorizontalLine], list[str]]:
    """Return a channel's limits as lines and as sentences, with the other config's if they differ."""
    drawn = owner.loaded.config.channels[name]
    lines: list[HorizontalLine] = []
    notes = []
    for run in replay.runs:
        channel = run.loaded.config.channels.get(name)
        if channel is None or (run is not owner and channel.limits == drawn.limits):
            continue
        heading = f"Limits in {run.name}" if replay.differences else "Limits"
        notes.append(f"{heading}: {_limits_text(channel)}.")
        if channel.unit == drawn.unit:
            style = "limit" if run is owner else "second-limit"
            lines += [HorizontalLine(limit.value, f"{style}-{limit.raises}") for limit in channel.limits]
    return lines, notes


def _limits_text(channel: Channel) -> str:
    return ", ".join(f"{limit.level} {limit.text(channel.unit)}" for limit in channel.limits) or "none"
