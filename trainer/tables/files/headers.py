"""Finding the header among title, group and unit rows, and reading names and units from it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from edge.errors import UserError
from edge.units import CONCENTRATIONS, SPELLINGS, usual_unit
from trainer.tables.cells import NO_NUMBER, parse_number, tidy
from trainer.tables.files.source import Row

SAMPLE_ROWS = 200
OTHER_UNITS = (
    "% ° m mm km s ms min h V mV mA Pa hPa kPa MPa bar mbar kg g J W Hz Ω ohm mg/m3 μg/m3 %RH - —".split()
)
# A number or a time, and perhaps a unit.
VALUE = re.compile(r"[+\-]?[.,]?\d[\d.,:/ +\-eETZ'’]*[^\d()\[\]#]{0,5}")
DIGITS_TO_ZERO = str.maketrans("123456789", "0" * 9)
CHARACTER_CODE = re.compile(r"\\u((?!d[89a-f])[0-9a-f]{4})")  # as a console in ASCII writes 瓦
BRACKETED_UNIT = re.compile(r"(.*?)[\s_]*[(\[【]\s*([^()\[\]]*?)\s*[)\]】]")
TRAILING_UNIT = re.compile(r"(.+?)[\s_/,]+(%.*|vol ?%|ppm|ppb|°[CF]|m/s|[kMh]Pa)|(.+?)(%)", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """Where a text file's table begins, and what its columns are called."""

    headers: list[str]  # '' for a column that has none
    above: list[Row]  # titles and the like
    heading: list[Row]  # the names and the units
    first_row: int  # the number of the first row below them
    width: int = 0  # the cells in most rows
    titles: frozenset[str] = frozenset()  # a row that starts so is a title again, perhaps with another date
    start: str = ""  # the date and time from which its times count
    period_s: float | None = None

    @cached_property
    def named(self) -> int:
        """How many cells a row needs, to reach the last column that has a name."""
        return max(
            (place + 1 for place, header in enumerate(self.headers) if header), default=len(self.headers)
        )

    def fits(self, cells: list[str]) -> bool:
        """Return whether a row has a cell for every name, and no value beyond the header."""
        return len(cells) >= self.named and not any(map(str.strip, cells[len(self.headers) :]))


def is_unit(text: str) -> bool:
    per_something = re.fullmatch(r"[A-Za-zμ]{1,3}\d?/[a-z]{1,3}\d?", text)
    return text in OTHER_UNITS or usual_unit(text, "") in SPELLINGS or bool(per_something)


def split_header(header: str) -> tuple[str, str]:
    """Split a header into its name and unit: 'Wind speed (m/s)' gives 'Wind speed' and 'm/s'."""
    header = CHARACTER_CODE.sub(lambda code: chr(int(code[1], 16)), header)
    header = re.sub(r" \(LGR S/N:.*\)$", "", tidy(header))  # a HOBO logger's serial numbers
    inner = re.fullmatch(r"(.+?)[(\[]([^()\[\]]+)[)\]]([^()\[\]]+)", header)
    if inner and is_unit(inner[2]):
        return inner[1] + " " + inner[3], inner[2]
    found = BRACKETED_UNIT.fullmatch(header) or TRAILING_UNIT.fullmatch(header)
    parts = [part for part in found.groups() if part] if found else []
    return (parts[0], parts[1]) if len(parts) == 2 else (header, "")


def find_layout(rows: list[Row], header_row: int | None) -> Layout:
    """Find the layout from a file's first rows that are not blank. A `header_row` of 0 means no header."""
    first_cells = [row.cells[0].strip() for row in rows]
    if header_row:
        at = next((index for index, row in enumerate(rows) if row.number == header_row), None)
        if at is None:
            raise UserError(f"row {header_row} is empty; give the --header-row that holds the names")
        layout = _with_names(rows, at)
    elif header_row is None and first_cells[0] == "TOA5" and len(rows) >= 3:
        layout = _toa5(rows)
    elif header_row is None and first_cells[0] == "LabVIEW Measurement" and "X_Value" in first_cells:
        layout = _labview(rows, first_cells.index("X_Value"))
    elif header_row is None and (at := _header_index(rows)) is not None:
        layout = _with_names(rows, [row.cells for row in rows].index(rows[at].cells))  # the first of repeats
    else:
        layout = _without_names(rows)
    body = [row for row in rows if row.number >= layout.first_row and layout.fits(row.cells)]
    widths = Counter(len(row.cells) for row in body)
    return replace(
        layout, width=max(widths, key=widths.__getitem__, default=layout.named), titles=_titles(layout, body)
    )


def _titles(layout: Layout, body: list[Row]) -> frozenset[str]:
    """Return the words that begin the rows above the table, unless words begin its own rows too."""
    if any(map(_starts_with_a_word, body[:3])):
        return frozenset()
    return frozenset(row.cells[0].strip() for row in layout.above if _starts_with_a_word(row))


def _starts_with_a_word(row: Row) -> bool:
    return bool(re.match(r"\s*[^\d\s+.-]", row.cells[0]))


