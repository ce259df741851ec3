"""Which columns of a table are a model's inputs, and how each is read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edge.errors import UserError
from edge.model.card import Floats, Input
from edge.quantities import Side, gas_named_in, known_quantity
from edge.text import listed
from edge.units import CONCENTRATIONS
from trainer.tables import data_checks
from trainer.tables.cells import EMPTY, plain_number
from trainer.tables.options import Roles
from trainer.tables.table import Column, Table
from trainer.tables.time_columns import time_columns

LARGEST_VALUE = 1e30
MAX_CATEGORIES = 200
COUNTER_NAMES = """
    number no nr num id index idx row row_number sample sample_id sample_no serial serial_number
    unnamed_0 column_1 lp numero 序号 编号
""".split()


def input_columns(table: Table, roles: Roles, label: Column) -> list[Column]:
    unused = [label, *(table.column(name, "--ignore") for name in roles.ignore)]
    unused += [table.column(roles.group, "--group")] if roles.group else []
    unused += [column for column in table.columns if column.header.startswith("# ")]  # notes for a person
    for column in time_columns(table):
        if column not in unused:
            table.notify(f"'{column.header}' is a time, so it is not an input")
            unused.append(column)
    columns = [column for column in table.columns if not any(column is other for other in unused)]
    for name, count in Counter(column.name for column in columns).items():
        if count > 1:
            twins = " and ".join(f"'{column.header}'" for column in columns if column.name == name)
            raise UserError(f"{twins} name the same channel, '{name}'; rename one, or --ignore it")
    for name in roles.categories:
        table.column(name, "--category")
    if roles.danger and not roles.levels:
        raise UserError("--danger needs --levels, to know which class is the most severe")
    for name in roles.danger:
        if (column := table.column(name, "--danger")) not in columns or not column.holds_numbers():
            raise UserError(f"'{column.header}' is not a numeric input; take it out of --danger")
    return columns


def read_input(table: Table, column: Column, roles: Roles) -> tuple[Input, Floats] | None:
    if any(column is table.column(name, "--category") for name in roles.categories):
        return read_categories(table, replace(column, cells=list(map(plain_number, column.texts()))))
    quantity = known_quantity(column.name)
    if column.unit in CONCENTRATIONS:
        quantity = quantity or gas_named_in(column.name)
    if (
        quantity
        and quantity.is_gas
        and column.name != "no"
        and not (column.sample() and column.holds_numbers())
    ):
        raise UserError(
            f"'{column.header}' is a gas, but its cells, such as '{column.cells[0][:20]}', are not numbers; "
            "write plain numbers there (for formulas, open and save the workbook), or --ignore it"
        )
    if not column.holds_numbers():
        return read_categories(table, column)
    values = table.numbers(column)
    if np.isnan(values).all():
        table.notify(f"'{column.header}' has no values, so it is left out")
        return None
    if (huge := np.abs(values) > LARGEST_VALUE).any():
        raise UserError(
            f"'{column.header}' is too large to be a reading in {table.rows_text(huge)}; "
            f"if that marks a gap, give --missing={values[huge][0]:g}"
        )
    if not column.derivation and _numbers_the_rows(column, values[~np.isnan(values)]):
        table.notify(f"'{column.header}' only numbers the rows, so it is left out")
        return None
    values[data_checks.impossible(column, values)] = np.nan
    if quantity and not column.unit:
        table.notify(
            f"'{column.header}' has no unit, and a gateway will not assume one; give --unit {column.name}=UNIT"
        )
    usual: Side | None = (
        "high" if column.derivation and not column.derivation.startswith(("rate", "ratio")) else None
    )
    declared = {table.column(name, "--danger").name: side for name, side in roles.danger.items()}
    danger = declared.get(column.name, quantity.danger if quantity else usual)
    if quantity and quantity.is_gas and quantity.danger not in (None, danger):
        raise UserError(
            f"the dangerous side of '{column.header}' is {quantity.danger}; take it out of --danger"
        )
    return Input(
        column.name, column.unit, 0, 1, danger if roles.levels else None, derivation=column.derivation
    ), values


def _numbers_the_rows(column: Column, values: Floats) -> bool:
    if column.unit or len(values) < 3 or np.any(values % 1):
        return False
    distinct = len(np.unique(values))
    if column.name in COUNTER_NAMES and distinct > 0.8 * len(values):
        return True
    shuffled_count = distinct == len(values) == np.ptp(values) + 1 and values.min() in (0, 1) and distinct > 9
    return not known_quantity(column.name) and bool(shuffled_count or np.mean(np.diff(values) == 1) > 0.9)


def read_categories(table: Table, column: Column) -> tuple[Input, Floats] | None:
    texts = spelled_alike(table, column)
    categories = tuple(sorted(set(texts) - {""}))
    if len(categories) == len(texts) > 2 and not column.holds_numbers():
        table.notify(f"'{column.header}' has another text in every row, so it is left out")
        return None
    if len(categories) > MAX_CATEGORIES:
        raise UserError(
            f"'{column.header}' has {len(categories):,} different texts, such as '{categories[0][:30]}', "
            f"and a category has at most {MAX_CATEGORIES}; write plain numbers there, or --ignore it"
        )
    table.notify(f"'{column.header}' is a category: {listed(categories)}")
    codes = dict(zip(categories, Input(column.name, "", 0, 0, categories=categories).codes(), strict=True))
    channel = Input(
        column.name, "", min(codes.values(), default=0), max(codes.values(), default=0), None, categories
    )
    return channel, np.array([codes.get(text, np.nan) for text in texts])


def spelled_alike(table: Table, column: Column, levels: Sequence[str] = ()) -> list[str]:
    """The column's texts, with one spelling for those that differ only in case, and '' for no value."""
    texts = column.texts()
    counts = Counter(texts)
    usual: dict[str, str] = {}
    for text, _ in counts.most_common():
        usual.setdefault(plain_number(text).casefold(), text)
    usual |= {
        plain_number(level): level for level in levels if plain_number(level) in usual and level[-1].isdigit()
    }
    spelling = {text: text if text in levels else usual[plain_number(text).casefold()] for text in counts}
    for text, same in spelling.items():
        if (EMPTY.fullmatch(text) or text in table.options.missing) and text not in levels:
            spelling[text] = ""
        elif text.lower() in ("na", "null", "-", "?") and text not in levels:
            table.notify(
                f"'{column.header}': '{text}' counts as a value; if it means none, give --missing={text}"
            )
        elif same != text:
            table.notify(f"'{column.header}': '{text}' is taken as '{same}'")
    return [spelling[text] for text in texts]
