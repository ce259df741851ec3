"""The hazard sweep: from a safe row, worsen one channel at a time, and see that the level never falls."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from edge.errors import UserError
from edge.model.card import Card, Floats, Input, Ints
from edge.model.machine import Machine
from edge.model.numpy_model import NumpyModel
from trainer.dataset import Dataset, ranks

STEPS = 400
HARMLESS_STEPS = 100  # from the harmless end of the training range to the safe row
MOST_OVERRULED = 0.25  # of the training rows
CONTRARY_CORRELATION = -0.7
CURE = "check the labels, the order of --levels and each --danger"


@dataclass(frozen=True)
class Sweep:
    """A model's answers as one channel worsens."""

    channel: Input
    values: Floats  # towards danger
    classes: Ints
    statuses: Ints


def safe_row(rows: Floats, classes: Ints, card: Card) -> Floats:
    """Return the most typical of the rows at the lowest level."""
    safe = rows[classes == classes.min()]
    spans = np.array([channel.high - channel.low or 1 for channel in card.inputs])
    distances = np.abs((safe - np.median(safe, axis=0)) / spans).sum(axis=1)
    return safe[distances.argmin()]


def sweep(model: NumpyModel, start: Floats, index: int, end: float | None = None) -> Sweep:
    """Classify the row `start` as one input worsens: in fine steps to the margin, and then on to `end`.

    It begins as far to the harmless side of the training range as the row still grades as safe.
    """
    channel = model.card.inputs[index]
    if channel.danger == "low":
        first, margin = channel.high, model.envelope.floor[index]
    else:
        first, margin = channel.low, model.envelope.ceiling[index]
    values = np.r_[
        np.linspace(first, start[index], HARMLESS_STEPS, endpoint=False),
        np.linspace(start[index], margin, STEPS),
    ]
    if end is not None:
        values = np.r_[values, np.linspace(margin, end, STEPS)[1:]]
    rows = np.tile(start, (len(values), 1))
    rows[:, index] = values
    classes, statuses = model.classify_rows(rows)
    begin = int(np.argmax(classes <= classes[HARMLESS_STEPS]))
    return Sweep(channel, values[begin:], classes[begin:], statuses[begin:])


def with_floors(card: Card, machine: Machine, data: Dataset) -> Card:
    """Return the card with a level floor wherever a sweep's level falls: the level that it had reached.

    That follows from the dangerous side itself: if so much methane in otherwise safe air is level 3,
    then any air with at least that much is.
    """
    model = NumpyModel(card, machine)
    start = safe_row(data.rows, data.classes, card)
    inputs = list(card.inputs)
    for index, channel in enumerate(inputs):
        if channel.danger and not channel.derivation:  # which cannot move while its sources stand still
            inputs[index] = replace(channel, at_least=_floors(sweep(model, start, index)))
    return replace(card, inputs=tuple(inputs))


def _floors(swept: Sweep) -> tuple[tuple[float, int], ...]:
    """Return each level that the sweep falls from, behind the last value before its first fall."""
    reached = np.maximum.accumulate(swept.classes)
    fallen_from = np.where(swept.classes < reached, reached, 0)
    levels, first_falls = np.unique(fallen_from, return_index=True)
    return tuple(
        (float(swept.values[fall - 1]), int(level))
        for level, fall in zip(levels, first_falls, strict=True)
        if level
    )


def refuse_contrary_table(data: Dataset) -> None:
    """Raise a UserError if the labels themselves fall as the danger rises. No level floor can help then."""
    for channel, values in zip(data.inputs, data.rows.T, strict=True):
        if channel.danger:
            correlation = np.corrcoef(ranks(values), ranks(data.classes))[0, 1]
            if channel.danger == "low":
                correlation = -correlation
            if correlation < CONTRARY_CORRELATION:
                raise UserError(f"it grades {worse(channel)} as safer, which fails the hazard sweep; {CURE}")


def refuse_heavy_floors(model: NumpyModel, data: Dataset) -> None:
    """Raise a UserError if a level floor overrules too many rows.

    A floor may close a dip in the model. It may not hide a table that says the opposite.
    """
    rows = data.rows_for(model.card)
    for floor in model.envelope.floors:
        overruled = (floor.sign * rows[:, floor.input] >= floor.threshold) & (data.classes < floor.level)
        if overruled.mean() > MOST_OVERRULED:
            raise UserError(
                f"the hazard sweep shows {worse(model.card.inputs[floor.input])} graded as safer, and a level "
                f"floor would overrule {overruled.sum():,} of the rows, so nothing was written; {CURE}"
            )


def worse(channel: Input) -> str:
    """Return a move to the channel's dangerous side in words, as in 'lower o2'."""
    return f"{'lower' if channel.danger == 'low' else 'higher'} {channel.name}"
