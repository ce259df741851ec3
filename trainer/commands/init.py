"""edge-train init."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from edge.config.marks import MARK
from edge.model.trust import distrust_text
from edge.text import comma_list
from trainer.commands.imports import keep_pandas_unloaded
from trainer.commands.printing import print_lines, print_notice
from trainer.options import ReadingOptions, checked, reading_from
from trainer.pipeline.first_config import FirstConfig, write_first_config
from trainer.words import counted


def init(output: Path, limits: str, model: Path | None, log: tuple[Path, ...], **reading: Any) -> None:
    """Write a first config, and print what it lacks and what to do next."""
    keep_pandas_unloaded()
    options = reading_from(checked(ReadingOptions, reading))
    result = write_first_config(output, limits, model, log, options, print_notice)
    config = shlex.quote(str(output))
    lines = [
        f"wrote {output}, with {counted(len(result.sensors), 'channel')}",
        *_cautions(result),
        "Try it now:",
        f"  edge-daemon check {config}",
        f"  edge-daemon run {config} --simulate",
    ]
    if log:
        words = [*map(str, log), *_option_words(reading), *_words_for_replay(result)]
        lines.append(f"  edge-train replay {config} {shlex.join(words)}")
    lines.append(
        f"Before real use, check the {result.marks} lines that say {MARK}. docs/first-config.md explains them."
    )
    print_lines(lines)


def _cautions(result: FirstConfig) -> Iterator[str]:
    sensors = result.sensors
    if names := [each.name for each in sensors if each.is_gas and each.is_unit_guessed]:
        yield (
            f"No unit is stated for {comma_list(names)}, so the config says %vol, which hides no gas. "
            "It is better to run init again with --unit NAME=UNIT for each."
        )
    if names := [each.name for each in sensors if not each.unit]:
        yield (
            f"No limit watches {comma_list(names)}. If one is a gas, run init again and say so, "
            "as in --column ch4=HEADER --unit ch4=%."
        )
    if result.log and (names := [each.name for each in sensors if not each.survey]):
        yield f"The log has no column for {comma_list(names)}, which the model needs. --column NAME=HEADER names one."
    if result.model and result.model.card.distrust:
        yield f"{distrust_text(result.model.card.distrust)} So the config has it switched off."
    if not result.simulates_ok:
        yield "No air was found that both the limits and the model's labels call safe, so --simulate will not be ok."


def _option_words(reading: Mapping[str, Any]) -> Iterator[str]:
    """Yield the reading options that were given, as they are typed."""
    for key, given in reading.items():
        if isinstance(given, dict):
            given = tuple(f"{name}={value}" for name, value in given.items())
        for value in given if isinstance(given, tuple) else [given]:
            if value is not None:
                text = f"{value:g}s" if key == "period" else value
                yield f"--{key.replace('_', '-')}={text}"


def _words_for_replay(result: FirstConfig) -> Iterator[str]:
    """Yield the options that replay needs, and init could do without."""
    if not result.log or result.log.is_journal:
        return
    if not result.log.has_times:
        yield "--period=TIME"
    for sensor in result.sensors:
        survey = sensor.survey
        if not survey:
            yield f"--column={sensor.name}=HEADER"
        elif survey.name != sensor.name and not survey.name.isascii():
            yield f"--column={sensor.name}={survey.header}"
        elif sensor.is_gas and sensor.is_unit_guessed:
            yield f"--unit={sensor.name}=UNIT"
