"""Telling drift from a spike. Drift shows in most of the safe air, and a bump test or a spike in a few rows."""

import numpy as np
from numpy.typing import NDArray

from edge.model.card import OUTSIDE, Floats
from edge.model.numpy_model import NumpyModel
from trainer.dataset import Dataset
from trainer.evaluation.danger import low_levels
from trainer.relabelling.evidence import cleaned, worse_by
from trainer.relabelling.updater import Updater

LARGE_FALL = 2  # levels


def unsupported_safe_rows(parent: NumpyModel, data: Dataset) -> NDArray[np.bool_]:
    """Return which rows have a safe label in air that is far worse than the drift of the other rows explains.

    The suspects are held out together, so that the rows of one bump test cannot support each other.
    The milder half of the safe rows is never suspect, since it shows the drift.
    """
    is_safe = data.classes < low_levels(data.labels)
    is_suspect = is_safe & _is_far_too_high(parent, data)
    if not is_suspect.any():
        return is_suspect
    excess = parent.machine.rule(parent.scores(data.rows)) - data.classes + _worst_reading(parent, data)
    is_suspect &= excess > np.quantile(excess[is_safe], 0.5, method="lower")
    if not is_suspect.any():
        return is_suspect
    others = data.without(np.flatnonzero(is_suspect))
    return is_suspect & _is_far_too_high(Updater(parent, others).update(others), data)


def _is_far_too_high(model: NumpyModel, data: Dataset) -> NDArray[np.bool_]:
    """Return which rows the model calls dangerous, and either outside or well above their labels."""
    levels, statuses = model.classify_rows(data.rows)
    is_far: NDArray[np.bool_] = (levels - data.classes >= LARGE_FALL) | (statuses == OUTSIDE)
    return is_far & (levels >= low_levels(data.labels))


def _worst_reading(model: NumpyModel, data: Dataset) -> Floats:
    """Return how far each row's worst channel is from clean air, in spans."""
    return worse_by(model.card, data.rows, cleaned(model, data.rows)).max(axis=1)
