"""Zero and span corrections, and the tests that they come from."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import msgspec

from edge.digits import reading_text
from edge.errors import UserError
from edge.limited import MB
from edge.monitor.events import GasTest
from edge.monitor.plan.channel import Channel
from edge.monitor.plan.limits import Limit
from edge.state import StateFile
from edge.text import amount
from edge.units import usual_unit

VERSION = 2  # version 1 is the same, with no `failed`, `test`, `new_sensor` or `gains`
MOST_GAINS = 9  # in a history: the first, and the latest
GAINS = (2 / 3, 1.5)
ZERO_SHARE_OF_RANGE = 0.05
ZERO_SHARE_OF_LIMIT = 0.5
LEAST_SPAN_SHARE = 0.2  # of the range, for a channel with no limit

# A calibration's time, and its gain.
Gain = tuple[Annotated[int, msgspec.Meta(ge=0, le=10**11)], Annotated[float, msgspec.Meta(ge=0.5, le=2)]]


class Calibration(msgspec.Struct, omit_defaults=True):
    """One sensor's correction: a reading becomes (raw - zero) × gain."""

    sensor: tuple[str, str, str]  # device, field and unit: it does not carry over to another sensor
    zero: float  # the raw reading in zero gas
    gain: float
    time: Annotated[float, msgspec.Meta(ge=0, le=1e11)]
    location: str = ""  # which still tells the sensor when its device is renamed
    failed: bool = False  # then the correction is the one before, and the sensor is out of service
    test: GasTest | None = None
    new_sensor: bool = False  # it has just been replaced, so the old gains say nothing of it
    gains: list[Gain] = []  # of its passed calibrations, the oldest first

    def history(self) -> list[Gain]:
        """Return the gains of its sensor. A file of version 1 has only the last."""
        return self.gains or ([] if self.failed else [(round(self.time), round(self.gain, 4))])

    def is_for(self, channel: Channel) -> bool:
        return self.sensor == _sensor_of(channel)

    def text(self, channel: Channel) -> str:
        """Describe it for the journal, as the calibration of this channel."""
        made = f"{datetime.fromtimestamp(self.time, UTC):%Y-%m-%d %H:%M:%S}"
        outcome = "FAILED its calibration" if self.failed else "calibrated"
        parts = [f"{channel.name} {outcome} on {made}: zero {self.zero:.4g}, gain {self.gain:.4g}"]
        if test := self.test:
            parts.append(f"zero gas read {channel.text(test.zero_as_found)} as found")
            if test.as_found is not None:
                as_found = channel.text(test.as_found, with_unit=False)
                parts.append(f"span gas of {amount(test.gas, channel.unit)} read {as_found} as found")
            if test.as_left is not None:
                parts[-1] += f", and {channel.text(test.as_left, with_unit=False)} as left"
            if test.note:
                parts.append(f"note: {test.note}")
        return "; ".join(parts)


class Stored(msgspec.Struct):
    """What calibration.json holds."""

    version: int
    channels: dict[str, Calibration]


FILE = StateFile(Stored, (1, VERSION), MB, cure="move it away, and calibrate again")


def load(path: Path, channels: Iterable[Channel]) -> dict[str, Calibration]:
    """Return the stored calibrations by channel name, or none if there is no file."""
    try:
        stored = FILE.read(path)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error}); {FILE.cure}") from None
    if not all(GAINS[0] <= each.gain <= GAINS[1] for each in stored.channels.values()):
        raise UserError(f"{path} was altered, and has a gain that no calibration gives; {FILE.cure}")
    # A device whose name has gone may only have been renamed. While the name lives, its old port means nothing.
    devices = {channel.location: channel.device for channel in channels if channel.device}
    for each in stored.channels.values():
        device, field, unit = each.sensor
        if device not in devices.values() and each.location in devices:
            device = devices[each.location]
        each.sensor = (device, field, usual_unit(unit, ""))  # its spelling may have been unknown then
    return stored.channels


def save(path: Path, calibrations: dict[str, Calibration]) -> None:
    FILE.write(path, Stored(VERSION, calibrations))


def with_new(calibrations: Mapping[str, Calibration], name: str, new: Calibration) -> dict[str, Calibration]:
    """Return them with a channel's new one in place of any other for its sensor, whose gains it takes over."""
    old = [each for each in calibrations.values() if each.sensor == new.sensor and not new.new_sensor]
    gains = (old[0].history() if old else []) + msgspec.structs.replace(new, gains=[]).history()
    new = msgspec.structs.replace(new, gains=gains[:1] + gains[1:][1 - MOST_GAINS :])
    return {other: each for other, each in calibrations.items() if each.sensor != new.sensor} | {name: new}


def find(calibrations: Mapping[str, Calibration], channel: Channel) -> Calibration | None:
    """Return the calibration of a channel's sensor.

    It may be stored under an older name of the channel, since dropping a correction could clear an alarm.
    """
    own = calibrations.get(channel.name)
    if own and own.is_for(channel):
        return own
    return next((each for each in calibrations.values() if each.is_for(channel)), None)


def calibrated(channel: Channel, calibrations: Mapping[str, Calibration]) -> Channel:
    """Return the channel with its correction applied, if it has one."""
    found = find(calibrations, channel)
    if not found:
        return channel
    return replace(
        channel, zero=found.zero, gain=found.gain, calibrated=True, failed_calibration=found.failed
    )


def refuse_weak_span_gas(channel: Channel, gas: float) -> None:
    """Raise UserError unless the span gas reaches the lowest limit, which must not rest on an extrapolation."""
    least = min((limit.value for limit in channel.limits), default=LEAST_SPAN_SHARE * channel.high)
    if not least <= gas < channel.full_scale:
        raise UserError(f"Use span gas from {least:g} to below {amount(channel.full_scale, channel.unit)}.")


def zero_fault(channel: Channel, zero: float) -> str:
    """Say what is wrong with a raw reading in zero gas, or return nothing."""
    highs = [ZERO_SHARE_OF_LIMIT * limit.value for limit in channel.limits if limit.side == "high"]
    most = min([ZERO_SHARE_OF_RANGE * channel.high, *highs])
    if abs(zero) <= most:
        return ""
    bounds = [Limit("alarm", ">", most, ""), Limit("alarm", "<", -most, "")]
    read = reading_text(zero, channel.decimals, bounds, channel.unit)
    return f"It read {read} in zero gas, and more than {most:g} is implausible."


def span_fault(channel: Channel, rise: float, gas: float) -> str:
    """Say what is wrong with the raw rise from zero gas to span gas, or return nothing."""
    if GAINS[0] * rise <= gas <= GAINS[1] * rise:
        return ""
    return f"It rose by {channel.text(rise)} in span gas of {gas:g}, which is implausible."


def passed(channel: Channel, zero: float, at_span: float, test: GasTest, time: float) -> Calibration:
    """Return the correction, from the raw readings."""
    gain = test.gas / (at_span - zero)
    return Calibration(_sensor_of(channel), zero, gain, time, channel.location, test=test)


def failed(channel: Channel, test: GasTest, time: float) -> Calibration:
    """Return the record of a failure, which keeps the old correction."""
    return Calibration(
        _sensor_of(channel), channel.zero, channel.gain, time, channel.location, failed=True, test=test
    )


def _sensor_of(channel: Channel) -> tuple[str, str, str]:
    return channel.device, channel.field, channel.unit
