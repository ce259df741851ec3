"""The shape of a check, and what it is shown."""

import math
from collections.abc import Callable, Collection, Container, Iterator, Mapping
from typing import ClassVar, NamedTuple, Self

from msgspec import Struct

from edge.monitor.causes import Alert, Cause
from edge.monitor.inputs import Plan
from edge.monitor.sensors import Sample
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


class Snapshot(NamedTuple):
    now: float
    samples: Mapping[str, Sample]  # of every channel; for a quick check, perhaps of one frame's
    good: Mapping[str, float]
    raised: Container[Cause]  # so that a check need not say that the others are gone
    persists: Callable[[Cause], bool]  # it is raised, and has not been seen to go


class Check:
    """It looks at the air and returns findings. What they raise, clear and switch is not its business."""

    name: ClassVar[str]  # for the fault that it is if it fails
    quick: ClassVar[bool] = True  # it sees every frame, even in an overload

    causes: Collection[Cause] = ()  # all that it can find to be gone

    def __init__(self, plan: Plan, before: Self | None) -> None:
        """`before` is the check that this one replaces at a reload."""

    def examine(self, snapshot: Snapshot) -> Iterator[Finding]:
        raise NotImplementedError
