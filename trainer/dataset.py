"""Labelled rows, ready to train on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from edge.model.card import Card, Floats, Input, Ints


@dataclass(frozen=True)
class Dataset:
    inputs: tuple[Input, ...]
    rows: Floats
    classes: Ints  # indices into `labels`
    labels: tuple[str, ...]
    ordered: bool = False
    row_numbers: Ints | None = None  # in the table, as a spreadsheet shows them
    # Rows of one group give each other away, so no split parts them. Times make groups in order.
    groups: Ints | None = None
    in_time: bool = False
    targets: Floats | None = None  # for a regression, in place of classes
    weights: Floats | None = None  # below 1 for rows pooled from another mine
    pooled: np.ndarray | None = None  # whether each row is from there

    def subset(self, indices: Ints) -> "Dataset":
        arrays: dict[str, Any] = {
            name: value[indices] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        return replace(self, **arrays)

    def pooled_with(self, other: "Dataset", weight: float) -> "Dataset":
        """The other's rows come last."""
        weights = np.r_[np.ones(len(self.rows)), np.full(len(other.rows), weight)]
        groups = (
            None
            if self.groups is None
            else np.r_[self.groups, self.groups.max() + 1 + np.arange(len(other.rows))]
        )
        rows, classes = np.vstack([self.rows, other.rows]), np.r_[self.classes, other.classes]
        pooled = np.arange(len(rows)) >= len(self.rows)
        return replace(
            self, rows=rows, classes=classes, row_numbers=None, groups=groups, weights=weights, pooled=pooled
        )

    def own_rows(self) -> Floats:
        """Only these set the model's range: another mine's rows must not make strange air look familiar."""
        return self.rows if self.pooled is None else self.rows[~self.pooled]

    def without(self, indices: Ints) -> "Dataset":
        return self.subset(np.delete(np.arange(len(self.rows)), indices))

    def with_inputs(self, indices: Sequence[int] | Ints) -> "Dataset":
        return replace(
            self, inputs=tuple(self.inputs[index] for index in indices), rows=self.rows[:, indices]
        )

    def rows_for(self, card: Card) -> Floats:
        """The columns that a model takes, which may be fewer."""
        names = [channel.name for channel in self.inputs]
        return self.rows[:, [names.index(channel.name) for channel in card.inputs]]

    def card(self) -> Card:
        """With the ranges of these rows alone, so that a fold learns nothing from the rows it holds out."""
        rows = self.own_rows()
        lows, highs = np.min(rows, axis=0).tolist(), np.max(rows, axis=0).tolist()
        inputs = tuple(
            channel if channel.categories else structs.replace(channel, low=low, high=high)
            for channel, low, high in zip(self.inputs, lows, highs, strict=True)
        )
        return Card(inputs, self.labels, self.ordered)


def varies(rows: Floats) -> np.ndarray:
    """For each column, whether it changes by more than rounding does."""
    return np.ptp(rows, axis=0) > 1e-13 * np.abs(rows).max(axis=0) + 1e-100
