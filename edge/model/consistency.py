"""Checking that a model's parts fit each other, before any array is made from them."""

import math
from collections.abc import Mapping
from typing import TypeVar

from edge.errors import DamagedModel
from edge.limited import MB, decode_json, size_text
from edge.model.card import Card, Confidence, Horizon
from edge.model.rules import Rule

MAX_CARD_BYTES = 4 * MB
MAX_INPUTS = 4096
MAX_LABELS = 100
MAX_TESTS = 100
MAX_WINDOW = 10_000  # in samples
T = TypeVar("T")


def check_version_and_checksum(version: int, known_version: int, checksum_matches: bool) -> None:
    """Raise DamagedModel unless both are right. A newer version comes first, as its checksum may differ."""
    if version > known_version:
        raise DamagedModel(
            f"format version {version} is newer than this Firedamp's {known_version}; upgrade Firedamp"
        )
    if not checksum_matches:
        raise DamagedModel("the checksum is wrong, so the file was cut or altered; copy it again")
    if version != known_version:
        raise DamagedModel(f"there is no format version {version}; export the model again")


def decode_card(data: bytes, kind: type[T]) -> T:
    """Decode a card, or the header that holds one. Raises ValueError past a limit."""
    if len(data) > MAX_CARD_BYTES:
        raise ValueError(f"its card is larger than the limit of {size_text(MAX_CARD_BYTES)}")
    return decode_json(data, kind)


def check_card(card: Card) -> None:
    """Raise ValueError if the card is past a limit, or contradicts itself."""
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
    if card.confidence:
        _check_confidence(card.confidence, len(card.labels))
    if card.forecast:
        _check_horizon(card.forecast, len(card.inputs))


def _check_confidence(confidence: Confidence, labels: int) -> None:
    if len(confidence.offsets) != labels or len(confidence.strays) not in (0, labels):
        raise ValueError("its `confidence` does not match its labels")
    if min((confidence.slope, *confidence.strays)) < 0 or sum(confidence.strays) > 1:
        raise ValueError("its `confidence` has a number out of range")


def _check_horizon(horizon: Horizon, inputs: int) -> None:
    if not horizon.windows or not all(2 <= window <= MAX_WINDOW for window in horizon.windows):
        raise ValueError(f"a forecast's window must be from 2 to {MAX_WINDOW} samples")
    if min(horizon.period_s, horizon.horizon_s) <= 0:
        raise ValueError("a forecast's period and horizon must be above 0")
    if inputs != len(horizon.channels) * (1 + len(horizon.windows)):
        raise ValueError("its inputs do not match the forecast's channels and windows")


def check_shapes(shapes: Mapping[str, tuple[int, ...]], card: Card, rule: Rule) -> None:
    """Raise ValueError unless the arrays fit the card. numpy would stretch those that do not, without limit."""
    scaled = sum(len(each.categories) or 1 for each in card.inputs)
    classes = len(card.labels)
    if rule.name == "cuts" and len(rule.cuts) != classes - 1:
        raise ValueError("its cuts do not match its labels")
    if (rule.name == "change") != bool(card.forecast):
        raise ValueError("a forecast needs the rule `change`, and no other model may have it")
    pairs = math.comb(classes, 2)
    scores_by_rule = {
        "cuts": 1 if shapes["bias"] == (1,) else classes - 1,
        "highest": classes,
        "votes": pairs,
        "dag": pairs,
        "change": 1,
    }
    scores = scores_by_rule[rule.name]
    vectors = shapes["vectors"][0]
    features = shapes["components"][-1] if "components" in shapes else scaled
    expected = {
        "vectors": (vectors, features),
        "alpha": (vectors, scores),
        "bias": (scores,),
        "directions": (vectors, features),
        "linear": (features, scores),
        "warp": (2, scaled),
        "shift": (scaled,),
        "gains": (scaled,),
        "components": (scaled, features),
    }
    for name, shape in shapes.items():
        if shape != expected.get(name):
            raise ValueError(f"the array '{name}' is unknown, or does not match its inputs and labels")
