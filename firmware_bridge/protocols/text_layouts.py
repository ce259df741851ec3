"""Reads text lines, and remembers their layouts, since a sketch prints the same line again with other numbers."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from firmware_bridge.protocols.text_forms import Forms
from firmware_bridge.protocols.text_lines import TextLine
from firmware_bridge.readings import Frame, UnitSpellings

MOST_LAYOUTS = 32
# A value is a plain decimal number that neither ends with a point nor has one after it.
VALUE = rb"(-?[0-9]++\.?+[0-9]*+)(?<!\.)(?!\.)"
AFTER_A_LABEL = re.compile(rb"([=:] ?)" + VALUE)
IN_A_ROW = re.compile(rb"(^|[,;|\t ])" + VALUE)
VALUES = slice(2, None, 3)  # among the parts of a line that either of those has split

Layout = tuple[bytes, ...]  # those parts, without the values


class Meaning(NamedTuple):
    """What every line with one layout says."""

    names: list[str]  # of its values, in their order
    line: TextLine


class LineReader:
    """Gives the grammar's reading of each line, and spares it the lines whose layout it knows.

    The grammar asks only whether a value is zero, as in err=0, and whether it is a sender's name, as in node=2.
    So a layout with no trouble and one sender for fractions, zeros and ones has that meaning for any values.
    """

    def __init__(self, units: UnitSpellings, columns: Sequence[str], match: Mapping[str, str]) -> None:
        self._forms = Forms(columns)
        self._units = units
        self._match = match
        self._columns = columns
        self._split = IN_A_ROW.split if columns else AFTER_A_LABEL.split
        self._seen: set[Layout] = set()
        self._meanings: dict[Layout, Meaning | None] = {}  # None if it depends on the values

    def read(self, raw: bytes) -> TextLine:
        """Return what the line says. A later call may return the same object, with a new `frame` and `others`."""
        parts = self._split(raw)
        values = parts[VALUES]
        del parts[VALUES]
        layout = tuple(parts)
        if meaning := self._meanings.get(layout):
            names, line = meaning
            numbers: Frame = dict(zip(names, map(float, values), strict=True))
            if line.others:
                line.others = {name: numbers.pop(name) for name in line.others}
            line.frame = numbers
            return line
        # How a row with too few numbers is read depends on the rows before it.
        if values and len(values) >= len(self._columns) and layout not in self._meanings:
            self._learn(layout, raw)
        return self.read_in_full(raw)

    def read_in_full(self, raw: bytes) -> TextLine:
        """Read the line by the whole grammar, with no shortcut."""
        return TextLine(self._forms.as_fields(raw), self._units, self._match)

    def _learn(self, layout: Layout, raw: bytes) -> None:
        """Try a layout when it comes a second time, which one with a time or a count in its talk never does."""
        if layout in self._seen:
            self._meanings[layout] = self._try_other_values(self._split(raw))
        elif len(self._seen) < MOST_LAYOUTS:
            self._seen.add(layout)
        else:
            self._seen = {layout}
            self._meanings.clear()

    def _try_other_values(self, parts: list[bytes]) -> Meaning | None:
        """Return a layout's meaning, if each of its values is a good number under a name, and says nothing else."""
        fractions = [place + 0.625 for place in range(len(parts[VALUES]))]
        line = self._read_with(parts, fractions)
        with_whole_numbers = [self._read_with(parts, [whole] * len(fractions)) for whole in (0, 1)]
        if not all(_is_sound(each) and each.sender == line.sender for each in (line, *with_whole_numbers)):
            return None
        found = line.frame | line.others
        names = {number: name for name, number in found.items()}
        if len(found) != len(fractions) or names.keys() != set(fractions):
            return None
        return Meaning([names[fraction] for fraction in fractions], line)

    def _read_with(self, parts: list[bytes], numbers: Sequence[float]) -> TextLine:
        parts[VALUES] = [str(number).encode() for number in numbers]
        return self.read_in_full(b"".join(parts))


def _is_sound(line: TextLine) -> bool:
    """Tell whether a line has readings, and no sign of damage or trouble."""
    return bool(line.frame) and all(line.sender.values()) and not line.is_damaged and not line.troubles
