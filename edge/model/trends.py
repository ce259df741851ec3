"""A forecast's inputs, from a stream of readings. The trainer and the gateway both run this code."""

import math
from collections import deque
from collections.abc import Sequence
from itertools import islice

from edge.model.card import Horizon

EARLY = 0.25  # of a period: how early a reading may come and still be the next sample
LONGEST_GAP = 1.75  # periods


def trend_names(horizon: Horizon) -> list[tuple[str, str]]:
    """Each input's name and unit: a channel's level, then how far that is above each of its recent means."""
    suffixes = ["", *(f"_over_mean_{window * horizon.period_s:g}s" for window in horizon.windows)]
    return [(name + suffix, unit) for name, unit in horizon.channels for suffix in suffixes]


class Trends:
    def __init__(self, horizon: Horizon) -> None:
        self.sampled = False  # whether the last reading became a sample
        self._period_s, self._windows = horizon.period_s, horizon.windows
        self._samples: deque[Sequence[float]] = deque(maxlen=max(horizon.windows) - 1)  # newest first
        self._sums: list[list[float]] = []  # for each channel and window, of the samples before now
        self._due = self._last = -math.inf

    def add(self, now: float, values: Sequence[float] | None) -> list[float] | None:
        """The inputs, or None until there is enough unbroken history. None for `values` breaks it."""
        if values is None or now - self._last > LONGEST_GAP * self._period_s:
            self._samples.clear()
            self._sums, self._due = [], now
        self._last, self.sampled = now, values is not None and now >= self._due - EARLY * self._period_s
        if values is None:
            return None
        inputs = []
        for value, sums in zip(values, self._sums, strict=False):
            inputs += [
                value,
                *(value - (value + total) / w for total, w in zip(sums, self._windows, strict=True)),
            ]
        if self.sampled:
            self._sample(now, values)
        return inputs or None

    def _sample(self, now: float, values: Sequence[float]) -> None:
        self._samples.appendleft(values)
        self._due = max(self._due + self._period_s, now + self._period_s / 2)
        if len(self._samples) == self._samples.maxlen:
            columns = zip(*self._samples, strict=True)
            self._sums = [[sum(islice(column, w - 1)) for w in self._windows] for column in columns]
