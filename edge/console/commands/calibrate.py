"""A guided zero and span calibration. It sends nothing to the sensor: the gateway applies the correction."""

import math
import statistics
import time
from contextlib import suppress
from dataclasses import replace

from msgspec import structs

from edge import calibration
from edge.calibration import Calibration
from edge.console.commands.gas import (
    INHIBIT_S,
    begin_inhibit,
    end_inhibit,
    if_cut_off,
    live_text,
    parse_gas,
    reading_under_test,
    ready_for_gas,
    rounded,
    shown_in,
    wait_for_enter,
)
from edge.console.commands.notes import parse_note
from edge.console.session import Session
from edge.console.terminal import Cancelled
from edge.control import Request
from edge.errors import UserError
from edge.monitor.events import GasTest
from edge.monitor.plan.channel import Channel
from edge.state import StateFolder
from edge.text import amount

SAMPLES = 6
SAMPLE_PERIOD_S = 0.5
STEADY_SHARE = 0.05  # of the span gas
NEW_SENSOR = "new-sensor"


def calibrate(session: Session, name: str, span_gas: str, *words: str) -> None:
    """Calibrate a channel with zero gas and span gas. It asks for each step.

    GAS is the span gas, in the channel's unit. The channel is inhibited
    meanwhile. After you change the sensor, put new-sensor in the note.
    Example: calibrate ch4 2.0 cylinder 4471
    """
    config, verdict = ready_for_gas(session, name)
    path = StateFolder(session.folder.path, verdict.simulated).calibration
    calibration.load(path, config.sensed.values())  # a file that cannot be read could not take the result
    channel = config.channels[name]
    gas = parse_gas(span_gas, words, channel)
    note = parse_note(words)
    calibration.refuse_weak_span_gas(channel, gas)
    if channel.low > 0:
        raise UserError(f"{name} cannot read zero, so calibrate it at the sensor itself.")

    zero, gain = session.ask(Request("reload")).corrections[name]  # to take it out of the readings again
    channel = replace(channel, zero=zero, gain=gain)
    begin_inhibit(session, name)
    with if_cut_off(session, f"calibration of {name}", lambda: end_inhibit(session, channel)):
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
        session.terminal.show(str(error).splitlines())
        if not isinstance(error, Cancelled):
            _wait_for_clean_air(session, channel)
        with suppress(UserError):  # the daemon or the channel has gone, and the inhibit with it
            end_inhibit(session, channel)
        raise UserError(f"{name} is NOT calibrated.") from None
    if fault:
        session.terminal.show([f"{fault} Check the gas and its flow, or replace the sensor."])
    else:
        due = f"The next is due in {channel.calibration_days:g} days."
        session.terminal.show([f"Calibrated: zero {result.zero:.4g}, gain {result.gain:.4g}. {due}"])
    _wait_for_clean_air(session, channel)
    end_inhibit(session, channel)
    if fault:
        raise UserError(f"{name} is NOT calibrated, and is out of service until it passes.")


def _run_gas_test(session: Session, channel: Channel, gas: float, note: str) -> tuple[Calibration, str]:
    """Guide a person through both gases. Return the result, and what is wrong if it failed."""
    zero = _steady_reading(session, channel, gas, "Apply zero gas")
    test = GasTest(gas, rounded(channel.corrected(zero)), note=note)
    if fault := calibration.zero_fault(channel, zero):
        return calibration.failed(channel, test, time.time()), fault
    at_span = _steady_reading(session, channel, gas, f"Apply {amount(gas, channel.unit)}")
    as_found = rounded(channel.corrected(at_span))
    test = structs.replace(test, as_found=as_found, as_left=as_found)
    if fault := calibration.span_fault(channel, at_span - zero, gas):
        return calibration.failed(channel, test, time.time()), fault
    if max(at_span, as_found) >= channel.full_scale:
        raise UserError("The span gas takes it over its range; use a weaker one. Nothing changed.")
    result = calibration.passed(channel, zero, at_span, test, time.time())
    new_reading, _ = _raw_reading(session, channel)  # the fitted one would always equal the gas
    as_left = (new_reading - result.zero) * result.gain
    result.test = structs.replace(test, as_left=rounded(as_left))
    return result, ""


def _steady_reading(session: Session, channel: Channel, gas: float, instruction: str) -> float:
    """Give the instruction, and return the mean raw reading. Ask again while the reading still moves."""
    while True:
        wait_for_enter(session, channel, f"{instruction}, let it settle")
        values = _samples(session, channel)
        if max(values) - min(values) <= STEADY_SHARE * gas:
            mean = statistics.fmean(values)
            session.terminal.show([f"It is steady at {channel.text(channel.corrected(mean))}."])
            return mean
        low, high = (channel.text(channel.corrected(each)) for each in (min(values), max(values)))
        session.terminal.show([f"It is still moving, from {low} to {high}."])


def _samples(session: Session, channel: Channel) -> list[float]:
    """Return raw readings of a few seconds. It goes on until one is new, since a silent sensor would look steady."""
    began = time.monotonic()
    values: list[float] = []
    age_s = math.inf
    while len(values) < SAMPLES or age_s > time.monotonic() - began - 2 * SAMPLE_PERIOD_S:
        value, age_s = _raw_reading(session, channel)
        values.append(value)
        session.terminal.pause(SAMPLE_PERIOD_S)
    return values


def _raw_reading(session: Session, channel: Channel) -> tuple[float, float]:
    """Show the reading now. Return it with the old correction taken out, and its age in seconds."""
    shown = shown_in(session.ask().verdict, channel)
    session.terminal.show_status(live_text(channel, shown))
    return channel.uncorrected(reading_under_test(shown)), shown.age_s or 0


def _wait_for_clean_air(session: Session, channel: Channel) -> None:
    with suppress(UserError):  # the outcome is settled by now, and the channel must not stay blind
        wait_for_enter(session, channel, "Remove the gas, let it settle")
