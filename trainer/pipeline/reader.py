"""Opening the tables of one run, and keeping every notice about them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from edge.errors import at
from trainer.tables.derived import add_derived
from trainer.tables.options import ReadOptions
from trainer.tables.read import read_table
from trainer.tables.table import Table

OnNotice = Callable[[str], object]


class TableReader:
    """Opens tables, and collects what was skipped, assumed or doubted in them.

    `on_notice` gets each notice at once, behind its file's name. Use the reader in a `with` block: without
    `on_notice`, an error that ends the block carries the notices as notes, since they often explain it.
    """

    def __init__(self, options: ReadOptions, on_notice: OnNotice | None) -> None:
        self.notices: list[str] = []
        self._options = options
        self._on_notice = on_notice

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error and not self._on_notice:
            for notice in self.notices:
                error.add_note(notice)

    def notify(self, text: str) -> None:
        """Keep and pass on a notice that is about no one table."""
        self.notices.append(text)
        if self._on_notice:
            self._on_notice(text)

    @contextmanager
    def open(self, path: Path, *, extra: bool = False) -> Iterator[Table]:
        """Read a table, and put its path in front of any UserError in the block.

        The notices of an `extra` table are kept behind its name, to tell them from the main table's.
        """
        seen: set[str] = set()

        def notify(text: str) -> None:
            if text in seen:
                return
            seen.add(text)
            named = f"{path.name}: {text}"
            self.notices.append(named if extra else text)
            if self._on_notice:
                self._on_notice(named)

        with at(path):
            table = read_table(path, self._options, notify)
            if self._options.derived:
                add_derived(table, self._options.derived)
            yield table
