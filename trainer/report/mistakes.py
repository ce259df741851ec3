"""Chooses which mistakes on held-out rows the report shows."""

from typing import NamedTuple

import numpy as np

from edge.model.card import Card, Input, Ints
from trainer.evaluation.held_out import Evaluation
from trainer.evaluation.scores import Scores

MOST_ROWS = 20
MOST_CHANNELS = 6


class WrongRows(NamedTuple):
    """The wrong rows to show, how many there are in all, and the channels to show of each."""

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
