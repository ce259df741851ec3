"""Finds the rows of a log on which two configs give different verdicts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec import structs

from edge.model.card import Floats, Ints
from edge.monitor.stretch import Flags, Labels, leading
from edge.monitor.verdict import SEVERITY, Verdict
from trainer.replay.totals import TopN


class Place(NamedTuple):
    """Where a row is in the log."""

    number: int
    time: float


class QuietVerdicts(NamedTuple):
    """One config's verdicts on quiet rows: that of row 0, but for the class."""

    first: Verdict
    labels: Labels

    def at(self, row: int) -> Verdict:
        return structs.replace(self.first, label=self.labels[row])


@dataclass
class Difference:
    """Neighbouring rows that differ in the same way. The verdicts are the first row's."""

    first: Place
    last: Place
    ours: Verdict
    theirs: Verdict

    @property
    def rows(self) -> str:
        first, last = self.first.number, self.last.number
        return str(first) if first == last else f"{first} to {last}"

    @property
    def cause(self) -> str:
        """The first reason that only one of them gives, from the more severe if it has one."""
        less_severe, more_severe = sorted(
            (self.ours, self.theirs), key=lambda verdict: SEVERITY[verdict.state]
        )
        for reason in more_severe.reasons + less_severe.reasons:
            if (reason in more_severe.reasons) != (reason in less_severe.reasons):
                return reason
        return ""


class Differences:
    """Where two configs give different verdicts."""

    def __init__(self, with_classes: bool) -> None:
        self.stretches = TopN[Difference]()
        self.more_severe = self.less_severe = self.class_only = 0  # rows, as the second config has them
        self._with_classes = with_classes
        self._open: Difference | None = None

    def add(self, row: Place, ours: Verdict, theirs: Verdict) -> bool:
        """Compare the verdicts on a row, and return whether they differ."""
        pair = self._outcome(ours), self._outcome(theirs)
        if self._open and pair != (self._outcome(self._open.ours), self._outcome(self._open.theirs)):
            self.close()
        if pair[0] == pair[1]:
            return False
        self._open = self._open or Difference(row, row, ours, theirs)
        self._open.last = row
        self._count(ours, theirs, 1)
        return True

    def quiet_rows(self, ours: QuietVerdicts, theirs: QuietVerdicts) -> int:
        """Return how many quiet rows `add_quiet` can take. A stretch's first row needs its own reasons."""
        if not ours.first.reasons and not theirs.first.reasons:
            return len(ours.labels)
        begins = self._differ(ours, theirs)[1:] & self._changes(ours, theirs)
        return 1 + leading(~begins)

    def add_quiet(self, numbers: Ints, times: Floats, ours: QuietVerdicts, theirs: QuietVerdicts) -> Flags:
        """Compare the verdicts on quiet rows, and return where they differ. Row 0 has been added already."""
        differs = self._differ(ours, theirs)
        if not differs.any():
            return differs
        self._count(ours.first, theirs.first, int(differs[1:].sum()))
        firsts = np.append(0, 1 + np.flatnonzero(self._changes(ours, theirs)))
        lasts = np.append(firsts[1:], len(differs)) - 1
        is_wanted = differs[firsts]
        # Classes may flicker, so the stretches that are too short for the list are only counted.
        kind = _weight(ours.first, theirs.first)
        lightest = self.stretches.lightest()
        if lightest and kind <= lightest[:2]:
            is_light = is_wanted & ((kind < lightest[:2]) | (numbers[lasts] - numbers[firsts] <= lightest[2]))
            is_light[[0, -1]] = False  # these go on beyond the quiet rows
            self.stretches.count += int(is_light.sum())
            is_wanted &= ~is_light
        for first, last in zip(firsts[is_wanted].tolist(), lasts[is_wanted].tolist(), strict=True):
            place = Place(numbers.item(first), times.item(first))
            self._open = self._open or Difference(place, place, ours.at(first), theirs.at(first))
            self._open.last = Place(numbers.item(last), times.item(last))
            if last < len(differs) - 1:
                self.close()
        return differs

    def close(self) -> None:
        """End the current stretch. Call it once more after the last row."""
        if found := self._open:
            rows = found.last.number - found.first.number
            self.stretches.offer(found, *_weight(found.ours, found.theirs), rows)
        self._open = None

    def _outcome(self, verdict: Verdict) -> tuple[str, str | None]:
        return verdict.state, verdict.label if self._with_classes else None

    def _count(self, ours: Verdict, theirs: Verdict, rows: int) -> None:
        change = SEVERITY[theirs.state] - SEVERITY[ours.state]
        if change > 0:
            self.more_severe += rows
        elif change < 0:
            self.less_severe += rows
        else:
            self.class_only += rows

    def _differ(self, ours: QuietVerdicts, theirs: QuietVerdicts) -> Flags:
        if self._with_classes and ours.first.state == theirs.first.state:
            return np.not_equal(ours.labels, theirs.labels)
        return np.full(len(ours.labels), ours.first.state != theirs.first.state)

    def _changes(self, ours: QuietVerdicts, theirs: QuietVerdicts) -> Flags:
        """Return, from row 1 on, whether either outcome is not that of the row before."""
        changes = np.zeros(len(ours.labels) - 1, bool)
        if self._with_classes:
            for labels in (ours.labels, theirs.labels):
                changes |= labels[1:] != labels[:-1]
        return changes


def _weight(ours: Verdict, theirs: Verdict) -> tuple[bool, bool]:
    """Return how much a difference matters, apart from its length."""
    return ours.alarm != theirs.alarm, ours.state != theirs.state
