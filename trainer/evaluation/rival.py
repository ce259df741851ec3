"""Scores a plain RBF model on the same rows as a monotone one, to show what the proof costs in accuracy."""

from dataclasses import dataclass, replace

import numpy as np

from trainer.dataset import Dataset
from trainer.evaluation.held_out import Evaluation, Split, score_folds, score_table
from trainer.evaluation.scores import Scores
from trainer.fitting.training import Fitted
from trainer.fitting.workers import NO_ROWS, Workers
from trainer.recipe import SMALL_ROWS, Recipe

# For a large table the plain RBF is fitted only once, and on a reduced set, so that it adds little time.
LARGE_VECTORS = 128


@dataclass(frozen=True)
class Rival:
    """The scores of the model and of the plain RBF on the same held-out rows."""

    own: Scores
    plain: Scores
    max_vectors: int | None  # of the plain RBF, where it has a cap


def rival_on_table(data: Dataset, test: Dataset, own: Evaluation, recipe: Recipe, workers: Workers) -> Rival:
    """Fit the plain RBF to all the rows, and score it on the test table."""
    plain = _plain_recipe(recipe, data)
    [(fitted, _)] = workers.fit_all(data, [(plain, NO_ROWS)])
    return Rival(own.scores, score_table(test, fitted, "").scores, plain.max_vectors)


def rival_on_folds(
    data: Dataset, split: Split, own_fits: list[Fitted], recipe: Recipe, workers: Workers
) -> Rival:
    """Fit and score the plain RBF on the same folds. A large table gets only the fold with the most classes."""
    if len(data.rows) > SMALL_ROWS:
        fold = int(np.argmax([len(np.unique(data.classes[rows])) for rows in split.held_out]))
        split = replace(split, held_out=[split.held_out[fold]])
        own_fits = [own_fits[fold]]
    plain = _plain_recipe(recipe, data)
    plain_fits = [fitted for fitted, _ in workers.fit_all(data, [(plain, rows) for rows in split.held_out])]
    own, rival = (score_folds(data, split, fits).scores for fits in (own_fits, plain_fits))
    return Rival(own, rival, plain.max_vectors)


def _plain_recipe(recipe: Recipe, data: Dataset) -> Recipe:
    cap = LARGE_VECTORS if len(data.rows) > SMALL_ROWS else None
    return replace(recipe, kernel="rbf", max_vectors=recipe.max_vectors or cap)
