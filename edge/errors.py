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
MOST_MISTAKES = 100  # in one error, so that a file of nonsense is refused quickly


class UserError(ValueError):
    """A mistake that the user can fix. Its message names the file, the place and the cure.

    For several mistakes, each argument is one message.
    """

    def __str__(self) -> str:
        return "\n".join(map(str, self.args))


class SharedMistake(UserError):
    """A mistake that many entries can show. `origin` is the key that is wrong, such as devices.node."""

    def __init__(self, message: str, origin: str = "") -> None:
        super().__init__(message)
        self.origin = origin


class DamagedModel(UserError):
    """A model file that cannot be trusted, or cannot be run here."""


@contextmanager
def at(place: object) -> Iterator[None]:
    """Put a file or a key in front of any UserError."""
    try:
        yield
    except UserError as error:
        raise type(error)(*(f"{place}: {message}" for message in error.args)) from None


class Mistakes:
    """Collects the mistakes of several steps, and raises them together at the end of its `with` block.

    `broken` has the keys whose mistakes are told already. A SharedMistake that comes from one is not told again.
    """

    def __init__(self, broken: Iterable[str] = ()) -> None:
        self.broken = set(broken)
        self._messages: list[str] = []
        self._failed = False

    def __enter__(self) -> "Mistakes":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, UserError):
            self._keep(error, "")
        if self._failed and isinstance(error, UserError | None):
            raise UserError(*self._messages[:MOST_MISTAKES]) from None

    @contextmanager
    def at(self, place: str = "") -> Iterator[None]:
        """Keep any UserError of one step, with `place` in front of it, and go on after the step."""
        try:
            yield
        except UserError as error:
            self.add(error, place)

    def add(self, error: UserError, place: str = "") -> None:
        self._keep(error, place)
        if len(self._messages) >= MOST_MISTAKES:
            raise UserError

    def _keep(self, error: UserError, place: str) -> None:
        self._failed = True
        origin = error.origin if isinstance(error, SharedMistake) else ""
        if not (origin and origin in self.broken):
            self._messages += [f"{place}: {message}" if place else message for message in error.args]
        self.broken.update(filter(None, (place, origin)))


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
