"""A historian's long form: each row has a time, a tag and its value. Each tag becomes a column."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from edge.quantities import known_quantity, quantity_in
from trainer.tables import cells
from trainer.tables.columns import as_the_user_says, column_from, with_unit
from trainer.tables.companions import Companions, has_readings
from trainer.tables.joining import emptied
from trainer.tables.options import Purpose
from trainer.tables.table import Column, Table
from trainer.tables.time.columns import joined

VALUE_NAMES = """
    value val reading result pv measured_value tag_value tagvalue varvalue concentration
    wartosc odczyt valor wert messwert 值 数值 监测值 测量值 实时值 测点值
""".split()
# Those that say what was measured come before those that say where.
TAG_NAMES = """
    tag tagname tag_name field parameter parameter_name param variable varname variable_name gas quantity metric
    measurand series channel channel_name signal sensor sensor_name point point_name name item measurement type
    sensor_type tag_id tagid sensor_id point_id entity_id topic czujnik parametr nazwa etiqueta
    测点 测点名称 传感器 传感器名称 传感器类型 参数 名称 测点编号
""".split()
PLACE_NAME = re.compile(
    r"(location|place|site|area|station|device|node|head|detector|instrument|monitor|sensor|serial|slave|unit|)_?"
    r"(id|no|number|name|address|)|地点|安装位置|安装地点|(设备|传感器|分站)(编号|名称|号)"
)
MOST_PLACES = 64

Tag = tuple[str, ...]  # the cells that tell one series of readings from another


@dataclass(frozen=True)
class LongForm:
    """The places of the columns in a file in long form."""

    tag_places: list[int]
    # With one column of values, the tag is its header. Otherwise each row has several readings of one place.
    values: dict[int, Column]
    is_named_by_tag: bool
    kept: list[int]  # those that are asked for by name, such as a label
    companions: Companions
    left_out: Sequence[str] = ()  # the headers of the other columns

    def tags(self, block: Table) -> tuple[list[Tag], np.ndarray]:
        """Return the different tags in a block, and each row's index among them."""
        texts = (cells.as_text(block.columns[place].cells) for place in self.tag_places)
        coded = pc.binary_join_element_wise(*texts, "\0").dictionary_encode()
        tags = [tuple(map(str.strip, text.split("\0"))) for text in coded.dictionary.to_pylist()]
        return tags, coded.indices.to_numpy()

    def empty_columns(self, block: Table, prefix: str) -> list[Column]:
        """Return the columns that a tag gives, with no cells. The block brings the user's options."""
        columns = [self._renamed(column, prefix) for column in self.values.values()]
        return as_the_user_says(replace(block, columns=columns)).columns

    def split(self, block: Table, prefixes: Mapping[Tag, str]) -> Iterator[tuple[object, Table]]:
        """Yield each tag with its own rows, and then each column that is kept, with one row for each time."""
        tags, codes = self.tags(block)
        by_tag = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        for tag, rows in zip(tags, by_tag, strict=True):
            if tag in prefixes:
                yield prefixes[tag].casefold(), self._of_tag(block.take(rows), prefixes[tag])
        for place in self.kept:
            yield place, _once_for_each_time(replace(block, columns=[block.columns[place]]))

    def _of_tag(self, rows: Table, prefix: str) -> Table:
        columns = []
        for place in self.values:
            renamed = replace(rows, columns=[self._renamed(rows.columns[place], prefix)])
            for column in as_the_user_says(renamed).columns:
                columns.append(self.companions.complete(rows, place, column))
        return replace(rows, columns=columns)

    def _renamed(self, value: Column, prefix: str) -> Column:
        header = prefix if self.is_named_by_tag else f"{prefix} {value.header}"
        column = column_from(header or "no tag", 0, value.cells, value.decimal)
        return column if column.unit else with_unit(column, value.unit)


