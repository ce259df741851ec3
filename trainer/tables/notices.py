"""Telling the user what was assumed or left out, and in which rows."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from edge.model.card import Ints
from edge.text import comma_list

ROWS_SHOWN = 12
MOST_NOTICES = 200

OnNotice = Callable[[str], object]


class Notices:
    """Passes each notice on once. Those about rows are gathered over all blocks, until `flush`.

    The rows of several files are numbered on from one file to the next, and are named by their own file.
    """

    def __init__(self, notify: OnNotice = lambda text: None) -> None:
        self.rows_before = 0  # in the files before the one that is being read
        self._notify = notify
        self._said: set[str] = set()
        self._files: list[tuple[int, str]] = []  # the rows before each, and its name
        self._first_rows: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._counts: Counter[tuple[str, str]] = Counter()

    def say(self, text: str) -> None:
        """Pass a notice on now, unless it is a repeat or one too many."""
        if text not in self._said and len(self._said) <= MOST_NOTICES:
            self._notify(text if len(self._said) < MOST_NOTICES else "further notices are not shown")
            self._said.add(text)

    def gather(self, opening: str, numbers: Ints, ending: str) -> None:
        """Add rows to the notice that names them between `opening` and `ending`."""
        if len(numbers):
            first = self._first_rows[opening, ending]
            first += numbers[: ROWS_SHOWN + 1 - len(first)].tolist()
            self._counts[opening, ending] += len(numbers)

    def skipped(self, numbers: Ints, reason: str) -> None:
        """Add rows of the file that is being read, by its own numbers, to those skipped for this reason."""
        self.gather("skipped", numbers + self.rows_before, f": {reason}")

    def flush(self) -> None:
        """Pass on the notices that were gathered."""
        for (opening, ending), first in self._first_rows.items():
            self.say(f"{opening} {self.rows_text(first, self._counts[opening, ending])}{ending}")
        self._first_rows.clear()
        self._counts.clear()

    def begin_file(self, name: str, rows_before: int) -> None:
        """Note that the next of several files begins."""
        self.rows_before = rows_before
        self._files.append((rows_before, name))

    def rows_text(self, numbers: Sequence[int] | Ints, count: int | None = None) -> str:
        """Write row numbers as 'row 4' or '12 rows (4, 7, ...)'. `count` is needed if they are only the first."""
        count = count or len(numbers)
        shown = comma_list([self._row_name(number) for number in numbers[: ROWS_SHOWN + 1]], ROWS_SHOWN)
        return f"row {shown}" if count == 1 else f"{count:,} rows ({shown})"

    def place(self, number: int) -> tuple[str, int]:
        """Return a row's file, or '' if there is only one, and its number there."""
        if not self._files:
            return "", number
        rows_before, name = self._files[bisect_left(self._files, (number, "")) - 1]
        return name, number - rows_before

    def _row_name(self, number: int) -> str:
        name, own_number = self.place(number)
        return f"{own_number} of {name}" if name else str(own_number)
