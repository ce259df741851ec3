"""Chooses the rows of a log that are most worth a label. This is all that `edge-train pick` does."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np

from edge import load_model
from edge.errors import UserError, at
from edge.files import write_atomically
from edge.model.base import Model
from edge.model.card import Floats, Input
from edge.text import spreadsheet_text
from trainer.fitting.threads import one_thread
from trainer.option_checks import existing_file, existing_paths, text
from trainer.options import (
    PICK_COUNT,
    PICKED_ROWS,
    FilePath,
    FilePaths,
    ReadingOptions,
    check_one,
    checked,
    reading_from,
)
from trainer.pipeline.reader import TableReader
from trainer.relabelling.journal_table import journal_table
from trainer.relabelling.picking import dangerous_sides, pick_with_model, pick_without_model
from trainer.relabelling.readings import find_columns, good_rows
from trainer.replay.journal_log import lone_journal
from trainer.tables.binding import bound_rows
from trainer.tables.derived import add_derived
from trainer.tables.files.paths import describe_paths
from trainer.tables.notices import Notices, OnNotice
from trainer.tables.options import Purpose, ReadOptions
from trainer.tables.read import read_table
from trainer.tables.table import Column, Table
from trainer.tables.time.columns import time_columns
from trainer.tables.time.stamps import iso_texts
from trainer.words import counted


@dataclass(frozen=True)
class PickedRows:
    """What `pick_rows` chose."""

    csv: str  # the table to label
    rows: list[int]  # the number of each row in its own file, as a spreadsheet shows it
    notices: list[str]


def pick_rows(
    log: FilePaths,
    *,
    model: FilePath | None = None,
    rows: int = PICKED_ROWS,
    label: str = "label",
    output: FilePath | None = None,
    progress: bool = False,
    on_notice: OnNotice | None = None,
    **options: Unpack[ReadingOptions],
) -> PickedRows:
    """Choose the rows of a log that are most worth a label, and write them to `output` if that is given.

    `log` is tables, folders, or one gateway's journal. `label` names the empty column to fill in. The other
    keywords are the options of `edge-train pick`. The same log always gives the same rows.
    """
    paths = check_one("log", existing_paths, log)
    count = check_one("rows", PICK_COUNT, rows)
    label = check_one("label", text, label)
    reading = reading_from(checked(ReadingOptions, options))
    loaded = None if model is None else _classifier(check_one("model", existing_file, model))
    if output is not None and Path(output).exists():
        raise UserError(f"{output} is already there, and may hold labels; give another -o, or delete it")

    with TableReader(reading, on_notice) as reader, at(describe_paths(paths)), one_thread():
        notices = Notices(lambda notice: reader.notify(f"{describe_paths(paths, short=True)}: {notice}"))
        try:
            table = _read(paths, reading, _purpose(loaded), notices, progress)
            columns, numbers = _picked_columns(table, loaded, count, label)
        finally:
            notices.flush()
    names, numbers = zip(*map(notices.place, numbers), strict=True)
    if any(names):
        columns["# file"] = list(names)
    columns["# row"] = list(map(str, numbers))
    content = _csv(columns)
    if output is not None:
        Path(output).parent.mkdir(parents=True, exist_ok=True)
        # With no mark at its start, Excel would not read it as UTF-8.
        write_atomically({Path(output): content.encode("utf-8" if content.isascii() else "utf-8-sig")})
    return PickedRows(content, list(numbers), reader.notices)


def _classifier(path: Path) -> Model:
    model = load_model(path)
    if model.card.forecast:
        raise UserError(
            f"{path} is a forecast, which needs no labels; give a classifier, or leave out --model"
        )
    return model


def _purpose(model: Model | None) -> Purpose:
    return Purpose(names=model.channels, labels=model.labels) if model else Purpose()


def _read(
    paths: Sequence[Path], reading: ReadOptions, purpose: Purpose, notices: Notices, progress: bool
) -> Table:
    if journal := lone_journal(paths):
        table = journal_table(journal, reading, notices)
    else:
        table = read_table(paths, reading, purpose, notices, progress)
    if reading.derived:
        add_derived(table, reading.derived, progress)
    return table


def _picked_columns(
    table: Table, model: Model | None, count: int, label: str
) -> tuple[dict[str, list[str]], Sequence[int]]:
    """Return the cells of the chosen rows by header, and the numbers of those rows."""
    inputs: Sequence[Input]
    notes: list[Column]
    if model:
        inputs, notes = model.card.inputs, []
        values = bound_rows(table, inputs, "left out")
    else:
        inputs, values, notes = find_columns(table, label)
        if not dangerous_sides(inputs).any():
            table.notify(
                "no column is known to be a gas, so a peak may be missed; name one with --column ch4=HEADER"
            )
    good = np.flatnonzero(good_rows(table, inputs, values, table.row_numbers))
    values = values[good]
    picks = pick_with_model(values, model, count) if model else pick_without_model(values, inputs, count)
    if len(picks) < count:
        table.notify(f"it has only {counted(len(picks), 'good row')} that differ")
    values, chosen = values[list(picks)], good[list(picks)]

    columns = {
        f"{each.name} ({each.unit})" if each.unit else each.name: _cells(each, column)
        for each, column in zip(inputs, values.T, strict=True)
    }
    if label in columns:
        raise UserError(f"'{label}' is one of the readings; name the column to fill in with --label")
    columns[label] = [""] * len(chosen)
    if model:
        columns["# class"] = [(*model.labels, "")[index] for index in model.classify_rows(values)[0]]
    columns["# why"] = list(picks.values())
    if table.rearranged and table.times is not None:
        columns["# time"] = iso_texts(table.times[chosen])
    else:
        notes = [*time_columns(table), *notes]
    for column in notes:
        columns.setdefault(f"# {column.header.removeprefix('# ')}", column.take(chosen).texts())
    return columns, table.row_numbers[chosen].tolist()


def _cells(channel: Input, values: Floats) -> list[str]:
    """Return readings as plain numbers with no exponent, and a category as its text."""
    categories = dict(zip(channel.codes(), channel.categories, strict=True))
    return [
        categories.get(value) or np.format_float_positional(value, 14, fractional=False, trim="-")
        for value in values.tolist()
    ]


def _csv(columns: dict[str, list[str]]) -> str:
    content = io.StringIO()
    lines = zip(*([header, *cells] for header, cells in columns.items()), strict=True)
    csv.writer(content, lineterminator="\n").writerows(map(spreadsheet_text, line) for line in lines)
    return content.getvalue()
