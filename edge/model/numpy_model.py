"""A model run by numpy alone. The gateway uses it, and so do the trainer's scores."""

from collections.abc import Sequence

import numpy as np

from edge.model.base import Model
from edge.model.card import TIE_MARGIN, Card, Floats, Ints
from edge.model.fast_row import speed_up
from edge.model.machine import Machine
from edge.model.scaling import Scaling


class NumpyModel(Model):
    """A model run by numpy alone. The gateway uses it, and so do the trainer's scores."""

    def __init__(self, card: Card, machine: Machine, checksum: str = "") -> None:
        super().__init__(card, checksum)
        self.machine = machine
        self.scaling = Scaling(card.inputs)
        self.classify = speed_up(  # type: ignore[method-assign, assignment]
            super().classify, machine, self.scaling, self.envelope, self._ok_results
        )

    def scores(self, rows: Floats) -> Floats:
        """Return the matrix [rows, scores] for raw rows, with each input held within its margins."""
        return self.machine.scores(self.scaling(self.envelope.hold(rows)))

    def classify_rows(self, rows: Floats) -> tuple[Ints, Ints]:
        rows = self._matrix(rows)
        return self.envelope.apply(rows, self.machine.rule(self.scores(rows)))

    def forecast_rows(self, rows: Floats) -> Floats:
        rows = self._matrix(rows)
        # The rise is computed at the margin, but the level is not held, so more gas is never less.
        level = rows[:, 0]
        rise = self.scores(rows)[:, 0]
        return np.where(np.isfinite(rows).all(axis=1), level + rise, np.nan)

    def _scores_match(self, row: Floats, scores: Sequence[float]) -> bool:
        return not scores or np.allclose(self.scores(row)[0], scores, rtol=0, atol=TIE_MARGIN)
