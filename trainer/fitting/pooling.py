"""Chooses which of another mine's rows a model may learn from."""

import numpy as np

from edge.errors import UserError
from edge.model.card import Floats
from edge.model.envelope import Envelope
from trainer.dataset import Dataset


def rows_to_pool(offered: Dataset, own: Dataset, test: Dataset | None) -> tuple[Dataset, str]:
    """Return the offered rows to keep, and in words those that are left out.

    A copy of an own or a test row would give a held-out row away. A row outside the own rows' range is one
    that the model will not grade.
    """
    scored = {_key(row) for row in own.rows}
    if test:
        scored |= {_key(row) for row in test.rows}
    copies = np.array([_key(row) in scored for row in offered.rows])

    envelope = Envelope(own.card())
    strange_cells = (offered.rows < envelope.floor) | (offered.rows > envelope.ceiling)
    strange_cells |= envelope.breaches(offered.rows)[2]  # which adds unseen categories
    strange_cells[copies] = False
    outside = strange_cells.any(axis=1)

    reasons = []
    if copies.any():
        reasons.append(f"{copies.sum():,} of {len(copies):,} rows that you already have")
    if outside.any():
        names = ", ".join(own.inputs[index].name for index in np.flatnonzero(strange_cells.any(axis=0)))
        reasons.append(f"{outside.sum():,} of {len(outside):,} rows outside your own rows' range of {names}")
    left_out = "; ".join(reasons)

    kept = np.flatnonzero(~(copies | outside))
    if not kept.size:
        raise UserError(f"no row is left to pool ({left_out}); check the table and its units, or drop --pool")
    return offered.subset(kept), left_out


def _key(row: Floats) -> str:
    """Return the row as rounded text, so that a copy in another unit is still a copy."""
    return " ".join(f"{value + 0.0:.10g}" for value in row.tolist())
