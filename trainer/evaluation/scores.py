"""Measures of how good a set of answers is. A row with no class counts as wrong."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge.model.card import NO_CLASS, Floats, Ints

Z_95 = 1.96


@dataclass(frozen=True)
class Scores:
    truth: Ints
    answers: Ints
    statuses: Ints
    classes: int
    # How many independent rows these are worth, which is fewer when folds share rows or rows are alike.
    worth: float

    @cached_property
    def confusion(self) -> Ints:
        """[true class, answer]. The last column is 'no class'."""
        counts = np.zeros((self.classes, self.classes + 1), dtype=np.int64)
        np.add.at(counts, (self.truth, self.answers), 1)
        return counts

    @property
    def right(self) -> int:
        return int(np.sum(self.truth == self.answers))

    @property
    def accuracy(self) -> float:
        return self.right / len(self.truth)

    @property
    def interval(self) -> tuple[float, float]:
        return wilson(self.accuracy, self.worth)

    @property
    def commonest_share(self) -> float:
        """The accuracy of always guessing the commonest class."""
        return float(self.support.max() / len(self.truth))

    @property
    def support(self) -> Ints:
        return self.confusion.sum(axis=1)

    @property
    def sensitivity(self) -> Floats:
        """For each class, as are the next four. NaN where it is not defined."""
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
        """Over the classes that have rows."""
        return float(np.nan_to_num(by_class[self.support > 0]).mean())

    @property
    def balanced_accuracy(self) -> float:
        return self.mean(self.sensitivity)

    @property
    def balanced_interval(self) -> tuple[float, float]:
        counts = self.support[self.support > 0]
        return wilson(
            self.balanced_accuracy, len(counts) ** 2 / np.sum(1 / counts) * self.worth / len(self.truth)
        )

    @property
    def mcc(self) -> float:
        total, true, answered = float(len(self.truth)), self.support * 1.0, self.confusion.sum(axis=0) * 1.0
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
    """The 95 % Wilson interval."""
    pull = Z_95**2 / rows
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return max(0.0, float(share + pull / 2 - half) / (1 + pull)), min(
        1.0, float(share + pull / 2 + half) / (1 + pull)
    )


def _share(part: Ints, whole: Ints) -> Floats:
    return np.divide(part, whole, out=np.full(len(part), np.nan), where=whole > 0)
