"""Finding or adding a channel for each input of a model or a forecast."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from msgspec import structs

from edge.config.derived import FORMULAS
from edge.errors import UserError
from edge.model.base import Model
from edge.model.card import Input
from edge.quantities import QUANTITIES, channel_name, known_quantity, quantity_in
from edge.text import comma_list
from edge.units import gas_of_unit
from trainer.first_config.channels import USUAL_LEL, Sensor, settle_unit, valid_name
from trainer.first_config.entry import Entry

CALL = re.compile(r"(\w+)\((.*)\)")  # how a model stores a derived channel's formula


def inputs_of(model: Model) -> list[Input]:
    """Return what a gateway must feed: a classifier's inputs, or the channels whose trends a forecast takes."""
    card = model.card
    if not card.forecast:
        return list(card.inputs)
    levels = {each.name: each for each in card.inputs}
    return [levels.get(name, Input(name, unit, 0, 0)) for name, unit in card.forecast.channels]


@dataclass
class Wiring:
    """The sensors of a config, and the entries that join them to a model."""

    sensors: list[Sensor]
    units: Mapping[str, str]  # of --unit, by channel
    lel: float | None
    derived: dict[str, Entry] = field(default_factory=dict)
    inputs: dict[str, Entry] = field(default_factory=dict)  # only those that need an entry

    def connect(self, model: Model) -> None:
        """Give each of the model's inputs a constant, a formula or sensors."""
        inputs = inputs_of(model)
        names = {each.name for each in inputs}
        for wanted in sorted(inputs, key=lambda each: bool(each.derivation)):
            if wanted.categories:
                self._add_constant(wanted, _worst_category(model, wanted))
            elif wanted.derivation:
                self._add_derived(wanted)
            else:
                self._add_sensed(wanted, names, one_only=bool(model.card.forecast))

    def _add_constant(self, wanted: Input, category: str) -> None:
        self.sensors = [sensor for sensor in self.sensors if sensor.name != wanted.name]
        mark = f"this place's category, one of {comma_list(wanted.categories, 20)}"
        self.inputs[wanted.name] = Entry({"constant": category}, marks=[mark])

    def _add_sensed(self, wanted: Input, names: set[str], one_only: bool) -> None:
        has_worst = not one_only and bool(wanted.danger or _danger(wanted.name))
        sensors = self._sensors_for(wanted.name, wanted.unit, names, every_head=has_worst)
        if len(sensors) > 1 and not has_worst:
            raise _unclear(wanted.name, sensors)
        entry = Entry()
        if len(sensors) > 1:
            entry = Entry({"worst_of": [each.name for each in sensors]}, marks=["the channels that feed it"])
        elif sensors[0].name != wanted.name:
            entry.keys["channel"] = sensors[0].name
        unit = wanted.unit
        if not unit and sensors[0].unit:
            unit = entry.keys["unit"] = _training_unit(wanted, sensors[0])
            entry.marks.append("the unit that the training table had, which is a guess")
        if unit == "%LEL":
            entry.keys["lel"] = self.lel or USUAL_LEL
            entry.marks.append("the training table's lel")
        for sensor in sensors:
            sensor.trained = structs.replace(wanted, unit=unit)
        if entry.keys:
            self.inputs[wanted.name] = entry

    def _sensors_for(self, name: str, unit: str, names: set[str], every_head: bool = False) -> list[Sensor]:
        """Return the sensor of that name, or else those of its quantity that no input names, or else a new one.

        With `every_head`, the first comes with the second.
        """
        found = [each for each in self.sensors if name in (each.name, each.survey and each.survey.name)]
        if (every_head or not found) and (quantity := quantity_in(name) or gas_of_unit(unit)):
            free = [
                each for each in self.sensors if each.survey and not each.trained and each.name not in names
            ]
            found += [each for each in free if quantity_in(each.name) == quantity and each not in found]
        if not found:
            taken = [each.name for each in self.sensors]
            found = [Sensor(valid_name(name, taken), self.units.get(channel_name(name), unit))]
            self.sensors += found
        for sensor in found:
            if unit and not sensor.unit and not sensor.is_gas:
                sensor.unit, sensor.is_unit_guessed = unit, True
            settle_unit(sensor)
        return found

    def _add_derived(self, wanted: Input) -> None:
        call = CALL.fullmatch(wanted.derivation)
        if not call or call[1] not in FORMULAS:
            raise UserError(f"the model's input '{wanted.name}' has an unknown formula; upgrade Firedamp")
        formula, arguments = call[1], call[2].split(", ")
        sources = arguments[: len(FORMULAS[formula][0])]
        entry = Entry({"formula": formula, "of": sources})
        self.sensors = [sensor for sensor in self.sensors if sensor.name != wanted.name]
        for name in sources:
            unit = wanted.unit.removesuffix("/h") if formula == "rate" else ""
            sensor, *others = self._sensors_for(name, unit, set(sources))
            if others:
                raise _unclear(name, [sensor, *others])
            sensor.name = name  # the stored formula names its sources
        if formula == "rate":
            entry.keys["window_s"] = float(arguments[-1])
        elif formula == "ratio":
            entry.keys["noise_ppm"] = float(arguments[-1]) * 1e4
        elif formula == "co_make" and sensor.quantity == "air_speed":
            entry.keys["area_m2"] = 10
            entry.marks.append("area_m2, the roadway's cross-section")
        self.derived[wanted.name] = entry


def is_harmless(label: str) -> bool:
    """Say whether a label with no order says that it is safe. "No" does not: it may answer "Is it safe?"."""
    return label.casefold() in {"safe", "normal", "ok", "nogas", "no gas", "安全", "正常"}


def _worst_category(model: Model, wanted: Input) -> str:
    """Return the category with which the model grades its own test vectors worst."""
    card = model.card
    rows = card.known_rows()
    severities = np.arange(len(card.labels)) if card.ordered else ~np.array([*map(is_harmless, card.labels)])
    totals = []
    for code in wanted.codes():
        rows[:, card.inputs.index(wanted)] = code
        totals.append(severities[model.classify_rows(rows)[0]].sum())
    return wanted.categories[int(np.argmax(totals))]


def _danger(name: str) -> str | None:
    known = known_quantity(name)
    return known.danger if known else None


def _training_unit(wanted: Input, sensor: Sensor) -> str:
    """Guess the unit of an input that has none. A gas with large numbers was in ppm, and %vol would hide it."""
    known = QUANTITIES.get(sensor.quantity)
    most = 1 if known and known.unit == "ppm" else 100
    return "ppm" if sensor.unit == "%vol" and wanted.high > most else sensor.unit


def _unclear(name: str, sensors: list[Sensor]) -> UserError:
    headers = comma_list([f"'{each.survey.header}'" for each in sensors if each.survey])
    return UserError(
        f"'{name}' of the model may be {headers}; name the right one with --column {name}=HEADER"
    )
