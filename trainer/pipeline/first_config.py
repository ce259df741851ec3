"""Writing a first config from a model, a log or both."""

import os
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from edge import load_model
from edge.config.gateway import MAX_CHANNELS, Config, sound_parts
from edge.config.marks import marked_lines
from edge.config.model import load_forecaster, load_grader
from edge.errors import Mistakes, UserError, at
from edge.files import write_atomically
from edge.model.base import Model
from edge.monitor.plan.models import Grader
from edge.quantities import channel_name
from edge.text import amount
from trainer.first_config.air import quiet_air
from trainer.first_config.channels import Sensor, fill_entry, settle_unit, valid_name
from trainer.first_config.devices import place_on_devices
from trainer.first_config.inputs import Wiring, inputs_of
from trainer.first_config.logs import SurveyedLog, survey_log
from trainer.first_config.text import Draft, config_text
from trainer.first_config.timing import set_frozen
from trainer.tables.files.paths import describe_paths
from trainer.tables.notices import Notices, OnNotice
from trainer.tables.options import ReadOptions


@dataclass(frozen=True)
class FirstConfig:
    """What was written, as far as the next steps depend on it."""

    sensors: list[Sensor]
    log: SurveyedLog | None
    model: Model | None
    marks: int
    simulates_ok: bool


def write_first_config(
    output: Path,
    preset: str,
    model_path: Path | None,
    log_paths: Sequence[Path],
    reading: ReadOptions,
    notify: OnNotice,
) -> FirstConfig:
    """Write a commented config that a gateway accepts. `notify` is told what was assumed or left out."""
    if not (model_path or log_paths):
        raise UserError("there is nothing to make a config from; give --model, --log or both")
    _refuse_to_replace(output)
    model = load_model(model_path) if model_path else None
    log = None
    if log_paths:
        inputs = [each.name for each in inputs_of(model)] if model else []
        log = survey_log(log_paths, reading, inputs, Notices(notify))
    wiring = _wiring(model, log, preset, reading)
    names = [model_path.name] if model_path else []
    names += [describe_paths(log_paths, short=True)] if log_paths else []
    devices = place_on_devices(wiring.sensors, log, model)
    path_text = _relative(model_path, output.parent) if model_path else ""
    draft = Draft(" and ".join(names), preset, wiring, devices, model, path_text)

    output.parent.mkdir(parents=True, exist_ok=True)
    config, grader = _loaded(draft, output)
    for sensor in wiring.sensors:
        set_frozen(sensor, config.channels[sensor.name])
    draft.air, simulates_ok = quiet_air(config, grader, wiring.sensors)
    _refuse_to_replace(output)  # a long log takes a while
    write_atomically({output: config_text(draft).encode()})
    return FirstConfig(wiring.sensors, log, model, len(marked_lines(output)), simulates_ok)


def _refuse_to_replace(output: Path) -> None:
    if os.path.lexists(output):
        raise UserError(f"{output} is there already, and may hold your edits; give another -o, or delete it")


def _wiring(model: Model | None, log: SurveyedLog | None, preset: str, reading: ReadOptions) -> Wiring:
    """Return the log's sensors and the model's, each with its entry."""
    sensors: dict[str, Sensor] = {}
    for survey in log.sensors if log else ():
        sensor = Sensor(valid_name(survey.name, sensors), survey.unit, survey)
        seen = f"ran from {survey.low:g} to {amount(survey.high, survey.unit)}"
        sensor.entry.notes.append(
            f"In the log, '{survey.header}' {seen if survey.has_numbers else 'has no number'}."
        )
        sensors[sensor.name] = sensor
    units = {channel_name(name): unit for name, unit in reading.units.items()}
    wiring = Wiring(list(sensors.values()), units, reading.lel)
    if model:
        wiring.connect(model)
    if not 0 < len(wiring.sensors) <= MAX_CHANNELS:
        raise UserError(
            f"a gateway has from 1 to {MAX_CHANNELS} channels, and this would have {len(wiring.sensors)}; "
            "give a --log with its sensors, and --ignore any other columns"
        )
    for number, sensor in enumerate(wiring.sensors, 1):
        settle_unit(sensor)
        fill_entry(sensor, number, preset, reading.lel)
    return wiring


def _loaded(draft: Draft, path: Path) -> tuple[Config, Grader | None]:
    """Read the draft as a gateway would, so that no config with a mistake is written."""
    with at(f"{path} was not written"), Mistakes() as mistakes:
        config = sound_parts(tomllib.loads(config_text(draft)), path, mistakes)
        grader = load_grader(config)
        load_forecaster(config, grader)
    return config, grader


def _relative(path: Path, folder: Path) -> str:
    """Return a path from the folder, with the slashes that a gateway needs."""
    path = path.parent.resolve() / path.name
    with suppress(ValueError):  # on Windows, another drive has no relative path
        path = Path(os.path.relpath(path, folder.resolve()))
    return path.as_posix()
