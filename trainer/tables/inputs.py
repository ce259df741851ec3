"""Chooses the columns that are a model's inputs, and reads each as numbers or as a category."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from edge.errors import UserError
from edge.model.card import Floats, Input
from edge.quantities import Quantity, Side, gas_named_in, known_quantity
from edge.text import comma_list
from edge.units import CONCENTRATIONS
from trainer.tables import data_checks
from trainer.tables.cells import plain_number
from trainer.tables.options import Roles
from trainer.tables.table import Column, Table
from trainer.tables.time.columns import time_columns

LARGEST_VALUE = 1e30
MAX_CATEGORIES = 200
COUNTER_NAME = re.compile(
    r"((sample|row|record|rec|scan|serial|seq|sequence|line|reading|point|data|log)_?)?"
    r"(number|no|nr|num|id|index|idx|count|counter)|row|sample|serial|record|scan|seq"
    r"|unnamed_0|index_level_0|column_1|lp|numero|序号|编号"
)


def input_columns(table: Table, roles: Roles, label: Column) -> list[Column]:
    """Return the columns that may be inputs. Raises UserError if `roles` does not fit them."""
    unused = [label, *table.named(table.options.ignore)]
    if roles.group:
        unused.append(table.column(roles.group, "--group"))
    unused += [column for column in table.columns if column.header.startswith("# ")]  # notes for a person
    for column in time_columns(table):
        if column not in unused:
            table.notify(f"'{column.header}' is a time, so it is not an input")
            unused.append(column)
    columns = [column for column in table.columns if not any(column is other for other in unused)]
    _refuse_repeated_names(columns)
    _check_roles(table, roles, columns)
    return columns


def _refuse_repeated_names(columns: list[Column]) -> None:
    for name, count in Counter(column.name for column in columns).items():
        if count > 1:
            headers = " and ".join(f"'{column.header}'" for column in columns if column.name == name)
            raise UserError(f"{headers} name the same channel, '{name}'; rename one, or --ignore it")


def _check_roles(table: Table, roles: Roles, inputs: list[Column]) -> None:
    for name in roles.categories:
        table.column(name, "--category")  # which must exist
    if roles.danger and not roles.levels:
        raise UserError("--danger needs --levels, to know which class is the most severe")
    for name in roles.danger:
        column = table.column(name, "--danger")
        if column not in inputs or not column.holds_numbers:
            raise UserError(f"'{column.header}' is not a numeric input; take it out of --danger")


def read_input(table: Table, column: Column, roles: Roles) -> tuple[Input, Floats] | None:
    """Return the input that a column gives and its values, or None if the column is left out."""
    if any(column is table.column(name, "--category") for name in roles.categories):
        return _read_category(table, replace(column, cells=pa.array(map(plain_number, column.texts()))))
    quantity = known_quantity(column.name)
    if not quantity and column.unit in CONCENTRATIONS:
        quantity = gas_named_in(column.name)
    is_gas = quantity and quantity.is_gas and column.name != "no"  # which may be 'No.', and not nitric oxide
    if is_gas and not (column.sample and column.holds_numbers):
        raise UserError(
            f"'{column.header}' is a gas, but its cells, such as '{column.texts()[0][:20]}', are not numbers; "
            "write plain numbers there (for formulas, open and save the workbook), or --ignore it"
        )
    if not column.holds_numbers:
        return _read_category(table, column)
    values = _read_numbers(table, column)
    if values is None:
        return None
    if quantity and not column.unit:
        table.notify(
            f"'{column.header}' has no unit, and a gateway will not assume one; give --unit {column.name}=UNIT"
        )
    danger = _dangerous_side(table, column, roles, quantity) if roles.levels else None
    return Input(column.name, column.unit, 0, 1, danger, derivation=column.derivation), values


def _read_numbers(table: Table, column: Column) -> Floats | None:
    """Return the column's readings, or None if it has none."""
    values = table.numbers(column)
    if np.isnan(values).all():
        table.notify(f"'{column.header}' has no values, so it is left out")
        return None
    huge = np.abs(values) > LARGEST_VALUE
    if huge.any():
        raise UserError(
            f"'{column.header}' is too large to be a reading in {table.rows_text(huge)}; "
            f"if that marks a gap, give --missing={values[huge][0]:g}"
        )
    if not column.derivation and is_row_counter(column, values[~np.isnan(values)]):
        table.notify(f"'{column.header}' only numbers the rows, so it is left out")
        return None
    return data_checks.without_impossible(column, values)


