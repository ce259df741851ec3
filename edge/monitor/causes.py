"""Why a warning, fault or alarm exists, as typed data. Its sentence is for people only."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct


class Source(StrEnum):
    LIMIT = "limit"
    SENSOR = "sensor"
    MODEL = "model"
    FORECAST = "forecast"
    OUTPUT = "output"
    GATEWAY = "gateway"


class Cause(Struct, frozen=True, cache_hash=True, omit_defaults=True):
    """It stays the same from an alert's raise to its end, while the reason changes."""

    source: Source
    kind: str
    name: str = ""  # of the channel, output or worker


class Alert(Struct, frozen=True, omit_defaults=True):
    cause: Cause
    level: Literal["warning", "fault", "alarm"]
    reason: str
    channels: tuple[str, ...] = ()
    latching: bool = False  # it waits for a person after its cause has gone
    cuts: bool = False  # it releases the trips that it concerns
    value: float | None = None  # the reading that raised it
    unit: str = ""
    severity: float = 0.0  # higher is worse, and one more is markedly worse
    needs_reset: bool = False  # `ack` does not release it
    lets_power_return: bool = False  # a limit's warning that lies before the restore level
    expected: bool = False  # like the wait for a first reading, it is no event
