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


class GasTest(Struct, frozen=True):
    """What a sensor read during a calibration: as found with its old correction, and as left with its new one."""

    gas: float
    zero_as_found: float
    as_found: float | None = None  # in the span gas, unless it had already failed in zero gas
    as_left: float | None = None
    note: str = ""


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
    test: GasTest | None = None
    passed: bool | None = None
    waivers: dict[str, str] = {}  # by channel


class Event(Struct, frozen=True):
    """One entry for the journal. Its text is for people, and its data for programs."""

    kind: Kind
    text: str
    channels: tuple[str, ...] = ()
    by: str = ""  # who gave the command
    data: Details = Details()
