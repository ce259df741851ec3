"""How to write a check: what it is shown, and what it can find.

Put a subclass of `Check` in a file of this folder, and add it to `CHECKS` in `__init__.py`. The monitor
does the rest: it shows and records each alert, switches the relays, and restores the alert after a restart.
This check distrusts a sensor whose value has not moved for ten minutes:

    class StuckCheck(Check):
        name = "stuck-sensor check"

        def __init__(self, plan: Plan, before: Self | None) -> None:
            self._causes = {each.name: Cause(Source.SENSOR, "stuck", each.name) for each in plan.channels}
            self.causes = self._causes.values()
            self._last: dict[str, tuple[float, float]] = dict(before._last) if before else {}
            self._has_moved: set[str] = set(before._has_moved) if before else set()

        def examine(self, snapshot: Snapshot) -> Iterator[Finding]:
            for name, value in snapshot.good.items():
                sample, cause = snapshot.samples[name], self._causes[name]
                last_value, since = self._last.setdefault(name, (value, sample.heard_at))
                if value != last_value:
                    self._last[name] = value, sample.heard_at
                    self._has_moved.add(name)
                if value == last_value and sample.heard_at - since >= 600:
                    yield Present(channel_alert(cause, "fault", f"{name} is stuck"))
                elif name in self._has_moved:
                    yield Gone(cause, sample.channel.hold_s, sample.heard_at)

The rules:

- A cause's kind is any word of your own. Its source is `SENSOR` if the channel cannot be trusted, which
  also reaches the channels derived from it. It is `LIMIT` if the air is bad: then even a warning keeps a
  released trip from returning.
- `Present` raises an alert, and only `Gone` clears it. Yield `Gone` at every call for as long as the
  readings show it, since a call with no finding starts the hold time again. Not knowing is never `Gone`.
- `examine` is called for every verdict, so it often sees the same reading again. Measure time with
  `Sample.heard_at`, and never count calls. It must not read a clock, a file or a port.
- A check that has nothing to say about a good reading which breaks no limit may look at `Snapshot.notable`
  alone, and turn `runs_in_calm` off. edge/monitor/sampling.py says which channels are calm.
- A check's own state passes through a reload in `before`, but is lost at a restart. Its alerts are not.
- A check runs on every gateway, and all that it is given is the `Plan`. A setting of its own is a key of
  `ChannelSettings` and a field of `Channel`. The monitor's tests will show each verdict that it changes.
- An exception in `examine` is a fault, and the other checks go on. In a quick check it cuts the power.
- A replay shows the check every row of a log, unless `look_ahead` says which rows are quiet for it. Without
  that method the replay is right, but slow. edge/monitor/stretch.py says what a quiet row is.
"""

import math
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from typing import ClassVar, Self

from msgspec import Struct

from edge.monitor.causes import Alert, AlertLevel, Cause
from edge.monitor.inputs import Plan
from edge.monitor.sensors import Sample
from edge.monitor.stretch import Stretch
from edge.monitor.verdict import Forecast


class Present(Struct, frozen=True):
    """The cause is there. Its alert is saved, and stands until evidence clears it."""

    alert: Alert


class Transient(Struct, frozen=True):
    """A warning or fault that lasts only while each verdict finds it again. It is not saved."""

    alert: Alert

    def __post_init__(self) -> None:
        if self.alert.level == "alarm":  # it would neither sound nor outlive a restart
            raise ValueError("an alarm must be Present, not Transient")


class Gone(Struct, frozen=True):
    """A good reading shows that the cause has gone. Its alert ends once that has lasted for `hold_s`."""

    cause: Cause
    hold_s: float
    # The hold time ends on a reading and not on the clock, or one low frame and then silence would end it.
    heard_at: float
    severity: float = math.inf  # of the reading, so that gas which returns while it is silenced sounds again


class Unsure(Struct, frozen=True):
    """The readings do not show that the cause has gone, so its hold time starts again.

    In a verdict, this also holds for each cause with no finding.
    """

    cause: Cause
    waits_for: str = ""  # completes "held until ..."


class Unknowable(Struct, frozen=True):
    """No reading can show that the cause has gone, so only a person can say so."""

    cause: Cause


class Grade(Struct, frozen=True):
    """The model's class and status, for the verdict."""

    label: str | None
    status: str | None
    values: Sequence[float] = ()  # the inputs that it graded


Finding = Present | Transient | Gone | Unsure | Unknowable | Grade | Forecast


class Snapshot(Struct, frozen=True):
    """The channels and the alerts at one moment."""

    now: float
    samples: Mapping[str, Sample]  # of every channel; for a quick check, perhaps only of one frame's
    good: Mapping[str, float]  # the values that can be used: not bad, and not inhibited
    notable: Mapping[str, Sample]  # those of `samples` that are not calm
    raised: Container[Cause]  # so that a check need not say that the others are gone
    persists: Callable[[Cause], bool]  # whether it is raised, and has not been seen to go
    cut_at: Mapping[str, float]  # when each trip that is now released began to be


class Check:
    """A check looks at a snapshot and yields findings. It knows nothing of alarm phases or relays."""

    name: ClassVar[str]  # for the fault "the NAME failed"
    quick: ClassVar[bool] = True  # it sees every frame, even in an overload
    runs_in_calm: bool = True  # it may find something while every channel is calm

    # All that it can find to be `Gone`. Any other alert latches, and waits for a person.
    causes: Collection[Cause] = ()

    def __init__(self, plan: Plan, before: Self | None) -> None:
        """Prepare for this plan. At a reload, `before` is the check that this one replaces."""

    def examine(self, snapshot: Snapshot) -> Iterator[Finding]:
        """Yield what the snapshot shows about this check's causes."""
        raise NotImplementedError

    def look_ahead(self, snapshot: Snapshot, stretch: Stretch) -> Stretch:
        """Return the stretch, cut before the first row that may raise, move or end an alert.

        `snapshot` is of row 0, with the alerts as its verdict left them. This must change nothing.
        """
        return stretch.first(0)

    def pass_over(self, stretch: Stretch) -> Iterable[Present]:
        """Bring the check's own state to the end of these quiet rows. The next row is quiet too.

        Return the latest form of each alert that the next row may only hold, and not find again.
        """
        return ()


def channel_alert(cause: Cause, level: AlertLevel, reason: str, *, latching: bool = False) -> Alert:
    """Return an alert on the channel that `cause` names. A fault or an alarm cuts that channel's trips."""
    return Alert(cause, level, reason, (cause.name,), latching=latching, cuts=level != "warning")
