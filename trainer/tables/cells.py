"""Numbers as people write them: decimal commas, thousands separators, and marks for 'no value'."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from edge.errors import UserError
from edge.model.card import Floats

EMPTY = re.compile(r"|#[A-Z/0_!?¡¿.]+|#+|n/a|nan", re.IGNORECASE)
NO_NUMBER = re.compile(
    EMPTY.pattern + r"|na|n\.?d\.?|null|none|-+|\?|[+-]?inf(inity)?|[<>≤≥].*", re.IGNORECASE
)

_WHOLE = r"[+-]?(\d+|[1-9]\d{0,2}((?P<group>[%s ’'])\d{3})((?P=group)\d{3})*)"
_NUMBER = rf"({_WHOLE}([%s]\d*)?|[+-]?[%s]\d+)([eE][+-]?\d+)?"
WITH_DECIMAL_MARK = {
    ".": re.compile(_NUMBER % (",", ".", ".")),
    ",": re.compile(_NUMBER % (".", ",", ",")),
}


def tidy(cell: str) -> str:
    """Return the cell with full-width characters and minus signs made plain, and no spaces around it."""
    return unicodedata.normalize("NFKC", cell).replace("−", "-").strip()


def plain_number(text: str) -> str:
    """Drop a whole number's decimals, so that '3.0' and '3,00' are the category '3'."""
    return re.sub(r"\A(-?\d+)[.,]0{1,2}\Z", r"\1", text)


def readings(cell: str) -> dict[str, float]:
    """Return what a cell means under each decimal mark that fits it."""
    return {
        mark: float(re.sub(rf"[^\deE+\-{mark}]", "", cell).replace(",", "."))
        for mark, pattern in WITH_DECIMAL_MARK.items()
        if pattern.fullmatch(cell)
    }


def decimal_mark(cells: Iterable[str], point_by_default: bool) -> str | None:
    """Return the one mark that the table's unambiguous numbers use, if there is one."""
    meanings = {cell: readings(cell) for cell in map(tidy, set(cells))}
    numbers = {cell: found for cell, found in meanings.items() if found}
    marks = {next(iter(found)) for found in numbers.values() if len(found) == 1}
    if not marks and point_by_default and not any("," in cell for cell in numbers):
        return "."
    return marks.pop() if len(marks) == 1 else None


def parse_numbers(cells: Sequence[str], rows: Sequence[int], mark: str | None, unit: str = "") -> Floats:
    """Return each cell's number, or NaN where it holds none. `unit` may stand after a number."""
    joined = "\0".join(cells)
    if mark and "_" not in joined and (mark == "." or "." not in joined):
        with suppress(ValueError):
            return np.array(cells if mark == "." else joined.replace(",", ".").split("\0"), dtype=float)
    values = {}
    for cell in dict.fromkeys(cells):
        found = readings(tidy(cell).removesuffix(unit).rstrip())
        if len(set(found.values())) > 1 and mark is None:
            raise UserError(
                f"row {rows[cells.index(cell)]}: '{cell}' may be {found['.']:g} or {found[',']:g}; "
                "give --decimal point or --decimal comma"
            )
        values[cell] = found.get(mark or "", next(iter(found.values()), np.nan))
    return np.array([values[cell] for cell in cells], dtype=float)
