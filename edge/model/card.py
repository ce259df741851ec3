"""What both file formats say about a model, beside its coefficients."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from edge.model.trust import Distrust
from edge.quantities import Side, spelled_as

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

Status = Literal["ok", "outside", "invalid"]
STATUSES: tuple[Status, ...] = ("ok", "outside", "invalid")
OK, OUTSIDE, INVALID = range(3)
NO_CLASS = -1

# Two runtimes may give different classes only where a score is this close to a boundary.
TIE_MARGIN = 1e-6


class Stored(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A part of a model file. An unknown key could change the answers, so it is refused."""


class Input(Stored, frozen=True):
    """One channel that a model takes, with its training range."""

    name: str
    unit: str
    low: float
    high: float
    danger: Side | None = None
    categories: tuple[str, ...] = ()
    # Level floors, as (value, class): at that value, or on its dangerous side, the class is at least that.
    at_least: tuple[tuple[float, int], ...] = ()
    derivation: str = ""  # the formula of a derived channel
    ignored: bool = False  # it must be a number, but its value has no part in the answer

    def codes(self) -> list[float]:
        """Return each category's raw value: its own number if they are all numbers, or else its index."""
        return category_numbers(self.categories) or [float(index) for index in range(len(self.categories))]

    def code_of(self, text: str) -> float:
        """Return the raw value of a category. An unseen one gets a value that is none of the codes."""
        codes = dict(zip(self.categories, self.codes(), strict=True))
        if (same := spelled_as(text, codes)) in codes:
            return codes[same]
        caseless = {category.casefold(): code for category, code in codes.items()}
        if (same := spelled_as(text.casefold(), caseless)) in caseless:
            return caseless[same]
        if category_numbers(self.categories) and category_numbers([text]):
            return float(text)
        return self.low - 1


def category_numbers(texts: Sequence[str]) -> list[float]:
    """Return the texts as numbers, or an empty list unless each is a different, plain number."""
    numbers = [float(text) for text in texts if re.fullmatch(r"-?\d{1,12}(\.\d+)?", text)]
    return numbers if len(set(numbers)) == len(texts) else []


class TestVector(Stored, frozen=True):
    """A row with the trainer's answers, which every load checks."""

    values: tuple[float | None, ...]  # None stands for NaN
    label: int
    status: int
    scores: tuple[float, ...] = ()


class Horizon(Stored, frozen=True):
    """What a forecast is of, and the history that it takes."""

    channels: tuple[tuple[str, str], ...]  # names and units; the first is forecast
    horizon_s: float
    period_s: float  # between samples
    windows: tuple[int, ...]  # of the means, in samples


class Trigger(Stored, frozen=True):
    """When a forecast warns of one limit. All three values are in the unit of the forecast."""

    limit: float  # that it was tuned for
    on: float  # the warning begins when the forecast reaches this
    off: float  # and ends when the forecast is below this

    def __post_init__(self) -> None:
        if not self.off <= self.on <= self.limit:
            raise ValueError("a trigger's `off`, `on` and `limit` must be in rising order")


class Confidence(Stored, frozen=True):
    """How scores become probabilities. It is fitted on held-out scores."""

    slope: float
    offsets: tuple[float, ...]  # for each class, added to its log odds
    strays: tuple[float, ...] = ()  # for each class, the probability that it has whatever the scores say


class Card(Stored, frozen=True):
    """A model's inputs, labels, origin and test vectors."""

    inputs: tuple[Input, ...]
    labels: tuple[str, ...]  # from the least to the most severe, if `ordered`
    ordered: bool
    origin: dict[str, str] = {}
    tests: tuple[TestVector, ...] = ()
    forecast: Horizon | None = None  # then there are no labels, and the first input is the level
    trigger: Trigger | None = None  # without one, a forecast warns only when it is past a limit
    monotone: bool = False  # the level cannot fall as an input worsens, and each load checks the proof
    confidence: Confidence | None = None
    distrust: Distrust | None = None  # then a gateway refuses it, unless its config accepts it

    def known_rows(self) -> Floats:
        """Return the test vectors whose status is `ok`, as rows of raw values."""
        rows = [test.values for test in self.tests if test.status == OK]
        return np.array(rows, float).reshape(-1, len(self.inputs))
