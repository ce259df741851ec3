"""Scores a model on rows that no step of its training has seen, with the gateway's own inference code."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.errors import UserError
from edge.model.card import Ints
from trainer.dataset import Dataset
from trainer.evaluation.danger import Danger, danger_of
from trainer.evaluation.scores import Scores
from trainer.fitting.training import Fitted
from trainer.folds import FOLDS, fold_numbers, rows_of_folds, unseen_classes

# Only for tiny tables with many classes. With two or three, leaving a row out tips the model against
# its class, and random labels score far below chance.
LEAVE_ONE_OUT_ROWS = 30
ONE_FOLD_ABOVE_ROWS = 20_000  # one fold of such a table already gives a narrow interval
# How much of an independent row each counts. Folds share most of their training rows, so their errors go
# together and the score varies more.
ROW_SHARE_IN_FOLDS = 0.5
CLUSTERS = 20


@dataclass(frozen=True)
class Evaluation:
    """Held-out scores, and how they were found."""

    method: str  # such as "5 shuffled folds"
    data: Dataset  # the rows that were scored
    scores: Scores
    by_test_table: bool = False  # or else by folds
    # Those that a fold scored after it had learned none, or few, of their rows.
    unseen_classes: tuple[int, ...] = ()

    @property
    def danger(self) -> Danger | None:
        """The missed danger and the false alarms, or None if the classes have no order."""
        return danger_of(self.scores, self.data.labels) if self.data.ordered else None


@dataclass(frozen=True)
class Split:
    """The rows that each outer fold holds out, and that method in words."""

    method: str
    held_out: list[Ints]


def outer_split(data: Dataset, seed: int, folds: int | None = None) -> Split:
    """Divide the rows into outer folds. Without `folds`, the table's size decides how many."""
    one_by_one = data.groups is None and len(data.rows) <= LEAVE_ONE_OUT_ROWS and len(data.labels) >= FOLDS
    usual_folds = len(data.rows) if one_by_one else FOLDS
    held_out = rows_of_folds(data, folds or usual_folds, seed)
    if len(held_out) < 2:
        raise UserError("all the rows are one group, so none can be held out; check --group, or give --test")
    method = f"{len(held_out)} {_kind_of_folds(data)}"
    if folds is None and len(data.rows) > ONE_FOLD_ABOVE_ROWS:
        return Split(f"the last of {method}", held_out[-1:])
    if len(held_out) == len(data.rows):
        return Split("nested leave-one-out", held_out)
    return Split(method, held_out)


def _kind_of_folds(data: Dataset) -> str:
    if data.groups is None:
        return "shuffled folds"
    return "blocks of time" if data.in_time else "folds of whole groups"


def score_folds(data: Dataset, split: Split, fits: Sequence[Fitted]) -> Evaluation:
    """Score each fold's model on the rows that it held out. The result is in the table's order."""
    answers = [_answer(fitted, data.subset(rows)) for fitted, rows in zip(fits, split.held_out, strict=True)]
    rows = np.concatenate(split.held_out)
    scored = data.subset(np.sort(rows))
    classes, statuses = np.hstack(answers)[:, np.argsort(rows)]
    effective_rows = ROW_SHARE_IN_FOLDS * len(rows)
    scores = Scores(scored.classes, classes, statuses, len(data.labels), effective_rows, _clusters(scored))
    unseen = tuple(unseen_classes(data, split.held_out).tolist())
    return Evaluation(split.method, scored, scores, unseen_classes=unseen)


def score_table(test: Dataset, fitted: Fitted, name: str) -> Evaluation:
    """Score a model on a test table."""
    classes, statuses = _answer(fitted, test)
    scores = Scores(test.classes, classes, statuses, len(test.labels), len(test.rows), _clusters(test))
    return Evaluation(f"the test table {name}", test, scores, by_test_table=True)


def _answer(fitted: Fitted, data: Dataset) -> Ints:
    return np.array(fitted.model.classify_rows(data.rows_for(fitted.card)))


def _clusters(data: Dataset) -> Ints | None:
    """Return each row's cluster: rows of a group, or of a stretch of time, tend to be right or wrong together."""
    return None if data.groups is None else fold_numbers(data, CLUSTERS, seed=0)
