"""Parses a chunk of text into columns, and leaves out the rows that are no part of the table."""

import csv
import io
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from edge.errors import UserError
from trainer.tables.cells import Cells, as_text, flags
from trainer.tables.files.dialect import Dialect
from trainer.tables.files.footers import footer_start
from trainer.tables.files.headers import VALUE, Layout, is_unit
from trainer.tables.files.source import Rows
from trainer.tables.notices import Notices

MOST_EMPTY_CELLS = 2_000_000  # in a chunk
WINCC_ENDING = "$RT_COUNT$"  # starts the last row of an archive from Siemens WinCC

Misfits = dict[int, int]  # by row number, the count of cells in each row that has too few or too many


def parse_body(
    chunk: str, dialect: Dialect, layout: Layout, rows_before: int, is_last: bool, notices: Notices
) -> tuple[Rows, int]:
    """Return the chunk's rows of values, and the number of its last row. The user is told of each other row.

    Raises UserError for a row with too few or too many cells, since its values may be under the wrong names.
    """
    rows, misfits = _parse(dialect.plain(chunk), dialect, layout, rows_before)
    last_number = rows_before + len(rows.numbers)
    rows = rows.where(rows.numbers >= layout.first_row)
    is_filler = _blank_or_heading(rows, layout, misfits)
    fillers = rows.numbers[is_filler]
    # A logger that loses its power in the middle of a row prints its heading again after that row.
    restarts = rows.numbers[is_filler & flags(rows.columns[0].is_valid())]
    cut = [number for number in (restarts - 1).tolist() if misfits.get(number, layout.named) < layout.named]
    is_cut = np.isin(rows.numbers, cut) & ~is_filler
    notices.skipped(rows.numbers[is_cut], "cut short")
    rows = rows.where(~is_filler & ~is_cut)
    if is_last and len(rows.numbers):
        if not chunk.endswith("\n") and _ends_within_a_number(rows):
            misfits[int(rows.numbers[-1])] = 0
        rows = _without_ending(rows, misfits, notices)
        fillers = fillers[fillers < rows.numbers[-1]]
    notices.skipped(fillers, "blank, or the header again")
    _refuse_another_heading(rows, layout)
    if wrong := np.flatnonzero(np.isin(rows.numbers, list(misfits))).tolist():
        number, cells = rows.row(wrong[0])
        raise UserError(
            f"row {number} has {misfits[number]} cells, not {layout.named}, and starts '{cells[0][:20]}'; "
            "fix or delete that row"
        )
    return rows, last_number


def _parse(text: str, dialect: Dialect, layout: Layout, rows_before: int) -> tuple[Rows, Misfits]:
    """Return every row of the text, cut or padded to the header's width."""
    data = text.encode()
    lines = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")) + (not data.endswith(b"\n"))
    # Each cell of a whole row takes a separator at least.
    if lines * max(2, layout.width) > len(data) + MOST_EMPTY_CELLS:
        raise UserError(f"from row {rows_before + 1} on, most of its rows are short or blank; remove those")
    odd: dict[int, str] = {}  # by index, the rows of another width

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        odd[row.number - 1] = row.text
        return "skip"

    names = [str(index) for index in range(layout.width)]
    table = arrow_csv.read_csv(
        pa.BufferReader(data or b"\n"),
        # With threads, pyarrow does not number the rows.
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 2),
        arrow_csv.ParseOptions(
            delimiter=dialect.separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
    columns = [
        column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns
    ]
    numbers = np.arange(len(table) + len(odd)) + rows_before + 1
    misfits: Misfits = {}
    if odd:
        odd_rows = {index: _split(line, dialect, numbers[index]) for index, line in odd.items()}
        misfits = {numbers[index]: len(cells) for index, cells in odd_rows.items() if not layout.fits(cells)}
        columns = _with_rows(columns, odd_rows)
    if dialect.padded:
        columns = list(map(_trimmed, columns))
    may_have_open_quote = len(numbers) < lines or (b'"' in data and data.count(b'"') % 2)
    if may_have_open_quote and not dialect.is_ours:
        _refuse_swallowed_rows(Rows(numbers, columns), dialect)
    for beyond in columns[len(layout.headers) :]:
        misfits |= dict.fromkeys(numbers[flags(_trimmed(beyond).is_valid())].tolist(), layout.width)
    columns += [pa.nulls(len(numbers), pa.string())] * (len(layout.headers) - len(columns))
    return Rows(numbers, columns[: len(layout.headers)]), misfits


def _split(line: str, dialect: Dialect, number: int) -> list[str]:
    try:
        return next(csv.reader(io.StringIO(line), delimiter=dialect.separator), [])
    except csv.Error as error:
        raise UserError(f"row {number}: {error}; look for an unclosed quote in it") from None


def _with_rows(columns: list[Cells], rows: dict[int, list[str]]) -> list[Cells]:
    """Put rows back at their indices."""
    is_put_back = np.zeros(len(columns[0]) + len(rows), dtype=bool)
    is_put_back[list(rows)] = True
    order = np.argsort(np.argsort(is_put_back, kind="stable"))
    padded = [row + [""] * (len(columns) - len(row)) for row in rows.values()]
    return [
        pa.concat_arrays([cells, pa.array([row[place] or None for row in padded], pa.string())]).take(order)
        for place, cells in enumerate(columns)
    ]


def _trimmed(cells: Cells) -> Cells:
    cells = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.equal(cells, ""), None, cells)


