"""From raw values to the features that the kernel sees: min/max scaling, and one-hot categories."""

from collections.abc import Sequence

import numpy as np

from edge.model.card import Floats, Input


class Scaling:
    """Turns raw values into scaled inputs: each from 0 to 1 over its range, and a category as one-hot."""

    def __init__(self, inputs: Sequence[Input]) -> None:
        widths = [len(each.categories) or 1 for each in inputs]
        self.source = np.repeat(np.arange(len(inputs)), widths)  # the input behind each feature
        self.is_category = np.array([bool(each.categories) for each in inputs])[self.source]
        self.code = np.concatenate([each.codes() or [0.0] for each in inputs])
        self.low = np.array([each.low for each in inputs], dtype=float)[self.source]
        self.span = np.array([each.high - each.low or 1 for each in inputs], dtype=float)[self.source]

    def __call__(self, rows: Floats) -> Floats:
        values = rows[:, self.source]
        return np.where(self.is_category, values == self.code, (values - self.low) / self.span)