def _dangerous_side(table: Table, column: Column, roles: Roles, quantity: Quantity | None) -> Side | None:
    """Return the side that --danger declares, or else the usual one. That of a gas cannot be changed."""
    usual: Side | None = None
    if quantity:
        usual = quantity.danger
    elif column.formula and column.formula not in ("rate", "ratio"):
        usual = "high"
    declared = {table.column(name, "--danger").name: side for name, side in roles.danger.items()}
    danger = declared.get(column.name, usual)
    if quantity and quantity.is_gas and usual not in (None, danger):
        raise UserError(f"the dangerous side of '{column.header}' is {usual}; take it out of --danger")
    return None if danger == "none" else danger


def is_row_counter(column: Column, values: Floats) -> bool:
    """Return whether the column only numbers the rows, in order or shuffled."""
    if column.unit or len(values) < 3 or np.any(values % 1):
        return False
    distinct = len(np.unique(values))
    if COUNTER_NAME.fullmatch(column.name) and distinct > 0.8 * len(values):
        return True
    if known_quantity(column.name):
        return False
    has_each_number_once = distinct == len(values) == np.ptp(values) + 1
    if has_each_number_once and values.min() in (0, 1) and distinct > 9:
        return True
    return bool(np.mean(np.diff(values) == 1) > 0.9)


def _read_category(table: Table, column: Column) -> tuple[Input, Floats] | None:
    texts = normalised_texts(table, column)
    categories = tuple(sorted(set(texts) - {""}))
    if len(categories) == len(texts) > 2 and not column.holds_numbers:
        table.notify(f"'{column.header}' has another text in every row, so it is left out")
        return None
    if len(categories) > MAX_CATEGORIES:
        raise UserError(
            f"'{column.header}' has {len(categories):,} different texts, such as '{categories[0][:30]}', "
            f"and a category has at most {MAX_CATEGORIES}; write plain numbers there, or --ignore it"
        )
    table.notify(f"'{column.header}' is a category: {comma_list(categories)}")
    codes = dict(zip(categories, Input(column.name, "", 0, 0, categories=categories).codes(), strict=True))
    low, high = min(codes.values(), default=0), max(codes.values(), default=0)
    channel = Input(column.name, "", low, high, categories=categories)
    return channel, np.array([codes.get(text, np.nan) for text in texts])


def normalised_texts(table: Table, column: Column, levels: Sequence[str] = ()) -> list[str]:
    """Return the column's texts with one spelling for each value, and '' for no value.

    Texts that differ only in case, or as 3 and 3.0 do, take the commonest spelling. One in `levels` stays as it is.
    """
    texts = column.texts()
    counts = Counter(texts)
    usual: dict[str, str] = {}
    for text, _ in counts.most_common():
        usual.setdefault(plain_number(text).casefold(), text)
    for level in levels:  # a number is spelled as --levels has it
        if plain_number(level) in usual and level[-1].isdigit():
            usual[plain_number(level)] = level
    spelling = {}
    for text in counts:
        if text in levels:
            spelling[text] = text
        elif table.is_missing(text):
            spelling[text] = ""
        else:
            spelling[text] = usual[plain_number(text).casefold()]
            if text.lower() in ("na", "null", "-", "?"):
                table.notify(
                    f"'{column.header}': '{text}' counts as a value; if it means none, give --missing={text}"
                )
            elif spelling[text] != text:
                table.notify(f"'{column.header}': '{text}' is taken as '{spelling[text]}'")
    return [spelling[text] for text in texts]
