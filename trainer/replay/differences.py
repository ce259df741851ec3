"""Where two configs give different verdicts."""

from dataclasses import dataclass

from edge.monitor.verdict import SEVERITY, Verdict
from trainer.replay.log import LogRow
from trainer.replay.top_n import TopN


@dataclass
class Difference:
    """Rows in a row that differ in the same way. The verdicts are the first row's."""

    first: LogRow
    last: LogRow
    ours: Verdict
    theirs: Verdict

    @property
    def rows(self) -> str:
        return " to ".join(dict.fromkeys(str(row.number) for row in (self.first, self.last)))

    @property
    def cause(self) -> str:
        """The first reason that only one of them gives, from the more severe if it has one."""
        milder, graver = sorted((self.ours, self.theirs), key=lambda verdict: SEVERITY[verdict.state])
        own = graver.reasons + milder.reasons
        return next(
            (reason for reason in own if (reason in graver.reasons) != (reason in milder.reasons)), ""
        )


class Differences:
    def __init__(self, with_classes: bool) -> None:
        self.stretches = TopN[Difference]()
        self.graver = self.milder = self.class_only = 0  # rows, as the second config has them
        self._with_classes = with_classes
        self._open: Difference | None = None

    def add(self, row: LogRow, ours: Verdict, theirs: Verdict) -> bool:
        """Says whether this row differs."""
        pair = self._gist(ours), self._gist(theirs)
        if self._open and pair != (self._gist(self._open.ours), self._gist(self._open.theirs)):
            self.close()
        if pair[0] == pair[1]:
            return False
        self._open = self._open or Difference(row, row, ours, theirs)
        self._open.last = row
        change = SEVERITY[theirs.state] - SEVERITY[ours.state]
        self.graver += change > 0
        self.milder += change < 0
        self.class_only += change == 0
        return True

    def close(self) -> None:
        if found := self._open:
            ours, theirs, rows = found.ours, found.theirs, found.last.number - found.first.number
            self.stretches.offer(found, ours.alarm != theirs.alarm, ours.state != theirs.state, rows)
        self._open = None

    def _gist(self, verdict: Verdict) -> tuple[str, str | None]:
        return verdict.state, verdict.label if self._with_classes else None
