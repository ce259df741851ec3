"""What the report says of the held-out rows: its opening sentences, and the mistakes that it shows."""

from typing import NamedTuple

import numpy as np

from edge.model.card import Card, Input, Ints
from trainer.evaluation.held_out import Evaluation
from trainer.evaluation.scores import Scores
from trainer.words import counted, percent, short

UNEVEN = 1.5  # the commonest class against the rarest
GUESSING = "always guessing the commonest class"
MOST_ROWS = 20
MOST_CHANNELS = 6


class Opening(NamedTuple):
    beats_guessing: bool
    headline: str
    sentences: list[str]


def opening(evaluation: Evaluation) -> Opening:
    """Say how good the model is, against always guessing the commonest class."""
    scores = evaluation.scores
    labels = evaluation.data.labels
    present = scores.support[scores.support > 0]
    sentences = [
        f"Scored by {evaluation.method}, it got {scores.right:,} of {counted(len(scores.truth), 'held-out row')} "
        f"right: {_with_interval(scores.accuracy, scores.interval)}.",
        f"Always guessing '{short(labels[scores.support.argmax()])}' gets {percent(scores.commonest_share)}.",
    ]
    score = scores.accuracy
    low = scores.interval[0]
    chance = scores.commonest_share
    uneven = present.max() >= UNEVEN * present.min()
    if uneven:
        score = scores.balanced_accuracy
        low = scores.balanced_interval[0]
        chance = 1 / len(present)
        sentences.append(
            "The classes are uneven, so judge it by balanced accuracy, which counts each class alike: "
            f"{_with_interval(score, scores.balanced_interval)}, against {percent(chance)} for guessing."
        )
    if evaluation.data.ordered:
        too_low = int(scores.too_low.sum())
        sentences.append(f"It graded {counted(too_low, 'row') if too_low else 'no row'} too low.")

    if len(present) == 1:
        headline = "The scored rows are all of one class, so they cannot show that this model beats guessing."
    elif score <= chance + 1e-12:
        headline = f"This model is no better than {GUESSING}. Do not rely on it."
    elif low <= chance:
        headline = (
            f"This model is no better than {GUESSING}, as far as these rows can show. Do not rely on it."
        )
    elif uneven and scores.accuracy <= scores.commonest_share:
        headline = f"This model gets no more rows right than {GUESSING}, but it is better at finding the rarer classes."
    else:
        headline = f"This model is better than {GUESSING}."
    return Opening(bool(low > chance), headline, sentences)


def _with_interval(share: float, interval: tuple[float, float]) -> str:
    return f"{percent(share)} (95% interval {percent(interval[0])} to {percent(interval[1])})"


class WrongRows(NamedTuple):
    shown: Ints  # indices into the scored rows
    total: int
    columns: list[tuple[int, Input]]


def hardest_classes(scores: Scores) -> list[int]:
    """Return every class, from the one with the most wrong rows to the one with the fewest."""
    wrong = scores.support - np.diagonal(scores.confusion)
    return np.lexsort((-scores.support, -wrong)).tolist()


def wrong_rows(evaluation: Evaluation, card: Card) -> WrongRows:
    """Choose the wrong rows to show. For ordered levels they are those graded too low, the furthest first."""
    scores = evaluation.scores
    rows = np.flatnonzero(scores.too_low if card.ordered else scores.answers != scores.truth)
    if card.ordered:
        rows = rows[np.argsort((scores.answers - scores.truth)[rows], kind="stable")]
    used = {channel.name for channel in card.inputs}
    columns = [(column, c) for column, c in enumerate(evaluation.data.inputs) if c.name in used]
    return WrongRows(rows[:MOST_ROWS], len(rows), columns if len(columns) <= MOST_CHANNELS else [])
