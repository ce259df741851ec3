"""Reads bare numbers, as in  1.80,3.00  or  | 1.80 | 3.00 |"""

import re
from collections.abc import Sequence

from firmware_bridge.protocols.text_labels import LABEL, NAMED_SENDER, read_lead
from firmware_bridge.protocols.text_meaning import Line
from firmware_bridge.protocols.text_values import NUMBER, read_value
from firmware_bridge.protocols.text_words import ALARMS, KNOWN, PLAIN, is_unit, words_of
from firmware_bridge.readings import Quality

# Times, tags in brackets and the prefix of an ESP32's log, and then perhaps a heading.
LEAD = re.compile(
    r"(?>(?: *+(?:\[[^\[\]]*+\]|(?:[0-9-]{10}[ t])?[0-9]{1,2}:[0-9:.]++(?= )|-?>|[ewidv] \([0-9]++\) [\w.-]++:))*)"
    r"(?: *+([a-z][\w ]*+):)?"
)


class RowReader:
    """Gives each cell of a row the name of its column."""

    def __init__(self, columns: Sequence[str]) -> None:
        self._columns = columns
        self._closed = False  # whether this sketch prints a separator after the last cell too

    def read(self, text: str, line: Line) -> bool:
        """Add the row to the line, or return False if the text is no row."""
        lead = LEAD.match(text)
        assert lead
        row, heading = text[lead.end() :], lead[1]
        if LABEL.search(row):
            return False
        cells, remark = self._cells(row)
        if not any(map(_is_measurement, cells)) or (heading and not self._may_head(heading, cells, line)):
            return False
        read_lead(lead[0], line)
        for at, name in enumerate(self._columns):
            # A second number in a cell shows that a separator is damaged.
            if len(cells) != len(self._columns) or re.search(r"[0-9][ ,;\t]++[-.0-9]", cells[at]):
                line.put(name, Quality.CORRUPT)
            else:
                line.add(name, cells[at], last=at == len(cells) - 1)
        line.remark(remark, last=True)
        return True

    def _cells(self, row: str) -> tuple[list[str], str]:
        # One separator for the whole row, so that "1,8;2" is not three numbers.
        row, count = row.strip(), len(self._columns)
        separator = next((sign for sign in "|;\t," if sign in row), None)
        if separator is None:
            return (cells if all(map(NUMBER.fullmatch, cells := row.split())) else [row]), ""
        if separator == "|":
            row = row.removeprefix("|").removesuffix("|")
        cells, remark = [cell.strip() for cell in row.split(separator)], ""
        if len(cells) == count + 1 and not cells[-1]:
            self._closed = True
        if self._closed and not cells[-1]:
            cells.pop()
        elif len(cells) == count + 1 and not KNOWN.isdisjoint(words_of(cells[-1])[:1]):
            remark = cells.pop()
        return cells, remark

    def _may_head(self, heading: str, cells: list[str], line: Line) -> bool:
        """As "Got:" and "Node 2:" may, and "RSSI:" may not. With one cell, "Packet: 5" would be a reading."""
        words = words_of(NAMED_SENDER.sub("", heading))
        return len(cells) == len(self._columns) > 1 and PLAIN.union(line.match.values()).issuperset(words)


def _is_measurement(cell: str) -> bool:
    """As "12 ppm" is, and the banner "3 sensors found" is not."""
    reading, unit, remark = read_value(cell)
    if isinstance(reading, Quality) or (unit and not is_unit(unit)):
        return False
    return remark.lstrip()[:1] in ("", "(", "[") or not ALARMS.isdisjoint(words_of(remark)[:1])
