"""Each channel's last bump test, and the faults that a failed one leaves."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct, structs

from edge.errors import UserError
from edge.limited import MB
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.events import BumpTest, Details, Event
from edge.monitor.plan.channel import Channel
from edge.monitor.plan.output import Output, Role
from edge.state import StateFile
from edge.text import amount

VERSION = 1
FAILED = "bump_failed"  # the kind of cause of its faults
TROUBLE = "bump tests"  # the kind of the gateway's fault, while their file cannot be read

Answering = Literal["sounder", "trip"]


class Bump(Struct, frozen=True, omit_defaults=True):
    """One bump test."""

    signature: str  # of its channel: it does not carry over to another sensor
    time: Annotated[float, Meta(ge=0, le=1e11)]
    unit: str
    test: BumpTest
    unanswered: tuple[Answering, ...] = ()  # they failed this test or an earlier one, and passed none since

    @property
    def answers(self) -> dict[Answering, bool | None]:
        return {"sounder": self.test.alarm_answered, "trip": self.test.trip_answered}

    @property
    def passed(self) -> bool:
        return not self.test.sensor_fault and False not in self.answers.values()

    def findings(self, channel: Channel | None = None) -> list[str]:
        """Say what was seen of the sensor, the alarm and the trips. The reading has the digits of `channel`."""
        test = self.test
        sensor = f"gas of {amount(test.gas, self.unit)}"
        if test.reading is not None:
            read = channel.text(test.reading, with_unit=False) if channel else amount(test.reading, "")
            sensor += f" read {read}"
        if test.response_s is not None:
            sensor += f", with a response in {test.response_s:g} s"
        words = {True: "answered", False: "did NOT answer", None: "was not tried"}
        alarm = "the alarm" if test.real else "the sounder, switched by a relay test,"
        return [
            f"{sensor}: {test.sensor_fault}" if test.sensor_fault else sensor,
            f"{'the alarm' if test.alarm_answered is None else alarm} {words[test.alarm_answered]}",
            f"the trip {words[test.trip_answered]}",
        ]

    def event(self, name: str, by: str, channel: Channel | None = None) -> Event:
        """Return it for the journal, as the test of the channel `name`."""
        outcome = f"{'passed' if self.passed else 'FAILED'} its {'real' if self.test.real else 'inhibited'} bump test"
        data = Details(bump=self.test, unit=self.unit, passed=self.passed)
        return Event("bump", f"{name} {outcome}: {'; '.join(self.findings(channel))}", (name,), by, data)


class Stored(Struct):
    """What bumps.json holds."""

    version: int
    channels: dict[str, Bump]


class Failures(NamedTuple):
    """What the failed tests of a config's channels leave in force."""

    faults: list[Alert]  # each cause names its channel
    out_of_service: list[str]


FILE = StateFile(Stored, (VERSION,), MB, cure="move it away, type reload, and test each sensor again")


def load(path: Path) -> dict[str, Bump]:
    """Return the stored tests by channel name, or none if there is no file."""
    try:
        return FILE.read(path).channels
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error}); {FILE.cure}") from None


def save(path: Path, bumps: dict[str, Bump]) -> None:
    FILE.write(path, Stored(VERSION, bumps))


def find(bumps: Mapping[str, Bump], name: str, signature: str) -> Bump | None:
    """Return the last test of a channel's sensor, under any name.

    A failure also stays with its name, since new settings do not prove that the sensor is another one.
    """
    own = bumps.get(name)
    if own and (own.signature == signature or own.test.sensor_fault or own.unanswered):
        return own
    return next((each for each in bumps.values() if each.signature == signature), None)


def with_new(bumps: Mapping[str, Bump], name: str, new: Bump) -> dict[str, Bump]:
    """Return them with a channel's new test. An output that failed before must be seen to answer."""
    old = find(bumps, name, new.signature)
    was_reached = new.test.response_s is not None  # or else the outputs had nothing to answer
    unanswered = tuple(
        role
        for role, answered in new.answers.items()
        if (answered is False and was_reached) or (not answered and old and role in old.unanswered)
    )
    others = {other: each for other, each in bumps.items() if each.signature != new.signature}
    return others | {name: structs.replace(new, unanswered=unanswered)}


def outputs_of(name: str, role: Role, outputs: Iterable[Output]) -> list[Output]:
    """Return the outputs in this role that act on a channel."""
    return [output for output in outputs if output.role == role and name in output.channels]


def failures(bumps: Mapping[str, Bump], channels: Iterable[Channel], outputs: Collection[Output]) -> Failures:
    """Return the faults that failed tests leave, and the channels that they put out of service."""
    found = Failures([], [])
    for channel in channels:
        name = channel.name
        last = find(bumps, name, channel.signature)
        if not last:
            continue
        found.faults.extend(
            _output_fault(name, role) for role in last.unanswered if outputs_of(name, role, outputs)
        )
        if last.test.sensor_fault:
            reason = f"{name} failed its bump test, and is out of service until it passes one"
            found.faults.append(
                Alert(Cause(Source.SENSOR, FAILED, name), "fault", reason, (name,), cuts=True)
            )
            found.out_of_service.append(name)
    return found


def _output_fault(name: str, role: Answering) -> Alert:
    """Return the fault of an output. It cuts nothing, since only a trip that is on can be seen to answer."""
    cure = "pass a real one" if role == "trip" else "pass one"
    reason = f"a {role} did not answer the bump test of {name}; repair it, and {cure}"
    return Alert(Cause(Source.GATEWAY, f"{FAILED}_{role}", name), "fault", reason)
