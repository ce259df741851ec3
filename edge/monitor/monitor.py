"""The monitor itself: typed inputs go in, and a frozen verdict comes out."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec import structs

from edge.model.card import Floats
from edge.monitor import inputs
from edge.monitor.alerts import Alerts, FaultLog
from edge.monitor.assessment import Assessment, channel_verdicts, confidence_in, run_checks
from edge.monitor.causes import Alert, Cause
from edge.monitor.checks import CHECKS
from edge.monitor.checks.base import Check, Snapshot
from edge.monitor.commands import Commands
from edge.monitor.events import Event
from edge.monitor.inhibits import Inhibits
from edge.monitor.inputs import Input, Plan, Readings
from edge.monitor.memory import HealthMemory, Memory, Origin
from edge.monitor.origins import Origins
from edge.monitor.plan.channel import Channel
from edge.monitor.plan.output import Place, Scope
from edge.monitor.power.proof import Proof
from edge.monitor.power.read_backs import ReadBacks
from edge.monitor.power.resets import Resets
from edge.monitor.power.switching import Outputs
from edge.monitor.power.trips import Trips
from edge.monitor.sampling import Sensors
from edge.monitor.sensors import Sample
from edge.monitor.shadow import Opinion, opinion_of
from edge.monitor.stretch import Incoming, Stretch
from edge.monitor.unseen import UnseenAir
from edge.monitor.verdict import Skipped, State, Verdict

EMPTY_MEMORY = Memory()
NO_HEALTH = HealthMemory()


class Monitor:
    """Decides the state of the air, and of the outputs, from what it is told.

    `now` is in seconds since the start, on a clock that never steps. `time` is only for the record.
    """

    def __init__(
        self,
        plan: Plan,
        memory: Memory = EMPTY_MEMORY,
        *,
        simulated: bool = False,
        time: float = 0.0,
        opening: Iterable[Event] = (),
        were_energised: Collection[Place] = (),
        health: HealthMemory = NO_HEALTH,
    ) -> None:
        """Start a run, with the memory of the last one.

        `opening` are the run's first events, and `were_energised` the relays that the journal last had as on.
        """
        self._simulated = simulated
        self._seq = 0
        self._events = list(opening)  # for the next verdict; the parts below add to it
        self._checks: list[Check] = []
        self._own_faults: Sequence[Alert] = ()
        self._calibration_due: tuple[str, ...] = ()
        self._bump_due: tuple[str, ...] = ()
        self._samples: Mapping[str, Sample] = {}  # of the last verdict
        self._found: Assessment | None = None  # likewise
        self._skipped: Skipped | None = None

        self.unseen_air = UnseenAir(health.model, health.unseen)
        self._sensors = Sensors()
        self._inhibits = Inhibits(self._events)
        self._alerts = Alerts(self._events)
        self._fault_log = FaultLog(self._events)
        self._origins = Origins(self._alerts, memory)
        self._proof = Proof()
        self._trips = Trips(self._alerts, self._proof, memory.trips)
        self._read_backs = ReadBacks(self._events, were_energised)
        self._outputs = Outputs(self._trips, self._proof, self._read_backs)
        resets = Resets(self._alerts, self._proof, self._trips)
        self._commands = Commands(self._events, self._alerts, self._inhibits, resets, self._outputs)

        self._alerts.advance(0.0, time)
        self._alerts.restore(memory.alerts)
        self._configure(plan)
        self._sensors.restore_stillness(health.still, memory)

    def step(self, now: float, *items: Input | Event, time: float | None = None) -> Verdict:
        """Take the inputs in order, and return a verdict. An `Event` is only for the record.

        A command that is refused raises UserError. What came before it is kept for the next verdict.
        """
        self._alerts.advance(now, time or 0.0)
        for item in items:
            self._take(now, item)
        self._found = self._assess(now)
        return self._decide(now, time, self._found)

    def quick_step(self, now: float, readings: Readings, time: float | None = None) -> Verdict | None:
        """Put a frame through the quick checks alone. Return a verdict only if it changes something."""
        self._alerts.advance(now, time or 0.0)
        self._take_readings(now, readings)
        before = self._alert_states()
        snapshot = self._snapshot(now, readings.values)
        run_checks(snapshot, [check for check in self._checks if check.quick], self._alerts)
        samples = snapshot.samples
        if self._events or self._quality_changed(samples) or self._alert_states() != before:
            return self.step(now, time=time)
        self._count_skipped(samples)
        return None

    def with_confidence(self, verdict: Verdict) -> Verdict:
        """Return the latest verdict with its `confidence`. No decision needs that, so no step waits for it."""
        assert self._found
        return structs.replace(verdict, confidence=confidence_in(self._found.grade, self._grader))

    def model_opinion(self) -> tuple[Assessment, Opinion]:
        """Return the air of the latest verdict, and what the live model made of it, for a candidate in shadow."""
        assert self._found
        return self._found, opinion_of(self._found.grade, self._alerts)

    def sample_air(self) -> bool:
        """Give `unseen_air` the air of the latest verdict, and say whether it took a sample. No step waits for it."""
        assert self._found
        snapshot = self._found.snapshot
        return self.unseen_air.follow(snapshot.now, snapshot.good)

    def look_ahead(self, now: Floats, incoming: Mapping[str, Incoming]) -> Stretch:
        """Return the quiet rows at the start of a stretch of a log. Row 0 is that of the last `step`."""
        if not self._found or self._found.has_failed_check():
            return Stretch(now[:0], {})
        stretch = Stretch(now, {})
        for timed in (self._inhibits, self._alerts, self._outputs):
            stretch = stretch.first(timed.quiet_rows(stretch)) if stretch.rows else stretch
        if stretch.rows:
            stretch = self._sensors.look_ahead(stretch.now, incoming)
        if stretch.rows:
            stretch = stretch.first(self._proof.quiet_rows(stretch))
        for check in self._checks:
            if stretch.rows > 1:
                stretch = check.look_ahead(self._found.snapshot, stretch)
        return stretch

    def pass_over(self, stretch: Stretch, incoming: Mapping[str, Incoming]) -> None:
        """Take in quiet rows with no verdict. The next `step` must be of a quiet row too.

        That brings the reasons up to date. Events, an alert's peak, `errors` and the heartbeat miss these rows.
        """
        self._sensors.pass_over(stretch, incoming)
        self.unseen_air.pass_over(stretch)
        for check in self._checks:
            for finding in check.pass_over(stretch):
                self._alerts.apply(finding)
        self._seq += stretch.rows - 1

    def stale_moments(self, now: float) -> list[float]:
        """Return when each reading that still stands will go stale."""
        return [sensor.stale_at(now) for sensor in self._sensors.values()]

    def memory(self) -> Memory:
        """Return what must outlive a restart."""
        return Memory(
            self._alerts.saved(), self._origins.by_channel, self._trips.saved(), self._origins.model
        )

    def health_memory(self) -> HealthMemory:
        """Return the counts that should outlive a restart too. They change with every reading."""
        return HealthMemory(self._sensors.saved_stillness(), self.unseen_air.model, self.unseen_air.flags())

    def releasable_alerts(self) -> list[Alert]:
        """Return the alerts whose hold time has ended, and that `ack` or `reset` would release."""
        return self._commands.releasable_alerts(self._own_faults)

    def power_off(self) -> dict[str, str]:
        """Return each released trip, with what it waits for."""
        return self._trips.waiting()

    def channel(self, name: str) -> Channel:
        """Return a channel as it is in force, with its calibration."""
        return self._sensors[name].channel

    def origins(self) -> Mapping[str, Origin]:
        """Return where each channel's numbers come from."""
        return self._origins.by_channel

    def deadlines(self) -> list[float]:
        """Return the moments at which something may change with no new reading."""
        moments = self._alerts.hold_ends()
        if self._trips.by_name:
            moments += self._proof.deadlines()
        return moments

    def _take(self, now: float, item: Input | Event) -> None:
        if isinstance(item, Readings):
            self._take_readings(now, item)
        elif isinstance(item, inputs.Health):
            self._own_faults, self._outputs.may_power, self._calibration_due, self._bump_due = item
        elif isinstance(item, inputs.RelaysRead):
            self._outputs.wake()
            self._read_backs.hear(item)
        else:  # whatever it changes, the next verdict takes no shortcut
            self._outputs.wake()
            self._sensors.end_calm(self._sensors)
            self._take_rare(now, item)

    def _take_rare(self, now: float, item: inputs.RareInput | Event) -> None:
        match item:
            case inputs.Offline(channels, trouble, lost_power):
                for name in channels:
                    self._sensors[name].lose(trouble, lost_power)
            case inputs.Garbled(channels, trouble):
                for name in channels:
                    self._sensors[name].trouble = trouble
            case inputs.RemoteSensors(signatures):
                for name in self._origins.note_remote_sensors(signatures):
                    # Or the old sensor's last reading would raise the alarm afresh, with no latch.
                    self._sensors[name].lose("its gateway has given it another sensor", lost_power=False)
            case inputs.Incident(alert):
                self._alerts.raise_latched(alert)
            case inputs.LockTrips(reason):
                self._trips.lock_all(reason)
            case inputs.Stalled():
                self._outputs.release_trips(now)
            case inputs.Stop():
                self._outputs.stopping = True
            case Plan():
                self._configure(item)
                self._assess(now)  # on the same readings, so that whatever changes is the reload's doing
            case Event():
                self._events.append(item)
            case _:
                if isinstance(item, inputs.Acknowledge | inputs.Reset):  # they act on the air as it is now
                    self._assess(now)
                self._commands.run(now, item, self._sensors, self._own_faults)

    def _take_readings(self, now: float, readings: Readings) -> None:
        values, age_s, sender, heading, periods_s = readings
        heard_at = round(now - age_s, 3) if age_s else now
        self._sensors.hear(heard_at, values, sender, heading)
        if age_s:
            for name in values:
                if not self._sensors[name].channel.is_local:
                    self._sensors[name].set_age_on_arrival(age_s)
        if sender or heading:
            for name in values:
                sensor = self._sensors[name]
                self._origins.note_sender(name, sensor.sender or "", sensor.headings)
        for name, period_s in periods_s.items():
            self._sensors[name].set_period(period_s)

    def _alert_states(self) -> list[object]:
        return [(state.phase, state.evidence, state.peak) for state in self._alerts.states.values()]

    def _quality_changed(self, samples: Mapping[str, Sample]) -> bool:
        last = self._samples
        return any(name not in last or last[name].quality is not new.quality for name, new in samples.items())

    def _count_skipped(self, samples: Mapping[str, Sample]) -> None:
        skipped = self._skipped or Skipped(0, {})
        extremes = skipped.extremes
        for name, sample in samples.items():
            value = sample.value
            if value is not None:
                low, high = extremes.get(name, (value, value))
                extremes[name] = min(low, value), max(high, value)
        self._skipped = Skipped(skipped.frames + 1, extremes)

    def _configure(self, plan: Plan) -> None:
        plan = plan._replace(channels=self._origins.with_last_known_calibrations(plan.channels))
        before = {type(check): check for check in self._checks}
        self._checks = [kind(plan, before.get(kind)) for kind in CHECKS]
        self._calm_checks = [check for check in self._checks if check.runs_in_calm]
        self._checked_causes = {cause for check in self._checks for cause in check.causes}
        self._grader = plan.grader
        self.unseen_air.configure(plan.grader)
        self._sensors = Sensors(plan.channels, self._sensors)
        feedbacks = {output.feedback for output in plan.outputs}
        scope = Scope(self._sensors.keys(), plan.grader.channels if plan.grader else (), feedbacks)
        changed = self._origins.configure(plan.channels, scope, self._alerts.time)
        if plan.grader:
            self._origins.note_model(plan.grader.model.checksum)
        for name, origin in self._origins.by_channel.items():
            if origin.sender:
                self._sensors[name].sender = origin.sender
            self._sensors[name].headings = dict(origin.headings)
        self._trips.configure(plan, scope, changed)
        self._outputs.configure(plan.outputs, scope)

    def _assess(self, now: float) -> Assessment:
        """Run every check on the latest readings, and bring the alerts, the proof and the locks up to date."""
        self._alerts.begin()
        snapshot, states = self._snapshot(now), self._alerts.states
        found = run_checks(snapshot, self._checks if snapshot.notable else self._calm_checks, self._alerts)
        self._samples = snapshot.samples
        relay_faults = self._outputs.faults(now)
        if self._own_faults or relay_faults:
            found.transient[:0] = [*self._own_faults, *relay_faults]
        self._alerts.end(self._checked_causes)
        self._fault_log.follow(now, found.transient)
        self._proof.follow(snapshot, states.values(), self._grader)
        self._trips.follow()
        if snapshot.notable or states:
            alerted = self._proof.in_gas.union([cause.name for cause in states])
            self._sensors.calm_down({} if found.has_failed_check() else snapshot.notable, alerted)
        return found

    def _snapshot(self, now: float, only: Collection[str] | None = None) -> Snapshot:
        samples, good, notable = self._sensors.sample(now, self._inhibits.seconds_left(now), only)
        self._inhibits.follow(samples)
        return Snapshot(
            now, samples, good, notable, self._alerts.states, self._alerts.persists, self._trips.cut_at
        )

    def _decide(self, now: float, time: float | None, found: Assessment) -> Verdict:
        """Switch the outputs, and return the verdict with all events since the last one."""
        alerts: Sequence[Alert] = ()
        sounding: Sequence[Alert] = ()
        reasons: tuple[str, ...] = ()
        levels: tuple[State, ...] = ()
        causes: tuple[Cause, ...] = ()
        if self._alerts.states or found.transient:
            alerts, reasons = self._alerts.explained(found.transient)
            sounding = self._alerts.sounding()
            levels = tuple([alert.level for alert in alerts])
            causes = tuple([alert.cause for alert in alerts])
        switching = self._outputs.decide(now, alerts, sounding)
        self._seq += 1
        verdict = Verdict(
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
            reasons=reasons,
            levels=levels,
            causes=causes,
            channels=channel_verdicts(found.snapshot, alerts, self._simulated),
            outputs=switching.wanted,
            kept=switching.kept,
            relays=switching.relays,
            simulated=self._simulated,
            calibration_due=self._calibration_due,
            bump_due=self._bump_due,
            skipped=self._skipped,
            events=tuple(self._events),
        )
        self._skipped = None
        self._events.clear()
        return verdict
