"""Finds the columns of a table that hold readings, and the rows in which every reading is good."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from edge.errors import UserError
from edge.model.card import Floats, Input
from edge.quantities import quantity_in, slug
from trainer.tables import data_checks
from trainer.tables.inputs import LARGEST_VALUE, is_row_counter
from trainer.tables.table import Column, Table
from trainer.tables.time.columns import time_columns
from trainer.words import listed

# What loggers write for 'no reading'.
LOW_MARKS = (-99, -99.9, -127, -200, -999, -999.9, -9999, -32767, -32768, -99999)
HIGH_MARKS = (999.9, 9999, 32767, 65535, 99999)
ANSWER_NAMES = ("label", "labels", "class", "state", "target")
LARGEST_CODE = 12  # a column of whole numbers no larger, with no unit, holds codes or grades


class Columns(NamedTuple):
    """A log's columns, as they are found with no model."""

    inputs: list[Input]
    rows: Floats  # of the inputs, with NaN for a gap
    notes: list[Column]  # those that may be earlier labels, and so must not steer the choice


def find_columns(table: Table, label: str) -> Columns:
    """Return the columns of readings, and the other columns that a person may want to see."""
    unused = [*table.named([*table.options.ignore, label]), *time_columns(table)]
    readings: dict[Column, Floats] = {}
    codes: dict[Column, Floats] = {}
    notes = []
    for column in table.columns:
        if column in unused or column.header.startswith("# ") or slug(column.header) in ANSWER_NAMES:
            continue
        if not column.holds_numbers:
            notes.append(column)
            continue
        values = table.numbers(column)
        present = values[~np.isnan(values)]
        if 2 * len(present) < len(values):
            table.notify(f"'{column.header}' has no value in most rows, so it is left out")
        elif column.derivation or not is_row_counter(column, present):
            (codes if _holds_codes(column, present) else readings)[column] = values
    if readings:
        notes += codes
    readings = readings or codes
    if not readings:
        raise UserError("no column holds readings; give a log with a column of numbers for each sensor")
    if notes:
        table.notify(
            f"the rows are chosen without {listed(repr(column.header) for column in notes)}, since text or "
            "small whole numbers may be labels; to train on such a column, take the '# ' off its header"
        )
    for column, values in readings.items():
        table.report_gaps(column, np.isnan(values), "left out")
    inputs = [Input(column.name, column.unit, 0, 0) for column in readings]
    if len({each.name for each in inputs}) < len(inputs):
        for column in readings:
            table.find(column.name)  # which names the two
    return Columns(inputs, np.column_stack(list(readings.values())), notes)


def _holds_codes(column: Column, values: Floats) -> bool:
    if column.unit or quantity_in(column.name) or np.any(values % 1):
        return False
    return bool(np.abs(values).max() <= LARGEST_CODE)


def good_rows(table: Table, inputs: Sequence[Input], rows: Floats, numbers: np.ndarray) -> np.ndarray:
    """Return which rows have a real reading of every input, and tell the user of the others.

    `numbers` are the rows' numbers in the table.
    """
    is_good = np.count_nonzero(np.isnan(rows), axis=1) == 0
    for channel, values in zip(inputs, rows.T, strict=True):
        if channel.categories:
            is_bad, what = ~np.isin(values, channel.codes()), "a category that the model does not know"
        else:
            is_bad, what = _is_no_reading(channel, values), "a value that is no reading"
        is_bad &= ~np.isnan(values)
        table.notices.gather(f"'{channel.name}' has {what} in", numbers[is_bad], ": left out")
        is_good &= ~is_bad
    if not is_good.any():
        raise UserError("no row has a good reading of every channel; fill in the gaps, or --ignore a column")
    return is_good


def _is_no_reading(channel: Input, values: Floats) -> np.ndarray:
    """Return which values are impossible, or are a logger's mark that stands well apart from the readings."""
    is_mark = np.isin(values, LOW_MARKS + HIGH_MARKS)
    others = values[~is_mark & ~np.isnan(values)]
    low, high = others.min(initial=channel.low), others.max(initial=channel.high)
    is_mark &= (values < 2 * min(low, 0)) | (values > 2 * max(high, 0))
    column = Column(channel.name, channel.name, channel.unit, pa.nulls(0))
    return is_mark | (np.abs(values) > LARGEST_VALUE) | data_checks.impossible(column, values)
