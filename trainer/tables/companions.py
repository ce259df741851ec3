"""Units and qualities that stand beside the readings: in columns of their own, or after each number."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from edge.errors import UserError
from edge.quantities import channel_name, slug
from edge.units import conversion, usual_unit
from trainer.tables import cells
from trainer.tables.cells import Cells
from trainer.tables.files.headers import is_unit
from trainer.tables.options import Purpose
from trainer.tables.table import Column, Table

UNIT_NAMES = "units?|uom|eu|eng(?:ineering)?_?units?|jednostka|unidad|einheit|单位"
QUALITY_NAMES = "quality(?:_?code)?|qual|q|jakosc|calidad|质量|品质"
STATUS_NAMES = "status(?:_?code)?|flags?|qc|qa|estado|状态"
VALIDITY_NAMES = "valid|validity|is_valid"
# An alarm is no fault of the reading. 192 to 195 are OPC's codes for good; its 216 is a value forced by hand.
GOOD = re.compile(
    r"(good|ok|normal|valid|healthy|online|(high_|low_|pre_?)?(alarm|warning|alert)|high|low|hi|lo|hihi|lolo)"
    r"(?!.*(override|fault|fail))(_.*|\d)?|19[2-5]|dobra|dobry|bueno|buena|正常|良好|好|报警|预警|超限|断电|"
)
BAD = re.compile(
    r"bad|uncertain|questionable|suspect|fault|fail|err|invalid|offline|comm|time_?out|stale|calib|maint|warm"
    r"|no_?data|not_|missing|(over|under)_?range|故障|断线|异常|标校|调校|无效|超量程|blad|awaria"
)
NUMBER_AND_UNIT = r"^\s*(?P<number>[<>≤≥+\-−]?[\d.,' ]*\d)[\s\x{a0}]*(?P<unit>[^\d\s.,eE].*?)?\s*$"


class Companions(NamedTuple):
    """For each column of readings, the place of the column that gives its unit, and of those that give its quality."""

    units: dict[int, int]
    qualities: dict[int, list[int]]

    def places(self) -> set[int]:
        return {*self.units.values(), *(place for places in self.qualities.values() for place in places)}

    def attach(self, table: Table) -> Table:
        """Return the table without these columns, and with what they say in the columns of readings."""
        taken = self.places()
        columns = [
            with_companions(table, column, *self.of(table, place))
            for place, column in enumerate(table.columns)
            if place not in taken
        ]
        return replace(table, columns=columns)

    def of(self, table: Table, place: int) -> tuple[Cells | None, list[Column]]:
        """Return the units and the qualities of the column at this place."""
        units = table.columns[self.units[place]].cells if place in self.units else None
        return units, [table.columns[each] for each in self.qualities.get(place, [])]


def find_companions(table: Table, purpose: Purpose, times: list[Column]) -> Companions:
    """Find the columns that give the unit or the quality of others, and tell the user of them."""
    wanted = table.named([*purpose.names, *table.options.ignore])
    candidates = [column for column in table.columns if column not in wanted and not column.unit]
    units = [column for column in candidates if _holds_units(column)]
    qualities = [column for column in candidates if _quality_stem(column) is not None and column not in units]
    if not (units or qualities):
        return Companions({}, {})
    others = [*units, *qualities, *times]
    readings = [column for column in table.columns if column not in others and has_readings(column)]
    place = table.columns.index
    found = Companions({}, {})
    for column in units:
        stem = _stem(column, UNIT_NAMES)
        for reading in _named(stem, readings) if stem else _neighbour(table, column, units, readings):
            found.units[place(reading)] = place(column)
    bare = [column for column in qualities if not _quality_stem(column)]
    for column in qualities:
        if stem := _quality_stem(column):
            owners = _named(stem, readings)
        else:
            owners = _neighbour(table, column, bare, readings) if len(bare) > 1 else readings
        if owners and _is_quality(table, column, purpose, has_one_owner=bool(stem) or len(readings) == 1):
            for reading in owners:
                found.qualities.setdefault(place(reading), []).append(place(column))
            if purpose.training:
                table.notify(
                    f"'{column.header}' says which readings are good; if it is an input, give --category"
                )
    return found


def _stem(column: Column, names: str) -> str | None:
    """Return what is left of a name such as ch4_unit without its word from `names`, or None if it has none."""
    word = rf"(?:{names})"
    end = r"(?:_\d+)?" if column.name.count("_") < 2 else ""  # pandas saves a second Unit as Unit.1
    patterns = [rf"(){word}{end}", rf"(.+?)(?:_|(?<=\d)|(?<=[^\0-\x7f])){word}", rf"{word}_(.+)"]
    found = next(filter(None, (re.fullmatch(pattern, column.name) for pattern in patterns)), None)
    return found[1] if found else None


def _quality_stem(column: Column) -> str | None:
    return _stem(column, "|".join([QUALITY_NAMES, STATUS_NAMES, VALIDITY_NAMES]))


def _holds_units(column: Column) -> bool:
    if column.holds_numbers:
        return not column.sample and _stem(column, UNIT_NAMES) == ""
    units = [cell for cell in column.sample if is_unit(cell.strip("[]()"))]
    if _stem(column, UNIT_NAMES) is not None:
        return bool(units)
    return column.header.startswith("column_") and len(units) == len(column.sample) and len(max(units)) != 1


def has_readings(column: Column) -> bool:
    """Return whether the column has a number, perhaps with a unit after it, or is empty."""
    return column.holds_numbers or any(re.match(r"[<>+-]?\d[\d.,]* ?\D*$", cell) for cell in column.sample)


def _named(stem: str, readings: list[Column]) -> list[Column]:
    """Return the columns that a stem such as ch4 names: CH4, or else CH4.Value."""
    exact = [c for c in readings if c.name == channel_name(stem) or slug(c.header) == stem]
    return exact or [c for c in readings if slug(c.header).startswith(stem + "_")]


def _neighbour(table: Table, column: Column, alike: list[Column], readings: list[Column]) -> list[Column]:
    """Return the reading on the column's left, or on its right if the first of those alike has none on its left."""
    place = table.columns.index
    left = [reading for reading in readings if place(reading) < place(column)]
    if readings and place(readings[0]) < place(alike[0]):
        return left[-1:]
    return [reading for reading in readings if reading not in left][:1]


