"""The monitor's one door: typed inputs go in, and a frozen verdict comes out."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from edge.errors import UserError, choices
from edge.monitor import inputs
from edge.monitor.alerts import Alerts
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.checks import CHECKS
from edge.monitor.checks.base import Air, Check
from edge.monitor.events import Details, Event
from edge.monitor.fault_log import FaultLog
from edge.monitor.findings import Grade, Present, Transient
from edge.monitor.inhibits import Inhibits
from edge.monitor.inputs import Input, Plan, Readings
from edge.monitor.outputs import Outputs
from edge.monitor.sensors import Sample, Sensors
from edge.monitor.verdict import SEVERITY, ChannelVerdict, Forecast, Verdict

NO_GRADE = Grade(None, None)


class Assessment(NamedTuple):
    samples: dict[str, Sample]
    transient: list[Alert]
    grade: Grade
    forecast: Forecast | None


class Monitor:
    """`now` is in seconds, on any clock that never steps back."""

    def __init__(
        self,
        plan: Plan,
        restored: Iterable[Alert] = (),
        *,
        simulated: bool = False,
        opening: Iterable[Event] = (),
    ) -> None:
        """`opening` are the events that come first in the record."""
        self._simulated, self._seq = simulated, 0
        self._events: list[Event] = []  # for the next verdict
        self._alerts = Alerts(restored, self._events)
        self._fault_log, self._inhibits = FaultLog(self._events), Inhibits(self._events)
        self._sensors, self._outputs = Sensors(), Outputs()
        self._checks: Sequence[Check | None] = [None] * len(CHECKS)
        self._own_faults: Sequence[Alert] = ()
        self._was_in_alarm = False
        self._configure(plan)
        self._events += opening
        for alert in self.memory():
            text = f"still in force after a restart: {alert.reason}"
            self._events.append(Event(alert.level, text, alert.channels, data=Details(alert.cause)))

    def step(self, now: float, *happenings: Input | Event, time: float | None = None) -> Verdict:
        """Take what has happened, in order, and decide. `time` and an `Event` are only for the record.

        A command that is refused raises UserError, and changes nothing.
        """
        for happening in happenings:
            self._take(now, happening)
        return self._decide(now, time, self._assess(now))

    def skim(self, now: float, readings: Readings, time: float | None = None) -> Verdict | None:
        """Put a frame through the quick checks alone. It gets a verdict only if they raise something."""
        self._take(now, readings)
        samples, good = self._sensors.sample(now, self._inhibits.seconds_left(now), readings.values)
        checks = (check for check in self._checks if check and check.quick)
        self._fault_log.follow(now, self._examine(now, checks, samples, good).transient)
        return self.step(now, time=time) if self._events else None

    def memory(self) -> list[Alert]:
        """Return what must outlive a restart."""
        return [state.alert for state in self._alerts.states.values()]

    def latched(self) -> list[Alert]:
        """Return the alerts that wait only for a person."""
        return [state.alert for state in self._alerts.latched()]

    def deadlines(self) -> list[float]:
        """Return the moments at which a hold time may end with no new reading."""
        return self._alerts.hold_ends()

    def _take(self, now: float, happening: Input | Event) -> None:
        match happening:
            case Readings(values, age_s):
                heard_at = round(now - age_s, 3) if age_s else now
                for name, reading in values.items():
                    self._sensors[name].hear(heard_at, reading)
            case inputs.Health(faults):
                self._own_faults = faults
            case inputs.Offline(channels, trouble):
                for name in channels:
                    self._sensors[name].lose(trouble)
            case inputs.Garbled(channels, trouble):
                for name in channels:
                    self._sensors[name].trouble = trouble
            case inputs.Incident(alert):
                self._alerts.apply(now, Present(alert))
            case Plan():
                self._configure(happening)
            case Event():
                self._events.append(happening)
            case _:
                self._obey(now, happening)

    def _obey(self, now: float, command: inputs.Command) -> None:
        match command:
            case inputs.Acknowledge(by):
                self._assess(now)
                channels = tuple(sorted({name for alert in self.memory() for name in alert.channels}))
                self._events.append(Event("ack", "acknowledged", channels, by))
                self._alerts.acknowledge()
            case inputs.ReleaseLatched():
                self._alerts.release_latched()
            case inputs.Inhibit(name):
                if name not in self._sensors:
                    raise UserError(f"There is no channel '{name}'; {choices(name, self._sensors)}")
                self._inhibits.begin(now, command)
            case inputs.RelayTest(name, seconds, by):
                self._outputs.test(now, name, seconds)
                data = Details(output=name, seconds=seconds)
                self._events.append(Event("test", f"{name} tested for {seconds:g} s", (), by, data))

    def _configure(self, plan: Plan) -> None:
        before, self._sensors = self._sensors, Sensors(plan.channels, self._sensors)
        self._checks = [kind(plan, old) for kind, old in zip(CHECKS, self._checks, strict=True)]
        self._watched = {cause for check in self._checks if check for cause in check.causes}
        self._outputs.configure(plan.outputs, plan.grader.channels if plan.grader else ())
        changed = self._sensors.keys() & before.keys() - self._sensors.unchanged
        self._alerts.latch(lambda alert: alert.cause.name in changed)  # or a lost calibration could clear it

    def _assess(self, now: float) -> Assessment:
        self._was_in_alarm = any(alert.level == "alarm" for alert in self.memory())
        self._alerts.begin()
        samples, good = self._sensors.sample(now, self._inhibits.seconds_left(now))
        found = self._examine(now, filter(None, self._checks), samples, good)
        found.transient[:0] = self._own_faults
        self._alerts.end(self._watched)
        self._fault_log.follow(now, found.transient)
        return found

    def _examine(
        self, now: float, checks: Iterable[Check], samples: dict[str, Sample], good: Mapping[str, float]
    ) -> Assessment:
        air = Air(now, samples, good, self._alerts.states, self._alerts.persists, self._was_in_alarm)
        transient, grade, forecast = [], NO_GRADE, None
        for check in checks:
            try:
                for finding in check.examine(air):
                    if isinstance(finding, Transient):
                        transient.append(finding.alert)
                    elif isinstance(finding, Grade):
                        grade = finding
                    elif isinstance(finding, Forecast):
                        forecast = finding
                    else:
                        self._alerts.apply(now, finding)
            except Exception as error:  # whatever one check does, the others go on
                cause, reason = (
                    Cause(Source.GATEWAY, "check", check.name),
                    f"the {check.name} failed: {error}",
                )
                transient.append(Alert(cause, "fault", reason, cuts=check.quick))
        return Assessment(samples, transient, grade, forecast)

    def _decide(self, now: float, time: float | None, found: Assessment) -> Verdict:
        states = self._alerts.states.values()
        explained = [(state.alert, state.explain()) for state in states]
        explained += [(alert, alert.reason) for alert in found.transient]
        explained.sort(key=lambda pair: -SEVERITY[pair[0].level])
        alerts = [alert for alert, _ in explained]
        levels = tuple(alert.level for alert in alerts)
        sounding = [state.alert for state in states if state.alert.level == "alarm" and not state.silenced]
        events = tuple(self._events)
        self._events.clear()
        self._seq += 1
        return Verdict(
            seq=self._seq,
            time=time,
            state=levels[0] if levels else "ok",
            label=found.grade.label,
            model_status=found.grade.status,
            forecast=found.forecast,
            warning="warning" in levels,
            fault="fault" in levels,
            alarm="alarm" in levels,
            sounding=bool(sounding),
            reasons=tuple(reason for _, reason in explained),
            levels=levels,
            causes=tuple(alert.cause for alert in alerts),
            channels=self._channels(found.samples, alerts),
            outputs=self._outputs.decide(now, found.samples, alerts, sounding),
            simulated=self._simulated,
            events=events,
        )

    def _channels(self, samples: Mapping[str, Sample], alerts: Iterable[Alert]) -> dict[str, ChannelVerdict]:
        raised: dict[str, set[str]] = {}
        for alert in alerts:
            for name in alert.channels:
                raised.setdefault(name, set()).add(alert.level)
        channels = {}
        for name, sample in samples.items():
            levels = raised.get(name, ())
            channels[name] = ChannelVerdict(
                sample.value,
                sample.channel.unit,
                sample.quality,
                sample.age_s,
                sample.errors,
                self._simulated,
                "warning" in levels,
                "fault" in levels,
                "alarm" in levels,
                math.ceil(sample.inhibited_s),
            )
        return channels
