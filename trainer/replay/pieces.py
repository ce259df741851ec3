"""Reading a long table a piece at a time, since the table reader holds all that it is given."""

import gzip
import re
import tempfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from io import BufferedIOBase
from pathlib import Path

from edge.errors import UserError
from trainer.replay.log import Notify
from trainer.tables.options import ReadOptions
from trainer.tables.read import read_table
from trainer.tables.table import Table

PIECE_BYTES = 4 << 20


def table_pieces(path: Path, options: ReadOptions, notify: Notify) -> Iterator[Table]:
    """Yield the table in pieces. Each has the file's own header and row numbers."""
    suffix = path.suffix.lower()
    try:
        with gzip.open(path) if suffix == ".gz" else path.open("rb") as file:
            first = _whole_rows(file)
            # A workbook, and UTF-16 with its zero bytes, cannot be cut at a newline byte.
            if len(first) < PIECE_BYTES or suffix in (".xlsx", ".xlsm") or b"\0" in first:
                yield read_table(path, options, notify)
            else:
                yield from _pieces(file, first, options, notify)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise UserError(f"it is not a whole gzip file ({error}); copy it again") from None


def _pieces(file: BufferedIOBase, data: bytes, options: ReadOptions, notify: Notify) -> Iterator[Table]:
    head = b""
    shift = last_row = 0
    with tempfile.TemporaryDirectory() as folder:
        piece = Path(folder, "piece.csv")
        while data.strip():
            piece.write_bytes(head + data)
            table = read_table(piece, options, notify, shift)
            if not last_row:
                head_rows = table.row_numbers[0] - 1
                head = re.match(rb'(?:(?:"[^"]*"|[^\n])*\n){0,%d}' % head_rows, data)[0]  # type: ignore[index]
                options = replace(options, decimal=table.decimal)
            blank_rows = data[len(data.rstrip()) :].count(b"\n") - 1
            last_row = table.row_numbers[-1] + blank_rows
            shift = last_row - head_rows
            yield table
            data = _whole_rows(file)


def _whole_rows(file: BufferedIOBase) -> bytes:
    data = file.read(PIECE_BYTES) + file.readline()
    for _ in range(100):  # a quoted cell may hold a few newlines
        if data.count(b'"') % 2 == 0:
            break
        data += file.readline()
    return data
