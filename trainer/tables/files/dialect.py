"""How a text file parts its cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from trainer.tables.files.headers import SAMPLE_ROWS

SEPARATORS = "\t;|,"  # the comma comes last, as it may be a decimal mark
JOINING = r"[ (\[]|[AP]M\b|(?<=\d )(?:%|ppm)"  # what belongs to the cell before a space
# Spaces that may part the columns: two or more; any before a new cell; or not before a time of day either.
SPACES = [r"  +", rf" +(?!{JOINING})", rf" +(?!{JOINING}|\d\d?:\d\d)"]


@dataclass(frozen=True)
class Dialect:
    """How a text parts its cells."""

    separator: str
    padded: bool = False  # with spaces around the cells
    spaces: str = ""  # if spaces part the cells, their pattern
    is_ours: bool = False  # written from a workbook, so that every quote is closed

    def plain(self, text: str) -> str:
        """Return the text with the separator, and nothing else, before each cell's quote."""
        if self.spaces:
            return re.sub(self.spaces, self.separator, "\n".join(map(str.strip, text.split("\n"))))
        if self.padded and ' "' in text:
            return re.sub(rf'{re.escape(self.separator)} +"', self.separator + '"', text)
        return text


def find_dialect(lines: list[str]) -> Dialect:
    """Return the dialect that gives the most of a text's first lines one width.

    The standard library's sniffer fails on title rows, and CleverCSV takes longer to import than a table to read.
    """
    filled = [line.rstrip("\n")[:100_000] for line in lines if line.strip()][:SAMPLE_ROWS]
    by_separator = {
        each: _most_of_one_width(next(csv.reader([line], delimiter=each)) for line in filled if each in line)
        for each in SEPARATORS + (" " if filled and '" "' in filled[0] else "")  # as R writes
    }
    separator = max(by_separator, key=by_separator.__getitem__) if any(by_separator.values()) else ","
    sample = "\n".join(filled[-20:])
    has_only_decimal_commas = separator == "," and "  " in sample and not re.search(r"\D,|,\D", sample)
    if 2 * by_separator[separator] <= len(filled) or has_only_decimal_commas:
        by_spaces = {
            each: _most_of_one_width(re.split(each, line.strip()) for line in filled) for each in SPACES
        }
        spaces = max(SPACES, key=by_spaces.__getitem__)
        if 2 * by_spaces[spaces] > len(filled) and by_spaces[spaces] > by_separator[separator]:
            return Dialect("\t", spaces=spaces)
    padded = re.search(rf"(?m)^ | $| {re.escape(separator)}|{re.escape(separator)} ", sample)
    return Dialect(separator, padded=bool(padded) and separator != " ")


def _most_of_one_width(rows: Iterable[list[str]]) -> int:
    """Count the rows that have the commonest number of cells, of those that have more than one."""
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return max(widths.values(), default=0)
