"""Scores an update on rows that it did not fit, and refuses one that makes the model worse or unsafe."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import bdtrc

from edge.errors import UserError
from edge.model.card import Floats, Ints
from edge.model.numpy_model import NumpyModel
from edge.model.trust import Distrust
from trainer.dataset import Dataset
from trainer.evaluation.danger import low_levels
from trainer.evaluation.held_out import LEAVE_ONE_OUT_ROWS, ROW_SHARE_IN_FOLDS
from trainer.evaluation.scores import Scores
from trainer.evaluation.verdict import distrust_of
from trainer.folds import rows_of_folds
from trainer.relabelling import evidence
from trainer.relabelling.labels import MORE_ROWS
from trainer.relabelling.updater import Updater
from trainer.words import counted, listed, reading

Change = Literal["better", "worse", "unclear"]

FOLDS = 10
NEAR_COPY = 0.01  # of the span, on every channel
LUCK = 0.05  # a result that chance gives more often than this shows nothing
SHUFFLES = 2000
AGREEING = 0.85  # labels that the model already gives so often need no other proof
LEAST_KEPT = 0.25  # of a class's anchors
MOST_UNPROVEN = 0.01  # of the simulated dangerous air, which a smooth boundary cannot follow exactly


@dataclass(frozen=True)
class Trial:
    """The old and the new model on the same rows, which the new one did not fit."""

    method: str  # such as "leave-one-out"
    before: Scores
    after: Scores

    @property
    def fixed(self) -> int:
        """The number of rows that were wrong, and are now right."""
        return int(
            np.sum((self.before.answers != self.before.truth) & (self.after.answers == self.after.truth))
        )

    @property
    def broken(self) -> int:
        """The number of rows that were right, and are now wrong."""
        return self.fixed + self.before.right - self.after.right

    @property
    def change(self) -> Change:
        """Which of the two is better by a sign test, or `unclear` if chance could explain the difference."""
        most = max(self.fixed, self.broken)
        if not most or bdtrc(most - 1, self.fixed + self.broken, 0.5) > LUCK:
            return "unclear"
        return "better" if self.fixed > self.broken else "worse"


class Folds(NamedTuple):
    """A trial on the labelled rows themselves, with each row's held-out scores."""

    trial: Trial
    scores: Floats


def trial_by_folds(updater: Updater, data: Dataset) -> Folds:
    """Score each labelled row with an update that had neither it nor a near copy of it."""
    groups = _near_copies(updater.parent, data.rows)
    count = int(groups.max()) + 1
    if count < 2:
        raise UserError(f"the rows are all nearly the same air, so none can be held out; {MORE_ROWS}")
    grouped = data if count == len(groups) else replace(data, groups=groups)
    held_out = rows_of_folds(grouped, count if count <= LEAVE_ONE_OUT_ROWS else FOLDS, seed=0)
    answers = np.empty((2, len(data.rows)), dtype=np.int64)
    scores = np.empty((len(data.rows), len(updater.parent.machine.bias)))
    for rows in held_out:
        model = updater.update(data.without(rows))
        answers[:, rows] = model.classify_rows(data.rows[rows])
        scores[rows] = model.scores(data.rows[rows])
    method = "leave-one-out" if len(held_out) == len(data.rows) else f"{len(held_out)} folds"
    after = Scores(data.classes, answers[0], answers[1], len(data.labels), ROW_SHARE_IN_FOLDS * count)
    return Folds(Trial(f"{method} on the labelled rows", _scores(updater.parent, data), after), scores)


def trial_by_table(parent: NumpyModel, model: NumpyModel, test: Dataset, name: str) -> Trial:
    """Score both models on a test table."""
    return Trial(f"the test table {name}", _scores(parent, test), _scores(model, test))


def _scores(model: NumpyModel, data: Dataset) -> Scores:
    answers, statuses = model.classify_rows(data.rows)
    return Scores(data.classes, answers, statuses, len(data.labels), len(data.rows))


