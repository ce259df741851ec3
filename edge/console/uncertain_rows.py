"""Picking the readings that the model most needs a label for. It loads numpy, so export imports it late."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from edge.config.gateway import Config
from edge.journal.reader import Row
from edge.journal.records import Summary
from edge.model.base import Model
from edge.model.card import NO_CLASS, OK, OUTSIDE, Floats, Ints
from edge.model.numpy_model import NumpyModel
from edge.model.rules import pair_sides
from edge.monitor.grader import Grader

NEAR_BOUNDARY = 0.1  # of the distance between two classes' scores
FLICKER_S = 30.0
QUIET_S = 60.0  # so long with nothing to pick ends an episode
LONGEST_EPISODE_ROWS = 3600
ROWS_AN_EPISODE = 3
MOST_ROWS = 300
NEAR_COPY = 0.05  # of the training span, on every channel


class UncertainRow(NamedTuple):
    time: float
    values: list[float]  # in the model's order and units
    label: str | None
    why: str
    interest: float  # among moments with the same `why`


def pick_uncertain_rows(
    batches: Iterable[tuple[Summary, list[Row]]], config: Config, grader: Grader
) -> list[UncertainRow]:
    spans = np.array([wanted.high - wanted.low for wanted in grader.model.card.inputs])
    picked: list[UncertainRow] = []
    for episode in _episodes(_doubtful(batches, config, grader, spans)):
        picked += _most_unlike(episode, picked, spans, ROWS_AN_EPISODE)
        if len(picked) > 2 * MOST_ROWS:
            picked = _most_unlike(picked, [], spans, MOST_ROWS)
    if len(picked) > MOST_ROWS:
        picked = _most_unlike(picked, [], spans, MOST_ROWS)
    return sorted(picked, key=lambda moment: moment.time)


def _doubtful(
    batches: Iterable[tuple[Summary, list[Row]]], config: Config, grader: Grader, spans: Floats
) -> Iterator[UncertainRow]:
    model, previous = grader.model, NO_CLASS
    seen_at: dict[int, float] = {}
    for summary, rows in batches:
        times, values = _inputs(summary, rows, config, grader)
        if not times:
            continue
        classes, statuses = model.classify_rows(values)
        beyond = (np.abs(values - np.clip(values, model.envelope.floor, model.envelope.ceiling)) / spans).max(
            1
        )
        margins = _margins(model, values, classes)
        for at, (time, number, status) in enumerate(
            zip(times, classes.tolist(), statuses.tolist(), strict=True)
        ):
            why, interest = "", -margins[at]
            if status == OUTSIDE:
                why, interest = "outside", beyond[at]
            elif status == OK:
                if number != previous and 0 <= time - seen_at.get(number, -math.inf) <= FLICKER_S:
                    why = "uncertain: the class flickered"
                elif margins[at] < NEAR_BOUNDARY:
                    why = "uncertain: near a boundary"
                previous, seen_at[number] = number, time
            if why:
                label = None if number == NO_CLASS else model.labels[number]
                yield UncertainRow(time, values[at].tolist(), label, why, interest)


def _inputs(summary: Summary, rows: list[Row], config: Config, grader: Grader) -> tuple[list[float], Floats]:
    """The rows in which every channel that feeds the model is good, and in the unit that it has today."""
    units = {name: trend.unit for name, trend in summary.channels.items()}
    times, values = [], []
    for row in rows:
        good = {
            name: reading
            for name, reading in row.readings.items()
            if name in grader.channels and not isinstance(reading, str)
        }
        if len(good) == len(grader.channels) and all(units[n] == config.channels[n].unit for n in good):
            times.append(row.time)
            values.append([feed.value(good) for feed in grader.feeds])
    return times, np.array(values, dtype=float)


def _margins(model: Model, values: Floats, classes: Ints) -> Floats:
    """How far each row is from another class, where neighbouring classes lie 1 apart."""
    if not isinstance(model, NumpyModel):
        return np.ones(len(values))  # an ONNX graph gives no scores
    rule, scores = model.machine.rule, model.scores(values)
    if rule.name in ("votes", "dag"):  # a close call between two losers does not matter
        return np.where(pair_sides(scores.shape[1]).T[classes] != 0, np.abs(scores), np.inf).min(axis=1) / 2
    steps = np.diff(rule.cuts) if scores.shape[1] == 1 else np.empty(0)
    return rule.margins(scores) / (float(steps.mean()) if steps.size else 2)


def _episodes(moments: Iterable[UncertainRow]) -> Iterator[list[UncertainRow]]:
    running: dict[str, list[UncertainRow]] = {}
    for moment in moments:
        episode = running.get(moment.why)
        if episode and (
            abs(moment.time - episode[-1].time) > QUIET_S or len(episode) >= LONGEST_EPISODE_ROWS
        ):
            yield running.pop(moment.why)
        running.setdefault(moment.why, []).append(moment)
    yield from running.values()


def _most_unlike(
    moments: list[UncertainRow], taken: list[UncertainRow], spans: Floats, most: int
) -> list[UncertainRow]:
    """The most interesting, and then each time the one furthest from all so far. Never a near copy."""
    points = np.array([moment.values for moment in moments]) / spans
    distances = np.full(len(moments), np.inf)
    for moment in taken:
        distances = np.minimum(distances, np.abs(points - moment.values / spans).max(axis=1))
    chosen: list[UncertainRow] = []
    while len(chosen) < most and (fresh := distances > NEAR_COPY).any():
        merit = distances if chosen else np.where(fresh, [moment.interest for moment in moments], -np.inf)
        best = int(np.argmax(merit))
        chosen.append(moments[best])
        distances = np.minimum(distances, np.abs(points - points[best]).max(axis=1))
    return chosen
