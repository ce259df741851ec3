"""Reading a config's TOML, within limits of size."""

import io
import json
import re
import tomllib
from pathlib import Path
from typing import Any

from edge.config.bounds import refuse_costly_text, refuse_odd_values
from edge.errors import UserError, at
from edge.limited import MB, BadFile, read_limited

MAX_CONFIG_BYTES = 1 * MB


def read_toml(path: Path) -> dict[str, Any]:
    return _parsed(_text(path))


def state_dir_of(config: Path) -> Path:
    """Read only that key, so that the console and `release` still work while the rest is being fixed."""
    with at(config):
        return config.parent / str(read_key(config, "state_dir") or "state")


def read_key(path: Path, key: str) -> object:
    """One top-level key, or None. A mistake on another line does not hide it."""
    text = _text(path, errors="replace")
    try:
        return _parsed(text).get(key)
    except UserError:
        # Blank lines in place of the others keep an error's line number.
        top = re.split(r"(?m)^[^\S\n]*\[", text)[0]
        return _parsed(re.sub(rf"(?m)^(?![ \t\"']*{key}\b).*", "", top)).get(key)


def _text(path: Path, errors: str = "strict") -> str:
    try:
        data = read_limited(path, MAX_CONFIG_BYTES)
    except BadFile as error:
        raise UserError(f"{error.problem}; check the path") from None
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), errors).read()
    except UnicodeError:
        raise UserError("it is not UTF-8 text; save it with the encoding UTF-8") from None


def _parsed(text: str) -> dict[str, Any]:
    refuse_costly_text(text)
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{error}; fix the TOML there, with plain spaces and straight quotes") from None
    refuse_odd_values(table)
    return table
