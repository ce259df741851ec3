"""What the monitor must still know after a restart. These fields are stored in alarms.json."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from edge.monitor.causes import Alert
from edge.monitor.channel import Channel


class SavedAlert(Struct, frozen=True):
    alert: Alert
    raised_time: float = 0.0
    latched: bool = False


class SavedTrip(Struct, frozen=True):
    board: str
    relay: int
    owes_hold: bool


class Origin(Struct, frozen=True):
    """What a channel's numbers come from."""

    signature: str
    zero: float
    gain: float
    calibrated: bool
    lost_calibration: bool = False  # and has had none since


class Memory(Struct, frozen=True):
    alerts: list[SavedAlert] = []
    origins: dict[str, Origin] = {}
    trips: dict[str, SavedTrip] = {}


def origins_of(before: Mapping[str, Origin], channels: Iterable[Channel]) -> dict[str, Origin]:
    had_one = {origin.signature for origin in before.values() if origin.calibrated or origin.lost_calibration}
    return {
        c.name: Origin(c.signature, c.zero, c.gain, c.calibrated, c.signature in had_one and not c.calibrated)
        for c in channels
    }


def changed_channels(before: Mapping[str, Origin], channels: Iterable[Channel]) -> set[str]:
    """Return those in which the same air may now give another number."""
    changed: set[str] = set()
    for channel in channels:
        old = before.get(channel.name)
        differs = old and (old.signature, old.zero, old.gain) != (
            channel.signature,
            channel.zero,
            channel.gain,
        )
        if differs or (channel.derivation and not changed.isdisjoint(channel.derivation.names)):
            changed.add(channel.name)
    return changed


def lost_calibrations(before: Mapping[str, Origin], channels: Iterable[Channel]) -> list[str]:
    """Return the channels whose sensor had a calibration, and now has none."""
    had_one = {origin.signature for origin in before.values() if origin.calibrated}
    return [channel.name for channel in channels if channel.signature in had_one and not channel.calibrated]