def find_long_form(
    first: Table, purpose: Purpose, times: list[Column], companions: Companions
) -> LongForm | None:
    """Return the long form that a file's first block has, or None if each channel has a column of its own."""
    place = first.columns.index
    wanted = first.named(purpose.names)
    taken = [
        *times,
        *first.named(first.options.ignore),
        *(first.columns[each] for each in companions.places()),
    ]
    free = [column for column in first.columns if column not in taken]
    tags = [c for name in TAG_NAMES for c in free if c.name == name and c.sample and c not in wanted]
    if not times or not (tags or purpose.as_log):
        return None
    value = next(
        (c for name in VALUE_NAMES for c in free if c.name == name and c.sample and has_readings(c)), None
    )
    places = [c for c in free if c not in (*tags, *wanted, value) and _may_name_a_place(c)]
    readings = [c for c in free if c not in (*tags, *places) and c.sample and has_readings(c)]
    if value and tags and _is_the_only_value(value, readings, wanted, purpose, times, tags):
        tags += [column for column in places if PLACE_NAME.fullmatch(column.name)]
        kept = list(map(place, wanted)) if purpose.training else []
        left_out = [
            column.header for column in free if column.sample and column not in (value, *wanted, *tags)
        ]
        return LongForm(
            list(map(place, tags)), {place(value): emptied(value, 0)}, True, kept, companions, left_out
        )
    if purpose.as_log and readings and (sharing := places_that_share(first, times, [*tags, *places])):
        values = {place(column): emptied(column, 0) for column in readings}
        return LongForm(list(map(place, sharing)), values, False, [], companions)
    return None


def _is_the_only_value(
    value: Column,
    readings: list[Column],
    wanted: list[Column],
    purpose: Purpose,
    times: list[Column],
    tags: list[Column],
) -> bool:
    """Return whether each row holds just one reading, which is in `value`."""
    if value in wanted:  # as a log, it would mix the tags
        return purpose.as_log and take_turns(times, tags)
    others = [column for column in readings if column is not value]
    if purpose.training:  # where the tag may be a category, and the value one input among others
        others = [column for column in others if column not in wanted]
        has_every_tag_each_time = len(joined([*times, *tags]).unique()) >= 1.9 * len(joined(times).unique())
        if not (has_every_tag_each_time or any(map(quantity_in, set(tags[0].sample)))):
            return False
    return not any(column in wanted or known_quantity(column.name) for column in others)


def _may_name_a_place(column: Column) -> bool:
    """Return whether a column has a place's name and few values, or has words that may be places."""
    if column.unit or not column.sample or column.header.startswith("# "):
        return False
    if PLACE_NAME.fullmatch(column.name):
        most_values = min(MOST_PLACES, len(column.cells) / 4)
        return not column.holds_numbers or len(column.cells.unique()) <= most_values
    return not has_readings(column)


def places_that_share(table: Table, times: list[Column], candidates: list[Column]) -> list[Column]:
    """Return the columns which show that several places or heads share a log, and so would be mixed."""
    sharing = []
    for column in candidates:
        if not 1 < len(column.cells.unique()) <= MOST_PLACES:
            continue
        if is_named_as_a_tag(column):
            shares = take_turns(times, [column])
        else:  # then each time must have a row for each
            shares = len(joined([*times, column]).unique()) == len(table) >= 1.9 * len(joined(times).unique())
        if shares:
            sharing.append(column)
    return sharing


def is_named_as_a_tag(column: Column) -> bool:
    """Return whether a column's name says that it tells sensors or places apart."""
    if column.unit or column.name in ("type", "item", "gas", "unit"):  # which are often labels
        return False
    return column.name in TAG_NAMES or bool(PLACE_NAME.fullmatch(column.name))


def take_turns(times: list[Column], tags: list[Column]) -> bool:
    """Return whether the rows of several tags alternate, or cover the same times."""
    where = joined(tags).dictionary_encode()
    codes = where.indices.to_numpy()
    is_alone = np.diff(codes, prepend=-1).astype(bool) & np.diff(codes, append=-1).astype(bool)
    if np.count_nonzero(is_alone) > len(where.dictionary) > 1:
        return True
    return len(joined([*times, *tags]).unique()) > 1.3 * len(joined(times).unique())


def tag_prefixes(tags: list[Tag]) -> dict[Tag, str]:
    """Return a text for each tag: its first cell, behind those other cells that are needed to tell it apart."""
    places = [0]
    for place in range(1, max(map(len, tags))):
        if len({_text(tag, [*places, place]) for tag in tags}) > len({_text(tag, places) for tag in tags}):
            places.append(place)
    return {tag: _text(tag, places) for tag in tags}


def _text(tag: Tag, places: list[int]) -> str:
    return " ".join(tag[place] for place in reversed(places) if place < len(tag)).strip()


def _once_for_each_time(table: Table) -> Table:
    """Return the first row at each time that has a cell, or else its first row. Each tag's row repeats a label."""
    filled_first = np.argsort(cells.flags(table.columns[0].cells.is_null()), kind="stable")
    return table.take(filled_first[np.unique(table.known_times[filled_first], return_index=True)[1]])
