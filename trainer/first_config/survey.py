"""What a log shows of one sensor: its values, its pace, and how long it stands still.

It is gathered block by block, so a log of any length takes little memory.
"""

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from edge.model.card import Floats
from edge.units import to_digits

DIGITS = 4  # values that agree in these are counted together
HOLE_PERIODS = 5  # a longer step is a hole in the log
LEAST_HOLE_S = 5.0


@dataclass
class Survey:
    """One column of a log. With no times, it has only `low` and `high`."""

    name: str
    header: str
    unit: str
    low: float = math.inf
    high: float = -math.inf
    steps: Counter[float] = field(default_factory=Counter)  # the seconds between samples
    total_s: dict[float, float] = field(default_factory=dict)  # spent on each value
    longest_s: dict[float, float] = field(default_factory=dict)  # spent on each value with no move
    _sampled_at: float = math.nan
    _read_at: float = math.nan  # of the latest number
    _value: float = math.nan
    _still_s: float = 0.0

    @property
    def has_numbers(self) -> bool:
        return self.low <= self.high

    def add(self, times: Floats | None, values: Floats) -> None:
        """Take the next samples. One with no good number is NaN."""
        good = np.isfinite(values)
        if good.any():
            self.low = min(self.low, float(values[good].min()))
            self.high = max(self.high, float(values[good].max()))
        if times is None or not len(times):
            return
        steps = np.diff(times, prepend=self._sampled_at)
        steps = steps[steps > 0]
        self._sampled_at = times[-1]
        lengths, counts = np.unique(to_digits(steps, DIGITS), return_counts=True)
        self.steps.update(dict(zip(lengths.tolist(), counts.tolist(), strict=True)))
        if good.any():
            period_s = float(np.median(steps)) if len(steps) else 0.0
            self._add_runs(times[good], values[good], max(HOLE_PERIODS * period_s, LEAST_HOLE_S))

    def step_s(self, share: float) -> float:
        """Return the step that this share of the steps do not exceed."""
        lengths = sorted(self.steps)
        counts = np.cumsum([self.steps[each] for each in lengths])
        return lengths[int(np.searchsorted(counts, share * counts[-1]))]

    def _add_runs(self, times: Floats, values: Floats, hole_s: float) -> None:
        """Count the time on each value. As on a gateway, a hole pauses a run, and does not end it."""
        steps = np.nan_to_num(np.diff(times, prepend=self._read_at)).clip(0, hole_s)
        moves = values != np.append(self._value, values[:-1])
        runs = np.cumsum(moves)  # run 0 is the one that the last block ended in
        run_values = np.append(self._value, values[moves])
        totals = np.bincount(runs, steps)
        lengths = np.bincount(runs, np.where(moves, 0, steps))
        lengths[0] += self._still_s
        self._read_at, self._value, self._still_s = times[-1], values[-1], lengths[-1]

        known = ~np.isnan(run_values)
        distinct, index = np.unique(to_digits(run_values[known], DIGITS), return_inverse=True)
        longest = np.zeros(len(distinct))
        np.maximum.at(longest, index, lengths[known])
        totals = np.bincount(index, totals[known])
        for value, total_s, run_s in zip(distinct.tolist(), totals.tolist(), longest.tolist(), strict=True):
            self.total_s[value] = self.total_s.get(value, 0) + total_s
            self.longest_s[value] = max(self.longest_s.get(value, 0), run_s)
