"""From a file to rows of text cells, numbered as a spreadsheet would number them."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer

from edge.errors import UserError, choices
from trainer.tables.options import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, ReadOptions

ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252", "cp1250"]
SEPARATORS = "\t;|,"  # the comma comes last, as it may be a decimal mark
SAMPLE_ROWS = 200
LITERAL = re.compile(r'"([^"]*)"|\\(.)')  # text in a cell's number format


class Row(NamedTuple):
    number: int
    cells: list[str]


class Grid(NamedTuple):
    """A file's rows of text, before any header is found."""

    rows: list[Row]  # blank rows are left out
    point_by_default: bool  # in a workbook, or between commas, 1.234 is not a thousand
    suffixes: dict[int, set[str]]  # by column, the texts that a workbook shows after its numbers


def read_grid(path: Path, options: ReadOptions, notify: Callable[[str], None], shift: int = 0) -> Grid:
    """Read the file. `shift` is added to the row numbers in errors, for a piece of a longer text."""
    suffix = path.suffix.lower()
    try:
        with gzip.open(path) if suffix == ".gz" else path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise UserError(f"it is not a whole gzip file ({error}); copy it again") from None
    if len(data) > MAX_BYTES:
        raise UserError(f"a table is at most {MAX_BYTES >> 20} MB; split it")
    if suffix in (".xlsx", ".xlsm"):
        return _sheet_grid(_sheet_rows(data, options.sheet))
    text = _decode(data, options.encoding, notify)
    if text.count("\n") > MAX_ROWS + SAMPLE_ROWS:
        raise UserError(f"a table has at most {MAX_ROWS:,} rows; split it")
    separator = max(SEPARATORS, key=lambda separator: _regular_rows(text[:1_000_000], separator))
    return Grid(_collect(_text_rows(text, separator, shift), shift), separator == ",", {})


def _decode(data: bytes, encoding: str | None, notify: Callable[[str], None]) -> str:
    if not encoding:
        matches = charset_normalizer.from_bytes(data, cp_isolation=ENCODINGS, threshold=1)
        # A table has few words to judge by, and other text is valid UTF-8 only by the rarest chance.
        match = min(matches, key=lambda m: "utf_8" not in m.could_be_from_charset, default=None)
        if match is None or "\0" in str(match)[:4096].strip("\0"):
            raise UserError(
                "it is not text that Firedamp can read; save it as CSV or .xlsx, or give --encoding"
            )
        encoding = "utf_8" if "utf_8" in match.could_be_from_charset else match.encoding
        if not encoding.startswith("utf"):
            notify(f"read as {encoding}; if names or labels look wrong, give --encoding")
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise UserError(f"{error}; give another --encoding") from None


def _text_rows(text: str, separator: str, shift: int) -> Iterator[list[str]]:
    reader = csv.reader(
        io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline=""),
        delimiter=separator,
        skipinitialspace=True,
    )
    lines = 0
    try:
        for cells in reader:
            if reader.line_num > lines + 1 and any(
                cell.count(separator) >= len(cells) - 1 > 0 for cell in cells
            ):
                raise UserError(
                    f"a quote opens in row {lines + 1 + shift} and swallows the rows below it; close or remove it"
                )
            lines = reader.line_num
            yield cells
    except csv.Error as error:
        raise UserError(
            f"row {reader.line_num + shift}: {error}; look for an unclosed quote above it"
        ) from None


def _regular_rows(text: str, separator: str) -> int:
    """Count how many of the first rows this separator splits into the same number of cells."""
    lines = (line[:100_000] for line in islice(text.splitlines(), SAMPLE_ROWS))
    widths = Counter(len(next(csv.reader([line], delimiter=separator), [])) for line in lines)
    return max((count for width, count in widths.items() if width > 1), default=0 if separator == "," else -1)


def _sheet_rows(data: bytes, name: str | None) -> Iterable[Iterable[Any]]:
    import openpyxl  # it is slow to import, and most tables are text

    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > 2 * MAX_BYTES:
            raise UserError("the workbook is too large; save the table as CSV")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError) as error:
        raise UserError(f"it is not a whole .xlsx workbook ({error}); save it again") from None
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs state them wrongly
    sheets = {s.title: s for s in book.worksheets if s.sheet_state == "visible" and any(map(any, s.values))}
    if name is None and len(sheets) > 1:
        raise UserError(f"it has the sheets {', '.join(sheets)}; choose one with --sheet")
    if name is not None and name not in sheets:
        raise UserError(f"it has no sheet '{name}'; {choices(name, sheets)}")
    return sheets[name or next(iter(sheets))].iter_rows() if sheets else []


def _sheet_grid(sheet: Iterable[Iterable[Any]]) -> Grid:
    rows: list[list[str]] = []
    suffixes = defaultdict(set)
    for cells in sheet:
        rows.append([])
        for index, cell in enumerate(cells):
            is_number = isinstance(cell.value, int | float)
            percent, suffix = _format(cell.number_format) if is_number else (False, "")
            if percent:  # the sheet shows 0.25 %, and stores 0.0025
                rows[-1].append(f"{cell.value * 100:.12g}%")
            else:
                rows[-1].append("" if cell.value is None else str(cell.value))
            if suffix:
                suffixes[index].add(suffix)
    width = max(map(len, rows), default=0)
    return Grid(_collect(row + [""] * (width - len(row)) for row in rows), True, suffixes)


@lru_cache
def _format(number_format: str) -> tuple[bool, str]:
    """Return whether a number format shows a hundred times the value, and any text that it adds, such as ppm."""
    positive = number_format.partition(";")[0]
    if "%" in LITERAL.sub("", positive):
        return True, ""
    return False, "".join(quoted + escaped for quoted, escaped in LITERAL.findall(positive)).strip()


def _collect(rows: Iterable[list[str]], shift: int = 0) -> list[Row]:
    kept: list[Row] = []
    for number, cells in enumerate(rows, 1):
        if any(map(str.strip, cells)):
            kept.append(Row(number, cells))
            if len(cells) > MAX_COLUMNS and any(cells[MAX_COLUMNS:]):
                raise UserError(
                    f"row {number + shift}: a table has at most {MAX_COLUMNS:,} columns; remove some"
                )
            if len(kept) * len(cells) > MAX_CELLS:
                raise UserError(f"a table has at most {MAX_CELLS:,} cells; remove rows or columns")
    return kept
