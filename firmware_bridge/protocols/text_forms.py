"""Rewrites any line that a sketch prints as named fields, so that one grammar reads them all."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from firmware_bridge.protocols.text_fields import LABEL, NUMBER, read_value
from firmware_bridge.protocols.text_words import KNOWN, is_unit, unknown, words_of

# Bytes that are not UTF-8 are noise, except for the signs that a unit may have in Latin-1.
LETTERS = {0xDC00 + byte: "\ufffd" for byte in range(0x80, 0x100)} | str.maketrans(
    dict(zip("\udcb0\udcb2\udcb3\udcb5₂₃₄：＝，；％！（）\xa0", "°²³µ234:=,;%!() ", strict=True))
    | {"℃": "°c", "…": "...", "\ufeff": ""}
)
REWRITES = [
    (re.compile(r"\x1b\[[0-9;]*+[a-z]|^b(?=')|(?:\\r)?\\n(?='$)"), ""),  # colours; a MicroPython packet
    (re.compile(r"\.\.\.+|\.(?= )(?<=[a-z]{4}\.)"), "!"),  # the end of a sentence
    (re.compile(r"^e \([0-9]++\) [\w.-]++:"), "[error]"),  # the log of an ESP32
    (re.compile(r"^[widv] \([0-9]++\) [\w.-]++:"), ""),
    (re.compile(rf"\b{':'.join(['([0-9a-f]{2})'] * 6)}\b"), r"\1-\2-\3-\4-\5-\6"),  # a MAC address
    (
        re.compile(
            r"\b(?:(?:mon|tue|wed|thu|fri|sat|sun) )?(?:(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec) ++\d\d? "
            r"|\d{4}-\d\d-\d\d[ t])?(?<![a-z0-9][:=])\d\d?:\d\d:\d\d(?:[.,]\d{3,6}\b)?z?(?: ->)?"
        ),
        "[]",  # a time
    ),
]
STRING = r""""[^"\\]*+(?>(?:\\.[^"\\]*+)*)"|'[^']*+'"""
BARE = r"[^,{}\[\]]*+(?>(?:, ?[0-9][^,:{}\[\]]*+(?!:))*)"  # it keeps the comma in 1,8
# A member with the sign that ends it, or else anything up to the next sign.
MEMBER = re.compile(
    rf"\s*+(?:({STRING}|[a-z_][\w.-]*+)\s*+:\s*+((?:{STRING}|\[[^\[\]{{}}]*+\])(?=\s*+[,}}])|{BARE})\s*+"
    r"|([^,{}\[\]]*+))([,{}\[\]]|$)"
)
PUNCTUATION = re.compile(r"[\"':=,;|&()\[\]{}]")
# What may stand before a row of numbers, such as "[12:00] > node 3:". Its group is the heading.
ROW_LEAD = re.compile(r"(?>(?: *+(?:\[[^\[\]]*+\]|>))*)(?: *+([a-z][\w ]*+):)?")


def text_of(raw: bytes) -> str:
    """Return the line as text, with U+FFFD for each byte of noise."""
    text = raw.decode(errors="surrogateescape")
    return text if text.isascii() else text.translate(LETTERS)


class Forms:
    """Rewrites one sketch's lines. `columns` are the names of its bare numbers."""

    def __init__(self, columns: Sequence[str]) -> None:
        self._columns = columns
        self._has_trailing_separator = False  # a separator follows the last number too

    def as_fields(self, raw: bytes) -> str:
        """Return the line in lower case, with a JSON object or a row of numbers written as name=value."""
        text = text_of(raw).lower()
        for pattern, replacement in REWRITES:
            text = pattern.sub(replacement, text)
        if "{" in text:
            return _object_as_fields(text)
        if self._columns:
            return self._row_as_fields(text) or text
        return text

    def _row_as_fields(self, text: str) -> str:
        """Rewrite a row of numbers. Return nothing if the text is no such row."""
        lead = ROW_LEAD.match(text)
        assert lead
        row = text[lead.end() :].strip()
        heading = lead[1]
        count = len(self._columns)
        cells = _cells_of(row)
        if LABEL.search(row) or not any(map(_is_measurement, cells)):
            return ""
        self._has_trailing_separator |= len(cells) == count + 1 and not cells[-1]
        has_remark = len(cells) == count + 1 and words_of(cells[-1]) & KNOWN and not NUMBER.match(cells[-1])
        remark = cells.pop() if has_remark or (self._has_trailing_separator and not cells[-1]) else ""
        if heading and (unknown(words_of(heading) - {"node"}) or count < 2 or len(cells) != count):
            return ""  # "RSSI: -80" is a field of its own
        if len(cells) != count:
            cells = ["?"] * count
        # A second number in a cell shows that a separator is damaged.
        cells = ["?" if re.search(r"[0-9][ ,;\t]++[-.0-9]", cell) else cell for cell in cells]
        fields = [f"{name}={cell}" for name, cell in zip(self._columns, cells, strict=True)]
        return f"{lead[0]} " + "\t".join([*fields, remark])


def _cells_of(row: str) -> list[str]:
    """Split a row at one kind of separator, so that "1,8;2" is not three numbers."""
    for separator in "|;\t,":
        if separator in row:
            return [cell.strip() for cell in row.removeprefix("|").removesuffix("|").split(separator)]
    words = row.split()
    return words if all(map(NUMBER.fullmatch, words)) else [row]


def _is_measurement(cell: str) -> bool:
    """Tell whether a cell is a measurement. "12 ppm" is, and the banner "3 sensors found" is not."""
    number, unit, rest = read_value(cell)
    return number is not None and (not unit or is_unit(unit)) and not rest.strip()[:1].isalpha()


class _Level(NamedTuple):
    """A JSON object or list that is still open."""

    prefix: str  # of the names in it
    closing_sign: str


def _object_as_fields(text: str) -> str:
    """Read JSON as loosely as sketches write it, so that a bad member loses no other."""
    if text.count("}") > text.count("{"):
        return ""  # its start is lost, and that may have been {"thresholds":
    start = text.index("{")
    end = text.rfind("}") + 1 if text.count("{") == text.count("}") else len(text)
    fields = [text[:start].rstrip(" =:")]
    levels = [_Level("", "")]
    for key, value, junk, sign in MEMBER.findall(text, start, end):
        is_inside = len(levels) > 1
        prefix = levels[-1].prefix if is_inside else "_."
        name = prefix + "_".join(_plain(key).split())
        if key and sign in (",", "}"):
            is_list = value.startswith("[") and _plain(value)
            fields.append(f"{name}={'? ' if is_list else ''}{_plain(value) or 'null'}")
        elif key and (value or sign != "{"):
            fields.append(f"{name}=?")  # it is cut short, or a list
        elif junk.strip():
            fields.append("\ufffd")
        if sign in ("{", "["):
            closing_sign = "}" if sign == "{" else "]"
            levels.append(_Level(f"{name[:200]}." if is_inside else "", closing_sign))
        elif sign and sign == levels[-1].closing_sign:
            levels.pop()
    return "\t".join([*fields, text[end:]])


def _plain(text: str) -> str:
    if "\\" in text:
        text = re.sub(r"\\u([0-9a-f]{4})", lambda found: chr(int(found[1], 16)), text)
    return PUNCTUATION.sub(" ", text).strip()
