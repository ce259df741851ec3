"""Checking that a model's parts fit each other, before any array is made from them."""

import math
from collections.abc import Mapping
from typing import TypeVar

from edge.limited import MB, decode_json, size_text
from edge.model.card import Card
from edge.model.rules import Rule

MAX_CARD_BYTES = 4 * MB
MAX_INPUTS, MAX_LABELS, MAX_TESTS = 4096, 100, 100
MAX_WINDOW = 10_000  # in samples
T = TypeVar("T")


def decode_card(data: bytes, kind: type[T]) -> T:
    """Decode a card, or the header that holds one. Raises ValueError past a limit."""
    if len(data) > MAX_CARD_BYTES:
        raise ValueError(f"its card is larger than the limit of {size_text(MAX_CARD_BYTES)}")
    return decode_json(data, kind)


def check_card(card: Card) -> None:
    """Raise ValueError if it is past a limit, or contradicts itself."""
    for name, items, most in (
        ("inputs", card.inputs, MAX_INPUTS),
        ("labels", card.labels, MAX_LABELS),
        ("test vectors", card.tests, MAX_TESTS),
    ):
        if len(items) > most:
            raise ValueError(f"it has more {name} than the limit of {most}")
    if not card.inputs or not (card.labels or card.forecast):
        raise ValueError("it has no inputs, or no labels")
    if not card.forecast and not all(each.low < each.high for each in card.inputs):
        raise ValueError("an input's `low` is not below its `high`")
    if not all(0 <= level < len(card.labels) for each in card.inputs for _, level in each.at_least):
        raise ValueError("`at_least` names a class that it does not have")
    if ahead := card.forecast:
        if not ahead.windows or not all(2 <= window <= MAX_WINDOW for window in ahead.windows):
            raise ValueError(f"a forecast's window must be from 2 to {MAX_WINDOW} samples")
        if min(ahead.period_s, ahead.horizon_s) <= 0:
            raise ValueError("a forecast's period and horizon must be above 0")
        if len(card.inputs) != len(ahead.channels) * (1 + len(ahead.windows)):
            raise ValueError("its inputs do not match the forecast's channels and windows")


def check_shapes(shapes: Mapping[str, tuple[int, ...]], card: Card, rule: Rule) -> None:
    """Raise ValueError unless the arrays fit the card. numpy would stretch those that do not, without limit."""
    scaled, classes = sum(len(each.categories) or 1 for each in card.inputs), len(card.labels)
    if rule.name == "cuts" and len(rule.cuts) != classes - 1:
        raise ValueError("its cuts do not match its labels")
    pairs = math.comb(classes, 2)
    scores = {
        "cuts": 1 if shapes["bias"] == (1,) else classes - 1,
        "highest": classes,
        "votes": pairs,
        "dag": pairs,
        "change": 1,
    }[rule.name]
    vectors, features = shapes["vectors"][0], shapes.get("components", (scaled,))[-1]
    expected = {
        "vectors": (vectors, features),
        "alpha": (vectors, scores),
        "bias": (scores,),
        "warp": (2, scaled),
        "shift": (scaled,),
        "gains": (scaled,),
        "components": (scaled, features),
    }
    for name, shape in shapes.items():
        if shape != expected.get(name):
            raise ValueError(f"the array '{name}' is unknown, or does not match its inputs and labels")
