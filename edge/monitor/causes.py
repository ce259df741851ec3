"""Why a warning, fault or alarm exists, as typed data. These fields are stored in alarms.json."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

AlertLevel = Literal["warning", "fault", "alarm"]
FROZEN = "frozen"  # the kind of cause of a sensor that stays on one value


class Source(StrEnum):
    """The part that an alert is about. It decides which outputs the alert reaches."""

    LIMIT = "limit"  # the air on a channel
    SENSOR = "sensor"  # whether a channel can be trusted
    MODEL = "model"
    FORECAST = "forecast"
    OUTPUT = "output"
    GATEWAY = "gateway"


class Cause(Struct, frozen=True, cache_hash=True, omit_defaults=True):
    """The identity of an alert. It stays the same from the raise to the end, while the reason changes."""

    source: Source
    kind: str
    name: str = ""  # of the channel, output or worker


class Alert(Struct, frozen=True, omit_defaults=True):
    """One warning, fault or alarm."""

    cause: Cause
    level: AlertLevel
    reason: str  # for people only
    channels: tuple[str, ...] = ()
    latching: bool = False  # it waits for a person after its cause has gone
    cuts: bool = False  # it releases the trips that it concerns
    value: float | None = None  # the reading that raised it
    unit: str = ""
    severity: float = 0.0  # higher is worse, and one more is markedly worse
    needs_reset: bool = False  # `ack` does not release it
    lets_power_return: bool = False  # a limit's warning that lies before the restore level
    expected: bool = False  # like the wait for a first reading, it is no event
