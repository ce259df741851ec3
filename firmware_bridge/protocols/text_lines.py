"""Decodes a line that a sketch prints: named values, a JSON object or bare numbers.

docs/lines.md states the grammar. Each form has a reader, and all three fill in one `Line`.
"""

import re
from collections.abc import Mapping, Sequence

from firmware_bridge.device import UnitSpellings
from firmware_bridge.protocols.text_labels import NAME, read_labels
from firmware_bridge.protocols.text_meaning import MAC, Line
from firmware_bridge.protocols.text_objects import read_object
from firmware_bridge.protocols.text_rows import RowReader
from firmware_bridge.protocols.text_values import DECIMAL, NOISE
from firmware_bridge.readings import Quality

COLOUR = re.compile(r"\x1b\[[0-9;]*+[a-zA-Z]")
# Bytes that are not UTF-8 are noise, except for the signs that a unit may have in Latin-1.
LETTERS = {0xDC00 + byte: "\ufffd" for byte in range(0x80, 0x100)} | str.maketrans(
    dict(zip("\udcb0\udcb2\udcb3\udcb5₂₃₄：＝，；％！（）【】\xa0\u3000", "°²³µ234:=,;%!()[]  ", strict=True))
    | {"℃": "°c", "℉": "°f", "…": "...", "\ufeff": ""}
)
PYTHON_BYTES = re.compile(r"(?<![^ :])b(?=['\"])|(?:\\r)?\\n(?=['\"]$)")  # as MicroPython prints a packet
ERROR_LEVEL = re.compile(r"^e (?=\([0-9])|\[e\]")  # in the log of an ESP32
# Most lines are only names with a number or a word each, and need none of the rest.
PAIR = rf"{NAME}=(?:{DECIMAL}|[a-z][a-z0-9]*+)"
MEMBER = rf'"{NAME}": ?(?:{DECIMAL}|"[a-z][a-z0-9]*+")'
SIMPLE = re.compile(rf"{PAIR}(?>(?:,{PAIR})*)|\{{{MEMBER}(?>(?:, ?{MEMBER})*)\}}")
SIMPLE_FIELD = re.compile(rf'({NAME})(?:=|": ?)"?(?:([a-z][a-z0-9]*+)|([^,}}]++))')


def text_of(raw: bytes) -> str:
    """Return the line as text with no colours, and with U+FFFD for each byte of noise."""
    text = raw.decode(errors="surrogateescape")
    if not text.isascii():
        text = text.translate(LETTERS)
    return COLOUR.sub("", text) if "\x1b" in text else text


class LineDecoder:
    """Decodes one device's lines.

    `units` has the fields that channels read, `columns` names bare numbers, and `match` has the sender's keys.
    """

    def __init__(
        self, units: UnitSpellings, columns: Sequence[str] = (), match: Mapping[str, str] | None = None
    ) -> None:
        self._units, self._match = units, match or {}
        self._rows = RowReader(columns) if columns else None

    def decode(self, raw: bytes) -> Line:
        text = text_of(raw).lower().replace("...", "! ")
        if not SIMPLE.fullmatch(text):
            line = self._read(text)
            if (line.sender or line.tag) and NOISE.search(text):
                self._distrust_beyond_noise(text, line)
            return line
        line = Line(self._units, self._match)
        frame = line.frame
        for name, word, number in SIMPLE_FIELD.findall(text):
            if number and name in self._units and name not in frame:
                frame[name] = float(number)
            else:
                line.add(name, word or number)
        line.close(text)
        return line

    def _distrust_beyond_noise(self, text: str, line: Line) -> None:
        """Noise may hide the end of one line, and the sender of the next."""
        start = self._read(next(filter(None, NOISE.split(text))))
        trusted = start.frame.keys() if start.sender or start.tag else set()
        line.frame.update(dict.fromkeys(line.frame.keys() - trusted, Quality.CORRUPT))

    def _read(self, text: str) -> Line:
        line = Line(self._units, self._match)
        text = ERROR_LEVEL.sub("[error] i ", PYTHON_BYTES.sub("", text))
        if text.count(":") >= 5:
            text = MAC.sub(lambda found: found[0].replace(":", "-"), text)
        lead, brace, rest = text.partition("{")
        if brace:
            if lead:
                read_labels(lead.rstrip(" =") + ":", line)
            if tail := read_object(brace + rest, line):
                read_labels(tail, line, first=False)
        elif not (self._rows and self._rows.read(text, line)):
            read_labels(text, line)
        line.close(text)
        return line
