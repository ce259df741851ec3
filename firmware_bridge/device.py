"""The base class of every driver, and the messages that a driver yields.

A driver imports its port library only when it opens a port, so a config can be checked and
replayed on any laptop.
"""

from collections.abc import Callable, Collection, Generator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple

from msgspec import Meta, Struct

from firmware_bridge.readings import Field, Frame, Source, UnitSpellings
from firmware_bridge.relays import ReadBack, Relays

SHOWN_BYTES = 120  # of each frame, in the console

Seconds = Annotated[float, Meta(ge=0, le=172_800)]


# Each message has `raw`, the bytes for the console to show, and `device_index`, which of its line's devices
# it is about.


class Measurement(Struct, frozen=True):
    """The readings of one frame. A bad reading is a `Quality`."""

    frame: Frame
    raw: bytes = b""
    device_index: int = 0
    lost_frames: int = 0  # since the one before
    rebooted: bool = False
    sender: str = ""  # who the frame says that it is from, such as "id=face", where no setting has chosen one
    heading: Mapping[str, str] = {}  # or who a line of its own named just before, by key
    age_s: float = 0.0  # of readings that another gateway took


class BadFrame(NamedTuple):
    """Bytes that made no sense, or one failed transfer. It is counted, and changes no reading."""

    raw: bytes = b""
    device_index: int = 0


class DeviceFault(NamedTuple):
    """These fields are offline, though the line works."""

    fields: Collection[str]
    trouble: str  # what is wrong, and what to do
    raw: bytes = b""
    device_index: int = 0


class Skipped(NamedTuple):
    """A sound frame that was not taken, such as another sender's."""

    reason: str
    raw: bytes = b""
    device_index: int = 0


class SensorsNamed(NamedTuple):
    """Says which of another gateway's sensors will give the next readings."""

    signatures: Mapping[str, str]  # by field


Message = Measurement | BadFrame | DeviceFault | Skipped


Messages = Generator[Message | ReadBack | SensorsNamed | None, None, None]


# Returns the conversion of a source's numbers to a channel's unit. Raises ValueError if it cannot feed that channel.
Binder = Callable[[Source], Callable[[float], float]]


class Attachment(NamedTuple):
    """One device on a line, with what the daemon wants of it."""

    device: "Device"
    relays: Relays
    units: UnitSpellings = {}  # of the fields that channels read, for a device that prints its units
    binders: Mapping[str, Binder] = {}  # likewise, for another gateway
    simulated: bool = False  # our own gateway is a simulation


class Device(Struct, kw_only=True, forbid_unknown_fields=True):
    """A driver. An instance is one [devices.NAME] table of the config, and its attributes are that table's keys.

    Extend `SerialDevice` or `I2cDevice`, declare the keys, check them in `__post_init__` with ValueError,
    and override `fields`. For another transport, extend this class and override `device_file`, `open` and
    `talk` too. registry.py lists the other steps of adding a sensor.

    A driver keeps no state in its attributes: they are compared at a reload, and their digest tells one
    sensor from another. For a bad reading it gives a `Quality`, and never a stand-in number.
    """

    relay_count: ClassVar[int] = 0
    powered_by_line: ClassVar[bool] = False  # if so, it must warm up again after its line was lost
    is_gateway: ClassVar[bool] = False  # it has judged its readings, and it calibrates their sensors

    driver: str
    stale_s: Annotated[float, Meta(gt=0, le=86_400)] = 5.0
    warmup_s: Seconds = 0.0

    def device_file(self) -> str:
        """Return the file that the gateway opens, such as /dev/i2c-1. A device on the network has none."""
        raise NotImplementedError

    def location(self) -> str:
        """Return where the device answers. No two devices may share that."""
        return self.device_file()

    def line(self) -> str:
        """Return the name of its line. The devices on a line share one transport and one thread."""
        return self.location()

    def line_settings(self) -> object:
        """Return what the devices on a line must agree on."""
        return self.driver

    def longest_wait_s(self) -> float:
        """Return how long `talk` may rightly go without yielding."""
        return 5.0

    def fields(self) -> Mapping[str, Field]:
        """Return what it measures, by the name that a channel gives as `field`."""
        return {}

    def channel_mistake(self, field: str, unit: str, low: float, high: float) -> str | None:
        """Say why it cannot feed a channel with that field, unit and range, and what to do. None if it can."""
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

    def relay_mistake(self, relay: int) -> str | None:
        """Say why an output cannot have that relay, and what to do. None if it can."""
        if relay >= self.relay_count:
            return f"has {self.relay_count} relays, counted from 0; fix `relay` or `device`"
        return None

    def raw_text(self, raw: bytes) -> str:
        """Return the start of a frame for a person to read: as text if it is plain ASCII, or else in hexadecimal."""
        raw = raw[:SHOWN_BYTES]
        text = raw.decode("ascii", "replace")
        return text if raw.isascii() and text.isprintable() else raw.hex(" ")

    def resolve_paths(self, folder: Path) -> None:
        """Make relative paths start at the config's folder."""

    def open(self) -> AbstractContextManager[Any]:
        """Open the line's transport, such as a port or a bus. Raises OSError with advice for a technician."""
        raise NotImplementedError

    def talk(self, transport: Any, attachments: list[Attachment], /) -> Messages:
        """Read the open transport for ever. `attachments` are the line's devices, and this one is the first.

        Yield None after each short wait in vain, so that the thread can be watched and stopped. Raise
        OSError if the line is lost: its channels are then offline, and it is opened again.
        """
        raise NotImplementedError
