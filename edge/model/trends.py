"""A forecast's inputs, from a stream of readings. The trainer and the gateway both run this code."""

import math
from collections import deque
from collections.abc import Sequence
from itertools import islice

from edge.model.card import Horizon

EARLY = 0.25  # of a period: how early a reading may come and still be the next sample
LONGEST_GAP = 1.75  # periods


def trend_names(horizon: Horizon) -> list[tuple[str, str]]:
    """Return each input's name and unit: a channel's level, then how far that is above each recent mean."""
    suffixes = ["", *(f"_over_mean_{window * horizon.period_s:g}s" for window in horizon.windows)]
    return [(name + suffix, unit) for name, unit in horizon.channels for suffix in suffixes]


class Trends:
    """The recent history of a forecast's channels, with one sample for each period."""

    def __init__(self, horizon: Horizon) -> None:
        self.sampled = False  # whether the last reading became a sample
        self._period_s = horizon.period_s
        self._windows = horizon.windows
        self._samples: deque[Sequence[float]] = deque(maxlen=max(horizon.windows) - 1)  # newest first
        self._sums: list[list[float]] = []  # for each channel and window, of the samples before now
        self._sample_due_at = -math.inf
        self._last_reading_at = -math.inf

    def add(self, now: float, values: Sequence[float] | None) -> list[float] | None:
        """Take one reading, and return the inputs, or None until there is enough unbroken history.

        None for `values` breaks the history, and so does a long gap.
        """
        if values is None or now - self._last_reading_at > LONGEST_GAP * self._period_s:
            self._samples.clear()
            self._sums = []
            self._sample_due_at = now
        self._last_reading_at = now
        if values is None:
            self.sampled = False
            return None
        inputs = []
        for value, sums in zip(values, self._sums, strict=False):  # no sums until the history is full
            inputs.append(value)
            for total, window in zip(sums, self._windows, strict=True):
                inputs.append(value - (value + total) / window)
        self.sampled = now >= self._sample_due_at - EARLY * self._period_s
        if self.sampled:
            self._sample(now, values)
        return inputs or None

    def _sample(self, now: float, values: Sequence[float]) -> None:
        self._samples.appendleft(values)
        self._sample_due_at = max(self._sample_due_at + self._period_s, now + self._period_s / 2)
        if len(self._samples) == self._samples.maxlen:
            self._sums = [
                [sum(islice(history, window - 1)) for window in self._windows]
                for history in zip(*self._samples, strict=True)
            ]
