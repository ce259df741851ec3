"""Which of another mine's rows a model may learn from."""

import numpy as np

from edge.errors import UserError
from edge.model.card import Floats
from edge.model.envelope import Envelope
from trainer.dataset import Dataset


def rows_to_pool(offered: Dataset, own: Dataset, test: Dataset | None) -> tuple[Dataset, str]:
    """The rows to keep, and in words those that are left out."""
    scored = {_key(row) for data in (own, test) if data for row in data.rows}
    copies = np.array([_key(row) in scored for row in offered.rows])  # each would give away a held-out row
    envelope = Envelope(own.card())
    strange = (offered.rows < envelope.floor) | (offered.rows > envelope.ceiling)
    strange |= envelope.breaches(offered.rows)[2]  # which adds unseen categories
    strange[copies] = False
    outside = strange.any(axis=1)
    names = ", ".join(
        channel.name for channel, found in zip(own.inputs, strange.any(axis=0), strict=True) if found
    )
    reasons = {"that you already have": copies, f"outside your own rows' range of {names}": outside}
    left_out = "; ".join(
        f"{rows.sum():,} of {len(rows):,} rows {why}" for why, rows in reasons.items() if rows.any()
    )
    if (copies | outside).all():
        raise UserError(f"no row is left to pool ({left_out}); check the table and its units, or drop --pool")
    return offered.subset(np.flatnonzero(~(copies | outside))), left_out


def _key(row: Floats) -> str:
    """Rounded, so that a copy in another unit is still a copy."""
    return " ".join(f"{value + 0.0:.10g}" for value in row.tolist())
