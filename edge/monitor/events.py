"""What the monitor and the daemon tell the journal."""

from typing import Literal

from msgspec import Struct

from edge.monitor.causes import Cause

Kind = Literal[
    "start",
    "stop",
    "warning",
    "fault",
    "alarm",
    "clear",
    "peak",
    "output",
    "ack",
    "silence",
    "reset",
    "inhibit",
    "test",
    "refused",
    "setting",
    "model",
    "calibration",
    "device",
    "clock",
]


class Details(Struct, frozen=True, omit_defaults=True):
    """An event's facts, for programs. A raise and its clear have the same cause."""

    cause: Cause | None = None
    value: float | None = None
    peak: float | None = None
    unit: str = ""
    seconds: float | None = None
    output: str = ""
    place: tuple[str, int] | None = None  # its board's signature, and its relay
    energised: bool | None = None


class Event(Struct, frozen=True):
    kind: Kind
    text: str
    channels: tuple[str, ...] = ()
    by: str = ""
    data: Details = Details()
