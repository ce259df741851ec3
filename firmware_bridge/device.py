"""What every driver provides.

A driver imports its port library only when it opens a port, so a config can be checked and
replayed on any laptop.
"""

from collections.abc import Callable, Generator, Mapping
from pathlib import Path
from typing import Annotated, ClassVar, NamedTuple, Protocol

from msgspec import Meta, Struct

from firmware_bridge.readings import Field, Frame, UnitSpellings
from firmware_bridge.relays import ReadBack, Relays

Seconds = Annotated[float, Meta(ge=0, le=172_800)]
Values = Callable[[], dict[str, float]]  # what a simulated device would measure now, by field


class Message(NamedTuple):
    """One thing heard on a line. With no frame and no other news, it is bytes that made no sense."""

    frame: Frame
    raw: bytes = b""  # for the console
    device_index: int = 0  # which of the line's devices
    trouble: str = ""  # why fields are offline
    lost_frames: int = 0
    rebooted: bool = False
    sender: str = ""  # who the frame says that it is from, such as "id=face", where no setting has chosen one
    heading: Mapping[str, str] = {}  # or who a line of its own named just before, by key
    skipped: str = ""  # why a sound frame was not taken


# Yields None when it has waited a moment in vain, and raises OSError when the whole line is lost.
Messages = Generator[Message | ReadBack | None, None, None]


class Scene(Protocol):
    """The world around a simulated device, at this moment."""

    def values(self) -> dict[str, float]: ...
    def plugged(self) -> bool: ...


class Attachment(NamedTuple):
    """One device on a line."""

    device: "Device"
    relays: Relays
    scene: Scene | None = None  # if it is simulated
    units: UnitSpellings = {}  # of the fields that channels read, for a device that prints its units


class Device(Struct, kw_only=True, forbid_unknown_fields=True):
    """One [devices.NAME] table of the config. A driver adds its own keys."""

    relay_count: ClassVar[int] = 0

    driver: str
    stale_s: Annotated[float, Meta(gt=0, le=86_400)] = 5.0
    warmup_s: Seconds = 0.0

    def device_file(self) -> str:
        raise NotImplementedError

    def location(self) -> str:
        """Where the device answers. No two devices may share it."""
        return self.device_file()

    def line(self) -> str:
        """Devices on one line are read by one thread."""
        return self.location()

    def line_settings(self) -> object:
        """What the devices on a line must agree on."""
        return self.driver

    def longest_wait_s(self) -> float:
        """How long its line can rightly go without yielding."""
        return 5.0

    def fields(self) -> Mapping[str, Field]:
        return {}

    def objection(self, field: str, unit: str, low: float, high: float) -> str | None:
        """Why this device cannot feed a channel with that field, unit and range, and the cure."""
        fields = self.fields()
        if field not in fields:
            return f"has no field '{field}'; set `field` to one of: {', '.join(fields) or 'none'}"
        if fields[field].unit not in (None, unit):
            return f"gives '{field}' in {fields[field].unit}; make the channel's `unit` agree with it"
        if high > fields[field].top:
            return (
                f"cannot read '{field}' above {fields[field].top:g}; make the channel's `range` agree with it"
            )
        return None

    def resolve_paths(self, folder: Path) -> None:
        """Make relative paths start at the config's folder."""

    def connect(self, attachments: list[Attachment]) -> Messages:
        """Open the line, real or simulated, and read it. This device is the first of `attachments`."""
        raise NotImplementedError
