"""A log of any length, thinned for drawing. Each slice keeps its extremes, so no peak is lost."""

import math
from dataclasses import dataclass, field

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
            value = channel.value
            if value is None:
                if channel.quality is Quality.OVER_RANGE:
                    self.over_range.add(name)
            elif name not in self.lows:
                self.lows[name] = self.highs[name] = value, elapsed_s
            elif value < self.lows[name][0]:
                self.lows[name] = value, elapsed_s
            elif value > self.highs[name][0]:
                self.highs[name] = value, elapsed_s
        if SEVERITY[verdict.state] > SEVERITY[self.worst]:
            self.worst = verdict.state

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
        while step.elapsed_s >= MOST_SLICES * self._width_s:
            self._widen()
        index = int(step.elapsed_s / self._width_s)
        part = self.slices.get(index)
        if part is None:
            part = self.slices[index] = Slice(step.elapsed_s, step)
        part.add_verdict(step.verdict, step.elapsed_s)
        part.last = step
        part.differs |= differs

    def _widen(self) -> None:
        wide: dict[int, Slice] = {}
        for index, part in self.slices.items():
            if index // 2 in wide:
                wide[index // 2].merge(part)
            else:
                wide[index // 2] = part
        self.slices = wide
        self._width_s *= 2
