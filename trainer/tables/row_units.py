"""Units that stand beside each number: in its own cell, or in a column of units."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from edge.errors import UserError
from edge.units import conversion, usual_unit
from trainer.tables import cells
from trainer.tables.cells import Cells
from trainer.tables.files.headers import is_unit
from trainer.tables.table import Column, Table

NUMBER_AND_UNIT = (
    r"^\s*(?P<number>[<>≤≥+\-−]?[\d.,' ]*\d(?:[eE][+-]?\d+)?)[\s\x{a0}]*(?P<unit>[^\d\s.,eE].*?)?\s*$"
)
READING = re.compile(r"[+-]?[\d.,' ]*\d([eE][+-]?\d+)?\s*(?P<unit>[^\d\s.,eE+/:-].*)?")


def with_row_units(table: Table, column: Column, units: Cells | None) -> Column:
    """Return the column with all its numbers in one unit, if its cells or `units` give one for each row."""
    numbers = column
    if _has_units_in_cells(column):
        bare, written = pc.extract_regex(column.cells, NUMBER_AND_UNIT).flatten()
        numbers = replace(column, cells=bare)
        units = written if units is None else pc.if_else(pc.equal(written, ""), cells.as_text(units), written)
    return column if units is None else _in_one_unit(table, column, numbers, units)


def _has_units_in_cells(column: Column) -> bool:
    if not cells.is_text(column.cells) or column.header.startswith("# "):
        return False
    if not cells.flags(pc.match_substring_regex(column.spread, r"[^\d.,: +-]")).any():
        return False  # the usual case, and far quicker to tell
    found = [match for cell in column.sample if (match := READING.fullmatch(cell))]
    units = [match["unit"] for match in found if match["unit"]]
    is_one_unit = len(set(units)) == 1 and (is_unit(units[0]) or units[0] == column.unit)
    return 2 * len(found) > len(column.sample) and (is_one_unit or are_units(units))


def are_units(texts: list[str]) -> bool:
    """Return whether texts are units. Single letters are not enough, since they may name seams or sections."""
    known = {text for text in set(texts) if is_unit(text) and (len(text) > 1 or text == "%")}
    return 4 * sum(text in known for text in texts) > len(texts)


def _in_one_unit(table: Table, column: Column, numbers: Column, units: Cells) -> Column:
    """Convert each number from the unit beside it to the column's, or else to the commonest."""
    coded = cells.as_text(units).dictionary_encode()
    codes = coded.indices.to_numpy()
    try:
        values = numbers.numbers(table.options.missing).copy()
        written = [usual_unit(text.strip(" []()-"), column.name) for text in coded.dictionary.to_pylist()]
    except UserError as error:
        return replace(column, problem=column.problem or f"column '{column.header}': {error}")
    counts = np.bincount(codes[~np.isnan(values)], minlength=len(written))
    stated = [written[code] for code in np.argsort(-counts, kind="stable") if written[code] and counts[code]]
    unit = column.unit or next(iter(stated), "")
    if (
        stated
        and unit not in stated
        and not replace(table, columns=[column]).named(list(table.options.units))
    ):
        problem = f"'{column.header}' is in {unit} by its header, and in {stated[0]} by its rows"
        return replace(
            column, problem=f"{problem}; give --unit {column.name}={stated[0]} if the rows are right"
        )
    texts = column.cells
    for code, own in enumerate(written):
        if counts[code] and own != unit and (own or len(set(stated)) > 1):
            rows = codes == code
            converted = np.full(rows.sum(), np.nan)
            with suppress(UserError):
                converted = conversion(own, unit).array(values[rows])
                table.notify(f"'{column.header}' has readings in {own}, which are converted to {unit}")
            values[rows] = converted
            if numbers is column:  # so that a notice shows the unit
                with_unit = pc.binary_join_element_wise(texts.cast(pa.string()), own, " ")
                texts = pc.if_else(rows, with_unit, texts.cast(pa.string()))
    return replace(column, unit=unit, cells=texts, values=values)
