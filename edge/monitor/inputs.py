"""The inputs of `Monitor.step`: everything that the monitor can be told."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from edge.monitor.causes import Alert
from edge.monitor.plan.channel import Channel
from edge.monitor.plan.models import Forecaster, Grader
from edge.monitor.plan.output import Output
from firmware_bridge.readings import Reading, SuspectReading


class Plan(NamedTuple):
    """What to watch and what to switch. As an input, it is a reload."""

    channels: Sequence[Channel]  # derived ones after their sources
    grader: Grader | None = None
    forecaster: Forecaster | None = None
    outputs: Sequence[Output] = ()
    expects_model: bool = False  # even if its file is damaged


class Readings(NamedTuple):
    """One frame's readings, by channel."""

    values: Mapping[str, Reading | SuspectReading]
    age_s: float = 0.0
    sender: str = ""  # if the frame names one
    heading: Mapping[str, str] = {}  # or a sender that was named just before it, by key
    periods_s: Mapping[str, float] = {}  # by channel, in a log that is too slow for its `stale_s`


class Offline(NamedTuple):
    """These channels' port or device has gone."""

    channels: Collection[str]
    trouble: str
    lost_power: bool = True  # or else the device has only stopped answering


class Garbled(NamedTuple):
    """Says why these channels' readings may be missing or stale. It changes no quality."""

    channels: Collection[str]
    trouble: str


class RemoteSensors(NamedTuple):
    """Says which of another gateway's sensors will feed these channels."""

    signatures: Mapping[str, str]  # by channel


class Health(NamedTuple):
    """The gateway's own faults, such as a full disk. They stand until the next `Health`."""

    faults: Sequence[Alert]
    may_power: bool = True  # not until this run has shown that it can save its state
    calibration_due: tuple[str, ...] = ()  # channels; that is no fault, and is only passed on
    bump_due: tuple[str, ...] = ()  # likewise


class RelaysRead(NamedTuple):
    """What a relay board says of its relays."""

    board: str
    energised: Mapping[int, bool]  # by relay
    troubles: Mapping[int, str] = {}  # why a relay cannot be read or switched


class LockTrips(NamedTuple):
    """Every trip stays released until `reset`."""

    reason: str


class Stalled(NamedTuple):
    """There was no verdict for so long that a trip, or its watchdog relay, may have let go."""


class Stop(NamedTuple):
    """Every relay is released for good."""


class Incident(NamedTuple):
    """A fault that is over, and that waits until a person has seen it."""

    alert: Alert


class Acknowledge(NamedTuple):
    """Silence the alarms, and end each alert whose cause is seen to be gone, unless it needs `reset`."""

    by: str = ""
    note: str = ""


class Silence(NamedTuple):
    """Silence the alarms, and end nothing."""

    by: str = ""


class Reset(NamedTuple):
    """End the locks and latched alerts, if the air has been good for its hold time."""

    by: str = ""
    note: str = ""


class ReleaseLatched(NamedTuple):
    """End what `ack` or `reset` would. It stands in for a person, in a log that records none."""


class Inhibit(NamedTuple):
    """For so long, the channel raises nothing and clears nothing. Zero seconds ends it."""

    channel: str
    seconds: float
    by: str = ""
    note: str = ""


class RelayTest(NamedTuple):
    """For so long, put an output where an alarm or a fault would."""

    output: str
    seconds: float
    by: str = ""


Command = Acknowledge | Silence | Reset | ReleaseLatched | Inhibit | RelayTest
RareInput = Plan | Offline | Garbled | RemoteSensors | Incident | LockTrips | Stalled | Stop | Command
Input = Readings | Health | RelaysRead | RareInput
