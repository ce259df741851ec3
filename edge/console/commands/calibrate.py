"""A guided zero and span calibration. It sends nothing to the sensor: the gateway applies the correction."""

import signal
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from msgspec import UNSET, structs

from edge import calibration
from edge.calibration import Calibration
from edge.client import refuse_edits
from edge.config.gateway import read_config
from edge.console.session import Session
from edge.console.terminal import Cancelled
from edge.control import Request
from edge.errors import UserError, choices
from edge.monitor.events import GasTest
from edge.monitor.plan.channel import UNSETTLED, Channel
from edge.monitor.verdict import ChannelVerdict
from edge.state import StateFolder
from edge.text import amount

INHIBIT_S = 15 * 60
SAMPLES = 6
SAMPLE_PERIOD_S = 0.5
STEADY_SHARE = 0.05  # of the span gas
LONGEST_NOTE = 200
NEW_SENSOR = "new-sensor"


def calibrate(session: Session, name: str, span_gas: str, *words: str) -> None:
    """Calibrate a channel, which is inhibited meanwhile. Any words after the gas are a note for the record.

    The word new-sensor among them starts the history of gains again.
    """
    channel = _ready_channel(session, name)
    gas = _parse_span_gas(span_gas)
    note = " ".join(words)
    calibration.refuse_weak_span_gas(channel, gas)
    if channel.low > 0:
        raise UserError(f"{name} cannot read zero, so calibrate it at the sensor itself.")
    if len(note) > LONGEST_NOTE:
        raise UserError(f"A note has at most {LONGEST_NOTE} characters.")

    zero, gain = session.ask(Request("reload")).corrections[name]  # to take it out of the readings again
    channel = replace(channel, zero=zero, gain=gain)
    session.ask(Request("inhibit", name=name, seconds=INHIBIT_S))
    with _ending_the_inhibit_if_cut_off(session, channel):
        _guide(session, channel, gas, note, NEW_SENSOR in map(str.lower, words))


def _guide(session: Session, channel: Channel, gas: float, note: str, new_sensor: bool) -> None:
    """Run the gas test, give the daemon its result, and end the inhibit. Raises UserError unless it passed."""
    name = channel.name
    session.terminal.show(
        [f"{name} is inhibited for {INHIBIT_S // 60} minutes. Ctrl-C stops the calibration."]
    )
    try:
        result, fault = _run_gas_test(session, channel, gas, note)
        if fault and not channel.needs_calibration:  # it is no gas sensor, and may have no way to pass
            raise UserError(f"{fault} Nothing changed.")
        result.new_sensor = new_sensor
        session.ask(Request("calibrate", name=name, calibration=result))
    except UserError as error:
        session.note(f"calibration of {name} not made: {error}")
        session.terminal.show([str(error)])
        if not isinstance(error, Cancelled):
            _wait_for_clean_air(session)
        _end_inhibit(session, channel)
        raise UserError(f"{name} is NOT calibrated.") from None
    if fault:
        session.terminal.show([f"{fault} Check the gas and its flow, or replace the sensor."])
    else:
        due = f"The next is due in {channel.calibration_days:g} days."
        session.terminal.show([f"Calibrated: zero {result.zero:.4g}, gain {result.gain:.4g}. {due}"])
    _wait_for_clean_air(session)
    _end_inhibit(session, channel)
    if fault:
        raise UserError(f"{name} is NOT calibrated, and is out of service until it passes.")


@contextmanager
def _ending_the_inhibit_if_cut_off(session: Session, channel: Channel) -> Iterator[None]:
    """End the inhibit if the terminal goes away, which must not leave the channel unmonitored."""

    def hang_up(*_: object) -> None:
        raise SystemExit(1)

    before = {number: signal.signal(number, hang_up) for number in (signal.SIGHUP, signal.SIGTERM)}
    try:
        yield
    except (EOFError, OSError, KeyboardInterrupt, SystemExit):
        with suppress(UserError, EOFError, OSError):
            session.note(f"calibration of {channel.name} was cut off")
            _end_inhibit(session, channel)
        raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _ready_channel(session: Session, name: str) -> Channel:
    """Return the channel, if it can be calibrated now."""
    config = read_config(session.config_path)
    snapshot = session.ask()
    refuse_edits(session.config_path, config.edited_since(snapshot.config))
    channels = config.sensed
    verdict = snapshot.verdict
    if name not in channels or name not in verdict.channels:
        raise UserError(f"There is no channel '{name}'; {choices(name, verdict.channels)}")
    path = StateFolder(session.folder.path, verdict.simulated).calibration
    calibration.load(path, channels.values())  # a file that cannot be read could not take the result
    channel = channels[name]
    shown = verdict.channels[name]
    # Only a good reading ends an alarm, and a sensor that is out of service gives none.
    is_stuck = shown.value is None and not _is_past_a_limit(channel, shown)
    if _number_in(shown) is None or (shown.alarm and not is_stuck):
        raise UserError(f"{name} is in alarm or has no reading. Deal with that first; type why")
    return channel