def _near_copies(model: NumpyModel, rows: Floats) -> Ints:
    """Return a group for each row, which it shares with the rows that would give its label away."""
    points = model.scaling(rows)
    groups = np.full(len(rows), -1)
    while (left := np.flatnonzero(groups < 0)).size:
        groups[left[np.abs(points[left] - points[left[0]]).max(axis=1) <= NEAR_COPY]] = groups.max() + 1
    return groups


def refuse_shuffled_labels(parent: NumpyModel, data: Dataset, folds: Folds) -> None:
    """Raise a UserError unless the old or the new model fits the labels better than it fits shuffled ones."""
    if folds.trial.before.accuracy >= AGREEING:
        return
    rule = parent.machine.rule
    answers = np.array([rule(parent.scores(data.rows)), rule(folds.scores)])
    shuffled = np.random.default_rng(0).permuted(np.tile(data.classes, (SHUFFLES, 1)), axis=1)
    labels = np.vstack([data.classes, shuffled])
    # Drift may move every level by one, so levels need only rise together.
    fits = np.array([labels @ each if data.ordered else (labels == each).sum(axis=1) for each in answers])
    fits = (fits - fits.mean(axis=1, keepdims=True)) / (fits.std(axis=1, keepdims=True) + 1e-9)
    if parent.card.distrust is None and np.mean(fits[0] <= fits[0, 0]) <= LUCK / 5:
        raise UserError(
            "the labels are the opposite of what the model gives, and drift does not do that; check that they "
            "are not swapped or reversed, or make a new model with edge-train export"
        )
    best = fits.max(axis=0)
    if np.mean(best >= best[0]) > LUCK:
        raise UserError(
            "neither the model nor its update fits these labels better than shuffled ones; check that each "
            f"label is in its own row, or {MORE_ROWS}"
        )


def refuse_lost_classes(updater: Updater, model: NumpyModel, data: Dataset) -> None:
    """Raise a UserError if the new model has nearly stopped giving a class of which no row was labelled."""
    is_lost = updater.anchor_counts(model) < LEAST_KEPT * updater.anchor_counts(updater.parent)
    is_lost[data.classes] = False
    if is_lost.any():
        names = listed(f"'{data.labels[index]}'" for index in np.flatnonzero(is_lost))
        raise UserError(
            f"with these rows the model would hardly ever give {names}; add some rows with such a label"
        )


def refuse_unproven_safety(parent: NumpyModel, model: NumpyModel, data: Dataset) -> None:
    """Raise a UserError if the new model calls dangerous air safe, where no labelled row shows that it is."""
    air, at_stake = evidence.unproven_safe(parent, model, data)
    if len(air) > MOST_UNPROVEN * at_stake:
        example = listed(
            f"{each.name} {reading(float(f'{value:.3g}'), each)}"
            for each, value in zip(parent.card.inputs, air[0], strict=True)
        )
        raise UserError(
            f"the update would call some dangerous air safe, with no labelled row to show that, such as {example}; "
            f"add labelled rows of '{data.labels[low_levels(data.labels)]}' and above, or use edge-train export"
        )


def refuse_worse(trial: Trial) -> None:
    """Raise a UserError if the update is worse beyond doubt."""
    if trial.change == "worse":
        raise UserError(
            f"the update made the model worse, so nothing was written: by {trial.method}, it was right on "
            f"{trial.before.right:,} of {counted(len(trial.before.truth), 'row')} before, and on "
            f"{trial.after.right:,} after; check the labels, or keep the old model"
        )


def distrust_after(parent: Distrust | None, trial: Trial) -> Distrust | None:
    """Return why not to rely on the new model. It is judged as an exported one is, with one exception.

    Where the rows are too few to show anything, a trusted model that did no worse on them stays trusted.
    """
    found = distrust_of(trial.after)
    is_unproven = found in ("not_shown_better_than_guessing", "scored_on_one_class")
    if is_unproven and trial.after.right >= trial.before.right:
        return parent
    return found
