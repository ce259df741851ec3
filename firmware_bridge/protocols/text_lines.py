"""Decodes a line that a sketch prints: named values, bare numbers or a JSON object."""

import json
import re
from collections.abc import Iterator, Sequence

from firmware_bridge.device import UnitSpellings
from firmware_bridge.readings import Frame, Quality, Reading

# A group is made atomic, never possessive: Debian 12's Python 3.11.2 matches those wrongly (CPython gh-106052).
NAME = r"[a-z_][a-z0-9_.-]*+"
# Up to six words, perhaps a unit in brackets, and the sign.
LABEL = re.compile(
    rf"(?<![a-z0-9_.-])(?!(?:nan|inf|ovf) +[a-z])({NAME}(?>(?: [a-z0-9_.-]++){{0,5}}))"
    r"(?: ?[(\[]([^()\[\]]{1,12})[)\]])?([ \t]*+[:=])"
)
SEPARATORS = " \t,;|"
NUMBER = re.compile(r"[+-]?(?:(?:\d++\.?+\d*+|\.\d++)(?>(?:e[+-]?\d++)?)|nan|inf)", re.ASCII)
UNIT = r"[a-z%°*µμ℃][a-z0-9%°*µμ²³/. -]{0,15}"
NUMBER_AND_UNIT = re.compile(rf"({NUMBER.pattern})[ \t]*+({UNIT})?", re.ASCII)
UNIT_WORDS = frozenset("ppm ppmv ppb vol lel c f degc degf rh pa hpa kpa mbar v mv ma fpm cfm".split())

Entry = tuple[str, Reading]


def decode_line(line: bytes, units: UnitSpellings | None = None, columns: Sequence[str] = ()) -> Frame:
    """`units` has the fields that channels read. A number with any other unit than theirs is invalid."""
    try:
        text = line.decode().lower()
    except UnicodeDecodeError:
        text = line.decode("latin-1").lower()
    units = units or {}
    if text.lstrip().startswith("{"):
        entries = _json(text, units)
    elif len(parts := LABEL.split(text)) > 1:
        entries = _labelled(parts, units)
    else:
        entries = _bare(text, units, columns)
    frame: Frame = {}
    for name, reading in entries:
        frame[name] = Quality.CORRUPT if name in frame else reading
    return frame


def _reading(name: str, text: str, units: UnitSpellings, stated_unit: str | None = None) -> Reading:
    if not text:
        return Quality.MISSING
    if not (found := NUMBER_AND_UNIT.fullmatch(text)):
        return Quality.CORRUPT
    for unit in (found[2], stated_unit):
        if unit and _spelling(unit) not in units.get(name, ()):
            return Quality.INVALID
    return float(found[1])


def _spelling(unit: str) -> str:
    return unit.replace(" ", "").replace("*", "°").replace("℃", "°c")


def _labelled(parts: list[str], units: UnitSpellings) -> list[Entry]:
    # A value runs up to the next name, so the decimal comma in "ch4=1,8" is corrupt and not 1.
    texts, names = parts[::4], parts[1::4]
    for index, label in enumerate(names):
        if " " in label:
            words = label.split()
            start = _name_start(texts[index] if index else "", words, parts[4 * index + 3], units)
            texts[index] += "".join(f"{word} " for word in words[:start])
            names[index] = "_".join(words[start:])
            if index and not start and names[index] not in units and _may_await_unit(texts[index]):
                texts[index] += f"{words[0]} "  # a unit that we do not know, or the name's first word
    return [
        (name, _reading(name, text.strip(SEPARATORS), units, unit))
        if before[-1:] in SEPARATORS
        else (name, Quality.CORRUPT)  # noise may have eaten part of the name
        for before, name, unit, text in zip(texts[:-1], names, parts[2::4], texts[1:], strict=True)
    ]


def _name_start(before: str, words: list[str], sign: str, units: UnitSpellings) -> int:
    """How many of a label's words belong to the text before it, as "ppm" does in "co: 2 ppm ch4: 1"."""
    if "_".join(words) in units:
        return 0
    if sign == "=":
        return len(words) - 1
    start = 0
    if NUMBER_AND_UNIT.fullmatch(before.strip()):
        start = int(before[-1] in "%°*µμ/")
        while start < len(words) - 1 and words[start] in UNIT_WORDS and "_".join(words[start:]) not in units:
            start += 1
    return start


def _may_await_unit(text: str) -> bool:
    return text.endswith(" ") and NUMBER.fullmatch(text[:-1].lstrip()) is not None


def _bare(text: str, units: UnitSpellings, columns: Sequence[str]) -> list[Entry]:
    # One separator for the whole line, so that "1,8;2" is not three numbers.
    separator = next((sign for sign in ";\t," if sign in text.strip()), None)
    cells = [cell.strip() for cell in text.split(separator)] if separator else [text.strip()]
    if not any(map(_is_measurement, cells)):
        return []
    if len(cells) != len(columns):
        return [(name, Quality.CORRUPT) for name in columns]
    return [(name, _reading(name, cell, units)) for name, cell in zip(columns, cells, strict=True)]


def _is_measurement(cell: str) -> bool:
    """As "12 ppm" is, and the banner "3 sensors found" is not."""
    found = NUMBER_AND_UNIT.fullmatch(cell)
    return found is not None and (
        not (unit := found[2]) or unit in UNIT_WORDS or bool(set(unit) & set("%°*/"))
    )


def _json(text: str, units: UnitSpellings) -> list[Entry]:
    try:
        # Pairs keep a repeated key, and numbers stay text so that one rule reads them all.
        pairs = json.loads(text, object_pairs_hook=tuple, parse_float=str, parse_int=str)
        return list(_flattened(pairs, "", units))
    except (ValueError, RecursionError):
        return []


def _flattened(pairs: tuple[tuple[str, object], ...], prefix: str, units: UnitSpellings) -> Iterator[Entry]:
    texts = {key: value for key, value in pairs if isinstance(value, str)}
    for key, value in pairs:
        name = prefix + "_".join(key.split())
        if isinstance(value, tuple):
            yield from _flattened(value, f"{name}.", units)
        elif isinstance(value, str):
            unit = texts.get(f"{key}_unit") or texts.get("unit") or texts.get("units")
            yield name, _reading(name, value.strip(), units, unit)
        else:
            yield name, Quality.MISSING if value is None else Quality.CORRUPT
