"""The range of inputs that a model has seen, and the rules for `outside` and `invalid`."""

from typing import NamedTuple

import numpy as np

from edge.model.card import INVALID, NO_CLASS, OK, OUTSIDE, Card, Floats, Ints

MARGIN = 0.25  # of the training span, on each side


class LevelFloor(NamedTuple):
    """A rule that keeps worse air from getting a lower level.

    Where `sign * input` reaches the threshold, the class is at least `level`.
    """

    input: int
    sign: float
    threshold: float
    level: int


class Envelope:
    """The range in which a model may be trusted: from `floor` to `ceiling`, for each input."""

    def __init__(self, card: Card) -> None:
        low = np.array([each.low for each in card.inputs], dtype=float)
        high = np.array([each.high for each in card.inputs], dtype=float)
        self.is_category = np.array([bool(each.categories) for each in card.inputs])
        self.codes = {
            index: np.array(each.codes()) for index, each in enumerate(card.inputs) if each.categories
        }
        margin = np.where(self.is_category, 0.5, MARGIN * (high - low))
        self.floor = low - margin
        self.ceiling = high + margin
        self.danger_low = np.array([card.ordered and each.danger == "low" for each in card.inputs])
        self.danger_high = np.array([card.ordered and each.danger == "high" for each in card.inputs])
        self.side_unknown = ~(self.danger_low | self.danger_high | [each.ignored for each in card.inputs])
        self.worst = len(card.labels) - 1
        self.floors = _level_floors(card)
        self._floor_columns = [np.array(column) for column in zip(*self.floors, strict=True)]

    def hold(self, rows: Floats) -> Floats:
        """Return the rows with each input held within its margins. NaN is held too, so no maths sees it."""
        held: Floats = np.fmin(np.fmax(rows, self.floor), self.ceiling)
        return held

    def breaches(self, rows: Floats) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return three masks: invalid, outside on the dangerous side, and outside on an unknown side."""
        below = rows < self.floor
        above = rows > self.ceiling
        unseen = below | above
        for index, codes in self.codes.items():
            unseen[:, index] |= (rows[:, index, None] != codes).all(axis=1)
        dangerous = (below & self.danger_low) | (above & self.danger_high)
        return ~np.isfinite(rows), dangerous, unseen & self.side_unknown

    def is_outside(self, rows: Floats) -> np.ndarray:
        """Return which rows are outside on any side that matters."""
        _, dangerous, unknown = self.breaches(rows)
        return np.any(dangerous | unknown, axis=1)

    def apply(self, rows: Floats, held_classes: Ints) -> tuple[Ints, Ints]:
        """Return the final classes and statuses, given the classes of the held rows."""
        if self.floors:
            inputs, signs, thresholds, levels = self._floor_columns
            reached = signs * rows[:, inputs] >= thresholds
            least = np.where(reached, levels, 0).max(axis=1)
            held_classes = np.maximum(held_classes, least)
        if not self.codes and (self.hold(rows) == rows).all():  # the usual case, and NaN is not equal
            return held_classes, np.full(len(rows), OK)
        invalid, dangerous, unknown = (breach.any(axis=1) for breach in self.breaches(rows))
        # Each line wins over the one before it.
        classes = np.where(unknown, NO_CLASS, held_classes)
        classes[dangerous] = self.worst
        classes[invalid] = NO_CLASS
        statuses = np.where(dangerous | unknown, OUTSIDE, OK)
        statuses[invalid] = INVALID
        return classes, statuses

    def apply_to_probabilities(self, rows: Floats, held: Floats) -> Floats:
        """Return the final probabilities, given those of the held rows, which are overwritten."""
        least, _ = self.apply(rows, np.zeros(len(rows), dtype=np.int64))
        if least.any():
            # The levels that a rule forbids give their share to the lowest that it allows.
            forbidden = np.arange(held.shape[1]) < least[:, None]
            held[np.arange(len(rows)), least] += np.sum(held, axis=1, where=forbidden)
            held[forbidden] = 0
            held[least == NO_CLASS] = np.nan
        return np.minimum(held, 1)


def _level_floors(card: Card) -> list[LevelFloor]:
    floors = []
    for index, channel in enumerate(card.inputs):
        sign = -1.0 if channel.danger == "low" else 1.0
        for value, level in channel.at_least:
            floors.append(LevelFloor(index, sign, sign * value, level))
    return floors
