"""Decides whether held-out scores show that a model beats always guessing the commonest class."""

from edge.model.trust import Distrust
from trainer.evaluation.scores import Scores

UNEVEN = 1.5  # the commonest class against the rarest


def is_uneven(scores: Scores) -> bool:
    """Return whether the classes differ so much in size that balanced accuracy must judge the model."""
    present = scores.support[scores.support > 0]
    return bool(present.max() >= UNEVEN * present.min())


def distrust_of(scores: Scores) -> Distrust | None:
    """Return why not to rely on the model, or None if its whole 95 % interval lies above guessing."""
    if scores.classes_scored == 1:
        return "scored_on_one_class"
    if is_uneven(scores):
        score, (low, _) = scores.balanced_accuracy, scores.balanced_interval
        chance = 1 / scores.classes_scored
    else:
        score, (low, _) = scores.accuracy, scores.interval
        chance = scores.commonest_share
    if score <= chance + 1e-12:
        return "no_better_than_guessing"
    if low <= chance:
        return "not_shown_better_than_guessing"
    return None
