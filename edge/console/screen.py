"""Text as a terminal shows it: in UTF-8 or plain ASCII, in 80 columns, and with no escape sequence."""

import json
import re
import textwrap
import unicodedata
from binascii import crc32
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import takewhile

from edge.text import Spell, Table, columns, printable, width

WIDTH = 79  # some terminals wrap on reaching column 80
INDENT = " " * 9  # of a wrapped line
SHORT_NAME = 7  # columns, as in the heading "channel"
FILLER = "\0"  # no printable text has it


def in_utf8(text: str) -> str:
    """Return the text with its control characters spelled out."""
    return printable(text.replace("\N{IDEOGRAPHIC SPACE}", " "))


def in_ascii(text: str) -> str:
    """Return the text in Latin letters, so that 瓦斯 is WaSi, and °C is degC."""
    text = in_utf8(text)
    if text.isascii():
        return text
    from anyascii import anyascii  # most consoles never need it

    return printable(anyascii(text))


def distinct_ascii(names: Collection[str]) -> Spell:
    """Return `in_ascii`, but with a mark after each name that would look like another, as 进风 and 近风 do."""
    counts = Counter(in_ascii(name).lower() for name in set(names))
    alike = [name for name in names if not name.isascii() and counts[in_ascii(name).lower()] > 1]
    if not alike:
        return in_ascii
    # A longer name that holds one of them is matched first, and left alone.
    pattern = re.compile("|".join(map(re.escape, sorted(filter(None, names), key=len, reverse=True))))

    def marked(found: re.Match[str]) -> str:
        return f"{found[0]}~{crc32(found[0].encode()) % 0x10000:04x}" if found[0] in alike else found[0]

    return lambda text: in_ascii(pattern.sub(marked, text))


def data_in_ascii(line: str) -> str:
    """Return a line of data in ASCII. Latin letters would lose which character it was, so each becomes its code."""
    # Units such as °C and m³ are spelled, so that they can still be read.
    plain = unicodedata.normalize("NFKC", printable(line)).replace("°", "deg")
    return re.sub(r"[^ -~]", lambda found: json.dumps(found[0]).strip('"'), plain)


def wrap(line: str) -> list[str]:
    """Break a printable line into lines that fit the terminal."""
    if width(line) <= WIDTH:
        return [line.rstrip()]
    # textwrap counts characters, so each wide one gets a filler. A break can part the two, which costs a column.
    filled = "".join(c + FILLER if width(c) == 2 else c for c in line)
    room = WIDTH - 1 if FILLER in filled else WIDTH
    parts = textwrap.wrap(filled, room, subsequent_indent=INDENT, break_on_hyphens=False)
    return [part.replace(FILLER, "") for part in parts]


def narrow_table(rows: Table, spell: Spell) -> list[str]:
    """Lay out a table. If long names make it too wide, each stands on a line above the rest of its row."""
    lines = columns(rows, spell)
    excess = max(map(width, lines), default=0) - WIDTH
    if excess <= 0 or len(rows[0]) < 2:
        return lines
    widths = [max(width(spell(row[index])) for row in rows) for index in range(len(rows[0]) - 1)]
    widest = widths.index(max(widths))
    room = widths[widest] - excess
    if room < SHORT_NAME:  # so the names are not the cause
        return lines
    is_long = [width(spell(row[widest])) > room for row in rows]
    rests = [
        [""] * (widest + 1) + row[widest + 1 :] if long else row
        for row, long in zip(rows, is_long, strict=True)
    ]
    narrow = []
    for row, long, line, rest in zip(rows, is_long, lines, columns(rests, spell), strict=True):
        name = spell(row[widest])
        narrow += [line[: line.index(name) + len(name)], rest] if long else [rest]
    return narrow


def shared_start(texts: Sequence[str]) -> str:
    """Return the characters that all the texts begin with."""
    same = takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))
    return "".join(letters[0] for letters in same)


def overwrite(old: str, new: str) -> str:
    """Return what puts `new` in the place of `old`, which stands just before the cursor."""
    rest = max(0, width(old) - width(new))
    return "\b" * width(old) + new + " " * rest + "\b" * rest
