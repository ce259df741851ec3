"""One relay, and which alerts concern it."""

from collections.abc import Collection, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from edge.monitor.causes import Alert, Cause, Source

Role = Literal["trip", "sounder", "beacon", "fault", "heartbeat"]
Place = tuple[str, int]  # a board's signature, and a relay's number on it
UNSWITCHED = "unswitched"  # the kind of cause that a relay's fault has
STILL_LIVE = "still_live"  # likewise, for power that stays on after a cut

# Overrides: reasons from outside the air, which only the record of a relay's change shows.
TESTED = Alert(Cause(Source.OUTPUT, "test"), "warning", "it is being tested")
STOPPING = Alert(Cause(Source.GATEWAY, "stop"), "fault", "the daemon is stopping")
STARTING = Alert(Cause(Source.GATEWAY, "start"), "fault", "the daemon is starting")
STALLED = Alert(Cause(Source.GATEWAY, "stall"), "fault", "the daemon stalled")
RESTARTED = Alert(Cause(Source.GATEWAY, "restart"), "fault", "the daemon was not running")
REMOVED = Alert(Cause(Source.GATEWAY, "reload"), "fault", "it left the config")
LET_GO = Alert(Cause(Source.OUTPUT, "let_go"), "fault", "its board lost power, or the daemon stalled")


@dataclass(frozen=True)
class Output:
    """One entry of the config's `[outputs]`."""

    name: str
    role: Role
    device: str
    board: str  # the device's signature, which outlives a new name
    relay: int
    channels: frozenset[str]
    sources: frozenset[str] = frozenset()  # of its derived channels
    by_default: bool = False  # the config does not list its channels
    manual: bool = False  # after any cut by gas, it waits for `reset`
    feedback: str = ""  # the switch that is 1 while the power behind a trip is live

    @cached_property
    def place(self) -> Place:
        return self.board, self.relay


class Scope(NamedTuple):
    """Says which alerts concern which outputs, under the present config."""

    channels: Set[str]
    graded: Collection[str]  # the channels that feed the model
    feedbacks: Collection[str] = ()  # the switches that follow a trip

    def channels_behind(self, alert: Alert) -> Collection[str]:
        """Return the channels whose readings raised the alert."""
        return self.graded if alert.cause.source is Source.MODEL else alert.channels

    def follows_model(self, output: Output) -> bool:
        """Return whether the model's alerts concern this output."""
        return output.by_default or not self.graded or not output.channels.isdisjoint(self.graded)

    def concerns(self, alert: Alert, output: Output) -> bool:
        """Return whether this output must act on the alert."""
        source = alert.cause.source
        if source is Source.MODEL:
            return self.follows_model(output)
        if alert.cause.kind == STILL_LIVE:  # everyone must hear it, but another trip may feed a fan
            switch = alert.cause.name
            return output.role != "trip" or output.feedback == switch or switch not in self.feedbacks
        if not output.channels.isdisjoint(alert.channels):
            return True
        if source is Source.SENSOR and alert.cuts and not output.sources.isdisjoint(alert.channels):
            return True  # a flooded or dead head makes a derived channel look safe too
        # What belongs to no channel of the present config concerns every output.
        return self.channels.isdisjoint(alert.channels)
