"""Compares methods on the same folds, and tests whether their differences are significant."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr

from edge.model.card import Floats
from trainer.dataset import Dataset
from trainer.evaluation.held_out import Split, outer_split, score_folds
from trainer.fitting.training import Fitted
from trainer.fitting.workers import Done, Workers
from trainer.folds import FOLDS
from trainer.recipe import Recipe

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Standing:
    """How one method did in a comparison."""

    name: str
    accuracies: Floats  # for each seed
    balanced: Floats  # for each seed
    by_fold: Floats  # the accuracy of each fold of each seed
    seconds: float  # CPU time for one fit
    best_loss: Floats  # after each trial, as a mean over the fits; empty if nothing was searched
    mean_loss: Floats  # of the trials so far, likewise
    p_value: float | None = None  # against the leader
    kind_of_loss: str = "usual"

    @property
    def finding(self) -> str:
        """Say whether it leads, is worse than the leader, or differs only by noise."""
        if self.p_value is None:
            return "leads"
        word = "worse" if self.p_value < SIGNIFICANCE else "noise"
        return f"{word} (p = {self.p_value:.2g})"


def compare(
    data: Dataset, recipes: dict[str, Recipe], seeds: range, folds: int | None, workers: Workers
) -> list[Standing]:
    """Score each method on the same folds for each seed, and return the best mean accuracy first."""
    splits = {seed: outer_split(data, seed, folds or FOLDS) for seed in seeds}
    jobs = [
        (replace(recipe, seed=seed), rows)
        for recipe in recipes.values()
        for seed in seeds
        for rows in splits[seed].held_out
    ]
    results = workers.fit_all(data, jobs)
    each = len(jobs) // len(recipes)
    standings = [
        _standing(name, recipe, data, list(splits.values()), results[index * each : (index + 1) * each])
        for index, (name, recipe) in enumerate(recipes.items())
    ]
    leader, *others = sorted(standings, key=lambda standing: -standing.accuracies.mean())
    fold_count = len(splits[seeds[0]].held_out)
    p_values = holm([paired_p_value(leader.by_fold - other.by_fold, fold_count) for other in others])
    return [leader, *(replace(other, p_value=p) for other, p in zip(others, p_values, strict=True))]


def by_kind_of_loss(standings: list[Standing]) -> list[list[Standing]]:
    """Return the methods that searched, in groups whose curves can be read together.

    The firefly solver and the monotone kernel each have a loss of their own.
    """
    groups: dict[str, list[Standing]] = {}
    for standing in standings:
        if standing.best_loss.size:
            groups.setdefault(standing.kind_of_loss, []).append(standing)
    return list(groups.values())


def _standing(name: str, recipe: Recipe, data: Dataset, splits: list[Split], results: list[Done]) -> Standing:
    fits = (fitted for fitted, _ in results)  # by seed, and then by fold
    scores = []
    by_fold = []
    for split in splits:
        score = score_folds(data, split, [next(fits) for _ in split.held_out]).scores
        scores.append(score)
        right = score.truth == score.answers
        by_fold += [right[rows].mean() for rows in split.held_out]
    trials = _padded([fitted.trial_losses() for fitted, _ in results])
    return Standing(
        name,
        accuracies=np.array([score.accuracy for score in scores]),
        balanced=np.array([score.balanced_accuracy for score in scores]),
        by_fold=np.array(by_fold),
        seconds=float(np.mean([seconds for _, seconds in results])),
        best_loss=np.minimum.accumulate(trials, axis=1).mean(axis=0),
        mean_loss=running_mean(trials).mean(axis=0),
        kind_of_loss=_kind_of_loss(recipe, results[0][0]),
    )


def running_mean(losses: Floats) -> Floats:
    """Return the mean of the finite losses up to each trial. The trials are along the last axis."""
    finite = np.isfinite(losses)
    return np.where(finite, losses, 0).cumsum(axis=-1) / np.maximum(1, finite.cumsum(axis=-1))


def _kind_of_loss(recipe: Recipe, fitted: Fitted) -> str:
    if recipe.solver == "firefly":
        return "firefly"
    return "monotone" if fitted.card.monotone else "usual"


def _padded(searches: list[Floats]) -> Floats:
    """Return the losses as [fits, trials]. A search that stopped early ends in infinities, which move no curve."""
    trials = np.full((len(searches), max(map(len, searches))), np.inf)
    for row, losses in zip(trials, searches, strict=True):
        row[: len(losses)] = losses
    return trials


def paired_p_value(differences: Floats, folds: int) -> float:
    """Return the p-value of Nadeau and Bengio's corrected t-test.

    Folds share training rows, so a plain t-test finds too many differences.
    """
    variance = differences.var(ddof=1) * (1 / len(differences) + 1 / (folds - 1))
    if variance < 1e-18:
        return 1.0 if abs(differences.mean()) < 1e-9 else 0.0
    t = abs(differences.mean()) / np.sqrt(variance)
    return float(2 * stdtr(len(differences) - 1, -t))


def holm(p_values: list[float]) -> list[float]:
    """Return the p-values, raised by Holm's method to allow for several comparisons at once."""
    scaled = np.sort(p_values) * np.arange(len(p_values), 0, -1)  # the smallest is raised most
    adjusted = np.empty(len(p_values))
    adjusted[np.argsort(p_values)] = np.maximum.accumulate(scaled)
    return np.minimum(adjusted, 1).tolist()
