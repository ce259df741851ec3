"""Picking the readings that the model most needs a label for."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from edge.config.gateway import Config
from edge.journal.decoding import Row
from edge.journal.records import Summary
from edge.model.base import Model
from edge.model.card import NO_CLASS, OK, OUTSIDE, Floats, Ints
from edge.model.numpy_model import NumpyModel
from edge.model.rules import pair_sides
from edge.monitor.plan.models import Grader

NEAR_BOUNDARY = 0.1  # of the distance between two classes' scores
FLICKER_S = 30.0
QUIET_S = 60.0  # so long with nothing to pick ends an episode
LONGEST_EPISODE_ROWS = 3600
ROWS_PER_EPISODE = 3
MOST_ROWS = 300
NEAR_COPY = 0.05  # of the training span, on every channel


class UncertainRow(NamedTuple):
    time: float
    values: list[float]  # in the model's order and units
    label: str | None
    why: str
    priority: float  # among rows with the same `why`


def pick_uncertain_rows(
    batches: Iterable[tuple[Summary, list[Row]]], config: Config, grader: Grader
) -> list[UncertainRow]:
    """Return the rows that are most worth a label, oldest first: a few from each episode, and none alike."""
    spans = np.array([wanted.high - wanted.low for wanted in grader.model.card.inputs])
    picked: list[UncertainRow] = []
    for episode in _episodes(_uncertain_rows(batches, config, grader, spans)):
        picked += _most_unlike(episode, picked, spans, ROWS_PER_EPISODE)
        if len(picked) > 2 * MOST_ROWS:
            picked = _most_unlike(picked, [], spans, MOST_ROWS)
    if len(picked) > MOST_ROWS:
        picked = _most_unlike(picked, [], spans, MOST_ROWS)
    return sorted(picked, key=lambda row: row.time)


def _uncertain_rows(
    batches: Iterable[tuple[Summary, list[Row]]], config: Config, grader: Grader, spans: Floats
) -> Iterator[UncertainRow]:
    """Yield each row that is outside the model's range, near a boundary, or back in a class that it just left."""
    model = grader.model
    previous_class = NO_CLASS
    last_seen: dict[int, float] = {}  # by class
    for summary, rows in batches:
        times, values = _inputs(summary, rows, config, grader)
        if not times:
            continue
        classes, statuses = model.classify_rows(values)
        nearest_inside = np.clip(values, model.envelope.floor, model.envelope.ceiling)
        spans_outside = (np.abs(values - nearest_inside) / spans).max(axis=1)
        margins = _margins(model, values, classes)
        answers = zip(times, classes.tolist(), statuses.tolist(), strict=True)
        for index, (time, row_class, status) in enumerate(answers):
            why = ""
            priority = -margins[index]
            if status == OUTSIDE:
                why = "outside"
                priority = spans_outside[index]
            elif status == OK:
                since_seen_s = time - last_seen.get(row_class, -math.inf)
                if row_class != previous_class and 0 <= since_seen_s <= FLICKER_S:
                    why = "uncertain: the class flickered"
                elif margins[index] < NEAR_BOUNDARY:
                    why = "uncertain: near a boundary"
                previous_class = row_class
                last_seen[row_class] = time
            if why:
                label = None if row_class == NO_CLASS else model.labels[row_class]
                yield UncertainRow(time, values[index].tolist(), label, why, priority)


def _inputs(summary: Summary, rows: list[Row], config: Config, grader: Grader) -> tuple[list[float], Floats]:
    """Return the times and inputs of the rows where each of the model's channels is good, and in today's unit."""
    units = {name: trend.usual_unit() for name, trend in summary.channels.items()}
    times = []
    values = []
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
    """Return how far each row is from another class, where neighbouring classes lie 1 apart."""
    if not isinstance(model, NumpyModel):
        return np.ones(len(values))  # an ONNX graph gives no scores
    rule = model.machine.rule
    scores = model.scores(values)
    if rule.name in ("votes", "dag"):  # a close call between two losers does not matter
        has_winner = pair_sides(scores.shape[1]).T[classes] != 0
        return np.where(has_winner, np.abs(scores), np.inf).min(axis=1) / 2
    steps = np.diff(rule.cuts) if scores.shape[1] == 1 else np.empty(0)
    return rule.margins(scores) / (float(steps.mean()) if steps.size else 2)


def _episodes(rows: Iterable[UncertainRow]) -> Iterator[list[UncertainRow]]:
    """Group rows that are close in time, and uncertain for the same reason."""
    running: dict[str, list[UncertainRow]] = {}
    for row in rows:
        episode = running.get(row.why)
        if episode and (abs(row.time - episode[-1].time) > QUIET_S or len(episode) >= LONGEST_EPISODE_ROWS):
            yield running.pop(row.why)
        running.setdefault(row.why, []).append(row)
    yield from running.values()


def _most_unlike(
    rows: list[UncertainRow], taken: list[UncertainRow], spans: Floats, most: int
) -> list[UncertainRow]:
    """Choose the row of highest priority, and then each time the one furthest from all so far.

    A near copy of a row that is chosen or `taken` is never chosen.
    """
    points = np.array([row.values for row in rows]) / spans
    priorities = [row.priority for row in rows]
    distances = np.full(len(rows), np.inf)
    for row in taken:
        distances = np.minimum(distances, np.abs(points - row.values / spans).max(axis=1))
    chosen: list[UncertainRow] = []
    while len(chosen) < most:
        is_new = distances > NEAR_COPY
        if not is_new.any():
            break
        merit = distances if chosen else np.where(is_new, priorities, -np.inf)
        best = int(np.argmax(merit))
        chosen.append(rows[best])
        distances = np.minimum(distances, np.abs(points - points[best]).max(axis=1))
    return chosen
