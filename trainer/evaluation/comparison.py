"""Methods on the same folds and budgets, and whether their differences are more than noise."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from edge.model.card import Floats
from trainer.dataset import Dataset
from trainer.evaluation.held_out import FOLDS, Split, outer_split, score_folds
from trainer.fitting.training import Fitted
from trainer.fitting.workers import Workers
from trainer.recipe import Recipe

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Standing:
    name: str
    accuracies: Floats  # for each seed
    balanced: Floats  # for each seed
    by_fold: Floats  # the accuracy of each fold of each seed
    seconds: float  # CPU time for one fit
    best_loss: (
        Floats  # after each trial of the search, as a mean over the fits; empty if nothing was searched
    )
    mean_loss: Floats  # of the trials so far, likewise
    p_value: float | None = None  # against the leader

    @property
    def finding(self) -> str:
        if self.p_value is None:
            return "leads"
        return f"{'worse' if self.p_value < SIGNIFICANCE else 'noise'} (p = {self.p_value:.2g})"


def compare(
    data: Dataset, recipes: dict[str, Recipe], seeds: range, folds: int | None, workers: Workers
) -> list[Standing]:
    """The best mean accuracy first."""
    splits = {seed: outer_split(data, seed, folds or FOLDS) for seed in seeds}
    jobs = [
        (replace(r, seed=seed), rows)
        for r in recipes.values()
        for seed in seeds
        for rows in splits[seed].held_out
    ]
    results, each = workers.fit_all(data, jobs), len(jobs) // len(recipes)
    standings = [
        _standing(name, data, list(splits.values()), results[index * each : (index + 1) * each])
        for index, name in enumerate(recipes)
    ]
    leader, *others = sorted(standings, key=lambda standing: -standing.accuracies.mean())
    fold_count = len(splits[seeds[0]].held_out)
    p_values = holm([paired_p_value(leader.by_fold - other.by_fold, fold_count) for other in others])
    return [leader, *(replace(other, p_value=p) for other, p in zip(others, p_values, strict=True))]


def _standing(name: str, data: Dataset, splits: list[Split], results: list[tuple[Fitted, float]]) -> Standing:
    fits = iter(fitted for fitted, _ in results)
    scores = [score_folds(data, split, [next(fits) for _ in split.held_out]).scores for split in splits]
    by_fold = [
        np.mean((score.truth == score.answers)[rows])
        for score, split in zip(scores, splits, strict=True)
        for rows in split.held_out
    ]
    trials = np.array(
        [np.concatenate([[], *(losses for _, losses in fitted.rounds)]) for fitted, _ in results]
    )
    finite = np.isfinite(trials)
    running_mean = np.where(finite, trials, 0).cumsum(axis=1) / np.maximum(1, finite.cumsum(axis=1))
    return Standing(
        name,
        np.array([score.accuracy for score in scores]),
        np.array([score.balanced_accuracy for score in scores]),
        np.array(by_fold),
        float(np.mean([seconds for _, seconds in results])),
        np.minimum.accumulate(trials, axis=1).mean(axis=0),
        running_mean.mean(axis=0),
    )


def paired_p_value(differences: Floats, folds: int) -> float:
    """Nadeau and Bengio's corrected t-test. Folds share training rows, so a plain one finds too much."""
    variance = differences.var(ddof=1) * (1 / len(differences) + 1 / (folds - 1))
    if variance < 1e-18:
        return 1.0 if abs(differences.mean()) < 1e-9 else 0.0
    return float(2 * stats.t.sf(abs(differences.mean()) / np.sqrt(variance), len(differences) - 1))


def holm(p_values: list[float]) -> list[float]:
    """Raised to allow for making several comparisons at once."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(p_values), 0, -1))
    return np.minimum(adjusted, 1).tolist()
