"""Checks of an option's value. Each returns the value in its usual form, or raises a UserError with the cure."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from datetime import timedelta
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from edge.durations import parse_duration
from edge.errors import UserError, at, choices
from trainer.recipe import Range

Check = Callable[[Any], Any]


@dataclass(frozen=True)
class WholeNumber:
    """Checks for a whole number in a range, which includes its ends."""

    low: int
    high: int | None = None

    def __call__(self, value: object) -> int:
        high = math.inf if self.high is None else self.high
        if isinstance(value, Integral) and not isinstance(value, bool) and self.low <= int(value) <= high:
            return int(value)
        end = "up" if self.high is None else f"to {self.high:,}"
        raise UserError(f"give a whole number from {self.low} {end}, not {value!r}")


@dataclass(frozen=True)
class Number:
    """Checks for a number in a range, which includes its ends."""

    low: float
    high: float

    def __call__(self, value: object) -> float:
        if not self.low <= number(value) <= self.high:
            raise UserError(f"give a number from {self.low:g} to {self.high:g}, not {value!r}")
        return number(value)


@dataclass(frozen=True)
class OneOf:
    """Checks for one of some names."""

    names: tuple[str, ...]

    def __call__(self, value: object) -> str:
        if not isinstance(value, str) or value not in self.names:
            raise UserError(f"there is no choice {value!r}; {choices(str(value), self.names)}")
        return value


def number(value: object) -> float:
    """Return a number as a float."""
    if not isinstance(value, Real) or isinstance(value, bool):
        raise UserError(f"give a number, not {value!r}")
    return float(value)


def flag(value: object) -> bool:
    """Return True or False."""
    if value not in (True, False):
        raise UserError(f"give True or False, not {value!r}")
    return bool(value)


def text(value: object) -> str:
    """Return a text as it is, and a number as a table would show it."""
    if isinstance(value, bytes | Iterable) and not isinstance(value, str):
        raise UserError(f"give one name or value, not {value!r}")
    return str(value)


def texts(values: object) -> tuple[str, ...]:
    """Return the items of a list as texts."""
    return tuple(map(text, _items(values)))


def ordered_texts(values: object) -> tuple[str, ...]:
    """Return the items of a list whose order matters as texts."""
    if isinstance(values, Set):
        raise UserError("a set has no order; give a list, from the safest to the most severe")
    return tuple(value.strip() for value in texts(values))


def bounds(values: object) -> Range:
    """Return the two ends of a range."""
    numbers = [number(value) for value in _items(values)]
    if len(numbers) != 2:
        raise UserError(f"give two numbers, LOW and HIGH, not {values!r}")
    return numbers[0], numbers[1]


def _items(values: object) -> list[object]:
    if isinstance(values, str | bytes):
        raise UserError(f"give a list with one item for each value, not the text {values!r}")
    if isinstance(values, Mapping) or not isinstance(values, Iterable):
        raise UserError(f"give a list, not {values!r}")
    return list(values)


def by_channel(values: object) -> dict[str, str]:
    """Return a text for each channel of a dict."""
    if not isinstance(values, Mapping) or not all(values.values()):
        raise UserError(f"give a dict with a value for each channel, not {values!r}")
    return {text(channel): text(value) for channel, value in values.items()}


def numbers_by_name(values: object) -> dict[str, float]:
    """Return a number for each name of a dict."""
    return _by_name(values, number)


def number_lists_by_name(values: object) -> dict[str, tuple[float, ...]]:
    """Return the numbers for each name of a dict, which gives one or a list of them."""
    return _by_name(values, _one_or_more_numbers)


def _one_or_more_numbers(value: object) -> tuple[float, ...]:
    numbers = tuple(map(number, _items(value) if isinstance(value, Iterable) else [value]))
    if not numbers:
        raise UserError("the list is empty; give a number")
    return numbers


def _by_name(values: object, check: Check) -> dict[str, Any]:
    if not isinstance(values, Mapping):
        raise UserError(f"give a dict with a number for each name, not {values!r}")
    found = {}
    for name, value in values.items():
        with at(name):
            found[text(name)] = check(value)
    return found


def sides(values: object) -> dict[str, str]:
    """Return the dangerous side of each channel of a dict."""
    side = OneOf(("high", "low", "none"))
    return {channel: side(value) for channel, value in by_channel(values).items()}


def duration(value: object) -> float:
    """Return the seconds in a length of time."""
    if isinstance(value, str):
        seconds = parse_duration(value)
    elif isinstance(value, timedelta):
        seconds = value.total_seconds()
    else:
        seconds = number(value)
    if not 0 < seconds < math.inf:
        raise UserError(f"the length of time is {seconds:g}; give a finite one above 0")
    return seconds


def existing_file(value: object) -> Path:
    """Return the path of a file that exists."""
    path = Path(_path_text(value))
    if path.is_dir():
        raise UserError(f"{path} is a folder; give a file")
    if not path.exists():
        raise UserError(f"{path} does not exist; check the path")
    return path


def existing_paths(value: object) -> tuple[Path, ...]:
    """Return the paths of one file or folder, or of a list of them."""
    is_a_list = isinstance(value, list | tuple | Iterator)
    paths = tuple(Path(_path_text(each)) for each in (_items(value) if is_a_list else [value]))
    if not paths:
        raise UserError("the list is empty; give a file or a folder")
    for path in paths:
        if not path.exists():
            raise UserError(f"{path} does not exist; check the path")
    return paths


def prefix(value: object) -> str:
    """Return the start of the output files' paths, to which each adds its suffix."""
    start = _path_text(value)
    if start.endswith(("/", "\\")) or Path(start).name in ("", ".."):
        raise UserError("end it with a name for the files, as in models/mine")
    return start


def _path_text(value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise UserError(f"give a path, not a {type(value).__name__}")
    return os.fsdecode(value)
