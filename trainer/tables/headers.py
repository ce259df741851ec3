"""Finding the header among title, group and unit rows, and reading names and units from it."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from edge.errors import UserError
from edge.units import SPELLINGS, usual_unit
from trainer.tables.cells import NO_NUMBER, tidy
from trainer.tables.grid import SAMPLE_ROWS, Row

OTHER_UNITS = "% ° m mm km s ms min h V mV mA Pa hPa kPa MPa bar mbar kg g J W Hz Ω ohm - —".split()
# A number or a time, and perhaps a unit.
VALUE = re.compile(r"[+\-]?[.,]?\d[\d.,:/ +\-eETZ'’]*[^\d()\[\]#]{0,5}")
BRACKETED_UNIT = re.compile(r"(.*?)[\s_]*[(\[【]\s*([^()\[\]]*?)\s*[)\]】]")
TRAILING_UNIT = re.compile(r"(.+?)[\s_/,]+(%.*|vol ?%|ppm|ppb|°[CF]|m/s|[kMh]Pa)|(.+?)(%)", re.IGNORECASE)


class Layout(NamedTuple):
    headers: list[str] | None
    body: list[Row]
    skipped: list[Row]


def is_unit(text: str) -> bool:
    per_something = re.fullmatch(r"[A-Za-zμ]{1,3}\d?/[a-z]{1,3}\d?", text)
    return text in OTHER_UNITS or usual_unit(text, "") in SPELLINGS or bool(per_something)


def split_header(header: str) -> tuple[str, str]:
    """Split a header into its name and unit: 'Wind speed (m/s)' gives 'Wind speed' and 'm/s'."""
    header = tidy(header)
    inner = re.fullmatch(r"(.+?)[(\[]([^()\[\]]+)[)\]]([^()\[\]]+)", header)
    if inner and is_unit(inner[2]):
        return inner[1] + " " + inner[3], inner[2]
    found = BRACKETED_UNIT.fullmatch(header) or TRAILING_UNIT.fullmatch(header)
    parts = [part for part in found.groups() if part] if found else []
    return (parts[0], parts[1]) if len(parts) == 2 else (header, "")


def find_layout(rows: list[Row], header_row: int | None) -> Layout:
    """Split the rows into the header, the body, and those above the table. A `header_row` of 0 means none."""
    if header_row:
        at = next((index for index, row in enumerate(rows) if row.number == header_row), None)
        if at is None:
            raise UserError(f"row {header_row} is empty; give the --header-row that holds the names")
    else:
        at = None if header_row == 0 else _header_index(rows[:SAMPLE_ROWS])
        if at is not None:
            at = [row.cells for row in rows[: at + 1]].index(rows[at].cells)  # the first, if it is repeated
    if at is None:
        width = Counter(len(row.cells) for row in rows[:SAMPLE_ROWS]).most_common(1)[0][0]
        start = next(index for index, row in enumerate(rows) if len(row.cells) == width)
        return Layout(None, rows[start:], rows[:start])
    headers = [cell.strip() for cell in rows[at].cells]
    top, start = at, at + 1  # of the heading, and of the body
    if rows[start:] and _is_units_row(rows[start]):
        _add_units(headers, _units(rows[start]))
        start += 1
    elif at and len(rows[at - 1].cells) == len(headers) and _is_units_row(rows[at - 1]):
        # Above the names, a text in brackets may be a title.
        units = [unit if is_unit(tidy(unit)) else "" for unit in _units(rows[at - 1])]
        _add_units(headers, units)
        if any(units):
            top -= 1
    heading = [row.cells for row in rows[top:start]]  # a logger prints it again whenever it restarts
    return Layout(headers, [row for row in rows[start:] if row.cells not in heading], rows[:top])


def _units(row: Row) -> list[str]:
    return [cell.strip(" ()[]-—") for cell in row.cells]


def _add_units(headers: list[str], units: list[str]) -> None:
    for index, unit in enumerate(units[: len(headers)]):
        if unit and not split_header(headers[index])[1]:
            headers[index] += f" ({unit})"


def _filled(row: Row) -> list[str]:
    return [cell for cell in map(tidy, row.cells) if cell]


def _is_units_row(row: Row) -> bool:
    cells = _filled(row)
    if any(map(VALUE.fullmatch, cells)):
        return False
    units = [cell for cell in cells if is_unit(cell) or cell[0] + cell[-1] in ("()", "[]")]
    return 2 * len(units) >= len(cells) and any(len(unit) > 1 or unit == "%" for unit in units)


def _header_index(rows: Sequence[Row]) -> int | None:
    """Find the last row of names above the first row of values. Titles and group names stand above it."""
    values = [{at for at, cell in enumerate(row.cells) if VALUE.fullmatch(tidy(cell))} for row in rows]
    counts = Counter(at for row in values for at in row)
    width = max(len(_filled(row)) for row in rows)
    numeric = {at for at, count in counts.items() if 2 * count >= max(counts.values())}

    def has_names(at: int) -> bool:
        """Say whether a row looks like names: they differ, unlike a row of ERR, and few are numbers."""
        names = [cell for cell in _filled(rows[at]) if not NO_NUMBER.fullmatch(cell)]
        enough = 2 * len(names) > width or len(names) == width
        few_values = 4 * len(values[at] & numeric) < max(1, len(numeric))
        return enough and few_values and 3 * len(set(names)) > 2 * len(names) and not _is_units_row(rows[at])

    def starts_data(at: int) -> bool:
        return 2 * len(values[at] & numeric) > len(numeric) and not (at + 1 < len(rows) and has_names(at + 1))

    first = next(filter(starts_data, range(len(rows))), None)
    if first is None or max(counts.values()) < len(rows) / 4:  # a table of text
        return next(filter(has_names, range(len(rows))), 0)
    top_is_all_text = first > 0 and not values[0] and len(_filled(rows[0])) == width
    return next(filter(has_names, reversed(range(first))), 0 if top_is_all_text else None)
