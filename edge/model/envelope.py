"""The model knows what it has not seen: the rules for `outside` and `invalid`."""

from typing import NamedTuple

import numpy as np

from edge.model.card import INVALID, NO_CLASS, OK, OUTSIDE, Card, Floats, Ints

MARGIN = 0.25  # of the training span, on each side


class LevelFloor(NamedTuple):
    """Where sign * input reaches the threshold, the class is at least `level`."""

    input: int
    sign: float
    threshold: float
    level: int


class Envelope:
    def __init__(self, card: Card) -> None:
        low = np.array([i.low for i in card.inputs], dtype=float)
        high = np.array([i.high for i in card.inputs], dtype=float)
        self.is_category = np.array([bool(i.categories) for i in card.inputs])
        self.codes = {index: np.array(i.codes()) for index, i in enumerate(card.inputs) if i.categories}
        margin = np.where(self.is_category, 0.5, MARGIN * (high - low))
        self.floor, self.ceiling = low - margin, high + margin
        self.danger_low = np.array([card.ordered and i.danger == "low" for i in card.inputs])
        self.danger_high = np.array([card.ordered and i.danger == "high" for i in card.inputs])
        self.side_unknown = ~(self.danger_low | self.danger_high)
        self.worst = len(card.labels) - 1
        self.floors = [
            LevelFloor(index, sign, sign * value, level)
            for index, channel in enumerate(card.inputs)
            for sign in [-1.0 if channel.danger == "low" else 1.0]
            for value, level in channel.at_least
        ]
        self._floor_columns = [np.array(column) for column in zip(*self.floors, strict=True)]

    def hold(self, rows: Floats) -> Floats:
        """Each input held at its margin. NaN is held too, so that no maths sees it."""
        held: Floats = np.fmin(np.fmax(rows, self.floor), self.ceiling)
        return held

    def breaches(self, rows: Floats) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which values are invalid, outside on the dangerous side, and outside on an unknown side."""
        below, above = rows < self.floor, rows > self.ceiling
        strange = below | above
        for index, codes in self.codes.items():
            strange[:, index] |= (rows[:, index, None] != codes).all(axis=1)
        dangerous = below & self.danger_low | above & self.danger_high
        return ~np.isfinite(rows), dangerous, strange & self.side_unknown

    def apply(self, rows: Floats, held_classes: Ints) -> tuple[Ints, Ints]:
        """Classes and statuses, given the classes of the held rows."""
        if self.floors:
            inputs, signs, thresholds, levels = self._floor_columns
            least = (levels * (signs * rows[:, inputs] >= thresholds)).max(axis=1)
            held_classes = np.maximum(held_classes, least)
        if not self.codes and (self.hold(rows) == rows).all():  # the usual case, and NaN is not equal
            return held_classes, np.full(len(rows), OK)
        invalid, dangerous, unknown = (breach.any(axis=1) for breach in self.breaches(rows))
        classes = np.where(
            invalid, NO_CLASS, np.where(dangerous, self.worst, np.where(unknown, NO_CLASS, held_classes))
        )
        return classes, np.where(invalid, INVALID, np.where(dangerous | unknown, OUTSIDE, OK))
