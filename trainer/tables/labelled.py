"""From a table to a dataset: which columns are inputs, which rows are whole, and what the labels are."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from edge.errors import UserError
from edge.model.card import Floats, Input
from edge.quantities import Side, gas_named_in, known_quantity
from edge.text import listed
from edge.units import CONCENTRATIONS
from trainer.dataset import Dataset, varies
from trainer.tables import doubts
from trainer.tables.cells import EMPTY, plain_number
from trainer.tables.grouping import copies, find_groups
from trainer.tables.options import MAX_CELLS, MAX_COLUMNS, Roles
from trainer.tables.table import Column, Table
from trainer.tables.times import time_columns

MIN_ROWS = 4
LARGEST_VALUE = 1e30
MAX_CLASSES = 100
MAX_CATEGORIES = 200
COUNTER_NAMES = """
    number no nr num id index idx row row_number sample sample_id sample_no serial serial_number
    unnamed_0 column_1 lp numero 序号 编号
""".split()


def labelled_dataset(table: Table, roles: Roles) -> Dataset:
    label = table.column(roles.label, "--label")
    texts = _spelled_alike(table, label, roles.levels)
    gaps = {label.header: np.array([not text for text in texts])}
    table.report_gaps(label, gaps[label.header], "left out")

    inputs, values = [], []
    for column in _input_columns(table, roles, label):
        if found := _read_input(table, column, roles):
            inputs.append(found[0])
            values.append(found[1])
            gaps[column.header] = np.isnan(found[1])
            table.report_gaps(column, gaps[column.header], "left out")
    groups, in_time = find_groups(table, roles)
    if groups is not None:
        gaps["the time" if in_time else roles.group or ""] = groups < 0
    whole = _whole_rows(gaps, labelled=~gaps[label.header])
    texts = [text for text, keep in zip(texts, whole, strict=True) if keep]
    labels = _labels(texts, label, roles.levels)

    varied = varies(np.column_stack(values)[whole]).tolist() if values else []
    for channel in (channel for channel, keep in zip(inputs, varied, strict=True) if not keep):
        table.notify(f"'{channel.name}' never changes, so it is left out")
    if not any(varied):
        raise UserError("no column is left to learn from; add a column of readings that vary")
    kept = tuple(channel for channel, keep in zip(inputs, varied, strict=True) if keep)
    if sideless := [
        channel.name for channel in kept if roles.levels and not (channel.danger or channel.categories)
    ]:
        table.notify(
            f"no dangerous side is known for {listed(sideless)}, "
            "so a reading far from the table gets no class; --danger declares one"
        )
    index = {text: number for number, text in enumerate(labels)}
    classes = np.array([index[text] for text in texts])
    rows, numbers = np.column_stack(values)[whole][:, varied], np.array(table.row_numbers)[whole]
    if groups is not None:
        groups = groups[whole]
    elif roles.split == "auto" and (groups := copies(rows)) is not None:
        table.notify(
            f"{len(rows) - groups.max() - 1:,} rows are copies of others, so copies are held out together"
        )
    _refuse_too_many_features(kept, len(rows))
    data = Dataset(kept, rows, classes, labels, bool(roles.levels), numbers, groups, in_time)
    doubts.report_wild_values(table, data, whole)
    doubts.report_leaks(table, data)
    return data


def _input_columns(table: Table, roles: Roles, label: Column) -> list[Column]:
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


def _read_input(table: Table, column: Column, roles: Roles) -> tuple[Input, Floats] | None:
    if any(column is table.column(name, "--category") for name in roles.categories):
        return _read_categories(table, replace(column, cells=list(map(plain_number, column.texts()))))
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
        return _read_categories(table, column)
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
    values[doubts.impossible(column, values)] = np.nan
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


def _read_categories(table: Table, column: Column) -> tuple[Input, Floats] | None:
    texts = _spelled_alike(table, column)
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


def _numbers_the_rows(column: Column, values: Floats) -> bool:
    if column.unit or len(values) < 3 or np.any(values % 1):
        return False
    distinct = len(np.unique(values))
    if column.name in COUNTER_NAMES and distinct > 0.8 * len(values):
        return True
    shuffled_count = distinct == len(values) == np.ptp(values) + 1 and values.min() in (0, 1) and distinct > 9
    return not known_quantity(column.name) and bool(shuffled_count or np.mean(np.diff(values) == 1) > 0.9)


def _spelled_alike(table: Table, column: Column, levels: Sequence[str] = ()) -> list[str]:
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


def _refuse_too_many_features(inputs: Sequence[Input], rows: int) -> None:
    features = sum(len(channel.categories) or 1 for channel in inputs)
    if features > MAX_COLUMNS or features * rows > MAX_CELLS:
        raise UserError(
            f"with a column for each category's value it has {features:,} columns, and the limits are "
            f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells; --ignore the largest categories"
        )


def _whole_rows(gaps: Mapping[str, np.ndarray], labelled: np.ndarray) -> np.ndarray:
    whole: np.ndarray = ~np.any(list(gaps.values()), axis=0)
    if 2 * whole.sum() < labelled.sum():
        worst = max(gaps, key=lambda header: gaps[header][labelled].sum())
        raise UserError(
            f"only {whole.sum():,} of {len(whole):,} rows have every value; "
            f"fill in '{worst}', which lacks {gaps[worst].sum():,}, or --ignore it"
        )
    if whole.sum() < MIN_ROWS:
        raise UserError(
            f"only {whole.sum()} rows have a label and every value; a model needs at least {MIN_ROWS}"
        )
    return whole


def _labels(texts: list[str], column: Column, levels: tuple[str, ...]) -> tuple[str, ...]:
    found = sorted(set(texts))
    if len(found) > MAX_CLASSES or len(found) > max(10, 0.8 * len(texts)):
        raise UserError(
            f"'{column.header}' has {len(found):,} different values in {len(texts):,} rows, so it is a "
            f"measurement and not a class; grade it into at most {MAX_CLASSES} classes, or choose another --label"
        )
    if len(found) < 2:
        raise UserError(f"every row of '{column.header}' is '{found[0]}'; add rows of another class")
    if not levels:
        return tuple(found)
    by_case = {text.casefold(): text for text in found}
    labels = tuple(level if level in found else by_case.get(level.casefold(), level) for level in levels)
    if len(set(labels)) < len(labels):
        raise UserError("--levels names a level twice; name each once, from the safest to the most severe")
    for text in found:
        if text not in labels:
            raise UserError(
                f"'{column.header}' has the label '{text}', which --levels lacks; add it there, or mend those rows"
            )
    return labels