def _parse_span_gas(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise UserError("Give the span gas as a number in the channel's unit, such as 2.5") from None


def _run_gas_test(session: Session, channel: Channel, gas: float, note: str) -> tuple[Calibration, str]:
    """Guide a person through both gases. Return the result, and what is wrong if it failed."""
    zero = _steady_reading(session, channel, gas, "Apply zero gas")
    test = GasTest(gas, _rounded(channel.corrected(zero)), note=note)
    if fault := calibration.zero_fault(channel, zero):
        return calibration.failed(channel, test, time.time()), fault
    at_span = _steady_reading(session, channel, gas, f"Apply {amount(gas, channel.unit)}")
    as_found = _rounded(channel.corrected(at_span))
    test = structs.replace(test, as_found=as_found, as_left=as_found)
    if fault := calibration.span_fault(channel, at_span - zero, gas):
        return calibration.failed(channel, test, time.time()), fault
    if max(at_span, as_found) >= channel.full_scale:
        raise UserError("The span gas takes it over its range; use a weaker one. Nothing changed.")
    result = calibration.passed(channel, zero, at_span, test, time.time())
    as_left = (
        _raw_reading(session, channel) - result.zero
    ) * result.gain  # a new one, and not the fitted one
    result.test = structs.replace(test, as_left=_rounded(as_left))
    return result, ""


def _steady_reading(session: Session, channel: Channel, gas: float, instruction: str) -> float:
    """Give the instruction, and return the mean raw reading. Ask again while the reading still moves."""
    while True:
        if session.terminal.read_answer(f"{instruction}, let it settle, and press Enter: ").strip():
            raise UserError("Stopped. Nothing changed.")
        values = []
        for _ in range(SAMPLES):
            values.append(_raw_reading(session, channel))
            session.terminal.pause(SAMPLE_PERIOD_S)
        if max(values) - min(values) <= STEADY_SHARE * gas:
            return statistics.fmean(values)
        session.terminal.show([f"It is still moving, from {min(values):.4g} to {max(values):.4g}."])


def _raw_reading(session: Session, channel: Channel) -> float:
    """Return the reading now, with the old correction taken out."""
    shown = session.ask().verdict.channels[channel.name]
    value = _number_in(shown)
    if not shown.inhibited_s or value is None:
        raise UserError("The inhibit has ended, or the sensor gives no reading. Nothing changed.")
    return value / channel.gain + channel.zero


def _number_in(shown: ChannelVerdict) -> float | None:
    """Return its value, or else the number in a bad reading, since drift past the range is what a calibration cures."""
    if shown.value is None and shown.doubted is not UNSET and shown.quality not in UNSETTLED:
        return shown.doubted
    return shown.value


def _is_past_a_limit(channel: Channel, shown: ChannelVerdict) -> bool:
    value = _number_in(shown)
    return value is None or any(limit.breached_by(value) for limit in channel.limits)


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")


def _wait_for_clean_air(session: Session) -> None:
    with suppress(Cancelled):  # the outcome is settled by now, and the channel must not stay blind
        session.terminal.read_answer("Remove the gas, let it settle, and press Enter: ")


def _end_inhibit(session: Session, channel: Channel) -> None:
    """End the inhibit, unless the test gas would still raise an alarm."""
    if _is_past_a_limit(channel, session.ask().verdict.channels[channel.name]):
        session.terminal.show(
            [
                "It is still past a limit or gives no reading, so the inhibit runs on. "
                f"To end it: inhibit {channel.name} off"
            ]
        )
    else:
        verdict = session.ask(Request("inhibit", name=channel.name, seconds=0)).verdict
        if verdict.channels[channel.name].quality == "good":
            session.terminal.show([f"{channel.name} is monitored again."])
