"""The two mistakes that matter underground: danger that is missed, and false alarms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.model.card import NO_CLASS
from trainer.evaluation.scores import Scores
from trainer.words import counted, percent


@dataclass(frozen=True)
class Rate:
    """How many of one kind of row a mistake was made on."""

    count: int
    rows: int
    kind: str  # such as "dangerous row"
    interval: tuple[float, float]  # of the share, at 95 %

    @property
    def share(self) -> float:
        """The share of those rows, or NaN if there are none."""
        return self.count / self.rows if self.rows else math.nan

    @property
    def text(self) -> str:
        """The rate as in '52 of 170 dangerous rows (30.6%)'."""
        if not self.rows:
            return f"unknown, since no {self.kind} was scored"
        return f"{self.count:,} of {counted(self.rows, self.kind)} ({percent(self.share)})"


@dataclass(frozen=True)
class Danger:
    """An ordered model's mistakes on held-out rows, each as a share of the rows that it could be made on."""

    safe_levels: tuple[str, ...]
    dangerous_levels: tuple[str, ...]
    missed: Rate  # dangerous rows that got a safe level
    false_alarms: Rate  # safe rows that got a dangerous level, or no class, on which a gateway warns
    too_low: Rate  # rows above the lowest level that got any level below their own


def low_levels(labels: Sequence[str]) -> int:
    """Return how many levels lie below the middle one. They count as safe, and the rest as dangerous."""
    return len(labels) // 2


def danger_of(scores: Scores, labels: tuple[str, ...]) -> Danger:
    """Count the missed danger and the false alarms. `labels` run from the safest to the most severe."""
    middle = low_levels(labels)
    is_safe = scores.truth < middle
    called_safe = (scores.answers != NO_CLASS) & (scores.answers < middle)
    return Danger(
        safe_levels=labels[:middle],
        dangerous_levels=labels[middle:],
        missed=_rate(scores, called_safe, ~is_safe, "dangerous row"),
        false_alarms=_rate(scores, ~called_safe, is_safe, "safe row"),
        too_low=_rate(scores, scores.too_low, scores.truth > 0, "row"),
    )


def _rate(scores: Scores, mistaken: np.ndarray, among: np.ndarray, kind: str) -> Rate:
    if not among.any():
        return Rate(0, 0, kind, (math.nan, math.nan))
    interval = scores.interval_of(mistaken, np.where(among, 0, -1))
    return Rate(int(mistaken[among].sum()), int(among.sum()), kind, interval)
