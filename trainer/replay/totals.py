"""Adds up a replay's time in each state, and its episodes."""

import heapq
from collections import Counter
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from edge.monitor.causes import FROZEN
from edge.monitor.verdict import SEVERITY, State, Verdict
from trainer.replay.player import Step

Item = TypeVar("Item")
MOST_KEPT = 300
MOST_CAUSES = 3


class TopN(Generic[Item]):
    """The MOST_KEPT heaviest items of a stream of any length."""

    def __init__(self) -> None:
        self.count = 0  # of all that were offered
        self._heap: list[tuple[tuple[float, ...], int, Item]] = []

    def offer(self, item: Item, *weight: float) -> None:
        """Keep the item if it is among the heaviest. Weights compare as tuples, and the earlier item wins a tie."""
        self.count += 1
        keep = heapq.heappush if len(self._heap) < MOST_KEPT else heapq.heappushpop
        keep(self._heap, (weight, -self.count, item))

    def lightest(self) -> tuple[float, ...]:
        """Return the weight that an item must exceed to be kept."""
        return self._heap[0][0] if len(self._heap) >= MOST_KEPT else ()

    def top(self, most: int = MOST_KEPT) -> list[Item]:
        """Return the heaviest items, in the order in which they came."""
        heaviest = heapq.nlargest(most, self._heap)
        heaviest.sort(key=lambda entry: -entry[1])
        return [item for _, _, item in heaviest]


@dataclass
class Episode:
    """An unbroken stretch in one state."""

    state: State
    time: float
    began_s: float  # since the first row
    seconds: float = 0.0
    gap_s: float = 0.0
    causes: dict[str, str] = field(default_factory=dict)  # the first reason that each channel gave

    def add_causes(self, verdict: Verdict) -> None:
        """Note the verdict's reasons for this state, from channels that have given none yet."""
        for level, cause, reason in zip(verdict.levels, verdict.causes, verdict.reasons, strict=True):
            if level == self.state:
                self.causes.setdefault(cause.name or cause.source, reason)

    @property
    def cause(self) -> str:
        reasons = list(self.causes.values())
        if len(reasons) > MOST_CAUSES + 1:
            reasons[MOST_CAUSES:] = [f"and {len(reasons) - MOST_CAUSES} more"]
        return "; ".join(reasons)


@dataclass
class Frozen:
    """The warnings that one sensor is frozen."""

    time: float  # of the first
    reason: str  # likewise
    seconds: float = 0.0  # for which they stood


class StateTotals:
    """The time in each state, and the episodes that make it up."""

    def __init__(self, first: Step) -> None:
        self.seconds = dict.fromkeys(SEVERITY, 0.0)
        self.gap_s = dict.fromkeys(SEVERITY, 0.0)  # the part of `seconds` with no data
        self.counts = Counter[State]()  # of episodes
        self.episodes = TopN[Episode]()
        self.frozen: dict[str, Frozen] = {}  # by channel
        self._frozen_since: dict[str, float] = {}  # those that stand now
        self.first = self.last = first
        self._episode = self._begin(first)

    def add(self, step: Step) -> None:
        episode = self._episode
        last = self.last
        verdict = step.verdict
        episode.seconds = step.elapsed_s - episode.began_s
        if last.in_gap:
            episode.gap_s += step.elapsed_s - last.elapsed_s
        if verdict.state != episode.state:
            self._count_episode()
            self._episode = self._begin(step)
        elif verdict.reasons != last.verdict.reasons:
            episode.add_causes(verdict)
        if verdict.causes != last.verdict.causes:
            self._follow_frozen(step)
        self.last = step

    def close(self) -> None:
        """Count what still stands after the last step."""
        self._count_episode()
        self._end_frozen(list(self._frozen_since), self.total_s)

    def _follow_frozen(self, step: Step) -> None:
        verdict = step.verdict
        pairs = zip(verdict.causes, verdict.reasons, strict=True)
        reasons = {cause.name: reason for cause, reason in pairs if cause.kind == FROZEN}
        self._end_frozen([name for name in self._frozen_since if name not in reasons], step.elapsed_s)
        for name, reason in reasons.items():
            self.frozen.setdefault(name, Frozen(verdict.time or 0.0, reason))
            self._frozen_since.setdefault(name, step.elapsed_s)

    def _end_frozen(self, names: list[str], elapsed_s: float) -> None:
        for name in names:
            self.frozen[name].seconds += elapsed_s - self._frozen_since.pop(name)

    def _count_episode(self) -> None:
        episode = self._episode
        self.seconds[episode.state] += episode.seconds
        self.gap_s[episode.state] += episode.gap_s
        if episode.state != "ok":
            self.counts[episode.state] += 1
            self.episodes.offer(episode, SEVERITY[episode.state], episode.seconds)

    @property
    def total_s(self) -> float:
        return self.last.elapsed_s

    @staticmethod
    def _begin(step: Step) -> Episode:
        episode = Episode(step.verdict.state, step.verdict.time or 0.0, step.elapsed_s)
        episode.add_causes(step.verdict)
        return episode
