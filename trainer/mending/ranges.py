"""Widening a model's range to take in labelled rows, with no change to the scores that it gives."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from edge.model.card import Floats, Input
from edge.model.envelope import MARGIN
from edge.model.machine import Scaling, Shaping
from edge.model.numpy_model import NumpyModel

HEADROOM = 0.05  # of the span, past the worst labelled row on a dangerous side
FAR = 3.0  # spans past the range. Drift does not take a reading there, so no row widens the range further


def widened(model: NumpyModel, rows: Floats) -> NumpyModel:
    """Return the model with a range in which none of these rows is outside."""
    inputs = tuple(map(_widened_input, model.card.inputs, rows.T))
    if inputs == model.card.inputs:
        return model
    shaping = _rescaled(model.machine.shaping, model.scaling, Scaling(inputs))
    return NumpyModel(structs.replace(model.card, inputs=inputs), replace(model.machine, shaping=shaping))


def _widened_input(channel: Input, values: Floats) -> Input:
    """Return the input with its new range.

    Air past a dangerous margin gets the most severe level by rule, so that margin moves only just past the rows.
    A harmless side stays, since a wider span would move the dangerous margin too.
    """
    if channel.categories or channel.ignored:
        return channel
    low, high = channel.low, channel.high
    least, most = float(values.min()), float(values.max())
    span = high - low
    if channel.danger is None:
        low, high = min(low, least), max(high, most)
    elif channel.danger == "high" and most > high + MARGIN * span:
        high = low + (most + HEADROOM * span - low) / (1 + MARGIN)
    elif channel.danger == "low" and least < low - MARGIN * span:
        low = high - (high - least + HEADROOM * span) / (1 + MARGIN)
    return structs.replace(channel, low=low, high=high)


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
