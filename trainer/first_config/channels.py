"""Drafting a channel: its name, unit, range and limits. A guess may raise a false alarm, but hides no gas."""

import math
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

from edge.config.naming import CHANNEL_NAME, is_concentration, is_speed_or_temperature, quantity_of
from edge.config.presets import preset_limits
from edge.config.schema import ChannelSettings
from edge.model.card import Input
from edge.monitor.plan.limits import Limit
from edge.quantities import QUANTITIES, Quantity, quantity_in, slug
from edge.units import Conversion, NoConversion, conversion, usual_unit
from firmware_bridge.protocols.text_fields import NAME
from trainer.first_config.entry import Entry
from trainer.first_config.survey import Survey

LARGEST = 1e12  # that a config takes
USUAL_LEL = 5.0  # the larger of the two bases, so a reading counts as more gas
# Each is in its quantity's own unit.
USUAL_RANGES = {
    "ch4": (0, 5),
    "co": (0, 2000),
    "co2": (0, 5),
    "o2": (0, 25),
    "air_speed": (0, 20),
    "temperature": (-20, 60),
}
OTHER_RANGE = (0, 100)
ANY_TRACE_PPM = 1.0
ANY_SHARE = 0.5  # %, the strictest limit that either preset has for methane


@dataclass
class Sensor:
    """A channel of the draft, with all that the log and the model say about it."""

    name: str
    unit: str  # as the log, the model or --unit states it
    survey: Survey | None = None
    trained: Input | None = None  # the input that it feeds, in the unit that the model takes it in
    entry: Entry = field(default_factory=Entry)
    is_unit_guessed: bool = False

    @property
    def quantity(self) -> str:
        """What it measures. A speed or a temperature counts as the air's if its name says so, as 回风巷风速 does."""
        by_name = self.quantity_by_name
        if by_name not in QUANTITIES and is_speed_or_temperature(self.unit):
            return quantity_in(self.name) or by_name
        return by_name

    @property
    def quantity_by_name(self) -> str:
        """What a gateway takes it for, if its entry has no `quantity`."""
        return quantity_of(self.name, ChannelSettings(device="", unit=self.unit, range=(0, 1)))

    @property
    def known(self) -> Quantity | None:
        return QUANTITIES.get(self.quantity)

    @property
    def is_gas(self) -> bool:
        return self.known.is_gas if self.known else is_concentration(self.unit)

    @property
    def may_be_gas(self) -> bool:
        return self.is_gas or (not self.known and self.unit in ("", "%"))


def valid_name(name: str, taken: Collection[str]) -> str:
    """Return a name that a channel may have, and that no other has."""
    if not CHANNEL_NAME.fullmatch(name):
        name = slug(name)[:40].rstrip("_") or "channel"
    numbered = (f"{name[:35]}_{number}" for number in range(2, len(taken) + 3))
    return next(each for each in (name, *numbered) if each not in taken)


def settle_unit(sensor: Sensor) -> None:
    """Give a sensor with no unit its quantity's. A gas gets %vol, in which no reading can mean less gas."""
    known = QUANTITIES.get(quantity_in(sensor.name) or sensor.quantity)
    if not sensor.unit and known:
        sensor.unit = "%vol" if known.is_gas else known.unit
        sensor.is_unit_guessed = True
    sensor.unit = usual_unit(sensor.unit, sensor.name)


def fill_entry(sensor: Sensor, number: int, preset: str, lel: float | None) -> None:
    """Fill in the sensor's entry, all but its device and `frozen_s`. `number` is its place among the channels."""
    keys, marks = sensor.entry.keys, sensor.entry.marks
    _add_field(sensor, number)
    if sensor.quantity != sensor.quantity_by_name:
        keys["quantity"] = sensor.quantity
        marks.append("quantity, which is a guess from the name")
    keys["unit"] = sensor.unit
    if sensor.is_unit_guessed:
        marks.append("unit, which is a guess")
    elif not sensor.unit:
        marks.append("unit, and `quantity` if it is a gas: it has no limit now")
    elif not sensor.survey:
        marks.append("unit, as the sensor sends it")
    if sensor.unit == "%LEL":
        keys["lel"] = lel or USUAL_LEL
        if not lel:
            marks.append("lel: 5.0 (US) or 4.4 (Europe) for methane")
    try:
        statutory = preset_limits(preset, sensor.quantity, sensor.unit, lel=keys.get("lel"))
    except NoConversion:
        statutory = []
    keys["range"] = _range(sensor, statutory)
    marks.append("range")
    if not statutory:
        _add_own_limit(sensor, preset)


