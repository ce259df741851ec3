"""How a text file parts its cells."""

import re
from collections import Counter
from dataclasses import dataclass

import clevercsv

from trainer.tables.files.headers import SAMPLE_ROWS

SEPARATORS = ["\t", ";", "|", ","]
# Spaces that may part the columns: two or more; any but those before a unit; or before a time of day either.
SPACES = [r"  +", r" +(?![ (\[])", r" +(?![ (\[]|\d\d?:\d\d)"]


@dataclass(frozen=True)
class Dialect:
    """How a text parts its cells."""

    separator: str
    padded: bool = False  # with spaces around the cells
    spaces: str = ""  # if spaces part the cells, their pattern

    def plain(self, text: str) -> str:
        """Return the text with the separator, and nothing else, before each cell's quote."""
        if self.spaces:
            return re.sub(self.spaces, self.separator, "\n".join(map(str.strip, text.split("\n"))))
        if self.padded and ' "' in text:
            return re.sub(rf'{re.escape(self.separator)} +"', self.separator + '"', text)
        return text


def find_dialect(lines: list[str]) -> Dialect:
    """Return the dialect that a text's first lines show."""
    filled = [line.rstrip("\n") for line in lines if line.strip()][:SAMPLE_ROWS]
    if not filled:
        return Dialect(",")
    # The last of them, since titles stand at the top. The detector is slow on much text.
    sample = "\n".join(filled[-max(2, min(40, 4000 // len(filled[-1]))) :])[-50_000:]
    found = clevercsv.Detector().detect(sample, delimiters=SEPARATORS)
    separator = found.delimiter if found and found.delimiter in SEPARATORS else ""
    has_only_decimal_commas = separator == "," and "  " in sample and not re.search(r"\D,|,\D", sample)
    if not separator or has_only_decimal_commas:
        spaces = max(SPACES, key=lambda pattern: _regular_lines(filled, pattern))
        if 2 * _regular_lines(filled, spaces) > len(filled):
            return Dialect("\t", spaces=spaces)
    separator = separator or ","
    padded = re.search(rf"(?m)^ | $| {re.escape(separator)}|{re.escape(separator)} ", sample)
    return Dialect(separator, padded=bool(padded))


def _regular_lines(lines: list[str], pattern: str) -> int:
    """Count the lines that the pattern splits into the same number of cells, and into more than one."""
    widths = Counter(len(re.split(pattern, line.strip())) for line in lines)
    return max((count for width, count in widths.items() if width > 1), default=0)
