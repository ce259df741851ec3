"""A text file: its encoding and layout, which are found once, and then its text in chunks."""

import csv
import gzip
import io
import re
import zlib
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from typing import BinaryIO, TextIO, cast

import chardet
import numpy as np

from edge.errors import UserError
from trainer.tables.files.body import parse_body
from trainer.tables.files.dialect import Dialect, find_dialect
from trainer.tables.files.headers import SAMPLE_ROWS, find_layout
from trainer.tables.files.source import Row, Rows, Source
from trainer.tables.notices import Notices
from trainer.tables.options import MAX_COLUMNS

CHUNK_CHARACTERS = 4 << 20
LONGEST_LINE = 4 << 20
LINE = re.compile(r".*\n|.+")
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "gb18030", "cp1252", "cp1250"]


@dataclass(frozen=True)
class TextFile:
    """Bytes that can be opened as text, any number of times."""

    open_bytes: Callable[[], BinaryIO]
    encoding: str | None
    packed: bool = False  # by gzip

    def with_encoding(self, notices: Notices) -> "TextFile":
        """Return the file with the encoding that its start shows, unless it has one."""
        if self.encoding:
            return self
        with self._unpacked() as (file, _):
            start = file.read(LONGEST_LINE)
        if b"\0" in start:
            start = start.replace(b"\0\0", b"")  # as a power cut leaves them
        encoding = chardet.detect(start, include_encodings=ENCODINGS, max_bytes=LONGEST_LINE)["encoding"]
        if not encoding:
            raise UserError(
                "it is not text that Firedamp can read; save it as CSV or .xlsx, or give --encoding"
            )
        if not encoding.lower().startswith(("ascii", "utf")):
            notices.say(f"read as {encoding}; if names or labels look wrong, give --encoding")
        return replace(self, encoding=encoding.replace("ascii", "utf-8"))  # the rest may not be ASCII

    @contextmanager
    def open(self) -> Iterator[tuple[TextIO, Callable[[], float]]]:
        """Open the text. The function that comes with it gives the share that has been read."""
        with self._unpacked() as (file, share_read):
            try:
                text = io.TextIOWrapper(file, self.encoding)
            except LookupError as error:
                raise UserError(f"{error}; give another --encoding") from None
            try:
                yield text, share_read
            except UnicodeError:
                raise UserError(
                    f"it is not all {self.encoding} text; give its --encoding, such as gbk"
                ) from None

    @contextmanager
    def _unpacked(self) -> Iterator[tuple[BinaryIO, Callable[[], float]]]:
        with self.open_bytes() as raw:
            size = raw.seek(0, io.SEEK_END)
            raw.seek(0)
            file = gzip.GzipFile(fileobj=raw) if self.packed else raw
            try:
                yield cast(BinaryIO, file), lambda: raw.tell() / size
            except (EOFError, zlib.error, gzip.BadGzipFile) as error:
                raise UserError(f"it is not a whole gzip file ({error}); copy it again") from None


def text_source(
    text: TextFile, header_row: int | None, notices: Notices, given: Dialect | None = None
) -> Source:
    """Find the dialect and the layout in the first rows. A file with no rows gives no blocks."""
    with text.open() as (file, _):
        start = file.read(LONGEST_LINE).replace("\0", "").removeprefix("\ufeff")
    lines = [line[0] for line in islice(LINE.finditer(start), (header_row or 0) + 5 * SAMPLE_ROWS)]
    dialect = given or find_dialect(lines)
    head = _first_rows(dialect.plain("".join(lines)), dialect.separator, (header_row or 0) + SAMPLE_ROWS)
    if not head:
        return Source([], lambda notices: iter(()))
    layout = find_layout(head, header_row)
    if above := [row.number for row in layout.above]:
        rows = f"rows {above[0]} to {above[-1]}" if len(above) > 1 else f"row {above[0]}"
        notices.say(f"skipped {rows}, above the table; if the names are there, give --header-row")
    if not layout.heading:
        notices.say(
            "there is no header, so the columns are named column_1, column_2 and so on; or give --header-row"
        )

    def blocks(notices: Notices) -> Iterator[tuple[Rows, float]]:
        rows_before = 0
        with text.open() as (file, share_read):
            for chunk, is_last in _chunks(file):
                chunk = _without_zero_bytes(chunk, dialect, rows_before, notices)
                rows, rows_before = parse_body(chunk, dialect, layout, rows_before, is_last, notices)
                if len(rows.numbers):
                    yield rows, share_read()

    return Source(layout.headers, blocks, dialect.separator == ",", layout.start, layout.period_s)


