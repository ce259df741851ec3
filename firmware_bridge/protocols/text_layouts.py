"""Reads text lines, and remembers their layouts, since a sketch prints the same line again with other numbers."""

import re
from collections.abc import Mapping, Sequence

from firmware_bridge.protocols.text_forms import Forms
from firmware_bridge.protocols.text_lines import TextLine
from firmware_bridge.readings import UnitSpellings

MOST_LAYOUTS = 32
# A label's sign, and then a plain decimal number that neither ends with a point nor has one after it.
VALUE = re.compile(rb"([=:] ?)(-?[0-9]++\.?+[0-9]*+)(?<!\.)(?!\.)")
VALUES = slice(2, None, 3)  # among the parts of a line that VALUE has split

Layout = tuple[bytes, ...]  # those parts, without the values


class LineReader:
    """Gives the grammar's reading of each line, and spares it the lines whose layout it knows.

    The grammar never asks what a channel's number is, unless it doubts that reading. So if every value in a line
    is a channel's good reading, another line with that layout differs from it only in those numbers.
    """

    def __init__(self, units: UnitSpellings, columns: Sequence[str], match: Mapping[str, str]) -> None:
        self._forms = Forms(columns)
        self._units = units
        self._match = match
        self._has_columns = bool(columns)  # how a row of bare numbers is read depends on the rows before it
        self._seen: set[Layout] = set()
        # Each layout's fields and the rest of its meaning, or None if the numbers can change that.
        self._known: dict[Layout, tuple[list[str], TextLine] | None] = {}

    def read(self, raw: bytes) -> TextLine:
        """Return what the line says. A later call may return the same object again, with a new `frame`."""
        parts = VALUE.split(raw)
        values = parts[VALUES]
        del parts[VALUES]
        layout = tuple(parts)
        if known := self._known.get(layout):
            names, line = known
            line.frame = dict(zip(names, map(float, values), strict=True))
            return line
        if values and not self._has_columns and layout not in self._known:
            self._learn(layout, raw)
        return self.read_in_full(raw)

    def read_in_full(self, raw: bytes) -> TextLine:
        """Read the line by the whole grammar, with no shortcut."""
        return TextLine(self._forms.as_fields(raw), self._units, self._match)

    def _learn(self, layout: Layout, raw: bytes) -> None:
        """Try a layout when it comes a second time, which one with a time or a count in its talk never does."""
        if layout in self._seen:
            self._known[layout] = self._try_other_numbers(raw)
        elif len(self._seen) < MOST_LAYOUTS:
            self._seen.add(layout)
        else:
            self._seen = {layout}
            self._known.clear()

    def _try_other_numbers(self, raw: bytes) -> tuple[list[str], TextLine] | None:
        """Give each value a number of its own, and see whether the grammar finds just those, as good readings."""
        parts = VALUE.split(raw)
        numbers = [place + 0.625 for place in range(len(parts[VALUES]))]
        parts[VALUES] = [str(number).encode() for number in numbers]
        line = self.read_in_full(b"".join(parts))
        is_plain = list(line.frame.values()) == numbers and not line.others and not line.is_damaged
        return (list(line.frame), line) if is_plain else None
