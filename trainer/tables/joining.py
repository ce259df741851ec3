"""Making one table of several: one below another, or side by side in time."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from edge.errors import UserError
from edge.model.card import Floats, Ints
from trainer.tables import cells
from trainer.tables.table import Column, Table, in_unit

Key = tuple[str, int]  # a column's name, and how many before it have that name


def by_key(columns: Sequence[Column]) -> dict[Key, Column]:
    """Return the columns by what makes them the same column in another file."""
    seen: Counter[str] = Counter()
    found = {}
    for column in columns:
        found[column.name, seen[column.name]] = column
        seen[column.name] += 1
    return found


def emptied(column: Column, rows: int) -> Column:
    """Return a column like this one, for rows in which its channel was not sampled."""
    empty = pa.nulls(rows, column.cells.type)
    return replace(column, cells=empty, values=None, doubts=None, row_numbers=None, problem="", own_rows=True)


def stacked(tables: Sequence[Table]) -> Table:
    """Return the tables' rows, one table below another. Columns are matched by name, and units are converted."""
    if len(tables) == 1:
        return tables[0]
    keyed = [by_key(table.columns) for table in tables]
    every = {key: column for columns in keyed for key, column in columns.items()}
    columns = [
        _stacked_column(
            [own.get(key) or emptied(column, len(table)) for own, table in zip(keyed, tables, strict=True)],
            tables,
        )
        for key, column in every.items()
    ]
    times = [table.times for table in tables if table.times is not None]
    return replace(
        tables[0],
        columns=columns,
        row_numbers=np.concatenate([table.row_numbers for table in tables]),
        times=np.concatenate(times) if times else None,
        rearranged=any(table.rearranged for table in tables),
    )


def _stacked_column(parts: list[Column], tables: Sequence[Table]) -> Column:
    filled = [part for part in parts if part.cells.null_count < len(part.cells)] or parts
    column = next((part for part in filled if part.unit), filled[0])
    if any(part.own_rows for part in filled):
        parts = list(map(_with_gaps_marked, parts))
    kind = column.cells.type if all(part.cells.type == column.cells.type for part in parts) else pa.string()
    joined = replace(
        column,
        cells=pa.concat_arrays([part.cells.cast(kind) for part in parts]),
        values=None,
        own_rows=any(part.own_rows for part in filled),
        problem=next((part.problem for part in parts if part.problem), ""),
    )
    if any(part.doubts is not None for part in parts):
        doubts = [pa.nulls(len(p.cells), pa.string()) if p.doubts is None else p.doubts for p in parts]
        joined = replace(joined, doubts=pa.concat_arrays(doubts))
    if any(part.row_numbers is not None for part in parts):
        numbers = [table.rows_of(part) for part, table in zip(parts, tables, strict=True)]
        joined = replace(joined, row_numbers=np.concatenate(numbers))
    if all((p.unit, p.decimal, p.values is None) == (column.unit, column.decimal, True) for p in filled):
        return joined
    if not column.holds_numbers:
        return joined
    try:
        values = [_numbers_in(part, column, tables[0].options.missing) for part in parts]
    except UserError as error:
        return replace(joined, problem=str(error))
    return replace(joined, values=np.concatenate(values))


def _numbers_in(part: Column, whole: Column, missing: Sequence[str]) -> Floats:
    values = part.numbers(missing)
    if np.isnan(values).all():
        return values
    if whole.unit and not part.unit:
        raise UserError(
            f"'{whole.header}' is in {whole.unit}, but part of the log has '{part.header}' with no unit; "
            f"give --unit {whole.name}=UNIT if all of it is in one"
        )
    return in_unit(part, values, whole.unit)


def _with_gaps_marked(column: Column) -> Column:
    """Return the column with no null in place of a reading that is missing, so that null can mean 'not sampled'."""
    if column.own_rows or not column.cells.null_count:
        return replace(column, own_rows=True)
    if cells.is_text(column.cells) or not column.holds_numbers:
        return replace(column, cells=cells.as_text(column.cells), own_rows=True)
    return replace(column, cells=column.cells.cast(pa.float64(), safe=False).fill_null(np.nan), own_rows=True)


def side_by_side(tables: Sequence[Table]) -> Table:
    """Return one row for each time in any of the tables, each of which is in order of time.

    A table with two rows at one time gives two rows. Each column is empty where its own table has no row.
    """
    times, places = _rows_in_time([table.known_times for table in tables])
    numbers = np.zeros(len(times), dtype=np.int64)
    found: dict[Key, list[Column]] = defaultdict(list)
    for table, rows in zip(tables[::-1], places[::-1], strict=True):
        numbers[rows] = table.row_numbers
    for table, rows in zip(tables, places, strict=True):
        own = np.full(len(times), -1)
        own[rows] = np.arange(len(table))
        for key, column in by_key(table.columns).items():
            numbered = replace(_with_gaps_marked(column), row_numbers=table.row_numbers)
            found[key].append(numbered.take(own))
    stamps = pa.array(np.round(times * 1e6).astype("datetime64[us]"))
    merged = Table(
        [Column("time", "time", "", stamps)], numbers, tables[0].options, tables[0].notices, times, True
    )
    merged.columns += [_one_of(merged, versions) for versions in found.values()]
    return merged


def _rows_in_time(times: list[Floats]) -> tuple[Floats, list[Ints]]:
    """Return the time of each row of the whole, and for each table the rows that its own become."""
    moments = np.unique(np.concatenate(times))
    places = [np.searchsorted(moments, own) for own in times]
    rows_at = np.max([np.bincount(own, minlength=len(moments)) for own in places], axis=0)
    first_row = np.cumsum(rows_at) - rows_at
    repeats = [np.arange(len(own)) - np.searchsorted(own, own) for own in places]
    rows = [first_row[own] + repeat for own, repeat in zip(places, repeats, strict=True)]
    return np.repeat(moments, rows_at), rows


def _one_of(table: Table, versions: list[Column]) -> Column:
    """Return one column from those that several files give. Where they overlap in time, they must be the same."""
    column = versions[0]
    for other in versions[1:]:
        ours, theirs = (cells.flags(each.cells.is_valid()) for each in (column, other))
        overlap = _span(ours) & _span(theirs)
        same = cells.flags(pc.equal(cells.as_text(column.cells), cells.as_text(other.cells)))
        both = _stacked_column([column, other], [table, table])
        if np.any(overlap & ~same):
            first = int(np.argmax(overlap & ~same))
            pair = [
                table.rows_of(each)[first:][has[first:]][0] for each, has in ((column, ours), (other, theirs))
            ]
            where = " and ".join(table.notices.rows_text([number]) for number in pair)
            problem = f"{where} give different readings of '{column.header}' for the same stretch of time"
            both = replace(both, problem=f"{problem}; give the logs of one place only, and each time once")
        else:
            table.notices.gather(
                "skipped", table.rows_of(other)[ours & theirs], ": an earlier file has the same"
            )
        column = both.take(np.arange(len(table)) + np.where(ours, 0, len(table)))
    return column


def _span(has: np.ndarray) -> np.ndarray:
    """Return which rows lie from the first whose flag is set to the last."""
    return np.maximum.accumulate(has) & np.maximum.accumulate(has[::-1])[::-1]
