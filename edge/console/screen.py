"""Text as a terminal shows it: in UTF-8 or plain ASCII, in 80 columns, and with no escape sequence."""

import textwrap
import unicodedata
from collections.abc import Sequence
from itertools import takewhile

from edge.text import printable, width

WIDTH = 79  # some terminals wrap on reaching column 80
INDENT = " " * 9  # of a wrapped line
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


def data_in_ascii(line: str) -> str:
    """Return a line of data in ASCII. Latin letters would lose which character it was, so each becomes its code."""
    plain = unicodedata.normalize("NFKC", printable(line)).replace(
        "°", "deg"
    )  # so that units can still be read
    return plain.encode("ascii", "backslashreplace").decode()


def wrap(line: str) -> list[str]:
    """Break a printable line into lines that fit the terminal."""
    if width(line) <= WIDTH:
        return [line.rstrip()]
    # textwrap counts characters, so each wide one gets a filler. A break can part the two, which costs a column.
    filled = "".join(c + FILLER if width(c) == 2 else c for c in line)
    room = WIDTH - 1 if FILLER in filled else WIDTH
    parts = textwrap.wrap(filled, room, subsequent_indent=INDENT, break_on_hyphens=False)
    return [part.replace(FILLER, "") for part in parts]


def shared_start(texts: Sequence[str]) -> str:
    """Return the characters that all the texts begin with."""
    same = takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))
    return "".join(letters[0] for letters in same)


def overwrite(old: str, new: str) -> str:
    """Return what puts `new` in the place of `old`, which stands just before the cursor."""
    rest = max(0, width(old) - width(new))
    return "\b" * width(old) + new + " " * rest + "\b" * rest
