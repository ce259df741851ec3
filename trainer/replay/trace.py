"""A log of any length, thinned for drawing. Each slice keeps its extremes, so no peak is lost."""

import math
from dataclasses import dataclass, field

from edge.monitor.verdict import SEVERITY, State, Verdict
from firmware_bridge.readings import Quality
from trainer.replay.player import Step

MOST_SLICES = 600


@dataclass
class Slice:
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
            if (value := channel.value) is None:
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
        for name in later.lows:
            self.lows[name] = min(later.lows[name], self.lows.get(name, (math.inf, 0)))
            self.highs[name] = max(later.highs[name], self.highs.get(name, (-math.inf, 0)))
        self.last, self.worst = later.last, max(self.worst, later.worst, key=SEVERITY.__getitem__)
        self.differs |= later.differs
        self.over_range |= later.over_range


class Trace:
    def __init__(self) -> None:
        self.slices: dict[int, Slice] = {}
        self._width_s = 2.0**-7

    def add(self, step: Step, differs: bool) -> None:
        while (index := int(step.elapsed_s / self._width_s)) >= MOST_SLICES:
            self._widen()
        part = self.slices.get(index) or self.slices.setdefault(index, Slice(step.elapsed_s, step))
        part.add_verdict(step.verdict, step.elapsed_s)
        part.last = step
        part.differs |= differs

    def _widen(self) -> None:
        narrow, self.slices, self._width_s = self.slices, {}, 2 * self._width_s
        for index, part in narrow.items():
            if (wide := self.slices.setdefault(index // 2, part)) is not part:
                wide.merge(part)
