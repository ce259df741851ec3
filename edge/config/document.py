"""Reading a config's TOML, within limits of size and shape.

tomllib has no limits, and a few kilobytes can cost it a gigabyte.
"""

import io
import json
import re
import tomllib
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NoReturn

from edge.errors import UserError, at
from edge.limited import MB, BadFile, read_limited

MAX_CONFIG_BYTES = 1 * MB
MAX_NESTING = MAX_KEY_PARTS = 8  # the deepest key that has a meaning is devices.adc.inputs.h2s.pin
MAX_WORD_LENGTH = 1000
MAX_ALL_KEY_PARTS = 100_000
MAX_TABLE_KEYS = 2048
MAX_TEXT_LENGTH = 4096  # as long as a path can be
SHOWN_LENGTH = 60  # of a key, in an error
FREE_TEXT = ("name",)  # only shown, so any length is cheap

# One that is never closed matches too, so that no text is searched twice.
STRING_OR_COMMENT = re.compile(
    r"""  "{3} .*? (?:"{3,5}|\Z)  |  '{3} .*? (?:'{3,5}|\Z)  |  "[^"\n]*"?  |  '[^'\n]*'?  |  \#[^\n]*  """,
    re.DOTALL | re.VERBOSE,
)
LONG_KEY = re.compile(rf"\.(?:[^.=,\n]*\.){{{MAX_KEY_PARTS - 1}}}")
LONG_WORD = re.compile(rf"(?<!\w)\w{{{MAX_WORD_LENGTH + 1}}}")
BRACKET = re.compile(r"[\[\]{}]")
# Words joined by dots, before an equals sign or the bracket that ends a table's header.
KEY = re.compile(r"(?<![\w. \t-])[\w. \t-]+(?==)|^[ \t]*\[\[?[\w. \t-]+(?=\])", re.MULTILINE)


def read_toml(path: Path) -> dict[str, Any]:
    """Return a config file's keys and values, not yet checked."""
    return _parsed(read_text(path))


def state_dir_of(config: Path) -> Path:
    """Return the state folder that a config names.

    Only that key is read, so that the console and `release` still work while the rest is being fixed.
    """
    with at(config):
        return config.parent / str(read_key(config, "state_dir") or "state")


def read_key(path: Path, key: str) -> object:
    """Return one top-level key, or None. A mistake on another line does not hide it."""
    return _key_in(read_text(path, errors="replace"), key)


def read_text(path: Path, errors: str = "strict") -> str:
    """Return a config file's text, however an editor saved it."""
    try:
        data = read_limited(path, MAX_CONFIG_BYTES)
    except BadFile as error:
        raise UserError(f"{error.problem}; check the path") from None
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), errors).read()
    except UnicodeError:
        raise UserError("it is not UTF-8 text; save it with the encoding UTF-8") from None


@lru_cache(maxsize=1)  # the console looks before each command
def _key_in(text: str, key: str) -> object:
    try:
        return _parsed(text).get(key)
    except UserError:
        # Blank lines in place of the others keep an error's line number.
        above_tables = re.split(r"(?m)^[^\S\n]*\[", text)[0]
        only_its_line = re.sub(rf"(?m)^(?![ \t\"']*{key}\b).*", "", above_tables)
        return _parsed(only_its_line).get(key)


def _parsed(text: str) -> dict[str, Any]:
    _refuse_costly_text(text)
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cure = "fix the TOML there"
        if not STRING_OR_COMMENT.sub("", text).isascii():
            cure += (
                ', with plain spaces and straight quotes. A name that is not ASCII needs quotes: "瓦斯" = ...'
            )
        raise UserError(f"{error}; {cure}") from None
    _refuse_odd_values(table)
    return table


def _refuse_costly_text(text: str) -> None:
    """Raise UserError, with the line, for TOML that would be slow or large to parse."""
    unescaped = text.replace("\\\\", "__").replace('\\"', "__")
    bare = STRING_OR_COMMENT.sub(lambda found: "_" + "\n" * found[0].count("\n"), unescaped)
    if found := LONG_KEY.search(bare):
        _refuse(found, f"a dotted key has at most {MAX_KEY_PARTS} parts; docs/config.md lists the keys")
    if found := LONG_WORD.search(bare):
        _refuse(found, f"a number or a bare key has at most {MAX_WORD_LENGTH} characters; shorten it")
    depth = 0
    for found in BRACKET.finditer(bare):
        depth += 1 if found[0] in "[{" else -1
        if depth > MAX_NESTING:
            _refuse(found, f"lists and tables nest at most {MAX_NESTING} deep; check the brackets")
    for found in islice(_key_parts(bare), MAX_ALL_KEY_PARTS, None):
        _refuse(found, f"a config has at most {MAX_ALL_KEY_PARTS} keys and parts of keys; split the gateway")


def _refuse_odd_values(value: object, place: str = "") -> None:
    """Raise UserError, with the key, for what parses but is too large for the code that follows."""
    if isinstance(value, dict):
        if len(value) > MAX_TABLE_KEYS:
            raise UserError(
                f"{place or 'the top level'}: a table has at most {MAX_TABLE_KEYS} keys; split the gateway"
            )
        for key, each in value.items():
            inner = f"{place}.{key[:SHOWN_LENGTH]}".removeprefix(".")
            _refuse_odd_values(key, inner)
            if not (key in FREE_TEXT and isinstance(each, str)):
                _refuse_odd_values(each, inner)
    elif isinstance(value, list):
        for each in value:
            _refuse_odd_values(each, place)
    elif isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise UserError(f"{place}: a whole number has at most 64 bits; check its digits")
    elif isinstance(value, str) and len(value) > MAX_TEXT_LENGTH:
        raise UserError(f"{place}: a key or a text has at most {MAX_TEXT_LENGTH} characters; shorten it")
    elif isinstance(value, str) and "\0" in value:
        raise UserError(f"{place}: no key or path can hold the character U+0000; remove it")


def _key_parts(bare: str) -> Iterator[re.Match[str]]:
    """Yield each key once for each of its parts, since each part can be a table."""
    for found in KEY.finditer(bare):
        yield from [found] * (1 + found[0].count("."))


def _refuse(found: re.Match[str], problem: str) -> NoReturn:
    line = 1 + found.string.count("\n", 0, found.start())
    raise UserError(f"line {line}: {problem}")
