"""Telling a file's format by its first bytes, and opening it with the library for that format."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from edge.errors import UserError
from trainer.tables import cells
from trainer.tables.files.dialect import Dialect
from trainer.tables.files.source import Rows, Source
from trainer.tables.files.text import TextFile, text_source
from trainer.tables.notices import Notices
from trainer.tables.options import MAX_BYTES, MAX_COLUMNS, ReadOptions

BLOCK_CELLS = 1_000_000
GZIP = b"\x1f\x8b"
ARFF = re.compile(rb"(\xef\xbb\xbf)?(\s|%.*\n)*@relation", re.IGNORECASE)
NOT_READ = {
    rb"\xd0\xcf\x11\xe0": "an old Excel workbook (.xls), or one with a password",
    rb"(?s)PK.{0,100}opendocument": "an OpenDocument spreadsheet (.ods)",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)": "an HTML or XML file",
    rb'\s*(\[\s*)?\{\s*"': "a JSON file",
    rb"(#.*\n)*[+-]?[\d.]+( +\d+:[\d.eE+-]+){2}": "a libsvm file, which has no names or units",
    rb'"TOB\d"': "a Campbell Scientific binary file (TOB)",
    rb"TDSm": "a LabVIEW binary file (TDMS)",
    rb"SQLite format 3": "an SQLite database",
    rb"%PDF": "a PDF file",
    rb"\x89HDF|MATLAB \d": "an HDF5 or MATLAB file",
    rb"BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!": "packed in a format other than gzip",
}


def open_source(path: Path, options: ReadOptions, notices: Notices) -> Source:
    """Find a file's format and layout. Raises UserError, with the format's name, if it cannot be read."""
    open_bytes = _opener(path)
    with open_bytes() as file:
        start = file.read(1 << 16)
    for pattern, name in NOT_READ.items():
        if re.match(pattern, start):
            raise UserError(f"it is {name}; save the table as CSV, .xlsx or Parquet")
    if start.startswith(b"PK\3\4") or path.suffix.lower() in (".xlsx", ".xlsm"):
        from trainer.tables.files.workbook import sheet_as_csv  # openpyxl is slow to import

        with open_bytes() as file:
            data, units = sheet_as_csv(file, options.sheet)
        text = TextFile(partial(io.BytesIO, data), encoding="utf-8")
        source = text_source(text, options.header_row, notices, Dialect(",", is_ours=True))
        return replace(source, shown_units=units)
    if start.startswith(b"PAR1\x15"):
        return _parquet_source(open_bytes)
    text = TextFile(open_bytes, options.encoding, packed=start.startswith(GZIP))
    if ARFF.match(start):
        return _arff_source(text.with_encoding(notices))
    return text_source(text.with_encoding(notices), options.header_row, notices)


def _opener(path: Path) -> Callable[[], BinaryIO]:
    if path.is_file():
        return lambda: path.open("rb")
    with path.open("rb") as pipe:  # which can be read only once
        data = pipe.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise UserError(f"a pipe may give at most {MAX_BYTES >> 20} MB; save it as a file")
    return partial(io.BytesIO, data)


def _parquet_source(open_bytes: Callable[[], BinaryIO]) -> Source:
    from pyarrow import parquet  # it is slow to import

    def blocks(notices: Notices) -> Iterator[tuple[Rows, float]]:
        done = 0
        try:
            with open_bytes() as file:
                table = parquet.ParquetFile(file, pre_buffer=False)
                for batch in table.iter_batches(1 + BLOCK_CELLS // len(names), columns=names):
                    batch.validate(full=True)
                    numbers = np.arange(len(batch)) + done + 2  # as if the names were in row 1
                    done += len(batch)
                    yield Rows(numbers, list(map(_plain_type, batch.columns))), done / table.metadata.num_rows
        except (pa.ArrowException, OSError) as error:
            raise _damaged_parquet(error) from None

    try:
        with open_bytes() as file:
            names = [field.name for field in parquet.read_schema(file) if _is_plain(field.type)]
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise _damaged_parquet(error) from None
    if len(names) > MAX_COLUMNS:
        raise UserError(f"a table has at most {MAX_COLUMNS:,} columns; remove some")
    if not names:
        raise UserError("it has no column of plain values; save the table as CSV")
    return Source(names, blocks)


def _is_plain(kind: pa.DataType) -> bool:
    return not (pa.types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType))


def _damaged_parquet(error: Exception) -> UserError:
    return UserError(f"it is not a whole Parquet file ({error}); copy it again")


def _plain_type(column: cells.Cells) -> cells.Cells:
    """Return a column as numbers, times or text, the only types that the rest of the reader meets."""
    kind = column.type
    if pa.types.is_duration(kind):
        seconds = pc.divide(
            column.cast(pa.duration("ns")).cast(pa.int64()).cast(pa.float64(), safe=False), 1e9
        )
        return pc.binary_join_element_wise(seconds.cast(pa.string()), "s", " ")
    if pa.types.is_timestamp(kind):
        return column.cast(pa.timestamp("us"), safe=False)  # one with a zone is stored in UTC
    if pa.types.is_boolean(kind):
        return pc.ascii_capitalize(column.cast(pa.string()))
    return column if pa.types.is_integer(kind) or pa.types.is_float64(kind) else column.cast(pa.string())


def _arff_source(text: TextFile) -> Source:
    from scipy.io import arff  # it is slow to import

    try:
        with text.open() as (file, _):
            data, meta = arff.loadarff(io.StringIO(file.read(MAX_BYTES).removeprefix("\ufeff")))
    except (arff.ArffError, ValueError, LookupError, NotImplementedError, StopIteration) as error:
        raise UserError(f"it is an ARFF file that cannot be read ({error}); save the table as CSV") from None
    columns = [_plain_type(pa.array(data[name], from_pandas=True)) for name in meta.names()]
    columns = [pc.if_else(pc.equal(c, "?"), None, c) if cells.is_text(c) else c for c in columns]
    rows = Rows(np.arange(len(data)) + 2, columns)
    return Source(
        [name.strip("'\"") for name in meta.names()],
        lambda notices: iter([(rows, 1.0)] if len(data) and columns else []),
    )
