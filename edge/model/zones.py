"""The envelope as a table for each input, which an ONNX graph can hold.

An input's values fall into zones, and the envelope treats all values of a zone alike. Each zone has a rank:
first come the level floors, then outside on an unknown side, outside on the dangerous side, and invalid.
A row's answer is that of its highest rank, where the machine's own class counts as a rank too.
"""

import math
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from edge.model.card import INVALID, NO_CLASS, OK, OUTSIDE, Card, Input
from edge.model.envelope import Envelope


class Zones(NamedTuple):
    """One input's zones, in rising order. NaN is below no edge, so it is in the last zone, with infinity."""

    edges: list[float]  # the least value of each zone but the first
    ranks: list[int]


def ranked_answers(card: Card) -> list[tuple[int, int]]:
    """Return the class and the status of each rank."""
    levels = range(len(card.labels))
    breaches = [(NO_CLASS, OUTSIDE), (levels[-1], OUTSIDE), (NO_CLASS, INVALID)]
    return [(level, OK) for level in levels] + breaches


def zones_of(card: Card, channel: Input) -> Zones:
    """Return an input's zones. It asks the envelope at, and just above, each value where a rule may change."""
    envelope = Envelope(replace(card, inputs=(channel,)))
    floors = [value for value, _ in channel.at_least]
    bounds = [-math.inf, *envelope.floor, *envelope.ceiling, *channel.codes(), *floors, math.inf]
    starts = np.array(sorted({*bounds, *(math.nextafter(bound, math.inf) for bound in bounds)}))
    classes, statuses = envelope.apply(starts[:, None], np.zeros(len(starts), dtype=np.int64))
    answers = ranked_answers(card)
    ranks = np.array([answers.index(answer) for answer in zip(classes, statuses, strict=True)])
    changes = np.flatnonzero(np.diff(ranks)) + 1
    return Zones(starts[changes].tolist(), ranks[[0, *changes]].tolist())
