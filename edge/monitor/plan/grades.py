"""A model's classes for many rows at once, and which of them it would surely give one row at a time too."""

from typing import NamedTuple

import numpy as np

from edge.model.base import Model
from edge.model.card import TIE_MARGIN, Floats, Ints
from edge.model.numpy_model import NumpyModel
from edge.monitor.stretch import Flags

NUDGE = 1e-7  # of an input's range: far more than rounding, and far less than a sensor's step


class Grades(NamedTuple):
    """For each row, an index into the model's labels or -1."""

    classes: Ints
    at_margin: Ints  # the class with each input held within its margins
    sure: Flags  # it is not so near a boundary that rounding could change it


def grade_rows(model: Model, rows: Floats) -> Grades:
    """Return the grades of finite rows."""
    envelope = model.envelope
    held = envelope.hold(rows)
    if isinstance(model, NumpyModel):
        scores = model.scores(held)
        at_margin, _ = envelope.apply(held, model.machine.rule(scores))
        sure = model.machine.rule.margins(scores) > TIE_MARGIN
    else:  # it shows no scores, so see whether a small step to each side changes the class
        at_margin, _ = model.classify_rows(held)
        sizes = np.sqrt(np.arange(1, rows.shape[1] + 1))  # unequal, so that no two inputs cancel
        nudge = np.where(envelope.is_category, 0, NUDGE * sizes * (envelope.ceiling - envelope.floor))
        sure = np.ones(len(rows), bool)
        for nudged in (held - nudge, held + nudge):
            sure &= model.classify_rows(envelope.hold(nudged))[0] == at_margin
    is_inside = (held == rows).all()
    return Grades(at_margin if is_inside else envelope.apply(rows, at_margin)[0], at_margin, sure)
