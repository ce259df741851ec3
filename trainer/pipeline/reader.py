"""Opening the tables of one run, and keeping every notice about them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from edge.errors import at
from trainer.tables.derived import add_derived
from trainer.tables.files.paths import describe_paths
from trainer.tables.notices import Notices, OnNotice
from trainer.tables.options import Purpose, ReadOptions
from trainer.tables.read import read_table
from trainer.tables.table import Table


class TableReader:
    """Opens tables, and collects what was skipped, assumed or doubted in them.

    `on_notice` gets each notice at once, behind its file's name. Use the reader in a `with` block: without
    `on_notice`, an error that ends the block carries the notices as notes, since they often explain it.
    """

    def __init__(self, options: ReadOptions, on_notice: OnNotice | None, progress: bool = False) -> None:
        self.notices: list[str] = []
        self._options = options
        self._on_notice = on_notice
        self._progress = progress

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
    def open(self, paths: Sequence[Path], purpose: Purpose, *, extra: bool = False) -> Iterator[Table]:
        """Read files as one table, and put its name in front of any UserError in the block.

        The notices of an `extra` table are kept behind its name, to tell them from the main table's.
        """

        def notify(text: str) -> None:
            named = f"{describe_paths(paths, short=True)}: {text}"
            self.notices.append(named if extra else text)
            if self._on_notice:
                self._on_notice(named)

        notices = Notices(notify)
        try:
            with at(describe_paths(paths)):
                table = read_table(paths, self._options, purpose, notices, self._progress)
                if self._options.derived:
                    add_derived(table, self._options.derived, self._progress)
                yield table
        finally:
            notices.flush()
