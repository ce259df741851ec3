"""Measures of how good a set of answers is. A row with no class counts as wrong."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge.model.card import NO_CLASS, Floats, Ints

Z_95 = 1.96


@dataclass(frozen=True)
class Scores:
    """The true class, the answer and the status of each row, and the measures that follow from them."""

    truth: Ints
    answers: Ints
    statuses: Ints
    classes: int
    # How many independent rows these count as, which is fewer when folds share rows or rows are alike.
    effective_rows: float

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
    def accuracy(self) -> float:
        return self.right / len(self.truth)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95 % interval of the accuracy."""
        return wilson(self.accuracy, self.effective_rows)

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
        """The share of each class's rows that got it. This and the next four are by class, or NaN if undefined."""
        return _share(self._hits, self.support)

    @property
    def precision(self) -> Floats:
        return _share(self._hits, self._answered)

    @property
    def specificity(self) -> Floats:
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
        counts = self.support[self.support > 0]
        even_rows = len(counts) ** 2 / np.sum(1 / counts)  # as many in even classes would be as certain
        return wilson(self.balanced_accuracy, even_rows * self.effective_rows / len(self.truth))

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


def _share(part: Ints, whole: Ints) -> Floats:
    return np.divide(part, whole, out=np.full(len(part), np.nan), where=whole > 0)
