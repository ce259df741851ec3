"""A guided zero and span calibration. It sends nothing to the sensor: the gateway applies the correction."""

import statistics
import time
from contextlib import suppress

from edge import calibration
from edge.config.gateway import load_gateway
from edge.console.session import Session
from edge.console.terminal import Cancelled
from edge.errors import UserError, choices
from edge.link import Request
from edge.monitor.channel import Channel
from edge.text import amount

INHIBIT_S = 15 * 60
SAMPLES, SAMPLE_PERIOD_S = 6, 0.5
STEADY_SHARE = 0.05  # of the span gas


def calibrate(session: Session, name: str, span_gas: str) -> None:
    gateway, snapshot = load_gateway(session.config), session.ask()
    session.refuse_edits(gateway.edited_since(snapshot.config))
    channels, verdict = gateway.sensed, snapshot.verdict
    if name not in channels or name not in verdict.channels:
        raise UserError(f"There is no channel '{name}'; {choices(name, verdict.channels)}")
    path = calibration.calibration_path(session.state_dir, verdict.simulated)
    stored = calibration.load(path, channels.values())
    channel, shown = calibration.calibrated(channels[name], stored), verdict.channels[name]
    try:
        gas = float(span_gas)
    except ValueError:
        raise UserError(f"Give the span gas as a number in {channel.unit}, such as 2.5") from None
    calibration.refuse_weak_span_gas(channel, gas)
    if shown.alarm or shown.value is None:
        raise UserError(f"{name} is in alarm or has no reading. Deal with that first; type why")

    session.ask(Request("reload"))  # so that the daemon applies the very correction that is taken out below
    session.ask(Request("inhibit", name=name, seconds=INHIBIT_S))
    session.terminal.show(
        [f"{name} is inhibited for {INHIBIT_S // 60} minutes. Ctrl-C stops the calibration."]
    )
    try:
        zero = _steady_reading(session, channel, gas, "Apply zero gas")
        at_span = _steady_reading(session, channel, gas, f"Apply {amount(gas, channel.unit)}")
        found = calibration.work_out(channel, zero, at_span, gas, time.time())
        session.ask(Request("calibrate", name=name, calibration=found))
    except UserError as error:
        session.note(f"calibration of {name} not made: {error}")
        session.terminal.show([str(error)])
        if not isinstance(error, Cancelled):
            _wait_for_clean_air(session)
        _return_to_service(session, channel)
        raise UserError(f"{name} is NOT calibrated.") from None
    due = f"The next is due in {channel.calibration_days:g} days."
    session.terminal.show([f"Calibrated: zero {found.zero:.4g}, gain {found.gain:.4g}. {due}"])
    _wait_for_clean_air(session)
    _return_to_service(session, channel)


def _steady_reading(session: Session, channel: Channel, gas: float, instruction: str) -> float:
    while True:
        if session.terminal.read_answer(f"{instruction}, let it settle, and press Enter: ").strip():
            raise UserError("Stopped. Nothing changed.")
        values = []
        for _ in range(SAMPLES):
            shown = session.ask().verdict.channels[channel.name]
            if not shown.inhibited_s or shown.value is None:
                raise UserError("The inhibit has ended, or the sensor gives no reading. Nothing changed.")
            values.append(shown.value / channel.gain + channel.zero)
            session.terminal.pause(SAMPLE_PERIOD_S)
        if max(values) - min(values) <= STEADY_SHARE * gas:
            return statistics.fmean(values)
        session.terminal.show([f"It is still moving, from {min(values):.4g} to {max(values):.4g}."])


def _wait_for_clean_air(session: Session) -> None:
    with suppress(Cancelled):  # the outcome is settled by now, and the channel must not stay blind
        session.terminal.read_answer("Remove the gas, let it settle, and press Enter: ")


def _return_to_service(session: Session, channel: Channel) -> None:
    value = session.ask().verdict.channels[channel.name].value
    if value is None or any(limit.breached_by(value) for limit in channel.limits):
        session.terminal.show(
            [f"It is still past a limit, so the inhibit runs on. To end it: inhibit {channel.name} off"]
        )
    else:
        session.ask(Request("inhibit", name=channel.name, seconds=0))
        session.terminal.show([f"{channel.name} is monitored again."])
