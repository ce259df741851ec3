"""Reads a workbook's sheet as the text that it shows."""

import csv
import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, BinaryIO

import openpyxl

from edge.errors import UserError, choices
from trainer.tables.cells import tidy
from trainer.tables.files.headers import is_unit
from trainer.tables.options import MAX_BYTES, MAX_CELLS

LITERAL = re.compile(r'"([^"]*)"|\\(.)')  # text in a cell's number format


def sheet_as_csv(file: BinaryIO, name: str | None) -> tuple[bytes, dict[int, set[str]]]:
    """Return a sheet as CSV in UTF-8, and by column the units that its number formats show."""
    units: dict[int, set[str]] = defaultdict(set)
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and charts, which do not matter here
            rows = [
                [_cell_text(c, units[place]) for place, c in enumerate(row)]
                for row in _sheet_rows(file, name)
            ]
    except UserError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a workbook that it cannot understand
        raise UserError(
            f"it is not an .xlsx workbook that can be read ({error}); open it and save it again, or save it as CSV"
        ) from None
    width = max(map(len, rows), default=0)
    if width * len(rows) > MAX_CELLS:
        raise UserError(f"a sheet has at most {MAX_CELLS:,} cells, with the empty ones; save it as CSV")
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(row + [""] * (width - len(row)) for row in rows)
    return text.getvalue().encode(), units


def _sheet_rows(file: BinaryIO, name: str | None) -> Iterator[Any]:
    parts = zipfile.ZipFile(file).infolist()
    if not any(part.filename.startswith("xl/") for part in parts):
        raise UserError("it is a ZIP archive; unpack it, and give the folder")
    if sum(part.file_size for part in parts) > 2 * MAX_BYTES:
        raise UserError("the workbook is too large; save the table as CSV")
    book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs state them wrongly
    sheets = {s.title: s for s in book.worksheets if s.sheet_state == "visible" and any(map(any, s.values))}
    if name is None and len(sheets) > 1:
        raise UserError(f"it has the sheets {', '.join(sheets)}; choose one with --sheet")
    if name is not None and name not in sheets:
        raise UserError(f"it has no sheet '{name}'; {choices(name, sheets)}")
    return sheets[name or next(iter(sheets))].iter_rows() if sheets else iter(())


def _cell_text(cell: Any, units: set[str]) -> str:
    """Return a cell as text, and add any unit that its format shows to `units`."""
    if cell.value is None:
        return ""
    if not isinstance(cell.value, int | float):
        return str(cell.value)
    is_percent, unit = _shown_unit(cell.number_format)
    if is_percent:  # the sheet shows 0.25 %, and stores 0.0025
        return f"{cell.value * 100:.12g}%"
    if unit:
        units.add(unit)
    return str(cell.value)


@lru_cache
def _shown_unit(number_format: str) -> tuple[bool, str]:
    """Return whether a number format shows a hundred times the value, and any unit that it adds, such as ppm."""
    positive = number_format.partition(";")[0]
    if "%" in LITERAL.sub("", positive):
        return True, ""
    text = tidy("".join(quoted + escaped for quoted, escaped in LITERAL.findall(positive)))
    return False, text if is_unit(text) and text not in ("-", "—") else ""
