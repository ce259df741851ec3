"""Reading TOML into typed keys, with errors that name the key."""

import copy
import io
import json
import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from edge.config.bounds import refuse_costly_text, refuse_odd_values
from edge.errors import UserError, at, closest
from edge.limited import MB, BadFile, read_limited

MAX_CONFIG_BYTES = 1 * MB
T = TypeVar("T")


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


def typed(table: dict[str, Any], kind: type[T], place: str = "") -> T:
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$")
        where = (place + _with_keys(table, kind, path.rstrip("`"), str(error))).lstrip(".")
        raise UserError(f"{where}: {_plain(problem, kind)}" if where else _plain(problem, kind)) from None


def _with_keys(table: dict[str, Any], kind: type, path: str, message: str) -> str:
    """msgspec writes [...] for a table's key. Find it by trying half of the entries at a time."""
    node = trial = copy.deepcopy(table)
    named = ""
    for step in re.findall(r"\.\w+|\[[^]]*\]", path):
        if step == "[...]":
            entries = list(node.items())
            while len(entries) > 1:
                half = len(entries) // 2
                _replace(node, entries[:half])
                entries = entries[:half] if _complaint(trial, kind) == message else entries[half:]
            _replace(node, entries)
            step = f".{entries[0][0]}"
        named += step
        node = node.get(step[1:], node) if isinstance(node, dict) else node
    return named


def _replace(table: dict[str, Any], entries: list[tuple[str, Any]]) -> None:
    table.clear()
    table.update(entries)


def _complaint(table: dict[str, Any], kind: type) -> str | None:
    try:
        msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        return str(error)
    return None


def _plain(problem: str, kind: type) -> str:
    if found := re.match(r"Object contains unknown field `(.*)`", problem):
        keys = {
            key for part in msgspec.json.schema(kind)["$defs"].values() for key in part.get("properties", ())
        }
        close = closest(found[1], sorted(keys - {found[1]}))
        cure = f"did you mean '{close}'?" if close else "docs/config.md lists the keys"
        return f"unknown key '{found[1]}'; {cure}"
    if found := re.match(r"Object missing required field `(.*)`", problem):
        return f"the key '{found[1]}' is missing; add it"
    if problem.startswith("Invalid enum value"):
        return problem.replace("Invalid enum value", "unknown value") + "; docs/config.md lists the values"
    if problem.startswith("Expected `object`"):
        return "expected a table; a key of the top level goes above the first [section]"
    for jargon, word in {
        "Expected": "expected",
        "`object": "`table",
        "`array`": "a list in [brackets]",
        " | null": "",
        "`str`": "`text`",
    }.items():
        problem = problem.replace(jargon, word)
    return problem
