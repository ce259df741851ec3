"""Columns that give the unit or the quality of others: finding them, and whose they are."""

import re
from dataclasses import replace
from typing import NamedTuple

import pyarrow.compute as pc

from edge.journal.actions import ACTIONS_HEADER
from edge.quantities import channel_name, slug
from trainer.tables.options import Purpose
from trainer.tables.qualities import QualityColumn, as_quality, quality_stem, stem_of
from trainer.tables.row_units import are_units, with_row_units
from trainer.tables.table import Column, Table

UNIT_NAMES = "units?|uom|eu|eng(?:ineering)?_?units?|unit_of_measure(?:ment)?|jednostka|unidad|einheit|单位"


class Companions(NamedTuple):
    """By the place of each column of readings, where its unit and its qualities are."""

    units: dict[int, int]
    qualities: dict[int, list[QualityColumn]]

    def places(self) -> set[int]:
        """Return the places of the columns that say nothing else."""
        qualities = [quality for each in self.qualities.values() for quality in each]
        return {*self.units.values(), *(quality.place for quality in qualities if quality.is_sure)}

    def attach(self, table: Table) -> Table:
        """Return the table without those columns, and with what they say in the columns of readings."""
        taken = self.places()
        columns = [
            self.complete(table, place, c) for place, c in enumerate(table.columns) if place not in taken
        ]
        return replace(table, columns=columns)

    def complete(self, table: Table, place: int, column: Column) -> Column:
        """Return the column from this place, with its bad readings marked and all its numbers in one unit."""
        if place in self.qualities:
            doubts = pc.coalesce(*(quality.doubts(table) for quality in self.qualities[place]))
            if doubts.null_count < len(doubts):
                earlier = [] if column.doubts is None else [column.doubts]
                column = replace(column, doubts=pc.coalesce(*earlier, doubts))
        if column.values is not None:
            return column
        return with_row_units(
            table, column, table.columns[self.units[place]].cells if place in self.units else None
        )


def find_companions(table: Table, purpose: Purpose, times: list[Column]) -> Companions:
    """Find the columns that give the unit or the quality of others."""
    wanted = table.named([*purpose.names, *table.options.ignore])
    if any(column.header == ACTIONS_HEADER for column in table.columns):
        wanted += table.find_all("state")  # a gateway's own verdict
    candidates = [column for column in table.columns if column not in wanted and not column.unit]
    units = list(filter(_holds_units, candidates))
    named = [column for column in candidates if quality_stem(column) is not None and column not in units]
    qualities = {
        column: quality for column in named if (quality := as_quality(table, column, purpose, bool(times)))
    }
    found = Companions({}, {})
    if not (units or qualities):
        return found
    readings = [c for c in table.columns if c not in (*units, *qualities, *times) and has_readings(c)]
    place = table.columns.index
    for column in units:
        stem = stem_of(column.name, UNIT_NAMES)
        owners = named_by(stem, readings) if stem else _neighbour(table, column, units, readings)
        if len(units) == 1 and not stem:
            owners += [reading for reading in readings if reading.name == "value"]
        found.units.update(dict.fromkeys(map(place, owners), place(column)))
    for column, marks in qualities.items():
        alike = [other for other in qualities if _unnumbered(other) == _unnumbered(column)]
        if stem := quality_stem(column):
            owners = named_by(stem, readings)
        else:
            owners = _neighbour(table, column, alike, readings) if len(alike) > 1 else readings
        for reading in owners:
            found.qualities.setdefault(place(reading), []).append(marks)
        if owners and purpose.training:
            table.notify(
                f"'{column.header}' says which readings are good; if it is an input, give --category"
            )
    return found


def _unnumbered(column: Column) -> str:
    return column.name.rstrip("_0123456789")


def _holds_units(column: Column) -> bool:
    stem = stem_of(column.name, UNIT_NAMES)
    if stem is None and not column.header.startswith("column_"):
        return False
    if not column.sample:
        return stem == ""
    return are_units([cell.strip("[]()") for cell in column.sample])


def has_readings(column: Column) -> bool:
    """Return whether the column has a number, perhaps with a unit after it, or is empty."""
    return column.holds_numbers or any(re.match(r"[<>+-]?\d[\d.,]* ?\D*$", cell) for cell in column.sample)


def named_by(stem: str, readings: list[Column]) -> list[Column]:
    """Return the columns that a stem such as ch4 names: CH4, or else CH4.Value."""
    exact = [c for c in readings if c.name == channel_name(stem) or slug(c.header) == stem]
    return exact or [c for c in readings if f"_{stem}_" in f"_{slug(c.header)}_"]


def _neighbour(table: Table, column: Column, alike: list[Column], readings: list[Column]) -> list[Column]:
    """Return the reading on the column's left, or on its right if the first of those alike has none on its left."""
    place = table.columns.index
    left = [reading for reading in readings if place(reading) < place(column)]
    if readings and place(readings[0]) < place(alike[0]):
        return left[-1:]
    return [reading for reading in readings if reading not in left][:1]
