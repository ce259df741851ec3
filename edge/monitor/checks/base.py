"""The shape of a check, and what it is shown."""

from collections.abc import Callable, Collection, Container, Iterator, Mapping
from typing import ClassVar, NamedTuple, Self

from edge.monitor.causes import Cause
from edge.monitor.findings import Finding
from edge.monitor.inputs import Plan
from edge.monitor.sensors import Sample


class Air(NamedTuple):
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

    def examine(self, air: Air) -> Iterator[Finding]:
        raise NotImplementedError
