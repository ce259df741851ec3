"""Time in each state, and the episodes that make it up."""

from collections import Counter
from dataclasses import dataclass, field

from edge.monitor.verdict import SEVERITY, State, Verdict
from trainer.replay.player import Step
from trainer.replay.top_n import TopN

MOST_CAUSES = 3


@dataclass
class Episode:
    """An unbroken stretch in one state."""

    state: State
    time: float
    seconds: float = 0.0
    gap_s: float = 0.0
    causes: dict[str, str] = field(default_factory=dict)  # the first reason that each channel gave

    def learn(self, verdict: Verdict) -> None:
        for level, cause, reason in zip(verdict.levels, verdict.causes, verdict.reasons, strict=True):
            if level == self.state:
                self.causes.setdefault(cause.name or cause.source, reason)

    @property
    def cause(self) -> str:
        reasons = list(self.causes.values())
        if len(reasons) > MOST_CAUSES + 1:
            reasons[MOST_CAUSES:] = [f"and {len(reasons) - MOST_CAUSES} more"]
        return "; ".join(reasons)


class StateTotals:
    def __init__(self, first: Step) -> None:
        self.seconds = dict.fromkeys(SEVERITY, 0.0)
        self.gap_s = dict.fromkeys(SEVERITY, 0.0)  # the part of `seconds` with no data
        self.counts = Counter[State]()  # of episodes
        self.episodes = TopN[Episode]()
        self.first = self.last = first
        self._episode = self._begin(first.verdict)

    def add(self, step: Step) -> None:
        episode, last, verdict = self._episode, self.last, step.verdict
        episode.seconds += step.elapsed_s - last.elapsed_s
        if last.in_gap:
            episode.gap_s += step.elapsed_s - last.elapsed_s
        if verdict.state != episode.state:
            self.close()
            self._episode = self._begin(verdict)
        elif verdict.reasons != last.verdict.reasons:
            episode.learn(verdict)
        self.last = step

    def close(self) -> None:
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
    def _begin(verdict: Verdict) -> Episode:
        episode = Episode(verdict.state, verdict.time or 0.0)
        episode.learn(verdict)
        return episode
