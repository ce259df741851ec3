"""Picking the readings that the model most needs a label for."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from edge.config.gateway import Config
from edge.journal.decoding import Row
from edge.journal.records import Summary
from edge.model.card import NO_CLASS, OK, OUTSIDE, Floats
from edge.model.choosing import NEAR_BOUNDARY, boundary_margins, most_unlike, spans_outside
from edge.monitor.plan.models import Grader

FLICKER_S = 30.0
QUIET_S = 60.0  # so long with nothing to pick ends an episode
LONGEST_EPISODE_ROWS = 3600
ROWS_PER_EPISODE = 3
MOST_ROWS = 300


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
    for episode in _episodes(_uncertain_rows(batches, config, grader)):
        picked += _most_unlike(episode, picked, spans, ROWS_PER_EPISODE)
        if len(picked) > 2 * MOST_ROWS:
            picked = _most_unlike(picked, [], spans, MOST_ROWS)
    if len(picked) > MOST_ROWS:
        picked = _most_unlike(picked, [], spans, MOST_ROWS)
    return sorted(picked, key=lambda row: row.time)


def _uncertain_rows(
    batches: Iterable[tuple[Summary, list[Row]]], config: Config, grader: Grader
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
        beyond = spans_outside(model, values)
        margins = boundary_margins(model, values, classes)
        answers = zip(times, classes.tolist(), statuses.tolist(), strict=True)
        for index, (time, row_class, status) in enumerate(answers):
            why = ""
            priority = -margins[index]
            if status == OUTSIDE:
                why = "outside"
                priority = beyond[index]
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
    """Return some of the rows that are unlike each other, and unlike those that are `taken`."""

    def points(some: list[UncertainRow]) -> Floats:
        return np.reshape([row.values for row in some], (-1, len(spans))) / spans

    priorities = np.array([row.priority for row in rows])
    return [rows[index] for index in most_unlike(points(rows), priorities, points(taken), most)]
