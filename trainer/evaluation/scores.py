"""Measures of how good a set of answers is. A row with no class counts as wrong."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge.model.card import NO_CLASS, Floats, Ints

Z_95 = 1.96
FEWEST_CLUSTERS = 5  # of a kind of row, to tell how far its own errors go together


@dataclass(frozen=True)
class Scores:
    """The true class, the answer and the status of each row, and the measures that follow from them."""

    truth: Ints
    answers: Ints
    statuses: Ints
    classes: int
    # How many independent rows these count as at most, which is fewer when folds share rows.
    effective_rows: float
    clusters: Ints | None = None  # of each row, where rows may be right or wrong together

    @cached_property
    def confusion(self) -> Ints:
        """The number of rows by [true class, answer]. The last column is 'no class'."""
        counts = np.zeros((self.classes, self.classes + 1), dtype=np.int64)
        np.add.at(counts, (self.truth, self.answers), 1)
        return counts

    @property
    def right(self) -> int:
        """The number of right answers."""
        return int(np.sum(self.truth == self.answers))

    @property
    def unanswered(self) -> int:
        """The number of rows that got no class."""
        return int(self.confusion[:, -1].sum())

    @property
    def accuracy(self) -> float:
        return self.right / len(self.truth)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95 % interval of the accuracy."""
        return self.interval_of(self.truth == self.answers, np.zeros_like(self.truth))

    def interval_of(self, outcomes: np.ndarray, kinds: Ints) -> tuple[float, float]:
        """Return the 95 % interval of how often an outcome is true, as the plain mean over kinds of row.

        Both arrays have an entry for each row. A row whose kind is below zero is left out.
        """
        members = [kinds == kind for kind in np.unique(kinds[kinds >= 0])]
        share = float(np.mean([outcomes[rows].mean() for rows in members]))
        worth = self._worth_of_a_row(outcomes, members)
        if self._in_few_clusters(members):
            every_row = np.ones(len(outcomes), dtype=bool)
            worth = min(worth, self._worth_of_a_row(self.truth == self.answers, [every_row]))
        return wilson(share, worth * _even_rows(members))

    def _worth_of_a_row(self, outcomes: np.ndarray, members: list[np.ndarray]) -> float:
        """Return how much of an independent row each counts, given how far a cluster's outcomes go together."""
        most = self.effective_rows / len(self.truth)
        if self.clusters is None:
            return most
        shares = np.array([outcomes[rows].mean() for rows in members])
        deviations = np.zeros(len(outcomes))  # what each row adds to the error of the mean share
        for rows, share in zip(members, shares, strict=True):
            deviations[rows] = (outcomes[rows] - share) / rows.sum() / len(members)
        sums = np.bincount(self.clusters, deviations)
        clustered_variance = np.square(sums).sum() * len(sums) / max(1, len(sums) - 1)
        excess = clustered_variance - np.square(deviations).sum()
        variance = shares.mean() * (1 - shares.mean()) / _even_rows(members)
        return float(min(most, variance / (variance + excess))) if excess > 0 else most

    def _in_few_clusters(self, members: list[np.ndarray]) -> bool:
        clusters = self.clusters
        return clusters is not None and any(
            len(np.unique(clusters[rows])) < FEWEST_CLUSTERS for rows in members
        )

    @property
    def commonest_share(self) -> float:
        """The accuracy of always guessing the commonest class."""
        return float(self.support.max() / len(self.truth))

    @property
    def support(self) -> Ints:
        """The number of rows of each true class."""
        return self.confusion.sum(axis=1)

    @property
    def classes_scored(self) -> int:
        """The number of classes that have rows."""
        return int(np.count_nonzero(self.support))

    @property
    def sensitivity(self) -> Floats:
        """For each class, the share of its rows that got it. Here and below, NaN means undefined."""
        return _share(self._hits, self.support)

    @property
    def precision(self) -> Floats:
        """For each class, the share of those answers that were right."""
        return _share(self._hits, self._answered)

    @property
    def specificity(self) -> Floats:
        """For each class, the share of the other rows that did not get it."""
        return 1 - _share(self._answered - self._hits, len(self.truth) - self.support)

    @property
    def f_measure(self) -> Floats:
        return _share(2 * self._hits, self.support + self._answered)

    @property
    def youden(self) -> Floats:
        return self.sensitivity + self.specificity - 1

    def mean(self, by_class: Floats) -> float:
        """Return the mean of a measure over the classes that have rows."""
        return float(np.nan_to_num(by_class[self.support > 0]).mean())

    @property
    def balanced_accuracy(self) -> float:
        return self.mean(self.sensitivity)

    @property
    def balanced_interval(self) -> tuple[float, float]:
        """The 95 % interval of the balanced accuracy, which a rare class widens."""
        return self.interval_of(self.truth == self.answers, self.truth)

    @property
    def mcc(self) -> float:
        """The Matthews correlation coefficient."""
        total = float(len(self.truth))
        true = self.support.astype(float)
        answered = self.confusion.sum(axis=0).astype(float)
        spread = (total**2 - true @ true) * (total**2 - answered @ answered)
        return float((self.right * total - true @ answered[:-1]) / np.sqrt(spread)) if spread else 0.0

    @property
    def too_low(self) -> np.ndarray:
        """For ordered levels, whether each row was given a class below its own."""
        return (self.answers != NO_CLASS) & (self.answers < self.truth)

    @property
    def _hits(self) -> Ints:
        return np.diagonal(self.confusion)

    @property
    def _answered(self) -> Ints:
        return self.confusion.sum(axis=0)[:-1]


def wilson(share: float, rows: float) -> tuple[float, float]:
    """Return the 95 % Wilson interval of a share of so many rows."""
    pull = Z_95**2 / rows
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low = float(share + pull / 2 - half) / (1 + pull)
    high = float(share + pull / 2 + half) / (1 + pull)
    return max(0.0, low), min(1.0, high)


def _even_rows(members: list[np.ndarray]) -> float:
    """Return how many rows in kinds of equal size would give as certain a mean as these kinds do."""
    return float(len(members) ** 2 / sum(1 / rows.sum() for rows in members))


def _share(part: Ints, whole: Ints) -> Floats:
    return np.divide(part, whole, out=np.full(len(part), np.nan), where=whole > 0)
