"""Labelled rows, ready to train on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from edge.model.card import Card, Floats, Input, Ints


@dataclass(frozen=True)
class Dataset:
    """Rows of raw values with their classes. Every array in it has one entry for each row."""

    inputs: tuple[Input, ...]
    rows: Floats
    classes: Ints  # indices into `labels`
    labels: tuple[str, ...]
    ordered: bool = False
    row_numbers: Ints | None = None  # in the table, as a spreadsheet shows them
    # Rows of one group are near-copies of each other, so they always stay in one fold.
    groups: Ints | None = None
    in_time: bool = False  # whether the groups are blocks of time, in order
    targets: Floats | None = None  # for a regression, in place of classes
    weights: Floats | None = None  # below 1 for rows pooled from another mine
    pooled: np.ndarray | None = None  # whether each row is from there
    # The derived inputs that may move towards safety as a source worsens. Less oxygen lowers Graham's ratio.
    opposed: frozenset[str] = frozenset()

    def subset(self, indices: Ints) -> "Dataset":
        """Return only these rows."""
        arrays: dict[str, Any] = {
            name: value[indices] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        return replace(self, **arrays)

    def pooled_with(self, other: "Dataset", weight: float) -> "Dataset":
        """Return these rows and then the other's, each of which counts `weight` and is a group of its own."""
        pooled = np.arange(len(self.rows) + len(other.rows)) >= len(self.rows)
        groups = self.groups
        if groups is not None:
            groups = np.r_[groups, groups.max() + 1 + np.arange(len(other.rows))]
        return replace(
            self,
            rows=np.vstack([self.rows, other.rows]),
            classes=np.r_[self.classes, other.classes],
            row_numbers=None,
            groups=groups,
            weights=np.where(pooled, weight, 1.0),
            pooled=pooled,
        )

    def own_rows(self) -> Floats:
        """Return the rows that are not pooled.

        Only these set the model's range: another mine's rows must not make strange air look familiar.
        """
        return self.rows if self.pooled is None else self.rows[~self.pooled]

    def has_rows(self, rows: Floats) -> np.ndarray:
        """Return for each of some rows whether it is one of these."""
        own = {row.tobytes() for row in self.rows}
        return np.array([row.tobytes() in own for row in rows])

    def without(self, indices: Ints) -> "Dataset":
        """Return all but these rows."""
        return self.subset(np.delete(np.arange(len(self.rows)), indices))

    def with_inputs(self, indices: Sequence[int] | Ints) -> "Dataset":
        """Return only these columns."""
        inputs = tuple(self.inputs[index] for index in indices)
        return replace(self, inputs=inputs, rows=self.rows[:, indices])

    def rows_for(self, card: Card) -> Floats:
        """Return the rows with only the columns that a model takes."""
        names = [channel.name for channel in self.inputs]
        return self.rows[:, [names.index(channel.name) for channel in card.inputs]]

    def card(self) -> Card:
        """Return a model card with the ranges of these rows alone, so that held-out rows teach a fold nothing."""
        rows = self.own_rows()
        lows, highs = np.min(rows, axis=0).tolist(), np.max(rows, axis=0).tolist()
        inputs = tuple(
            channel if channel.categories else structs.replace(channel, low=low, high=high)
            for channel, low, high in zip(self.inputs, lows, highs, strict=True)
        )
        return Card(inputs, self.labels, self.ordered)


def varies(rows: Floats) -> np.ndarray:
    """Return for each column whether it changes by more than rounding does."""
    return np.ptp(rows, axis=0) > 1e-13 * np.abs(rows).max(axis=0) + 1e-100


def ranks(values: np.ndarray) -> Floats:
    """Return each value's place in rising order. Equal values share the middle of their places."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[inverse]
