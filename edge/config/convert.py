"""Converting TOML values to typed settings, with errors that name the key.

msgspec converts and checks. It does not name the entry of a table that is wrong, so after a failure each entry
is converted alone.
"""

from collections.abc import Collection, Iterator
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

import msgspec
from msgspec import inspect

from edge.errors import Mistakes, UserError, choices, closest

T = TypeVar("T")

SHOWN_LENGTH = 60  # of a wrong value
HUGE = 1e12  # a bound this large only keeps out infinity, and is not worth a mention


def typed(value: object, kind: type[T], place: str = "", other_keys: Collection[str] = ()) -> T:
    """Return the value as a `kind`, or raise UserError with each wrong key and its cure.

    `place` is the value's own key in the config. The caller reads `other_keys` itself, so they are passed over.
    """
    if isinstance(value, dict):
        value = {key: entry for key, entry in value.items() if key not in other_keys}
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        # What a struct's own __post_init__ raised is the cause, and is already a plain sentence.
        own_refusal = error.__cause__
    with Mistakes() as mistakes:
        for problem in _wrong_keys(value, kind, other_keys):
            mistakes.add(UserError(problem), place)
        for step, entry, entry_kind in _entries(value, kind):
            with mistakes.at():
                typed(entry, entry_kind, (place + step).removeprefix("."))
    problem = str(own_refusal) if own_refusal else _wrong_value(value, kind)
    raise UserError(f"{place}: {problem}" if place else problem)


def _alternatives(kind: Any) -> list[Any]:
    """Return the types that an annotation allows, without their bounds."""
    if get_origin(kind) is Annotated:
        return _alternatives(get_args(kind)[0])
    if get_origin(kind) in (Union, UnionType):
        return [each for part in get_args(kind) for each in _alternatives(part)]
    return [kind]


def _struct_fields(kind: Any) -> dict[str, msgspec.structs.FieldInfo]:
    """Return the fields of the struct that an annotation allows, by key. With no struct there are none."""
    for each in _alternatives(kind):
        if isinstance(each, type) and issubclass(each, msgspec.Struct):
            return {field.encode_name: field for field in msgspec.structs.fields(each)}
    return {}


def _entries(value: object, kind: Any) -> Iterator[tuple[str, object, Any]]:
    """Yield each entry of a table or a list: the step from its parent's key, its value and its type."""
    fields = _struct_fields(kind)
    if fields and isinstance(value, dict):
        for key, entry in value.items():
            if key in fields:
                yield f".{key}", entry, fields[key].type
    for each in _alternatives(kind):
        container, parts = get_origin(each), get_args(each)
        if container is dict and isinstance(value, dict):
            for key, entry in value.items():
                yield f".{key}", key, parts[0]
                yield f".{key}", entry, parts[1]
        elif container in (list, tuple) and isinstance(value, list):
            is_uniform = container is list or parts[-1] is ...
            if is_uniform or len(value) == len(parts):  # or else its length is the mistake
                for index, entry in enumerate(value):
                    yield f"[{index}]", entry, parts[0] if is_uniform else parts[index]


def _wrong_keys(value: object, kind: Any, other_keys: Collection[str]) -> Iterator[str]:
    """Say which keys of a table are unknown or missing. A misspelt key is not missing too."""
    fields = _struct_fields(kind)
    if not fields or not isinstance(value, dict):
        return
    meant = set()
    for key in value:
        if key not in fields:
            close = closest(key, [*fields, *other_keys])
            meant.add(close)
            cure = f"did you mean '{close}'?" if close else "docs/config.md lists the keys"
            yield f"unknown key '{key}'; {cure}"
    for key, field in fields.items():
        if field.required and key not in value and key not in meant:
            yield f"the key '{key}' is missing; add it"


def _wrong_value(value: object, kind: Any) -> str:
    """Say what the value should have been."""
    info = inspect.type_info(kind)
    allowed = info.types if isinstance(info, inspect.UnionType) else (info,)
    allowed = tuple(each for each in allowed if not isinstance(each, inspect.NoneType))
    must_be_table = all(isinstance(each, inspect.StructType | inspect.DictType) for each in allowed)
    if must_be_table and not isinstance(value, dict):
        return (
            "expected a table, as in { key = value }; a key of the top level goes above the first [section]"
        )
    for each in allowed:
        if isinstance(each, inspect.LiteralType) and type(value) is type(each.values[0]):
            return f"unknown value {_shown(value)}; {choices(str(value), map(str, each.values))}"
    return f"expected {' or '.join(map(_described, allowed))}, not {_shown(value)}"


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return "a table" if value else "an empty table"
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if len(text) > SHOWN_LENGTH:
        text = text[:SHOWN_LENGTH] + "..."
    return f"'{text}'" if isinstance(value, str) else text


def _described(info: inspect.Type) -> str:
    """Return a type in a user's words, such as 'a number (at least 0, at most 3600)'."""
    match info:
        case inspect.FloatType() | inspect.IntType():
            noun = "a finite number" if isinstance(info, inspect.FloatType) else "a whole number"
            return _with_bounds(
                noun, {"above": info.gt, "at least": info.ge, "below": info.lt, "at most": info.le}
            )
        case inspect.StrType(pattern=str(pattern)):
            return f"text that matches {pattern}"
        case inspect.StrType():
            return _with_length("text in quotes", info.min_length, info.max_length)
        case inspect.BoolType():
            return "true or false"
        case inspect.LiteralType():
            return "one of " + ", ".join(map(_shown, info.values))
        case inspect.TupleType():
            return f"a list of {len(info.item_types)} values in [brackets]"
        case inspect.CollectionType():
            return _with_length("a list in [brackets]", info.min_length, info.max_length)
        case inspect.DictType():
            return "a table with at least one key" if info.min_length else "a table"
    return "a table"


def _with_length(noun: str, shortest: int | None, longest: int | None) -> str:
    return _with_bounds(noun, {"length at least": shortest, "length at most": longest})


def _with_bounds(noun: str, bounds: dict[str, float | None]) -> str:
    shown = [
        f"{words} {bound:.10g}" for words, bound in bounds.items() if bound is not None and abs(bound) < HUGE
    ]
    return f"{noun} ({', '.join(shown)})" if shown else noun
