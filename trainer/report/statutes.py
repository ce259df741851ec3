"""The statutory limits on a table's channels, and the rows whose labels contradict them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edge.config.presets import preset_limits
from edge.errors import UserError
from edge.model.card import Floats, Input, Ints
from edge.monitor.plan.limits import COMPARE, Limit
from edge.quantities import quantity_in
from trainer.dataset import Dataset
from trainer.evaluation.danger import low_levels
from trainer.words import reading

PRESETS = "us", "cn"
PLACE = "face"


@dataclass(frozen=True)
class Rule:
    """One statutory limit on one channel."""

    channel: Input
    preset: str
    limit: Limit  # in the channel's unit

    @property
    def text(self) -> str:
        sign = self.limit.operator.replace(">=", "≥").replace("<=", "≤")
        return f"{self.preset} {self.limit.level} {sign} {reading(self.limit.value, self.channel)}"

    def broken_by(self, values: Floats) -> np.ndarray:
        return COMPARE[self.limit.operator](values, self.limit.value)


class Rules(NamedTuple):
    """The statutory limits that apply to a table's channels."""

    presets: tuple[str, ...]
    by_channel: dict[str, list[Rule]]
    unconvertible: list[str]  # channels that have limits, but not in a unit that they convert to


class Contradiction(NamedTuple):
    """The rows whose labels are too mild for a rule that they break."""

    rule: Rule
    column: int
    rows: Ints  # indices, from the lowest level up


def rules_for(inputs: Sequence[Input], only: str | None) -> Rules:
    """Return the limits that the presets have for these channels, or `only` the preset of that name."""
    rules = Rules((only,) if only else PRESETS, {}, [])
    for channel in inputs:
        quantity = quantity_in(channel.name)
        if channel.categories or not quantity:
            continue
        try:
            found = [
                Rule(channel, preset, limit)
                for preset in rules.presets
                for limit in preset_limits(preset, quantity, channel.unit, places=[PLACE])
            ]
        except UserError:
            rules.unconvertible.append(channel.name)
        else:
            if found:
                rules.by_channel[channel.name] = found
    return rules


def contradictions(data: Dataset, rules: Rules) -> list[Contradiction]:
    """Find the rows of a low level that break an alarm limit, and those of the lowest that break a warning."""
    if not data.ordered:
        return []
    too_mild = {"alarm": data.classes < low_levels(data.labels), "warning": data.classes == 0}
    found = []
    for column, channel in enumerate(data.inputs):
        for rule in rules.by_channel.get(channel.name, []):
            rows = np.flatnonzero(too_mild[rule.limit.raises] & rule.broken_by(data.rows[:, column]))
            if rows.size:
                found.append(Contradiction(rule, column, rows[np.argsort(data.classes[rows], kind="stable")]))
    return found
