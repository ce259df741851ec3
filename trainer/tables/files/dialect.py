"""Finds what separates the cells of a text file."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from trainer.tables.files.headers import SAMPLE_ROWS

SEPARATORS = "\t;|,"  # the comma comes last, as it may be a decimal mark
JOINING = r"[ (\[]|[AP]M\b|(?<=\d )(?:%|ppm)"  # what belongs to the cell before a space
WIDE_GAP = "  +"
# Spaces that may separate the columns: two or more; any before a new cell; or not before a time of day either.
SPACES = [WIDE_GAP, rf"  *+(?!{JOINING})", rf"  *+(?!{JOINING}|\d\d?:\d\d)"]
QUOTED = r'"[^"]*+(?:""[^"]*+)*+"'
STAND_IN = "\ud800"  # for a quoted cell. No decoded text has this character
# Before the separator is known, a quoted cell may stand between any of them.
ANY_QUOTED_CELL = re.compile(rf"(?<![^{SEPARATORS} \n]){QUOTED}(?![^{SEPARATORS} \n])")


@dataclass(frozen=True)
class Dialect:
    """How a text separates its cells."""

    separator: str
    padded: bool = False  # with spaces around the cells
    spaces: str = ""  # if spaces separate the cells, their pattern
    is_ours: bool = False  # written from a workbook, so that every quote is closed

    def plain(self, text: str) -> str:
        """Return the text with the separator, and nothing else, before each cell. Quoted text stays as it is."""
        if self.spaces and '"' in text:
            parts = re.split(rf"(?<!\S)({QUOTED})(?!\S)", text)
            parts[::2] = self._without_spaces(STAND_IN.join(parts[::2])).split(STAND_IN)
            return "".join(parts)
        if self.spaces:
            return self._without_spaces(text)
        if self.padded and ' "' in text:
            return "".join(re.split(rf"(?<![^{self.separator}\n]) *+({QUOTED}|\")", text))
        return text

    def _without_spaces(self, text: str) -> str:
        text = "\n".join(map(str.strip, text.split("\n")))
        if text and self.spaces == WIDE_GAP:
            return _without_wide_gaps(text, self.separator)
        return re.sub(self.spaces, self.separator, text)


def _without_wide_gaps(text: str, separator: str) -> str:
    """Put the separator in place of each WIDE_GAP, three times as fast as `re.sub` does."""
    data = np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)
    is_space = data == ord(" ")
    in_a_gap = np.pad(is_space[:-1] & is_space[1:], 1)  # for each boundary of a byte
    marked = np.where(in_a_gap[1:], np.uint8(ord(separator)), data)
    return marked[~in_a_gap[:-1]].tobytes().decode(errors="surrogatepass")


def find_dialect(lines: list[str]) -> Dialect:
    """Return the dialect that gives the most of a text's first lines one width.

    The standard library's sniffer fails on title rows, and CleverCSV takes longer to import than a table to read.
    """
    text = "\n".join([line.rstrip("\n")[:100_000] for line in lines if line.strip()][:SAMPLE_ROWS])
    if '"' in text:  # what a quoted cell holds says nothing of the dialect
        text = ANY_QUOTED_CELL.sub('""', text)
    filled = text.split("\n")
    by_separator = {
        each: _most_of_one_width(line.count(each) + 1 for line in filled if each in line)
        for each in SEPARATORS + (" " if '" "' in filled[0] else "")  # as R writes
    }
    separator = max(by_separator, key=by_separator.__getitem__) if any(by_separator.values()) else ","
    sample = "\n".join(filled[-20:])
    has_only_decimal_commas = separator == "," and "  " in sample and not re.search(r"\D,|,\D", sample)
    if 2 * by_separator[separator] <= len(filled) or has_only_decimal_commas:
        by_spaces = {
            each: _most_of_one_width(len(re.split(each, line.strip())) for line in filled) for each in SPACES
        }
        spaces = max(SPACES, key=by_spaces.__getitem__)
        if 2 * by_spaces[spaces] > len(filled) and by_spaces[spaces] > by_separator[separator]:
            return Dialect("\t", spaces=spaces)
    padded = re.search(rf"(?m)^ | $| {re.escape(separator)}|{re.escape(separator)} ", sample)
    return Dialect(separator, padded=bool(padded) and separator != " ")


def _most_of_one_width(widths: Iterable[int]) -> int:
    """Count the rows that have the commonest number of cells, of those that have more than one."""
    return max(Counter(width for width in widths if width > 1).values(), default=0)
