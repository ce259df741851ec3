"""From raw values to the features that the kernel sees: min/max scaling, and one-hot categories."""

from collections.abc import Sequence

import numpy as np

from edge.model.card import Floats, Input


class Scaling:
    def __init__(self, inputs: Sequence[Input]) -> None:
        widths = [len(i.categories) or 1 for i in inputs]
        self.source = np.repeat(np.arange(len(inputs)), widths)  # the input behind each feature
        self.is_category = np.array([bool(i.categories) for i in inputs])[self.source]
        self.code = np.concatenate([i.codes() or [0.0] for i in inputs])
        self.low = np.array([i.low for i in inputs], dtype=float)[self.source]
        self.span = np.array([i.high - i.low or 1 for i in inputs], dtype=float)[self.source]

    def __call__(self, rows: Floats) -> Floats:
        values = rows[:, self.source]
        return np.where(self.is_category, values == self.code, (values - self.low) / self.span)