def _is_quality(table: Table, column: Column, purpose: Purpose, has_one_owner: bool) -> bool:
    """Return whether a column with a quality's name is one. Where the name is not enough, its words must show it."""
    words = list(map(slug, column.sample))
    if words and not _quality_stem(column) and set(words) <= set(map(slug, purpose.labels)):
        return False
    good = list(map(slug, table.options.good))
    known = [word for word in words if GOOD.fullmatch(word) or BAD.search(word) or word in good]
    if 2 * len(known) > len(words) or "192" in words:
        return True
    is_in_words = _stem(column, QUALITY_NAMES) is not None and not (words and column.holds_numbers)
    return not purpose.training and (is_in_words or has_one_owner or not words)


def with_companions(table: Table, column: Column, units: Cells | None, qualities: Sequence[Column]) -> Column:
    """Return the column with its bad readings marked, and with all its numbers in one unit."""
    if qualities:
        doubts = pc.coalesce(*(_doubts(quality, table.options.good) for quality in qualities))
        if doubts.null_count < len(doubts):
            column = replace(column, doubts=doubts)
    numbers = column
    if _has_units_in_cells(column):
        parts = pc.extract_regex(column.cells, NUMBER_AND_UNIT).flatten()
        numbers = replace(column, cells=parts[0])
        units = (
            parts[1] if units is None else pc.if_else(pc.equal(parts[1], ""), cells.as_text(units), parts[1])
        )
    return column if units is None else _in_one_unit(table, column, numbers, units)


def _doubts(quality: Column, also_good: Sequence[str]) -> Cells:
    """Return the mark of each reading that is not good. One that is not understood is not good."""
    good = {slug(cells.plain_number(text)) for text in also_good}
    if _stem(quality, VALIDITY_NAMES) is not None:
        good |= {"1", "true", "yes", "y"}
    elif _stem(quality, STATUS_NAMES) is not None and "192" not in quality.sample:
        good |= {"0", "false"}

    def is_bad(text: str) -> bool:
        word = slug(cells.plain_number(text.strip()))
        return word not in good and not (GOOD.fullmatch(word) and (word or text.strip() in ("", "-")))

    return pc.if_else(cells.map_distinct(quality.cells, is_bad, bool), cells.as_text(quality.cells), None)


def _has_units_in_cells(column: Column) -> bool:
    if not cells.is_text(column.cells) or column.header.startswith("# "):
        return False
    found = [re.fullmatch(r"[+-]?[\d.,' ]*\d\s*([^\d\s.,eE+/:-].*)?", cell) for cell in column.sample]
    units = {match[1] for match in found if match and match[1]}
    has_a_unit = any(is_unit(unit) or unit == column.unit for unit in units)
    return has_a_unit and 2 * sum(map(bool, found)) > len(found)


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
