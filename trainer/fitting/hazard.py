"""The hazard sweep: from a safe row, worsen one channel at a time, and see that the level never falls."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from edge.errors import UserError
from edge.model.card import Card, Floats, Input, Ints
from edge.model.machine import Machine
from edge.model.numpy_model import NumpyModel
from trainer.dataset import Dataset

STEPS = 400
MOST_OVERRULED = 0.25  # of the training rows
CONTRARY_CORRELATION = -0.7
CURE = "check the labels, the order of --levels and each --danger"


@dataclass(frozen=True)
class Sweep:
    channel: Input
    values: Floats  # towards danger
    classes: Ints
    statuses: Ints


def safe_row(rows: Floats, classes: Ints, card: Card) -> Floats:
    """The most typical of the rows at the lowest level."""
    safe = rows[classes == classes.min()]
    spans = np.array([channel.high - channel.low or 1 for channel in card.inputs])
    return safe[np.abs((safe - np.median(safe, axis=0)) / spans).sum(axis=1).argmin()]


def sweep(model: NumpyModel, start: Floats, index: int, end: float | None = None) -> Sweep:
    """Finely up to the margin, where the model has its say, and then on to `end`.

    It begins as far to the harmless side of the training range as the row still grades as safe.
    """
    channel, envelope = model.card.inputs[index], model.envelope
    first, margin = channel.low, envelope.ceiling[index]
    if channel.danger == "low":
        first, margin = channel.high, envelope.floor[index]
    values = np.r_[
        np.linspace(first, start[index], STEPS // 4, endpoint=False), np.linspace(start[index], margin, STEPS)
    ]
    if end is not None:
        values = np.r_[values, np.linspace(margin, end, STEPS)[1:]]
    rows = np.tile(start, (len(values), 1))
    rows[:, index] = values
    classes, statuses = model.classify_rows(rows)
    begin = int(np.argmax(classes <= classes[STEPS // 4]))
    return Sweep(channel, values[begin:], classes[begin:], statuses[begin:])


def with_floors(card: Card, machine: Machine, data: Dataset) -> Card:
    """Where a sweep's level falls, make the level that it had reached a minimum from there on.

    That follows from the dangerous side itself: if so much methane in otherwise safe air is level 3,
    then any air with at least that much is.
    """
    model, inputs = NumpyModel(card, machine), list(card.inputs)
    start = safe_row(data.rows, data.classes, card)
    for index, channel in enumerate(inputs):
        if channel.danger and not channel.derivation:  # which cannot move while its sources stand still
            swept = sweep(model, start, index)
            reached = np.maximum.accumulate(swept.classes)
            levels, falls = np.unique(np.where(swept.classes < reached, reached, 0), return_index=True)
            minima = tuple(
                (float(swept.values[at - 1]), int(level))
                for level, at in zip(levels, falls, strict=True)
                if level
            )
            inputs[index] = replace(channel, at_least=minima)
    return replace(card, inputs=tuple(inputs))


def refuse_contrary_table(data: Dataset) -> None:
    """No mend can help where the labels themselves fall as the danger rises."""
    for channel, values in zip(data.inputs, data.rows.T, strict=True):
        if channel.danger:
            correlation = np.corrcoef(_ranks(values), _ranks(data.classes))[0, 1]
            if (-correlation if channel.danger == "low" else correlation) < CONTRARY_CORRELATION:
                raise UserError(f"it grades {_worse(channel)} as safer, which fails the hazard sweep; {CURE}")


def refuse_heavy_floors(model: NumpyModel, data: Dataset) -> None:
    """A mend may smooth a model over. It may not hide a table that says the opposite."""
    rows = data.rows_for(model.card)
    for floor in model.envelope.floors:
        overruled = (floor.sign * rows[:, floor.input] >= floor.threshold) & (data.classes < floor.level)
        if overruled.mean() > MOST_OVERRULED:
            raise UserError(
                f"the hazard sweep shows {_worse(model.card.inputs[floor.input])} graded as safer, and mending "
                f"that would overrule {overruled.sum():,} of the rows, so nothing was written; {CURE}"
            )


def _ranks(values: np.ndarray) -> Floats:
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[inverse]


def _worse(channel: Input) -> str:
    return f"{'lower' if channel.danger == 'low' else 'higher'} {channel.name}"
