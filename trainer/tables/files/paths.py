"""Finds the files to read among the files and folders that a user names."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from edge.errors import UserError
from edge.text import comma_list
from trainer.tables.notices import Notices

# A format that cannot be read is listed too, so that it is refused by name and not passed over.
TABLE_SUFFIXES = set(
    ".csv .tsv .txt .dat .log .lvm .prn .arff .parquet .xlsx .xlsm .xls .ods .gz .zip".split()
)
NO_TABLE = re.compile(r"[.~]|readme|licen[cs]e", re.IGNORECASE)  # hidden, Excel's lock, or words for a person


def table_files(paths: Sequence[Path], notices: Notices) -> list[Path]:
    """Return the files in the order given, each once, with every folder replaced by the tables in it."""
    files = [file for path in paths for file in (_tables_in(path, notices) if path.is_dir() else [path])]
    return list({file.resolve(): file for file in files}.values())


def describe_paths(paths: Sequence[Path], *, short: bool = False) -> str:
    """Name a table or a log for a message. A `short` name has no folder."""
    first = paths[0].absolute().name if short else str(paths[0])
    return first if len(paths) == 1 else f"{first} and {len(paths) - 1:,} more"


def distinct_names(files: Sequence[Path]) -> dict[Path, str]:
    """Name each file for a message. One that shares its name with another keeps its folders."""
    counts = Counter(file.name for file in files)
    return {file: file.name if counts[file.name] == 1 else file.as_posix() for file in files}


def _tables_in(folder: Path, notices: Notices) -> list[Path]:
    files = [
        path
        for path in sorted(folder.rglob("*"), key=_natural_order)
        if path.is_file() and not any(map(NO_TABLE.match, path.relative_to(folder).parts))
    ]
    tables = list(filter(_is_a_table, files))
    if not tables:
        raise UserError("the folder has no table, such as a .csv file; name the files themselves")
    if others := [path.name for path in files if not _is_a_table(path)]:
        notices.say(f"left out {comma_list(others)}, by the file's type; name one to read it")
    return tables


def _is_a_table(path: Path) -> bool:
    return any(suffix.lower() in TABLE_SUFFIXES for suffix in path.suffixes)


def _natural_order(path: Path) -> str:
    """Return a key that puts log2 before log10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(path).casefold())