def _add_field(sensor: Sensor, number: int) -> None:
    """Name the device's field, where the channel's name will not do. Replay finds a column by either."""
    survey = sensor.survey
    name = (survey.name if survey else sensor.name).lower()
    if not re.fullmatch(NAME, name):
        sensor.entry.keys["field"] = f"value_{number}"
        sensor.entry.marks.append("field, the name that the device prints")
    elif name != sensor.name.lower():
        sensor.entry.keys["field"] = name


def _range(sensor: Sensor, statutory: list[Limit]) -> tuple[float, float]:
    """Return the usual range of such a sensor, widened to hold its limits and the values that it has had."""
    values = list(_trained_range(sensor))
    # A gas whose unit is a guess keeps the usual range, so that a wrong guess is over-range.
    if sensor.survey and sensor.survey.has_numbers and not (sensor.is_gas and sensor.is_unit_guessed):
        values += [sensor.survey.low, sensor.survey.high]
    least, most = min(values, default=0), max(values, default=0)
    if convert := _from_own_unit(sensor):
        low, high = (convert(end) for end in USUAL_RANGES.get(sensor.quantity, OTHER_RANGE))
        high = max([high, *(2 * limit.value for limit in statutory if limit.side == "high")])
        low = low if sensor.is_gas or least >= low else -round_up(-least)
        high = high if most <= high else round_up(most if sensor.is_gas else 1.1 * most)
    else:
        low = 0 if sensor.is_gas or least >= 0 else -round_up(-2 * least)
        high = round_up(2 * most) if most > 0 else OTHER_RANGE[1]
    if sensor.unit == "%vol":
        high = min(high, 100)
    return float(f"{low:.3g}"), float(f"{high:.3g}")


def _add_own_limit(sensor: Sensor, preset: str) -> None:
    """Give a gas that the preset has no limit for an alarm that is too strict, and anything else no limit."""
    keys, marks = sensor.entry.keys, sensor.entry.marks
    known = sensor.known
    if not (sensor.is_gas or (sensor.unit == "%" and not known)):
        if known and _from_own_unit(sensor):
            return  # such as humidity, which needs none
        if known or is_speed_or_temperature(sensor.unit):
            keys["limits"] = "none"
            marks.append("limits: it has none; if it is the mine's air, give it a `quantity` or a limit")
        elif sensor.unit:
            marks.append("`quantity` and limits, if it is a gas: it has no limit now")
        return
    low, high = keys["range"]
    if known and known.danger == "low":
        keys["limits"] = {"alarm": f"< {0.9 * high:.3g}"}
    else:
        value = _strict_limit(sensor)
        keys["limits"] = {"alarm": f">= {value:.3g}"}
        keys["range"] = low, high if value < 0.9 * high else round_up(2 * value)
    marks.append(f"limits: the {preset} preset has none for it, so this alarm is only a strict guess")
    if known and not _from_own_unit(sensor) and is_concentration(sensor.unit):
        keys["waiver"] = "none yet"
        marks.append(f"waiver, since {sensor.unit} does not convert to the unit of the preset")


def _strict_limit(sensor: Sensor) -> float:
    """Return a limit a little above clean air. It never comes from the log, whose air may not be clean."""
    keys = sensor.entry.keys
    if sensor.unit == "%":
        value = ANY_SHARE
    else:
        try:
            value = conversion("ppm", sensor.unit, target_lel=keys.get("lel"))(ANY_TRACE_PPM)
        except NoConversion:  # such as volts, in which any number may be gas
            value = min(1, keys["range"][1] / 100)
    if trained := _trained_range(sensor):  # or the model's cleanest air would be an alarm
        value = max(value, trained[0] + 0.1 * (trained[1] - trained[0]))
    return min(value, LARGEST / 10)


def _from_own_unit(sensor: Sensor) -> Conversion | None:
    """Return the conversion from its quantity's unit to its own, if there is one."""
    if known := sensor.known:
        with suppress(NoConversion):
            source = sensor.unit if sensor.quantity == "humidity" else known.unit  # such as %RH
            lel = sensor.entry.keys.get("lel")
            return conversion(source, sensor.unit, target_lel=lel)
    return None


def _trained_range(sensor: Sensor) -> tuple[float, ...]:
    """Return the lowest and highest value that the model saw, in the sensor's unit, or nothing."""
    if trained := sensor.trained:
        with suppress(NoConversion):
            lel = sensor.entry.keys.get("lel", USUAL_LEL)
            convert = conversion(trained.unit, sensor.unit, source_lel=lel, target_lel=lel)
            return convert(trained.low), convert(trained.high)
    return ()


def round_up(value: float) -> float:
    """Return the first of 1, 2, 5, 10, 20 and so on, or of their tenths, that is not below a positive value."""
    power = 10.0 ** math.floor(math.log10(min(max(value, 1 / LARGEST), LARGEST)))
    enough = [step * power for step in (1, 2, 5, 10) if step * power >= value]
    return min([*enough, LARGEST])