def _first_rows(text: str, separator: str, count: int) -> list[Row]:
    """Return the first rows that are not blank."""
    reader = csv.reader(io.StringIO(text), delimiter=separator)
    rows = (Row(number, cells) for number, cells in enumerate(reader, 1) if any(map(str.strip, cells)))
    try:
        found = list(islice(rows, count))
    except csv.Error as error:
        raise UserError(f"row {reader.line_num}: {error}; look for an unclosed quote above it") from None
    for row in found:
        if any(row.cells[MAX_COLUMNS:]):
            raise UserError(f"row {row.number}: a table has at most {MAX_COLUMNS:,} columns; remove some")
    return found


def _chunks(file: TextIO) -> Iterator[tuple[str, bool]]:
    """Yield the text in whole rows, and whether it is the last. The last chunk is long enough to hold a footer."""
    chunk = _whole_rows(file).removeprefix("\ufeff")
    while len(following := _whole_rows(file)) >= CHUNK_CHARACTERS:
        yield chunk, False
        chunk = following
    yield chunk + following, True


def _whole_rows(file: TextIO) -> str:
    text = file.read(CHUNK_CHARACTERS)
    rest = file.readline(LONGEST_LINE)
    is_in_a_quote = ('"' in text or '"' in rest) and (text.count('"') + rest.count('"')) % 2 == 1
    # A quoted cell may hold a few lines.
    while is_in_a_quote and rest.count("\n") <= 100 and len(rest) < LONGEST_LINE:
        line = file.readline(LONGEST_LINE)
        rest += line
        is_in_a_quote = bool(line) and line.count('"') % 2 == 0
    if len(rest) >= LONGEST_LINE and "\0" not in rest:
        raise UserError(
            f"it has a row of over {LONGEST_LINE >> 20} MB; look for an unclosed quote, or export it again"
        )
    return text + rest


def _without_zero_bytes(chunk: str, dialect: Dialect, rows_before: int, notices: Notices) -> str:
    """Remove the zero bytes that a power cut leaves on a card, and any part of a row that they cut off."""
    if "\0" not in chunk:
        return chunk
    # One at a line's end only ends a string in C, and those after a word pad its cell.
    padding = rf"(?m)(?<!\0)\0$|(?:(?<=[^\W\d])|(?<=[^\W\d]\d))\0++(?={re.escape(dialect.separator)})"
    lines = re.sub(padding, "", chunk).split("\n")
    damaged = [index for index, line in enumerate(lines) if "\0" in line]
    sound = [index for index, line in enumerate(lines) if line and "\0" not in line] or [0]
    for index in damaged:
        after = lines[index].rpartition("\0")[2]
        neighbour = lines[sound[max(0, bisect_left(sound, index) - 1)]]
        cells, usual = (dialect.plain(line).split(dialect.separator) for line in (after, neighbour))
        is_whole = len(cells) == len(usual) and len(cells[0]) >= len(usual[0])
        lines[index] = after if is_whole or rows_before + index == 0 else ""
    numbers = np.array(damaged) + rows_before + notices.rows_before + 1
    notices.gather("skipped zero bytes in", numbers, ", and what they cut short: a power cut leaves them")
    return "\n".join(lines)
