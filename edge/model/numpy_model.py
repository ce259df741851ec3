"""A machine and its card, run by numpy."""

import numpy as np

from edge.model.base import Model
from edge.model.card import Card, Floats, Ints
from edge.model.machine import Machine, Scaling


class NumpyModel(Model):
    """A model run by numpy alone. It is the reference for the compiled routine and the ONNX graph."""

    def __init__(self, card: Card, machine: Machine, checksum: str = "") -> None:
        super().__init__(card, machine.rule, checksum)
        self.machine = machine
        self.scaling = Scaling(card.inputs)

    def features(self, rows: Floats) -> Floats:
        """Return the rows as the kernel sees them: held within the margins, scaled and shaped."""
        return self.machine.shaping(self.scaling(self.envelope.hold(rows)))

    def scores(self, rows: Floats) -> Floats:
        return self.machine.scores(self.scaling(self.envelope.hold(self._matrix(rows))))

    def classify_rows(self, rows: Floats) -> tuple[Ints, Ints]:
        rows = self._matrix(rows)
        return self.envelope.apply(rows, self.machine.rule(self.scores(rows)))

    def forecast_rows(self, rows: Floats) -> Floats:
        rows = self._matrix(rows)
        # The rise is computed at the margin, but the level is not held, so more gas is never less.
        level = rows[:, 0]
        rise = self.scores(rows)[:, 0]
        return np.where(np.isfinite(rows).all(axis=1), level + rise, np.nan)