def _with_names(rows: list[Row], at: int) -> Layout:
    headers = [cell.strip() for cell in rows[at].cells]
    top, end = at, at + 1  # of the heading
    if rows[end:] and _is_units_row(rows[end]):
        _add_units(headers, _units(rows[end]))
        end += 1
    elif rows[end:] and _has_some_units(rows[end]):
        _add_units(headers, [unit if is_unit(tidy(unit)) else "" for unit in _units(rows[end])])
        end += 1
    elif at and len(rows[at - 1].cells) == len(headers) and _is_units_row(rows[at - 1]):
        # Above the names, a text in brackets may be a title.
        units = [unit if is_unit(tidy(unit)) else "" for unit in _units(rows[at - 1])]
        _add_units(headers, units)
        if any(units):
            top -= 1
    is_numbered = (
        row.cells[0] == str(n) and len(row.cells) == len(headers) + 1 for n, row in enumerate(rows[end:], 1)
    )
    if len(rows) > end + 2 and all(is_numbered):
        headers.insert(0, "")  # R gives its row numbers no header
    return Layout(headers, rows[:top], rows[top:end], rows[end - 1].number + 1)


def _without_names(rows: list[Row]) -> Layout:
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    start = next(index for index, row in enumerate(rows) if len(row.cells) == width)
    return Layout([""] * width, rows[:start], [], rows[start].number)


def _toa5(rows: list[Row]) -> Layout:
    """Read a Campbell Scientific logger's four rows: its station, names, units, and how each value was made."""
    headers = [cell.strip() for cell in rows[1].cells]
    _add_units(headers, ["" if unit in ("TS", "RN") else unit for unit in _units(rows[2])])
    heading = [row for row in rows if row.number < rows[0].number + 4]
    for place, made_by in enumerate(heading[-1].cells[: len(headers)]):
        if made_by == "Min" and "min" not in headers[place].lower():
            headers[place] = f"Min {headers[place]}"
    return Layout(headers, [], heading, rows[0].number + 4)


def _labview(rows: list[Row], at: int) -> Layout:
    """Read a LabVIEW measurement file. Each row above its names is a key, with a value for each channel."""
    keys = {row.cells[0]: row.cells for row in rows[:at] if len(row.cells) > 1}
    headers = [{"X_Value": "Time (s)", "Comment": ""}.get(cell, cell.strip()) for cell in rows[at].cells]
    _add_units(headers, keys.get("Y_Unit_Label", []))
    date, clock, x_columns, step = (
        keys.get(key, ["", ""])[1] for key in ("Date", "Time", "X_Columns", "Delta_X")
    )
    period_s = parse_number(step, ".")
    return Layout(
        headers,
        rows[:at],
        [rows[at]],
        rows[at].number + 1,
        start=f"{date} {clock[:15]}".strip(),
        period_s=period_s if x_columns == "No" and period_s > 0 else None,
    )


def _units(row: Row) -> list[str]:
    return [cell.strip(" ()[]-—") for cell in row.cells]


def _add_units(headers: list[str], units: list[str]) -> None:
    for index, unit in enumerate(units[: len(headers)]):
        title, own = split_header(headers[index])
        if unit and not own:
            headers[index] += f" ({unit})"
        elif own == "%" and usual_unit(unit, "") == "%LEL":
            headers[index] = f"{title} (%LEL)"


def _filled(row: Row) -> list[str]:
    return [cell for cell in map(tidy, row.cells) if cell]


def _is_units_row(row: Row) -> bool:
    cells = _filled(row)
    if any(map(VALUE.fullmatch, cells)):
        return False
    units = [cell for cell in cells if is_unit(cell) or cell[0] + cell[-1] in ("()", "[]")]
    return 2 * len(units) >= len(cells) and any(len(unit) > 1 or unit == "%" for unit in units)


def _has_some_units(row: Row) -> bool:
    """Return whether a row has no values, and a unit such as ppm that is no column's name."""
    cells = [cell.strip("()[]") for cell in _filled(row)]
    return not any(map(VALUE.fullmatch, cells)) and any(
        cell == "%" or usual_unit(cell, "") in CONCENTRATIONS for cell in cells
    )


def _value_places(rows: Sequence[Row]) -> tuple[list[set[int]], int]:
    """Return the places of the values in each row, and the most cells that a row fills.

    Rows that differ only in their digits, as most do, give the same answer and are looked at once.
    """
    shapes = ["\0".join(row.cells).translate(DIGITS_TO_ZERO) for row in rows]
    places = {}
    width = 0
    for shape in set(shapes):
        cells = list(map(tidy, shape.split("\0")))
        places[shape] = {at for at, cell in enumerate(cells) if VALUE.fullmatch(cell)}
        width = max(width, len(cells) - cells.count(""))
    return [places[shape] for shape in shapes], width


def _header_index(rows: Sequence[Row]) -> int | None:
    """Find the last row of names above the first row of values. Titles and group names stand above it."""
    values, width = _value_places(rows)
    counts = Counter(chain.from_iterable(values))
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
    found = next(filter(has_names, reversed(range(first))), 0 if top_is_all_text else None)
    if (
        found
        and _has_some_units(rows[found])
        and has_names(found - 1)
        and not _has_some_units(rows[found - 1])
    ):
        return found - 1
    return found
