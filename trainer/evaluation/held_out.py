"""Scores on rows that no scaling, selection, search or solver has seen, from the gateway's own code."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.errors import UserError
from edge.model.card import Ints
from trainer.dataset import Dataset
from trainer.evaluation.scores import Scores
from trainer.fitting.training import Fitted
from trainer.folds import fold_numbers

FOLDS = 5
# Only for tiny tables with many classes. With two or three, leaving a row out tips the model against
# its class, and random labels score far below chance.
LEAVE_ONE_OUT_ROWS = 30
ONE_FOLD_ABOVE_ROWS = 20_000  # one fold of such a table already gives a narrow interval
# Folds share most of their training rows, so their errors go together and the score varies more.
WORTH_OF_A_ROW_IN_FOLDS = 0.5


@dataclass(frozen=True)
class Evaluation:
    method: str  # such as "5 shuffled folds"
    data: Dataset  # the rows that were scored
    scores: Scores
    by_test_table: bool = False  # or else by folds


@dataclass(frozen=True)
class Split:
    method: str
    held_out: list[Ints]


def outer_split(data: Dataset, seed: int, folds: int | None = None) -> Split:
    singly = data.groups is None and len(data.rows) <= LEAVE_ONE_OUT_ROWS and len(data.labels) >= FOLDS
    numbers = fold_numbers(data, folds or (len(data.rows) if singly else FOLDS), seed)
    held_out = [np.flatnonzero(numbers == fold) for fold in range(numbers.max() + 1)]
    if len(held_out) < 2:
        raise UserError("all the rows are one group, so none can be held out; check --group, or give --test")
    kind = (
        "shuffled folds"
        if data.groups is None
        else "blocks of time"
        if data.in_time
        else "folds of whole groups"
    )
    if folds is None and len(data.rows) > ONE_FOLD_ABOVE_ROWS:
        return Split(f"the last of {len(held_out)} {kind}", held_out[-1:])
    return Split(
        "nested leave-one-out" if len(held_out) == len(numbers) else f"{len(held_out)} {kind}", held_out
    )


def score_folds(data: Dataset, split: Split, fits: Sequence[Fitted]) -> Evaluation:
    answers = [_answer(fitted, data.subset(rows)) for fitted, rows in zip(fits, split.held_out, strict=True)]
    rows = np.concatenate(split.held_out)
    scored, (classes, statuses) = data.subset(np.sort(rows)), np.hstack(answers)[:, np.argsort(rows)]
    worth = min(WORTH_OF_A_ROW_IN_FOLDS * len(rows), _worth(scored, classes))
    return Evaluation(
        split.method, scored, Scores(scored.classes, classes, statuses, len(data.labels), worth)
    )


def score_table(test: Dataset, fitted: Fitted, name: str) -> Evaluation:
    classes, statuses = _answer(fitted, test)
    scores = Scores(test.classes, classes, statuses, len(test.labels), _worth(test, classes))
    return Evaluation(f"the test table {name}", test, scores, by_test_table=True)


def _answer(fitted: Fitted, data: Dataset) -> Ints:
    return np.array(fitted.model().classify_rows(data.rows_for(fitted.card)))


def _worth(data: Dataset, answers: Ints) -> float:
    """Rows of a group, or of one stretch of time, tend to be right or wrong together."""
    right = answers == data.classes
    if data.groups is None or not np.ptp(right * 1):
        return len(right)
    clusters = fold_numbers(data, 20, seed=0)
    count = clusters.max() + 1
    variance = np.square(np.bincount(clusters, right - right.mean())).sum() * count / max(1, count - 1)
    return float(np.clip(right.var() * len(right) ** 2 / max(variance, 1e-12), 1, len(right)))
