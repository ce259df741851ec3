"""A replay's page: the states, and each channel against its limits."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from edge.monitor.channel import Channel
from trainer.replay import summary
from trainer.replay.run import ConfigRun, Replay
from trainer.replay.summary import time_text
from trainer.replay.totals import MOST_KEPT
from trainer.replay.trace import MOST_SLICES, Slice
from trainer.report.axes import Axis, linear_axis
from trainer.report.chart import Box, Chart, Dot, Line
from trainer.report.page import render
from trainer.words import figure, short

MOST_CHARTS = 24
WIDTH = 700
TIME_UNITS = {"Days": 86_400, "Hours": 3600, "Minutes": 60, "Seconds": 1}


class Strip(Chart):
    """One of a stack of charts that share their time axis."""

    @property
    def left(self) -> int:
        return 76

    def path(self, line: Line) -> str:
        """Every point, since the trace is already thin, with a break at each NaN."""
        points = zip(self.across(line.x), self.down(line.y), strict=True)
        runs = (run for broken, run in groupby(points, key=lambda point: math.isnan(point[1])) if not broken)
        return "".join("M" + " ".join(f"{x},{y}" for x, y in run) + "h0" for run in runs)


class Panel(NamedTuple):
    chart: Strip
    notes: list[str]


def render_timeline(log_name: str, replay: Replay, notices: Sequence[str], command: str) -> str:
    totals = replay.runs[0].totals
    unit, unit_s = next(
        (item for item in TIME_UNITS.items() if totals.total_s >= 3 * item[1]), ("Seconds", 1)
    )
    axis = linear_axis(
        f"{unit} since {time_text(totals.first.verdict.time or 0)}", 0, totals.total_s / unit_s or 1
    )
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
        states=_state_chart(replay, axis, unit_s),
        names=[run.name for run in replay.runs],
        panels=[_panel(name, run, replay, axis, unit_s) for name, run in list(owners.items())[:MOST_CHARTS]],
        more_channels=len(owners) - MOST_CHARTS,
        command=command,
    )


def _slices(run: ConfigRun) -> list[Slice]:
    return list(run.trace.slices.values()) if run.trace else []


def _state_chart(replay: Replay, axis: Axis, unit_s: int) -> Strip:
    lanes = {
        title: list(_state_spans(run)) for title, run in zip(("first", "against"), replay.runs, strict=False)
    }
    if replay.differences:
        parts = _slices(replay.runs[0])
        lanes["differ"] = [(part.began_s, part.last.elapsed_s, "differs") for part in parts if part.differs]
    else:
        lanes = {"state": lanes["first"]}
    least, boxes = axis.high / MOST_SLICES, []  # so that one row's alarm shows in a month
    for lane, spans in enumerate(lanes.values()):
        for state in ("ok", "warning", "fault", "alarm", "differs"):  # the worst is drawn last
            for began_s, ended_s, _ in (span for span in spans if span[2] == state):
                left = min(began_s / unit_s, axis.high - least)
                across = left, max(ended_s / unit_s, left + least)
                boxes.append(Box(across, (-lane - 0.4, -lane + 0.4), f"is-{state}"))
    names = Axis("", 0.5 - len(lanes), 0.5, [(-lane, title) for lane, title in enumerate(lanes)])
    return Strip("State", axis, names, boxes=boxes, width=WIDTH, height=42 + 22 * len(lanes))


def _state_spans(run: ConfigRun) -> Iterator[tuple[float, float, str]]:
    """A slice shows its worst state, and its last holds until the next slice."""
    parts, spans = _slices(run), list[tuple[float, float, str]]()
    for part, following in zip(parts, [*parts[1:], None], strict=True):
        spans.append((part.began_s, part.last.elapsed_s, part.worst))
        if following:
            spans.append((part.last.elapsed_s, following.began_s, part.last.verdict.state))
    for state, alike in groupby(spans, key=lambda span: span[2]):
        joined = list(alike)
        yield joined[0][0], joined[-1][1], state


def _panel(name: str, owner: ConfigRun, replay: Replay, axis: Axis, unit_s: int) -> Panel:
    channel, parts = owner.loaded.config.channels[name], _slices(owner)
    times, values = np.array(list(_points(name, parts))).reshape(-1, 2).T
    good = values[np.isfinite(values)].tolist()
    notes = [
        f"From {figure(min(good))} to {figure(max(good), channel.unit)}." if good else "No good reading."
    ]
    heights, boxes = good[:], []
    for run in replay.runs:
        own = run.loaded.config.channels.get(name)
        if own and (run is owner or own.limits != channel.limits):
            notes.append(_limits_text(own, run.name if replay.differences else ""))
            for limit in own.limits if own.unit == channel.unit else ():
                style = f"limit-{limit.raises}" + " second" * (run is not owner)
                boxes.append(Box((axis.low, axis.high), (limit.value, limit.value), style))
                heights.append(limit.value)
    low, high = min(heights, default=0), max(heights, default=1)
    room = (high - low) / 12
    scale = linear_axis(short(channel.unit, 16), low - room, high + room)
    dots = [Dot(part.began_s / unit_s, scale.high, "is-alarm") for part in parts if name in part.over_range]
    notes += ["A dot at the top is a reading over the sensor's range."] * bool(dots)
    line = Line("", times / unit_s, values)
    return Panel(Strip(name, axis, scale, [line], boxes, dots, width=WIDTH, height=150), notes)


def _points(name: str, parts: list[Slice]) -> Iterator[tuple[float, float]]:
    for part in parts:
        if name in part.lows:
            yield from sorted({extremes[name][::-1] for extremes in (part.lows, part.highs)})
        if part.last.verdict.channels[name].value is None:
            yield part.last.elapsed_s, math.nan


def _limits_text(channel: Channel, config: str) -> str:
    limits = ", ".join(f"{limit.level} {limit.text(channel.unit)}" for limit in channel.limits)
    return f"Limits{config and ' in '}{config}: {limits or 'none'}."
