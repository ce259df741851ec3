"""Computes a forecast's inputs for a whole log at once, by the rules of the gateway's `Trends`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from edge.model.card import Floats, Horizon, Ints
from edge.model.trends import Role, Schedule, bridge, channel_inputs, window_sums
from trainer.forecast.log import Log
from trainer.progress import progress_bar

BLOCK = 16_384  # rows at a time, so that a long log needs little more memory than its result


class History(NamedTuple):
    """All the samples of a log, with each missed one bridged, and the moments that have enough before them."""

    samples: Floats  # [channels, samples]
    doubts: Floats  # of each sample; zero unless it was missed
    times: Floats  # of the moments
    places: Ints  # of the moments, among the samples


def blocks(count: int, work: str, progress: bool) -> Iterator[slice]:
    """Yield slices that cover `count` rows. With `progress`, long work shows a bar on a terminal."""
    with progress_bar(work, count, "row", progress) as bar:
        for start in range(0, count, BLOCK):
            yield slice(start, start + BLOCK)
            bar.update(min(BLOCK, count - start))


def history_of(log: Log, horizon: Horizon, progress: bool) -> History:
    """Take the samples of a log, as a gateway would from the same readings."""
    whole = np.flatnonzero(np.isfinite(log.values).all(axis=1))
    schedule = Schedule(horizon.period_s)
    roles = np.empty(len(whole), dtype=object)
    for block in blocks(len(whole), "sampling", progress):
        roles[block] = np.fromiter(map(schedule.role, log.times[whole[block]].tolist()), dtype=object)
    taken = np.flatnonzero(roles != Role.BETWEEN_SAMPLES)
    follows_miss = roles[taken] == Role.SAMPLE_AFTER_MISS
    is_first = roles[taken] == Role.FIRST_SAMPLE
    rows = whole[taken]
    places = np.cumsum(1 + follows_miss) - 1

    samples = np.empty((len(log.channels), len(rows) + follows_miss.sum()))
    doubts = np.zeros(samples.shape)
    samples[:, places] = log.values[rows].T
    before = log.values[whole[taken[follows_miss] - 1]]
    after = log.values[rows[follows_miss]]
    missed = places[follows_miss] - 1
    samples[:, missed], doubts[:, missed] = bridge(before.T, after.T)

    first_places = np.maximum.accumulate(np.where(is_first, places, 0))
    is_full = places - first_places >= max(horizon.windows) - 1
    return History(samples, doubts, log.times[rows[is_full]], places[is_full])


def inputs_at(samples: Floats, places: Ints, windows: tuple[int, ...]) -> Floats:
    """Return the inputs, [moments, inputs], of the moments at these places among the samples."""
    earlier = places - np.arange(1, max(windows))[:, None]
    columns = []
    for channel in samples:
        columns += channel_inputs(channel[places], window_sums(list(channel[earlier]), windows), windows)
    return np.column_stack(columns)
