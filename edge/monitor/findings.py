"""What a check can say about one cause."""

import math

from msgspec import Struct

from edge.monitor.causes import Alert, Cause
from edge.monitor.verdict import Forecast


class Present(Struct, frozen=True):
    """It stands from now until evidence clears it."""

    alert: Alert


class Transient(Struct, frozen=True):
    """It lasts only as long as it is found again."""

    alert: Alert


class Gone(Struct, frozen=True):
    """The hold time ends on a reading and not on the clock, or one low frame and then silence would end it."""

    cause: Cause
    hold_s: float
    heard_at: float
    severity: float = math.inf  # of the reading, so that gas which returns during a hush sounds again


class Unsure(Struct, frozen=True):
    """The hold time starts again. In a verdict, this also holds for each cause with no finding."""

    cause: Cause
    waits_for: str = ""


class Unknowable(Struct, frozen=True):
    """No reading can show that the cause has gone, so only a person can say so."""

    cause: Cause


class Grade(Struct, frozen=True):
    label: str | None
    status: str | None


Finding = Present | Transient | Gone | Unsure | Unknowable | Grade | Forecast
