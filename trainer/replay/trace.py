"""Reduces a log of any length to slices that can be drawn. Each keeps its extremes, so no peak is lost."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from msgspec import structs

from edge.model.card import Floats
from edge.monitor.stretch import Flags
from edge.monitor.verdict import SEVERITY, State, Verdict
from firmware_bridge.readings import Quality
from trainer.replay.player import Step

MOST_SLICES = 600


@dataclass
class Slice:
    """What to draw of a short stretch of the log."""

    began_s: float
    last: Step
    worst: State = "ok"
    differs: bool = False
    # For each channel, a value and when it was read.
    lows: dict[str, tuple[float, float]] = field(default_factory=dict)
    highs: dict[str, tuple[float, float]] = field(default_factory=dict)
    over_range: set[str] = field(default_factory=set)

    def add_verdict(self, verdict: Verdict, elapsed_s: float) -> None:
        for name, channel in verdict.channels.items():
            if channel.value is not None:
                self.add_value(name, channel.value, elapsed_s)
            elif channel.quality is Quality.OVER_RANGE:
                self.over_range.add(name)
        if SEVERITY[verdict.state] > SEVERITY[self.worst]:
            self.worst = verdict.state

    def add_value(self, name: str, value: float, elapsed_s: float) -> None:
        if name not in self.lows:
            self.lows[name] = self.highs[name] = value, elapsed_s
        elif value < self.lows[name][0]:
            self.lows[name] = value, elapsed_s
        elif value > self.highs[name][0]:
            self.highs[name] = value, elapsed_s

    def add_column(self, name: str, values: Floats, elapsed_s: Floats) -> None:
        """Add many values, in which NaN is none. Of equal extremes the first is kept, as in `add_value`."""
        rows = values.argmin(), values.argmax()
        if math.isnan(values[rows[0]]):
            if np.isnan(values).all():
                return
            rows = np.nanargmin(values), np.nanargmax(values)
        for row in sorted(rows):
            self.add_value(name, values.item(row), elapsed_s.item(row))

    def merge(self, later: "Slice") -> None:
        """Take in the slice that follows this one."""
        for name in later.lows:
            self.lows[name] = min(later.lows[name], self.lows.get(name, (math.inf, 0)))
            self.highs[name] = max(later.highs[name], self.highs.get(name, (-math.inf, 0)))
        self.last = later.last
        self.worst = max(self.worst, later.worst, key=SEVERITY.__getitem__)
        self.differs |= later.differs
        self.over_range |= later.over_range


class Trace:
    """At most MOST_SLICES slices of equal width, which doubles whenever the log outgrows them."""

    def __init__(self) -> None:
        self.slices: dict[int, Slice] = {}
        self._width_s = 2.0**-7

    def add(self, step: Step, differs: bool) -> None:
        """Add a step. `differs` says that the two configs disagree on it."""
        index = self._index(step.elapsed_s)
        part = self.slices.get(index)
        if part is None:
            part = self.slices[index] = Slice(step.elapsed_s, step)
        part.add_verdict(step.verdict, step.elapsed_s)
        part.last = step
        part.differs |= differs

    def add_quiet(self, last: Step, elapsed_s: Floats, good: Mapping[str, Floats], differs: Flags) -> None:
        """Add rows whose verdicts are that of `last`, apart from the values of the good channels."""
        start = 0
        while start < len(elapsed_s):
            index = self._index(elapsed_s.item(start))
            stop = int(np.searchsorted(elapsed_s, (index + 1) * self._width_s))
            part = self.slices.setdefault(index, Slice(elapsed_s.item(start), last))
            channels = dict(last.verdict.channels)
            for name, values in good.items():
                part.add_column(name, values[start:stop], elapsed_s[start:stop])
                value = values.item(stop - 1)
                channels[name] = structs.replace(channels[name], value=None if math.isnan(value) else value)
            step = Step(elapsed_s.item(stop - 1), structs.replace(last.verdict, channels=channels))
            self.add(step, bool(differs[start:stop].any()))
            start = stop

    def _index(self, elapsed_s: float) -> int:
        """Return the slice that a moment falls in, after widening them until there is one."""
        while elapsed_s >= MOST_SLICES * self._width_s:
            self._widen()
        return int(elapsed_s / self._width_s)

    def _widen(self) -> None:
        wide: dict[int, Slice] = {}
        for index, part in self.slices.items():
            if index // 2 in wide:
                wide[index // 2].merge(part)
            else:
                wide[index // 2] = part
        self.slices = wide
        self._width_s *= 2
