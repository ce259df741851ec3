"""Zero and span corrections, and when they fall due."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import msgspec

from edge.errors import UserError
from edge.files import write_atomically
from edge.monitor.channel import Channel
from edge.text import amount

VERSION = 1
GAINS = (2 / 3, 1.5)
ZERO_SHARE_OF_RANGE, ZERO_SHARE_OF_LIMIT = 0.05, 0.5
LEAST_SPAN_SHARE = 0.2  # of the range, for a channel with no limit


class Calibration(msgspec.Struct):
    sensor: tuple[str, str, str]  # device, field and unit: it does not carry over to another sensor
    zero: float  # the raw reading in zero gas
    gain: float
    time: float
    location: str = ""  # which still tells the sensor when its device is renamed

    def is_for(self, channel: Channel) -> bool:
        return self.sensor == (channel.device, channel.field, channel.unit)

    def days_left(self, channel: Channel, now: float) -> float:
        return channel.calibration_days - (now - self.time) / 86_400


class Stored(msgspec.Struct):
    version: int
    channels: dict[str, Calibration]


def calibration_path(state_dir: Path, simulated: bool) -> Path:
    return state_dir / ("calibration-simulated.json" if simulated else "calibration.json")


def load(path: Path, channels: Iterable[Channel]) -> dict[str, Calibration]:
    try:
        stored = msgspec.json.decode(path.read_bytes(), type=Stored)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise UserError(f"{path} cannot be read ({error}); move it away, and calibrate again") from None
    if stored.version != VERSION or not all(
        GAINS[0] <= each.gain <= GAINS[1] for each in stored.channels.values()
    ):
        raise UserError(f"{path} is from a newer Firedamp, or was altered; upgrade, or move it away")
    # A device whose name has gone may only have been renamed. While the name lives, its old port means nothing.
    devices = {channel.location: channel.device for channel in channels if channel.device}
    for each in stored.channels.values():
        if each.sensor[0] not in devices.values() and each.location in devices:
            each.sensor = (devices[each.location], *each.sensor[1:])
    return stored.channels


def save(path: Path, calibrations: dict[str, Calibration]) -> None:
    write_atomically({path: msgspec.json.encode(Stored(VERSION, calibrations))})


def with_new(calibrations: Mapping[str, Calibration], name: str, new: Calibration) -> dict[str, Calibration]:
    """Return them with a channel's new one in place of any other for its sensor."""
    return {other: each for other, each in calibrations.items() if each.sensor != new.sensor} | {name: new}


def find(calibrations: Mapping[str, Calibration], channel: Channel) -> Calibration | None:
    """By its sensor, since a correction that a new name dropped could clear an alarm."""
    own = calibrations.get(channel.name)
    return next((each for each in (own, *calibrations.values()) if each and each.is_for(channel)), None)


def calibrated(channel: Channel, calibrations: Mapping[str, Calibration]) -> Channel:
    found = find(calibrations, channel)
    return replace(channel, zero=found.zero, gain=found.gain, calibrated=True) if found else channel


def refuse_weak_span_gas(channel: Channel, gas: float) -> None:
    """It must reach the limits, or they would rest on an extrapolation."""
    least = min((limit.value for limit in channel.limits), default=LEAST_SPAN_SHARE * channel.high)
    if not least <= gas < channel.full_scale:
        raise UserError(f"Use span gas from {least:g} to below {amount(channel.full_scale, channel.unit)}.")


def work_out(channel: Channel, zero: float, at_span: float, gas: float, time: float) -> Calibration:
    """From raw readings. A sensor that needs more correction than this is failing, or saw the wrong gas."""
    refuse_weak_span_gas(channel, gas)
    highs = [ZERO_SHARE_OF_LIMIT * limit.value for limit in channel.limits if limit.side == "high"]
    if abs(zero) > (most := min([ZERO_SHARE_OF_RANGE * channel.high, *highs])):
        raise UserError(
            f"It read {amount(zero, channel.unit)} in zero gas, and more than {most:g} is implausible. "
            "Check the gas, or replace the sensor. Nothing changed."
        )
    if not GAINS[0] * (at_span - zero) <= gas <= GAINS[1] * (at_span - zero):
        raise UserError(
            f"It rose by {amount(at_span - zero, channel.unit)} in span gas of {gas:g}, which is implausible. "
            "Check the gas and its flow, or replace the sensor. Nothing changed."
        )
    return Calibration(
        (channel.device, channel.field, channel.unit), zero, gas / (at_span - zero), time, channel.location
    )
