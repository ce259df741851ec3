"""Which classes and rows to show, where there are too many for a page."""

from typing import NamedTuple

import numpy as np

from edge.model.card import Card, Input, Ints
from trainer.evaluation.held_out import Evaluation
from trainer.evaluation.scores import Scores

MOST_ROWS, MOST_CHANNELS = 20, 6


class WrongRows(NamedTuple):
    shown: Ints  # indices into the scored rows
    total: int
    columns: list[tuple[int, Input]]


def hardest_classes(scores: Scores) -> list[int]:
    """Every class, from the one with the most wrong rows to the one with the fewest."""
    wrong = scores.support - np.diagonal(scores.confusion)
    return np.lexsort((-scores.support, -wrong)).tolist()


def wrong_rows(evaluation: Evaluation, card: Card) -> WrongRows:
    """For ordered levels, only those graded too low, and the furthest first."""
    scores = evaluation.scores
    rows = np.flatnonzero(scores.too_low if card.ordered else scores.answers != scores.truth)
    if card.ordered:
        rows = rows[np.argsort((scores.answers - scores.truth)[rows], kind="stable")]
    used = {channel.name for channel in card.inputs}
    columns = [(column, c) for column, c in enumerate(evaluation.data.inputs) if c.name in used]
    return WrongRows(rows[:MOST_ROWS], len(rows), columns if len(columns) <= MOST_CHANNELS else [])