def _refuse_swallowed_rows(rows: Rows, dialect: Dialect) -> None:
    """Raise a UserError if a quoted cell runs over lines that have a whole row's separators."""
    separator = r"[ \t]+" if dialect.spaces else f"[{dialect.separator}]"
    for cells in rows.columns:
        separators = pc.count_substring_regex(cells, separator)
        has_a_row = flags(pc.greater_equal(separators, max(1, len(rows.columns) - 1)))
        swallowing = rows.numbers[has_a_row & flags(pc.match_substring(cells, "\n"))]
        if len(swallowing):
            raise UserError(
                f"a quote opens in row {swallowing[0]} and swallows the rows below it; close or remove it"
            )


def _blank_or_heading(rows: Rows, layout: Layout, misfits: Misfits) -> np.ndarray:
    """Return which rows are blank, a comment, or part of what a logger prints again whenever it restarts."""
    first = pc.utf8_trim_whitespace(as_text(rows.columns[0]))
    starts = {"", WINCC_ENDING, *(row.cells[0].strip() for row in layout.above + layout.heading)}
    may_be = flags(pc.is_in(first, pa.array(starts))) | np.isin(rows.numbers, list(misfits))
    found = np.zeros(len(first), dtype=bool)
    if not may_be.any():
        return found
    width = len(rows.columns)
    texts = [pc.utf8_trim_whitespace(as_text(cells.filter(may_be))) for cells in rows.columns]
    lines = pc.binary_join_element_wise(*texts, "\0")
    known = [[], *(row.cells for row in layout.above + layout.heading)]
    known_lines = ["\0".join(cell.strip() for cell in (cells + [""] * width)[:width]) for cells in known]
    is_title = flags(pc.is_in(texts[0], pa.array(layout.titles, pa.string())))
    is_comment = flags(pc.match_substring_regex(lines, r"^(#|//)[^\x00]*\x00+$"))
    is_comment |= flags(pc.equal(texts[0], WINCC_ENDING))
    found[may_be] = flags(pc.is_in(lines, pa.array(known_lines))) | is_title | is_comment
    return found


def _refuse_another_heading(rows: Rows, layout: Layout) -> None:
    """Raise a UserError for a row of other names or units, since the values below it may mean something else."""
    words = {cell.strip() for row in layout.heading for cell in row.cells if not VALUE.fullmatch(cell)} - {""}
    starts = pa.array(words & {row.cells[0].strip() for row in layout.heading}, pa.string())
    first = rows.columns[0]
    may_be = flags(pc.is_in(first, starts))
    if len(layout.heading) > 1 and len(rows.columns) > 1:  # a row of units may start with an empty cell
        second = pc.match_substring_regex(rows.columns[1], r"^\D+$")
        may_be |= flags(first.is_null()) & flags(second)
    for index in np.flatnonzero(may_be)[:100].tolist():
        number, cells = rows.row(index)
        has_names = len(words.intersection(map(str.strip, cells))) > 1 or any(map(is_unit, cells))
        if has_names and not any(map(VALUE.fullmatch, cells)):
            raise UserError(
                f"row {number} has other names or units than the header; split the file there, and give both parts"
            )


def _ends_within_a_number(rows: Rows) -> bool:
    """Return whether the last cell stops at its sign or decimal mark, or lacks decimals that all above it have."""
    *above, last = as_text(rows.columns[-1][-21:]).to_pylist()
    decimals = {len(found[1]) if (found := re.fullmatch(r"-?\d+[.,](\d+)", cell)) else 0 for cell in above}
    if not above or 0 in decimals:
        return False
    if re.fullmatch(r"-|-?\d+[.,]", last):
        return True
    is_shorter = len(re.sub(r"^-?\d*[.,]?", "", last)) < min(decimals)
    return len(above) == 20 and len(decimals) == 1 and is_shorter and bool(re.fullmatch(r"[\d.,-]*", last))


def _without_ending(rows: Rows, misfits: Misfits, notices: Notices) -> Rows:
    """Remove the rows at the end that sum up the others, or that are too short to be rows of the table."""
    count = len(rows.numbers)

    def before_short_rows(end: int) -> int:
        while end > 1 and misfits.get(int(rows.numbers[end - 1]), len(rows.columns)) < len(rows.columns):
            if end < count and VALUE.fullmatch(rows.row(end - 1).cells[0]):
                break  # only the very last row of values can have been cut short
            end -= 1
        return end

    start = footer_start(rows)
    if start < count:
        verb = "sums" if start == count - 1 else "sum"
        notices.gather("skipped", rows.numbers[start:] + notices.rows_before, f", which {verb} up the others")
    end = before_short_rows(start)
    notices.skipped(rows.numbers[end:start], "cut short")
    return rows.where(np.arange(count) < end)
