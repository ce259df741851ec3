"""Widening a model's range to take in labelled rows, with no change to the scores that it gives."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from edge.model.card import Floats, Input, Ints
from edge.model.envelope import MARGIN
from edge.model.machine import Scaling, Shaping
from edge.model.numpy_model import NumpyModel
from edge.model.proof import SIGNS

HEADROOM = 0.05  # of the span, past the worst labelled row on a dangerous side
FAR = 3.0  # spans past the range. Drift does not take a reading there, so no row widens the range further


def widened(model: NumpyModel, rows: Floats, classes: Ints) -> NumpyModel:
    """Return the model with a range and level floors that contradict none of these labelled rows."""
    worst = len(model.labels) - 1
    inputs = tuple(
        _graded_input(channel, values, classes, worst) if channel.danger else _covering_input(channel, values)
        for channel, values in zip(model.card.inputs, rows.T, strict=True)
    )
    if inputs == model.card.inputs:
        return model
    shaping = _rescaled(model.machine.shaping, model.scaling, Scaling(inputs))
    return NumpyModel(structs.replace(model.card, inputs=inputs), replace(model.machine, shaping=shaping))


def _covering_input(channel: Input, values: Floats) -> Input:
    if channel.categories or channel.ignored:
        return channel
    low, high = min(channel.low, float(values.min())), max(channel.high, float(values.max()))
    return structs.replace(channel, low=low, high=high)


def _graded_input(channel: Input, values: Floats, classes: Ints, worst: int) -> Input:
    """Return an input with a dangerous side, whose margin and floors have moved just past each milder row.

    The margin is a floor of the most severe level. Air that it gives up keeps each level that no row disproves.
    The harmless end stays, since a wider span would move the margin too.
    """
    sign = SIGNS[channel.danger]  # times that, a higher value is worse
    harmless, span = sign * (channel.low if sign > 0 else channel.high), channel.high - channel.low
    margin = harmless + (1 + MARGIN) * span

    def past_milder_rows(start: float, level: int) -> float:
        furthest = float(np.max(sign * values[classes < level], initial=-np.inf))
        return furthest + HEADROOM * span if furthest >= start else start

    new_margin = next_start = past_milder_rows(margin, worst)
    floors = []
    for level in range(worst, 0, -1):
        old_starts = [sign * value for value, at_least in channel.at_least if at_least >= level]
        start = past_milder_rows(min([margin, *old_starts]), level)
        if start < next_start:
            floors.append((sign * start, level))
            next_start = start
    channel = structs.replace(channel, at_least=tuple(reversed(floors)))
    if new_margin == margin:
        return channel
    end = sign * (harmless + (new_margin - harmless) / (1 + MARGIN))
    return structs.replace(channel, high=end) if sign > 0 else structs.replace(channel, low=end)


def _rescaled(shaping: Shaping, old: Scaling, new: Scaling) -> Shaping:
    """Return the shaping that gives the same features from the new scale. Old = new * stretch + offset."""
    stretch = new.span / old.span
    offset = (new.low - old.low) / old.span
    if shaping.warp is not None:
        middle, rate = shaping.warp
        return replace(shaping, warp=np.array([(middle - offset) / stretch, rate * stretch]))
    shift = 0 if shaping.shift is None else shaping.shift
    gains = 1 if shaping.gains is None else shaping.gains
    return replace(shaping, shift=(shift - offset) / stretch, gains=gains * stretch)
