"""Mistakes that a user can fix, and the wording of their cures."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from edge.text import comma_list

EXTRA_OF_MODULE = {
    "dask": "cluster",
    "distributed": "cluster",
    "gpiod": "gpio",
    "onnxruntime": "onnx",
    "paho": "mqtt",
    "pymodbus": "scada",
}


class UserError(ValueError):
    """A mistake that the user can fix. Its message names the file, the place and the cure."""


class DamagedModel(UserError):
    """A model file that cannot be trusted, or cannot be run here."""


@contextmanager
def at(place: object) -> Iterator[None]:
    """Put a file or a key in front of any UserError."""
    try:
        yield
    except UserError as error:
        raise type(error)(f"{place}: {error}") from None


def closest(wrong: str, known: Iterable[str]) -> str | None:
    """Return the known name that `wrong` is probably a misspelling of."""
    matches = difflib.get_close_matches(wrong, list(known), n=1, cutoff=0.75)
    return matches[0] if matches else None


def choices(wrong: str, known: Iterable[str]) -> str:
    """Return the cure for a name that is not known: the closest name, or else a list of them."""
    names = list(known)
    if close := closest(wrong, names):
        return f"did you mean '{close}'?"
    return "use one of: " + comma_list(names, 30)


def install_hint(module: str | None, extra: str) -> str:
    """Say that a module is missing, and give the command that installs its extra."""
    target = f"'.[{extra}]'" if extra else "."
    gateway = f" (on a gateway: install.sh --extras {extra})" if extra not in ("", "train", "cluster") else ""
    return f"{module} is not installed; in the Firedamp folder, run: pip install {target}{gateway}"


def import_hint(error: ImportError, extra: str = "") -> str:
    """Say how to cure a failed import. `extra` is used for a module that has none of its own."""
    module = error.name or "a module"
    hint = install_hint(module, EXTRA_OF_MODULE.get(module.partition(".")[0], extra))
    return hint if isinstance(error, ModuleNotFoundError) else f"{error}, so a working {hint}"
