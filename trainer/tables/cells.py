"""A column's cells, and numbers as people write them: decimal commas, thousands, and marks for 'no value'."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from edge.errors import UserError
from edge.model.card import Floats

# Text from a text file or a workbook, and any type from Parquet. An empty cell is null.
Cells: TypeAlias = pa.Array

EMPTY = re.compile(r"|#[A-Z/0_!?¡¿.]+|#+|n/a|nan", re.IGNORECASE)
NO_NUMBER = re.compile(
    EMPTY.pattern + r"|na|n\.?d\.?|null|none|-+|\?|[+-]?inf(inity)?|[<>≤≥].*", re.IGNORECASE
)


def _number_pattern(mark: str, thousands: str) -> str:
    groups = "|".join(rf"(?:[{separator}]\d{{3}})+" for separator in thousands)
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{groups}))"
    return rf"^(?:[+-] *)?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?$"


WITH_DECIMAL_MARK = {".": _number_pattern(".", ", ’'"), ",": _number_pattern(",", ". ’'")}
NUMBER = re.compile("|".join(WITH_DECIMAL_MARK.values()))
# By the decimal mark, the numbers that pyarrow can read once that mark is a point.
PLAIN = {mark: rf"^[+-]?\d+(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?$" for mark in ".,"} | {None: r"^[+-]?\d+$"}


class UnclearNumber(UserError):
    """A cell such as 1,234, in a table that does not show its decimal mark."""

    def __init__(self, message: str, cell: str = "") -> None:
        super().__init__(message)
        self.cell = cell


def tidy(cell: str) -> str:
    """Return the cell with full-width characters and minus signs made plain, and no spaces around it."""
    if cell.isascii():
        return cell.strip()
    return unicodedata.normalize("NFKC", cell).replace("−", "-").strip()


def plain_number(text: str) -> str:
    """Drop a whole number's decimals, so that '3.0' and '3,00' are the category '3'."""
    return re.sub(r"\A(-?\d+)[.,]0{1,2}\Z", r"\1", text)


def is_text(cells: Cells) -> bool:
    """Return whether the cells are text."""
    return pa.types.is_string(cells.type)


def as_text(cells: Cells) -> Cells:
    """Return the cells as text, with '' for an empty one."""
    return cells.cast(pa.string()).fill_null("")


def flags(answers: Cells) -> np.ndarray:
    """Return pyarrow's answers for some cells as an array. The answer for an empty cell is no."""
    return answers.fill_null(False).to_numpy(zero_copy_only=False)


def spread(cells: Cells, count: int) -> Cells:
    """Return up to `count` cells that are not empty, from all over the column."""
    filled = cells.drop_null()
    return filled.take(np.arange(0, len(filled), 1 + len(filled) // count))


def most_match(pattern: re.Pattern[str], texts: list[str]) -> bool:
    """Return whether the pattern matches the start of more than half of the texts."""
    half = len(texts) // 2 + 1
    count = sum(map(bool, map(pattern.match, texts[:half])))
    if 0 < count < half:  # or else the rest cannot change the answer
        count += sum(map(bool, map(pattern.match, texts[half:])))
    return count >= half


def map_distinct(cells: Cells, function: Callable[[str], Any], dtype: Any) -> np.ndarray:
    """Return the function's result for each cell's text. It is called only once for each different text."""
    coded = as_text(cells).dictionary_encode()
    results = np.array([function(text) for text in coded.dictionary.to_pylist()], dtype=dtype)
    return results[coded.indices.to_numpy()]


def decimal_mark(columns: Iterable[Cells], point_by_default: bool) -> str | None:
    """Return the one mark that the unambiguous numbers in these columns of text use, if there is one."""
    columns = list(columns)
    sample = pa.concat_arrays([spread(cells, 1 + 20_000 // len(columns)) for cells in columns])
    sample = pc.utf8_trim_whitespace(pc.utf8_normalize(sample.unique(), "NFKC"))
    point, comma = (flags(pc.match_substring_regex(sample, WITH_DECIMAL_MARK[mark])) for mark in ".,")
    marks = [mark for mark, shown in ((".", point & ~comma), (",", comma & ~point)) if shown.any()]
    if not marks and point_by_default and not np.any(comma & flags(pc.match_substring(sample, ","))):
        return "."
    return marks[0] if len(marks) == 1 else None


def parse_numbers(cells: Cells, mark: str | None) -> Floats:
    """Return each cell's number, or NaN where it holds none."""
    if pa.types.is_float64(cells.type) or pa.types.is_integer(cells.type):
        return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    # A float32 goes by its text too. Otherwise 0.7 would be 0.69999999, and below a limit of 0.7.
    cells = cells.cast(pa.string())
    if mark == ".":
        with suppress(pa.ArrowInvalid):
            return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    is_plain = pc.match_substring_regex(cells, PLAIN[mark])
    plain = pc.replace_substring(pc.if_else(is_plain, cells, None), ",", ".")
    values = plain.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    others = flags(pc.invert(is_plain))
    values[others] = map_distinct(cells.filter(others), lambda cell: parse_number(cell, mark), float)
    return values


def parse_number(cell: str, mark: str | None) -> float:
    """Return a cell's number, or NaN. `mark` decides only where both decimal marks fit."""
    text = tidy(cell)
    found = {
        each: float(re.sub(rf"[^\deE+\-{each}]", "", text).replace(",", "."))
        for each, pattern in WITH_DECIMAL_MARK.items()
        if re.match(pattern, text)
    }
    if mark is None and len(set(found.values())) > 1:
        cure = "give --decimal point or --decimal comma"
        raise UnclearNumber(f"'{cell}' may be {found['.']:g} or {found[',']:g}; {cure}", cell)
    return found.get(mark or "", next(iter(found.values()), np.nan))
