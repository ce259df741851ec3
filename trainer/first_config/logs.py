"""Finding the sensors in a log, whether it is tables or a gateway's journal."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge.config.derived import FORMULAS
from edge.config.naming import is_concentration
from edge.errors import UserError, at
from edge.journal.reader import NO_READINGS, open_journal
from edge.quantities import GASES, mentions, quantity_in
from trainer.first_config.survey import Survey
from trainer.replay.journal_log import good_values, lone_journal
from trainer.tables.file_series import FileSeries
from trainer.tables.files.paths import describe_paths
from trainer.tables.inputs import COUNTER_NAME, is_row_counter
from trainer.tables.notices import Notices
from trainer.tables.options import Purpose, ReadOptions
from trainer.tables.own_rows import sampled
from trainer.tables.read import read_blocks
from trainer.tables.table import Column, Table
from trainer.tables.time.columns import time_columns

LABEL_NAME = re.compile(r"y|(.+_)?(label|class|target|grade|stage|risk|status|state)|.*(等级|类别|标签|状态)")
SPLIT_NAME = re.compile(r"split|fold|batch|subset|partition")


class SurveyedLog(NamedTuple):
    """The sensors that a log has, and the kind of log that it is."""

    sensors: list[Survey]
    is_journal: bool
    has_times: bool


def survey_log(
    paths: Sequence[Path], options: ReadOptions, inputs: Collection[str], notices: Notices
) -> SurveyedLog:
    """Return what a log shows of each sensor. A column named in `inputs` is one, whatever it looks like."""
    if journal := lone_journal(paths):
        sensors = [each for each in _journal_sensors(journal, notices) if each.name not in options.ignore]
        return SurveyedLog(sensors, is_journal=True, has_times=True)
    with at(describe_paths(paths)):
        purpose = Purpose(as_log=True, names=tuple(inputs))
        has_times = _has_times(paths, options, purpose)
        sensors = _table_sensors(paths, options, replace(purpose, as_log=has_times), notices)
        if not sensors:
            raise UserError("no column holds a sensor's readings; check the file, and its --header-row")
    return SurveyedLog(sensors, is_journal=False, has_times=has_times)


def _has_times(paths: Sequence[Path], options: ReadOptions, purpose: Purpose) -> bool:
    series = FileSeries(paths, options, purpose, Notices(), progress=False)
    file, first = next(series.blocks(Notices(), timed=False))
    return file.time_reader(first).has_time


def _table_sensors(
    paths: Sequence[Path], options: ReadOptions, purpose: Purpose, notices: Notices
) -> list[Survey]:
    surveys: dict[str, Survey] = {}
    left_out: set[str] = set()  # headers
    for table in read_blocks(paths, options, purpose, notices, progress=True):
        if not (surveys or left_out):
            left_out = _no_readings(table, purpose.names)
        for column in table.columns:
            if column.header in left_out:
                continue
            survey = surveys.setdefault(column.name, Survey(column.name, column.header, column.unit))
            if survey.header != column.header:
                raise UserError(
                    f"'{survey.header}' and '{column.header}' name the same channel, '{column.name}'; "
                    "rename one, or give it another name with --column NAME=HEADER"
                )
            survey.unit = survey.unit or column.unit
            if column.holds_numbers:
                rows = sampled(column)
                survey.add(table.known_times[rows] if purpose.as_log else None, table.numbers(column)[rows])
    notices.flush()
    sensors = []
    for survey in surveys.values():
        if survey.has_numbers or quantity_in(survey.name) in GASES:
            sensors.append(survey)
        else:
            notices.say(f"'{survey.header}' holds no numbers, so it is left out")
    return sensors


def _no_readings(table: Table, inputs: Collection[str]) -> set[str]:
    """Return the headers of the columns that are no sensor, and tell the user why."""
    headers = {column.header for column in table.named(table.options.ignore)}
    times = time_columns(table)
    for column in table.columns:
        if column.header in headers or column.name in inputs:
            continue
        reason = "is a time" if column in times else _other_role(table, column)
        if reason:
            table.notify(f"'{column.header}' {reason}, so it is left out")
            headers.add(column.header)
    return headers


def _other_role(table: Table, column: Column) -> str:
    """Say what a column is, if it is no reading."""
    if column.header.startswith("# "):
        return "is a note"
    if is_concentration(column.unit) or not column.holds_numbers:
        return ""
    if not column.unit and SPLIT_NAME.fullmatch(column.name):
        return "divides the rows"
    if not column.unit and LABEL_NAME.fullmatch(column.name) and not mentions(column.name).gases:
        return "looks like a label"
    values = table.numbers(column)
    # A logger may give its record number a unit, such as RN.
    bare = replace(column, unit="") if COUNTER_NAME.fullmatch(column.name) else column
    return "only numbers the rows" if is_row_counter(bare, values[~np.isnan(values)]) else ""


def _journal_sensors(path: Path, notices: Notices) -> list[Survey]:
    """Return the channels that the gateway had last."""
    surveys: dict[str, Survey] = {}
    with open_journal(path) as journal:
        for summary, rows in journal.rows():
            times = np.array([row.time for row in rows])
            before, surveys = surveys, {}
            for name, trend in summary.channels.items():
                unit = trend.usual_unit()
                is_same = name in before and before[name].unit == unit
                surveys[name] = before[name] if is_same else Survey(name, name, unit)
                surveys[name].add(times, good_values(rows, name))
    if not surveys:
        raise UserError(f"{path}: {NO_READINGS}")
    for name in sorted(surveys.keys() & FORMULAS.keys()):
        notices.say(f"'{name}' is computed by the gateway, so it is left out; declare it under [derived]")
        del surveys[name]
    return list(surveys.values())
