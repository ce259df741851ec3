"""A forecast's inputs, from a stream of readings. The trainer and the gateway both run this code.

One missed sample is bridged: it is taken to lie between the readings on each side of the gap. The inputs
then carry a doubt, and the forecast is the highest that the doubt allows.
"""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from enum import Enum, auto
from itertools import islice
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from edge.model.card import Floats, Horizon, Ints

EARLY = 0.25  # of a period: how early a reading may come and still be the next sample
LONGEST_GAP = 1.75  # periods between two readings, with no sample missed
LONGEST_BRIDGE = 2.5  # periods between two readings, with one sample missed

Value = TypeVar("Value", float, Floats)  # of one moment on the gateway, and of many moments in the trainer


class Role(Enum):
    """What a reading is to the history."""

    FIRST_SAMPLE = auto()  # the history begins again
    SAMPLE = auto()
    SAMPLE_AFTER_MISS = auto()  # the sample before it was missed
    BETWEEN_SAMPLES = auto()


class Schedule:
    """Chooses one sample for each period, from the times of the readings."""

    def __init__(self, period_s: float) -> None:
        self._period_s = period_s
        self._sample_due_at = -math.inf
        self._last_reading_at = -math.inf

    def role(self, now: float) -> Role:
        """Take the time of the next whole reading, and return its role."""
        period_s = self._period_s
        gap_s = now - self._last_reading_at
        self._last_reading_at = now
        if gap_s > LONGEST_BRIDGE * period_s:
            role = Role.FIRST_SAMPLE
            self._sample_due_at = now
        elif gap_s > LONGEST_GAP * period_s:
            role = Role.SAMPLE_AFTER_MISS
            self._sample_due_at += period_s
        elif now >= self._sample_due_at - EARLY * period_s:
            role = Role.SAMPLE
        else:
            return Role.BETWEEN_SAMPLES
        self._sample_due_at = max(self._sample_due_at + period_s, now + period_s / 2)
        return role

    def take_regular(self, now: Floats) -> NDArray[np.bool_]:
        """Take the times of many readings, up to the first gap. Return which of those are samples."""
        gaps = np.flatnonzero(np.diff(now, prepend=self._last_reading_at) > LONGEST_GAP * self._period_s)
        now = now[: gaps[0] if gaps.size else None]
        sampled = np.zeros(len(now), bool)
        punctual = self._take_punctual(now)
        sampled[punctual] = True
        row = int(punctual[-1]) + 1 if punctual.size else 0
        times = now.tolist()
        while (row := bisect_left(times, self._sample_due_at - EARLY * self._period_s, row)) < len(times):
            self._last_reading_at = times[row]
            sampled[row] = self.role(times[row]) is Role.SAMPLE
            row += 1
        if times:
            self._last_reading_at = times[-1]
        return sampled

    def _take_punctual(self, now: Floats) -> Ints:
        """Take samples, and return their rows, for as long as each makes the next due just one period later."""
        period_s = self._period_s
        due_at = np.append(self._sample_due_at, np.full(len(now), period_s)).cumsum()
        rows = np.searchsorted(now, due_at - EARLY * period_s)
        is_punctual = np.diff(rows, prepend=-1) > 0
        is_punctual &= np.append(now, math.inf)[rows] + period_s / 2 <= due_at + period_s
        count = int(is_punctual.argmin())  # there is one more due time than there are rows
        self._sample_due_at = float(due_at[count])
        return rows[:count]


def trend_names(horizon: Horizon) -> list[tuple[str, str]]:
    """Return each input's name and unit: a channel's level, then how far that is above each recent mean."""
    suffixes = ["", *(f"_over_mean_{window * horizon.period_s:g}s" for window in horizon.windows)]
    return [(name + suffix, unit) for name, unit in horizon.channels for suffix in suffixes]


def bridge(before: Value, after: Value) -> tuple[Value, Value]:
    """Return the sample that was missed between two readings, and how far it is from each."""
    return (before + after) / 2, abs(after - before) / 2


def window_sums(history: Sequence[Value], windows: Iterable[int]) -> list[Value]:
    """Return, for each window, the sum of one channel's samples before now. `history` is newest first."""
    zero = 0.0 * history[0]
    return [sum(islice(history, window - 1), zero) for window in windows]


def channel_inputs(value: Value, sums: Iterable[Value], windows: Iterable[int]) -> list[Value]:
    """Return one channel's inputs, in the order of `trend_names`."""
    inputs = [value]
    for total, window in zip(sums, windows, strict=True):
        inputs.append(value - (value + total) / window)
    return inputs


