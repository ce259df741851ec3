"""The steps together: from the values that a user gives, to the answer."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, double, p_double, p_longlong
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Malloc
from cython.cimports.libc.math import NAN

from edge.model import card, compiled
from edge.model.base import Result
from edge.model.routine.arrays import copy_row, start_of
from edge.model.routine.envelope import DANGEROUS, INSIDE, INVALID, UNKNOWN, Envelope
from edge.model.routine.features import Features
from edge.model.routine.machine import Machine
from edge.model.routine.rules import Rule

NO_CLASS = cython.declare(Py_ssize_t, card.NO_CLASS)
STATUS_OF_BREACH = cython.declare(cython.int[4], [card.OK, card.OUTSIDE, card.OUTSIDE, card.INVALID])
ARRAY = cython.declare(object, np.ndarray)
FLOAT64 = cython.declare(object, np.dtype(float))
NEW_TUPLE = cython.declare(object, tuple.__new__)  # makes a Result in half the time of its own constructor


@cython.final
@cython.cclass
class RowRoutine:
    """A whole model. It never changes, and each call has its own memory, so threads may share it.

    It is made from a NumpyModel. `classify` takes what users give, and the other two take contiguous arrays.
    """

    envelope: Envelope
    features: Features
    machine: Machine
    rule: Rule
    inputs: Py_ssize_t
    model: Any
    channels: Any
    labels: Any
    ok_results: Any
    codes: Any  # for each input, those of its categories by their text

    def __init__(self, model: Any) -> None:
        self.envelope = Envelope(model.envelope)
        self.features = Features(model.scaling, model.machine.shaping)
        self.machine = Machine(model.machine)
        self.rule = Rule(model.machine, len(model.labels))
        self.inputs = self.envelope.inputs
        self.model = model
        self.channels, self.labels, self.ok_results = model.channels, model.labels, model._ok_results
        self.codes = [dict(zip(each.categories, each.codes(), strict=True)) for each in model.card.inputs]

    def __reduce__(self) -> Any:
        """Let `classify` go to another process. There it is that of a model, on whatever build is installed."""
        return compiled.quickest_model, (self.model.card, self.model.machine)

    def classify(self, values: Any, /) -> Any:  # a keyword would add a quarter to the time
        """Classify raw values in the order of `channels`. A category is its text, or its code."""
        row = self.new_memory()
        try:
            if not self.read(values, row):
                row_of_floats = self.model._row(values)
                copy_row(row_of_floats.reshape(self.inputs), row, self.inputs)
            return self.result_of(row, row + self.inputs)
        finally:
            PyMem_Free(row)

    def classify_rows(self, rows: Any, classes: Any, statuses: Any) -> None:
        """Write each row's class and status."""
        count = len(rows)
        row = start_of(rows, count * self.inputs)
        class_at = cython.cast(p_longlong, start_of(classes, count))
        status_at = cython.cast(p_longlong, start_of(statuses, count))
        spare = self.new_memory()
        for r in range(count):
            breach = self.envelope.judge(row, spare)
            class_at[r] = self.class_of(row, breach, spare)
            status_at[r] = STATUS_OF_BREACH[breach]
            row += self.inputs
        PyMem_Free(spare)

    def score_rows(self, rows: Any, scores: Any) -> None:
        """Write each row's scores, with each input held within its margins."""
        count = len(rows)
        first_row = start_of(rows, count * self.inputs)
        first_score = start_of(scores, count * self.machine.score_count)
        spare = self.new_memory()
        for r in range(count):
            self.score(first_row + r * self.inputs, first_score + r * self.machine.score_count, spare)
        PyMem_Free(spare)

    @cython.cfunc
    def new_memory(self) -> p_double:
        """Return room for every list of numbers in a call. Each method takes what it needs from `spare`."""
        size = 2 * self.inputs + self.features.scaled_count + self.features.count
        size += self.machine.vector_count + self.machine.score_count + self.rule.classes
        memory = cython.cast(p_double, PyMem_Malloc(size * cython.sizeof(double)))
        if not memory:
            raise MemoryError
        return memory

    @cython.cfunc
    def read(self, values: Any, row: p_double) -> cython.bint:
        """Copy values that have one of the usual forms, and say whether they had."""
        if type(values) is ARRAY:
            if values.dtype is FLOAT64:
                return copy_row(values, row, self.inputs)
            values = values.tolist()
        if (type(values) is not list and type(values) is not tuple) or len(values) != self.inputs:
            return False
        for i in range(self.inputs):
            value = values[i]
            if isinstance(value, (float, int)):
                row[i] = value
            elif value is None:
                row[i] = NAN
            elif isinstance(value, str) and value in self.codes[i]:
                row[i] = self.codes[i][value]
            else:
                return False
        return True

    @cython.cfunc
    def result_of(self, row: p_double, spare: p_double) -> Any:
        breaches = spare
        breach = self.envelope.judge(row, breaches)
        if breach == INSIDE:
            return self.ok_results[self.class_of(row, breach, spare)]

        least_named = INVALID if breach == INVALID else UNKNOWN
        names = tuple([self.channels[i] for i in range(self.inputs) if breaches[i] >= least_named])
        if breach != DANGEROUS:
            return NEW_TUPLE(Result, (None, "invalid" if breach == INVALID else "outside", names, None))
        self.envelope.hold(row, row)
        at_margin = self.class_of(row, self.envelope.judge(row, breaches), spare)
        margin_label = None if at_margin == NO_CLASS else self.labels[at_margin]
        return NEW_TUPLE(Result, (self.labels[-1], "outside", names, margin_label))

    @cython.cfunc
    @cython.exceptval(check=False)
    def class_of(self, row: p_double, breach: cython.int, spare: p_double) -> Py_ssize_t:
        if breach != INSIDE:
            return self.rule.classes - 1 if breach == DANGEROUS else NO_CLASS
        scores, rest = spare, spare + self.machine.score_count
        self.score(row, scores, rest)
        return max(self.rule.choose(scores, rest), self.envelope.least_level(row))

    @cython.cfunc
    @cython.exceptval(check=False)
    def score(self, row: p_double, scores: p_double, spare: p_double) -> cython.void:
        kernels = spare
        held = kernels + self.machine.vector_count
        self.envelope.hold(row, held)
        self.machine.score(self.features.of(held, held + self.inputs), scores, kernels)
