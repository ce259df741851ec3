"""One relay, and which alerts are its business."""

from collections.abc import Collection, Set
from dataclasses import dataclass
from typing import Literal, NamedTuple

from edge.monitor.causes import Alert, Source

Role = Literal["trip", "sounder", "beacon", "fault", "heartbeat"]
UNSWITCHED = "unswitched"  # the kind of cause that a relay's fault has


@dataclass(frozen=True)
class Output:
    name: str
    role: Role
    device: str
    board: str  # the device's signature, which outlives a new name
    relay: int
    channels: frozenset[str]
    sources: frozenset[str] = frozenset()  # of its derived channels
    by_default: bool = False  # the config does not list its channels
    manual: bool = False  # after any cut by gas, it waits for `reset`

    @property
    def place(self) -> tuple[str, int]:
        return self.board, self.relay


class Scope(NamedTuple):
    channels: Set[str]  # of today's config
    graded: Collection[str]  # those that feed the model

    def channels_behind(self, alert: Alert) -> Collection[str]:
        return self.graded if alert.cause.source is Source.MODEL else alert.channels

    def follows_model(self, output: Output) -> bool:
        return output.by_default or not self.graded or not output.channels.isdisjoint(self.graded)

    def concerns(self, alert: Alert, output: Output) -> bool:
        """What belongs to no channel of today's config concerns every output."""
        if alert.cause.source is Source.MODEL:
            return self.follows_model(output)
        if (
            alert.cause.source is Source.SENSOR
            and alert.cuts
            and not output.sources.isdisjoint(alert.channels)
        ):
            return True  # a flooded or dead head makes a derived channel look safe too
        return not output.channels.isdisjoint(alert.channels) or self.channels.isdisjoint(alert.channels)