def highest_forecast(forecast: Callable[[Floats], Floats], inputs: Floats, doubt: Floats) -> Floats:
    """Return each row's highest forecast, with its missed samples at, and midway between, their neighbours."""
    highest = forecast(inputs)
    rows = np.flatnonzero(doubt.any(axis=1))
    if rows.size:
        for bound in (inputs[rows] - doubt[rows], inputs[rows] + doubt[rows]):
            highest[rows] = np.maximum(highest[rows], forecast(bound))
    return highest


class Trends:
    """The recent history of a forecast's channels, with one sample for each period."""

    def __init__(self, horizon: Horizon) -> None:
        self.sampled = False  # whether the last reading became a sample
        self.follows_gap = False  # whether a sample or more was missed just before the last reading
        self.doubt: list[float] = []  # how far the missed samples could move each of the last inputs
        self._windows = horizon.windows
        self._schedule = Schedule(horizon.period_s)
        self._last_reading: Sequence[float] = ()
        self._samples: deque[Sequence[float]] = deque(maxlen=max(horizon.windows) - 1)  # newest first
        self._sample_doubts: deque[Sequence[float]] = deque(maxlen=self._samples.maxlen)
        self._sums: list[list[float]] = []  # for each channel and window, of the samples before now
        self._next_doubt: list[float] = []

    def add(self, now: float, values: Sequence[float] | None) -> list[float] | None:
        """Take one reading, and return the inputs, or None until there is enough history.

        None for `values` is no reading, and gives no inputs. Two missed samples in a row break the history.
        """
        if values is None:
            self.sampled = False
            return None
        role = self._schedule.role(now)
        self.sampled = role is not Role.BETWEEN_SAMPLES
        self.follows_gap = role in (Role.FIRST_SAMPLE, Role.SAMPLE_AFTER_MISS)
        if role is Role.FIRST_SAMPLE:
            self._samples.clear()
            self._sample_doubts.clear()
            self._sums = []
        elif role is Role.SAMPLE_AFTER_MISS:
            missed, doubts = zip(*map(bridge, self._last_reading, values), strict=True)
            self._keep(missed, doubts)
        self._last_reading = values
        inputs = []
        for value, sums in zip(values, self._sums, strict=False):  # no sums until the history is full
            inputs += channel_inputs(value, sums, self._windows)
        self.doubt = self._next_doubt
        if self.sampled:
            self._keep(values, [0.0] * len(values))
        return inputs or None

    def is_regular(self) -> bool:
        """Return whether the history is full, and has no missed sample in it."""
        return bool(self._sums) and not self.follows_gap and not any(map(any, self._sample_doubts))

    def sampled_rows(self, now: Floats) -> NDArray[np.bool_]:
        """Return which of the next readings would be samples, up to the first gap."""
        return copy(self._schedule).take_regular(now)

    def look_ahead(self, now: Floats, values: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """Return the inputs that a regular history would give up to the first gap, and which rows are samples.

        They differ from those of `add` only by rounding.
        """
        sampled = self.sampled_rows(now)
        values = values[: len(sampled)]
        history = np.vstack([np.zeros(values.shape[1]), *reversed(self._samples), values[sampled]])
        known = len(self._samples) + np.cumsum(sampled) - sampled  # how many samples come before each row
        inputs = []
        for value, totals in zip(values.T, history.cumsum(axis=0).T, strict=True):
            sums = [totals[known] - totals[known - (window - 1)] for window in self._windows]
            inputs += channel_inputs(value, sums, self._windows)
        return np.array(inputs).T, sampled

    def pass_over(self, now: Floats, values: Floats) -> None:
        """Take readings with no gap among them into a regular history."""
        if len(now):
            self._last_reading = values[-1].tolist()
        if samples := values[self._schedule.take_regular(now)][-max(self._windows) :].tolist():
            self._samples.extendleft(samples[:-1])
            self._keep(samples[-1], [0.0] * len(samples[-1]))

    def _keep(self, sample: Sequence[float], doubts: Sequence[float]) -> None:
        self._samples.appendleft(sample)
        self._sample_doubts.appendleft(doubts)
        if len(self._samples) < max(self._windows) - 1:
            return
        self._sums = [window_sums(history, self._windows) for history in zip(*self._samples, strict=True)]
        if not any(map(any, self._sample_doubts)):
            self._next_doubt = [0.0] * (len(sample) * (1 + len(self._windows)))
            return
        self._next_doubt = []
        for history in zip(*self._sample_doubts, strict=True):
            self._next_doubt += channel_inputs(0.0, window_sums(history, self._windows), self._windows)
