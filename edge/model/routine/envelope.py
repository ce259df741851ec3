"""The rules of `edge.model.envelope`, for one row."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, p_double
from cython.cimports.libc.math import INFINITY, fabs

from edge.model.routine.arrays import Step

# What is wrong with an input or a row. Each wins over those before it.
INSIDE = cython.declare(cython.const[cython.int], 0)
UNKNOWN = cython.declare(cython.const[cython.int], 1)
DANGEROUS = cython.declare(cython.const[cython.int], 2)
INVALID = cython.declare(cython.const[cython.int], 3)


@cython.final
@cython.cclass
class Envelope(Step):
    """The rules for `outside` and `invalid`, and the level floors."""

    inputs: Py_ssize_t
    floor: p_double
    ceiling: p_double
    below: p_double  # the breach that a value below the floor is
    above: p_double
    unseen: p_double  # the breach that a value is, unless it is one of its input's codes
    code_count: Py_ssize_t
    codes: p_double  # [codes, 2]: an input, and a code of it
    floor_count: Py_ssize_t
    floors: p_double  # [floors, 4], as in LevelFloor

    def __init__(self, envelope: Any) -> None:
        either_side = np.where(envelope.side_unknown, UNKNOWN, INSIDE)
        codes = [(index, code) for index in envelope.codes for code in envelope.codes[index]]
        self.inputs = len(envelope.floor)
        self.floor = self.keep(envelope.floor)
        self.ceiling = self.keep(envelope.ceiling)
        self.below = self.keep(np.where(envelope.danger_low, DANGEROUS, either_side))
        self.above = self.keep(np.where(envelope.danger_high, DANGEROUS, either_side))
        self.unseen = self.keep(np.where(envelope.is_category, either_side, INSIDE))
        self.code_count, self.codes = len(codes), self.keep(codes)
        self.floor_count, self.floors = len(envelope.floors), self.keep(envelope.floors)

    @cython.cfunc
    def judge(self, row: p_double, breaches: p_double) -> cython.int:
        """Write each input's breach, and return the gravest."""
        for i in range(self.inputs):
            breaches[i] = self.unseen[i]
        for c in range(self.code_count):
            i = cython.cast(Py_ssize_t, self.codes[2 * c])
            if row[i] == self.codes[2 * c + 1]:
                breaches[i] = INSIDE
        gravest: cython.int = INSIDE
        for i in range(self.inputs):
            value, below, above = row[i], self.below[i], self.above[i]
            breach = below if value < self.floor[i] else breaches[i]
            breach = above if value > self.ceiling[i] else breach
            breaches[i] = breach if fabs(value) < INFINITY else INVALID
            gravest = max(gravest, cython.cast(cython.int, breaches[i]))
        return gravest

    @cython.cfunc
    @cython.exceptval(check=False)
    def hold(self, row: p_double, held: p_double) -> cython.void:
        """Write each input held within its margins. NaN is held too."""
        for i in range(self.inputs):
            raised = max(self.floor[i], row[i])
            held[i] = min(self.ceiling[i], raised)

    @cython.cfunc
    def least_level(self, row: p_double) -> Py_ssize_t:
        """Return the lowest class that the level floors allow."""
        least = 0.0
        for f in range(self.floor_count):
            floor = self.floors + 4 * f
            index, sign, threshold, level = floor[0], floor[1], floor[2], floor[3]
            if sign * row[cython.cast(Py_ssize_t, index)] >= threshold:
                least = max(least, level)
        return cython.cast(Py_ssize_t, least)
