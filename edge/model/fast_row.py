"""One row, in as few numpy calls as possible, since a call costs more than its arithmetic.

A shortcut answers only when the row is well inside the envelope, and its score is further from
every boundary than the shortcut's own rounding error (`slack`). Anything else goes to the plain
code, so both always give the same answer.
"""

from collections.abc import Callable
from contextvars import Context
from functools import partial
from typing import Any

import numpy as np
from numpy import arcsinh, multiply, subtract

from edge.model.base import Result, Values
from edge.model.card import Floats
from edge.model.envelope import Envelope, LevelFloor
from edge.model.fast_frame import Frame, Shortcut
from edge.model.fast_gaps import laplacian_shortcut, monotone_shortcut
from edge.model.fast_rbf import rbf_shortcut
from edge.model.fast_rules import make_picker
from edge.model.machine import Machine, Scaling

Classify = Callable[[Values], Result]

SHORTCUTS = {"rbf": rbf_shortcut, "monotone": monotone_shortcut, "laplacian": laplacian_shortcut}


def speed_up(
    plain: Classify, machine: Machine, scaling: Scaling, envelope: Envelope, results: list[Result]
) -> Classify:
    """Return a faster function that gives the same answers as `plain`, or `plain` if there is none.

    `results` has the answer for each class, with the status `ok`.
    """
    if not results or not _has_shortcut(machine, scaling, envelope):
        return plain
    frame = Frame(machine, scaling, envelope)
    shortcut = SHORTCUTS[machine.kernel.name](frame, partial(make_picker, machine, results))
    if not shortcut:
        return plain
    if frame.warp:
        shortcut = _warped(shortcut, *frame.warp)
    if envelope.floors:
        shortcut = _with_floors(shortcut, envelope.floors, results)

    # The context silences overflow for a tenth of np.errstate's cost. It also guards the shortcut's
    # buffers: a second thread cannot enter it, gets RuntimeError, and takes the plain code.
    context = Context()
    context.run(np.seterr, all="ignore")
    run = context.run
    channels = frame.channels

    def classify(values: Values) -> Result:
        try:
            result = run(shortcut, values) if len(values) == channels else None
        except (RuntimeError, TypeError, ValueError):
            result = None
        return plain(values) if result is None else result

    return classify


def _has_shortcut(machine: Machine, scaling: Scaling, envelope: Envelope) -> bool:
    return (
        machine.kernel.name in SHORTCUTS
        and machine.shaping.components is None
        and not scaling.is_category.any()
        and not np.any(envelope.floor == envelope.ceiling)
    )


def _warped(inner: Shortcut, origin: Floats, rate: Floats) -> Shortcut:
    row = np.empty_like(origin)

    def shortcut(values: Any) -> Result | None:
        subtract(values, origin, row)
        multiply(row, rate, row)
        return inner(arcsinh(row, row))

    return shortcut


def _with_floors(inner: Shortcut, floors: list[LevelFloor], results: list[Result]) -> Shortcut:
    floors = sorted(floors, key=lambda floor: -floor.level)
    higher = {
        result: [floor for floor in floors if floor.level > level] for level, result in enumerate(results)
    }

    def shortcut(values: Any) -> Result | None:
        if result := inner(values):
            for index, sign, threshold, level in higher[result]:
                if sign * float(values[index]) >= threshold:
                    return results[level]
        return result

    return shortcut
