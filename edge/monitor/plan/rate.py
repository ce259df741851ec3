"""How fast a channel changes: its least-squares slope over a window. One noisy reading barely moves it."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from typing import TypeVar

import numpy as np

from edge.model.card import Floats

SAMPLES = 60  # in a window, at most
Number = TypeVar("Number", float, Floats)  # of one moment, or of many


class Rate:
    """The rate of one channel, per hour. There is none until half the window has been seen."""

    def __init__(self, window_s: float) -> None:
        self._window_s = window_s
        self._samples: deque[tuple[float, float]] = deque()  # time and value, oldest first
        self._per_hour: float | None = None

    def step(self, now: float, value: float) -> float | None:
        """Take a good value, and return the rate."""
        samples = self._samples
        if not samples or now - samples[-1][0] >= self._window_s / SAMPLES:
            samples.append((now, value))
            while now - samples[0][0] > self._window_s:
                samples.popleft()
            self._per_hour = None
            if now - samples[0][0] >= self._window_s / 2:
                points = [(1.0, time - now, each - value) for time, each in reversed(samples)]
                self._per_hour = _slope_per_hour(points)
        return self._per_hour

    def look_ahead(self, now: Floats, values: Floats) -> Floats:
        """Return what `step` gives in each row of a stretch, with NaN for no rate."""
        rows = self._sampled_rows(now)
        old_times, old_values = np.array(self._samples).T
        times = np.concatenate(
            [np.full(SAMPLES + 1, old_times[0] - 2 * self._window_s), old_times, now[rows]]
        )
        levels = np.concatenate([np.zeros(SAMPLES + 1), old_values, values[rows]])
        covered_s = np.zeros(len(rows))

        def points() -> Iterator[tuple[Floats, Floats, Floats]]:
            for back in range(SAMPLES + 2):
                earlier = slice(len(times) - len(rows) - back, len(times) - back)
                offsets_s = times[earlier] - new_times
                weights = (offsets_s >= -self._window_s).astype(np.float64)
                offsets_s *= weights
                np.maximum(covered_s, -offsets_s, out=covered_s)
                yield weights, offsets_s, (levels[earlier] - new_levels) * weights

        new_times, new_levels = now[rows], values[rows]
        with np.errstate(invalid="ignore"):  # a lone sample has no slope
            slopes = _slope_per_hour(points())
        rates = np.where(covered_s >= self._window_s / 2, slopes, math.nan)
        last = math.nan if self._per_hour is None else self._per_hour
        return np.repeat(np.append(last, rates), np.diff([0, *rows, len(now)]))

    def pass_over(self, now: Floats, values: Floats) -> None:
        """Take the rows of a stretch into the history."""
        if rows := self._sampled_rows(now)[-SAMPLES - 2 :]:
            *earlier, last = zip(now[rows].tolist(), values[rows].tolist(), strict=True)
            self._samples.extend(earlier)
            self.step(*last)

    def _sampled_rows(self, now: Floats) -> list[int]:
        """Return the rows that `step` would take as samples."""
        rows = []
        last, _ = self._samples[-1]
        spacing_s = self._window_s / SAMPLES
        for row, moment in enumerate(now.tolist()):
            if moment - last >= spacing_s:
                rows.append(row)
                last = moment
        return rows


def _slope_per_hour(points: Iterable[tuple[Number, Number, Number]]) -> Number:
    """Return the slope of points that each have a weight, a time and a value. One of weight 0 is all zeros.

    It adds in one order, so that one moment and many get the very same number.
    """
    terms = iter(points)
    count, times, values = next(terms)
    squares, products = times * times, times * values
    for weight, time, value in terms:
        count = count + weight
        times = times + time
        values = values + value
        squares = squares + time * time
        products = products + time * value
    return 3600 * (count * products - times * values) / (count * squares - times * times)
