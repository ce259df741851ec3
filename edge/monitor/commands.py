"""What a person can tell the monitor: ack, silence, reset, inhibit and test."""

from collections.abc import Collection, Sequence

from edge.errors import UserError, choices
from edge.monitor import inputs
from edge.monitor.alerts import Alerts
from edge.monitor.causes import Alert
from edge.monitor.events import Details, Event
from edge.monitor.inhibits import Inhibits
from edge.monitor.power.resets import Resets
from edge.monitor.power.switching import Outputs

ACK_SILENCE_S = 600
SILENCE_S = 300


class Commands:
    """Carries out each command and records it. `faults` are the gateway's own."""

    def __init__(
        self, events: list[Event], alerts: Alerts, inhibits: Inhibits, resets: Resets, outputs: Outputs
    ) -> None:
        self._events = events
        self._alerts = alerts
        self._inhibits = inhibits
        self._resets = resets
        self._outputs = outputs

    def run(
        self, now: float, command: inputs.Command, channels: Collection[str], faults: Sequence[Alert]
    ) -> None:
        """Carry out a command, or raise UserError if it is refused."""
        match command:
            case inputs.Acknowledge(by, note):
                self._events.append(Event("ack", "acknowledged", self._raised_channels(), by).with_note(note))
                self._alerts.silence(ACK_SILENCE_S, "acknowledged")
                self._alerts.release(alert.cause for alert in self._alerts.gone() if not alert.needs_reset)
            case inputs.Silence(by):
                text = f"silenced for {SILENCE_S} s"
                data = Details(seconds=SILENCE_S)
                self._events.append(Event("silence", text, self._raised_channels(), by, data))
                self._alerts.silence(SILENCE_S, "silenced")
            case inputs.Reset(by, note):
                self._reset(by, note, faults)
            case inputs.ReleaseLatched():
                self._alerts.release(alert.cause for alert in self.releasable_alerts(faults))
            case inputs.Inhibit(name):
                if name not in channels:
                    raise UserError(f"There is no channel '{name}'; {choices(name, channels)}")
                self._inhibits.begin(now, command)
            case inputs.RelayTest(name, seconds, by):
                self._outputs.test(now, name, seconds)
                data = Details(output=name, seconds=seconds)
                self._events.append(Event("test", f"{name} tested for {seconds:g} s", (), by, data))

    def releasable_alerts(self, faults: Sequence[Alert]) -> list[Alert]:
        """Return the alerts whose hold time has ended, and that `ack` or `reset` would release."""
        releasable = self._resets.releasable(faults)
        return [alert for alert in self._alerts.latched() if not alert.needs_reset or alert in releasable]

    def _reset(self, by: str, note: str, faults: Sequence[Alert]) -> None:
        released = self._resets.releasable(faults)
        if not released:
            refusal = self._resets.refusal(faults)
            if refusal:
                raise UserError(refusal)
        self._events.append(Event("reset", "reset", self._raised_channels(), by).with_note(note))
        self._alerts.release(alert.cause for alert in released)

    def _raised_channels(self) -> tuple[str, ...]:
        names = {name for state in self._alerts.states.values() for name in state.alert.channels}
        return tuple(sorted(names))
