"""Scores a series of warnings: the crossings of the limit that it catches, and its false minutes."""

from typing import NamedTuple

import numpy as np

from edge.model.card import Floats, Ints
from edge.model.trends import LONGEST_BRIDGE
from edge.monitor.stretch import Flags
from trainer.forecast.examples import Examples

QUIET_S = 600  # a crossing is fresh if the reading has been below the limit for this long


class WarningScores(NamedTuple):
    """How one way of warning did. A warning counts only while the reading is still below the limit."""

    name: str
    crossings: int
    caught: int
    minutes: float  # the median warning, over the crossings that were caught
    false_a_day: float  # warnings that no crossing followed
    false_minutes_a_day: float  # warned, with no crossing within the horizon
    true_minutes_a_day: float
    fresh_crossings: int  # those that follow ten quiet minutes
    fresh_caught: int


class Judge:
    """Scores warnings of one limit, on one part of a log.

    A crossing is a run of moments, below the limit, from which the limit is reached within the horizon.
    """

    def __init__(self, part: Examples, limit: float) -> None:
        self.limit = limit
        self._times = part.times
        self._level = part.level
        self._period_s = part.horizon.period_s
        self._days = len(part.times) * self._period_s / 86_400
        self._unbroken = np.diff(part.times) <= LONGEST_BRIDGE * self._period_s
        self._below = part.level < limit
        self._coming = self._below & (part.highest >= limit)
        self._dangers = np.flatnonzero(self._coming)
        self._starts, self._ends = self._runs(self._coming)
        past_at = np.maximum.accumulate(np.where(self._below, -np.inf, part.times))
        last_moments = self._ends - 1
        self._is_fresh = part.times[last_moments] - past_at[last_moments] >= QUIET_S

    def score(self, name: str, warns: Flags) -> WarningScores:
        """Return the scores, given whether there was a warning at each moment."""
        warns = warns & self._below
        first_warnings = self._first_warnings(warns)
        caught = first_warnings < self._ends
        crossed_at = self._times[self._ends[caught] - 1] + self._period_s
        seconds_ahead = crossed_at - self._times[first_warnings[caught]]
        starts, ends = self._runs(warns)
        is_false = np.searchsorted(self._dangers, starts) == np.searchsorted(self._dangers, ends)
        return WarningScores(
            name,
            crossings=len(caught),
            caught=int(caught.sum()),
            minutes=float(np.median(seconds_ahead)) / 60 if caught.any() else 0.0,
            false_a_day=int(is_false.sum()) / self._days,
            false_minutes_a_day=self._minutes_a_day(warns & ~self._coming),
            true_minutes_a_day=self._minutes_a_day(warns & self._coming),
            fresh_crossings=int(self._is_fresh.sum()),
            fresh_caught=int(self._is_fresh[caught].sum()),
        )

    def score_threshold(self, threshold: float) -> WarningScores:
        """Return the scores of a plain threshold on the reading."""
        return self.score(f"threshold at {threshold:g}", self._level >= threshold)

    def threshold_as_good_as(self, warns: Flags) -> float:
        """Return the highest threshold that catches as many crossings as `warns`, and warns of them as long."""
        caught = int(np.sum(self._first_warnings(warns) < self._ends))
        if not caught:
            return self.limit
        levels = self._level[self._dangers]
        peaks = np.maximum.reduceat(levels, np.searchsorted(self._dangers, self._starts))
        true_warnings = int(np.count_nonzero(warns & self._coming))
        return min(_nth_highest(peaks, caught), _nth_highest(levels, true_warnings))

    def _minutes_a_day(self, flags: Flags) -> float:
        return int(np.count_nonzero(flags)) * self._period_s / 60 / self._days

    def _first_warnings(self, warns: Flags) -> Ints:
        """Return the first warned moment from the start of each crossing. It may lie past that crossing."""
        warned = np.append(np.flatnonzero(warns), len(warns))  # the last stands for no more warnings
        return warned[np.searchsorted(warned, self._starts)]

    def _runs(self, flags: Flags) -> tuple[Ints, Ints]:
        """Return the starts and the ends of the runs of true flags. A gap of more than one sample ends a run."""
        joined = flags[1:] & flags[:-1] & self._unbroken
        starts = np.flatnonzero(flags & ~np.append(False, joined))
        ends = np.flatnonzero(flags & ~np.append(joined, False)) + 1
        return starts, ends


def _nth_highest(values: Floats, count: int) -> float:
    return float(np.sort(values)[-count])
