"""Power that stays on after a cut is an alarm. It keeps its trip released until the power is seen to go off."""

from collections.abc import Iterator
from typing import Self

from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.checks.base import Check, Finding, Gone, Present, Snapshot
from edge.monitor.inputs import Plan
from edge.monitor.plan.output import STILL_LIVE
from edge.monitor.stretch import Stretch, alike

OFF_WITHIN_S = 3.0  # AQ 6201's two seconds for a cut, and one for the contactor


class FeedbackCheck(Check):
    name = "feedback check"

    def __init__(self, plan: Plan, before: Self | None) -> None:
        # A cause names the switch, so that it outlives a new name or relay for the trip.
        self._trips: dict[Cause, list[str]] = {}
        for output in plan.outputs:
            if output.feedback:
                cause = Cause(Source.OUTPUT, STILL_LIVE, output.feedback)
                self._trips.setdefault(cause, []).append(output.name)
        self.causes = self._trips.keys()
        self.runs_in_calm = bool(self._trips)

    def examine(self, snapshot: Snapshot) -> Iterator[Finding]:
        for cause, trips in self._trips.items():
            switch, is_raised = cause.name, cause in snapshot.raised
            cuts = [snapshot.cut_at[trip] for trip in trips if trip in snapshot.cut_at]
            if switch not in snapshot.good or not (cuts or is_raised):
                continue
            sample = snapshot.samples[switch]
            if not sample.value:
                yield Gone(cause, sample.channel.hold_s, sample.heard_at)
            elif is_raised or sample.heard_at - min(cuts) >= OFF_WITHIN_S:
                reason = f"{' or '.join(trips)} was cut, but {switch} shows that the power is still on; cut it by hand"
                yield Present(Alert(cause, "alarm", reason, (switch,), cuts=True))

    def look_ahead(self, snapshot: Snapshot, stretch: Stretch) -> Stretch:
        for cause, trips in self._trips.items():
            switch, is_raised = cause.name, cause in snapshot.raised
            if is_raised or not snapshot.cut_at.keys().isdisjoint(trips):
                is_counting = snapshot.good.get(switch) == 1 and not is_raised
                stretch = stretch.first(0 if is_counting else alike(stretch.columns[switch].numbers == 1))
        return stretch
