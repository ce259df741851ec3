"""The proof that a monotone model's level cannot fall as an input moves to its dangerous side.

Holding, scaling and shaping keep each input's order. A vector's kernel then moves one way along each input,
and its α has the sign that makes the score rise with the danger. So has the linear term. A sum of terms that
never fall never falls, and neither does the number of cuts that it exceeds.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from edge.errors import DamagedModel
from edge.model.card import Card, Floats, Input
from edge.model.machine import Scaling
from edge.model.rules import Rule

SIGNS = {"high": 1.0, "low": -1.0, None: 0.0}


def feature_sides(inputs: Sequence[Input]) -> Floats:
    """Return for each scaled input 1 if high is dangerous, -1 if low is, and 0 if neither is known to be."""
    return np.array([SIGNS[each.danger] for each in inputs])[Scaling(inputs).source]


def check_proof(card: Card, rule: Rule, arrays: Mapping[str, Floats]) -> None:
    """Raise DamagedModel unless a machine's arrays prove that its level cannot fall."""
    if flaw := _flaw(card, rule, arrays):
        raise DamagedModel(f"it says that its level cannot fall, but {flaw}; export the model again")


def _flaw(card: Card, rule: Rule, arrays: Mapping[str, Floats]) -> str | None:
    if not card.ordered or rule.name != "cuts" or "directions" not in arrays or "components" in arrays:
        return "it is not a monotone machine"
    if any(each.danger and each.categories for each in card.inputs):
        return "a category has a dangerous side"
    if not all(np.isfinite(array).all() for array in arrays.values()):
        return "it holds a number that is not finite"

    source = Scaling(card.inputs).source
    is_ignored = np.array([each.ignored for each in card.inputs])[source]
    if np.any(is_ignored * arrays.get("gains", 1)):
        return "it uses an input that it says it ignores"

    sides = feature_sides(card.inputs)
    alpha = arrays["alpha"]
    towards_danger = arrays["directions"] * sides  # [vectors, features]: above 0 where the kernel rises
    may_rise = (towards_danger > 0) | (alpha <= 0).all(axis=1, keepdims=True)
    may_fall = (towards_danger < 0) | (alpha >= 0).all(axis=1, keepdims=True)
    proven = (may_rise & may_fall).all(axis=0)
    if "linear" in arrays:
        proven &= (arrays["linear"] * sides[:, None] >= 0).all(axis=1)
    if "warp" in arrays:
        proven &= arrays["warp"][1] >= 0
    if "gains" in arrays:
        proven &= arrays["gains"] >= 0

    unproven = source[(sides != 0) & ~proven]
    return f"its signs do not prove that for {card.inputs[unproven[0]].name}" if unproven.size else None


def proof_text(card: Card) -> str:
    """Say in a sentence whether an ordered model's level can fall as the air worsens."""
    if not (card.monotone and any(each.danger for each in card.inputs)):
        return "There is no proof, so the level may fall as the air worsens."
    moves = ", ".join(
        f"{each.name} {'falls' if each.danger == 'low' else 'rises'}" for each in card.inputs if each.danger
    )
    return f"The level never falls as any of these happens, in any air: {moves}. Each load checks the proof."
