"""A machine and its card, run by the compiled row routine."""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from edge.errors import DamagedModel
from edge.model.builds import Build, best_build
from edge.model.card import Card, Floats, Ints
from edge.model.machine import Machine
from edge.model.numpy_model import NumpyModel

LARGE_MODEL = 200_000  # numbers in its support vectors
LARGE_BATCH = 64  # rows
ROWS_PER_CALL = 1024  # between calls of the routine, other threads run and Ctrl-C is heard


class CompiledModel(NumpyModel):
    """A model run by the compiled row routine. It answers as NumpyModel does, except within rounding of a tie."""

    def __init__(self, card: Card, machine: Machine, checksum: str, build: Build) -> None:
        super().__init__(card, machine, checksum)
        self.build = build
        reference = NumpyModel(card, machine)  # with `self`, a cycle would keep a dropped model in memory
        self._routine = build.load()(reference)
        # numpy takes a batch through these kernels as one product, which wins once the vectors overflow the cache.
        is_large = machine.kernel.name in ("rbf", "poly", "sigmoid") and machine.vectors.size > LARGE_MODEL
        self._least_for_numpy = LARGE_BATCH if is_large else math.inf
        if not card.forecast:  # with no method of ours in between, which would add a third to the time
            self.classify = self._routine.classify  # type: ignore[method-assign]

    def __reduce__(self) -> tuple[Any, ...]:
        """Let it be copied or pickled. The copy takes the build of the machine that it arrives on."""
        return quickest_model, (self.card, self.machine, self.checksum)

    def scores(self, rows: Floats) -> Floats:
        rows = np.ascontiguousarray(self._matrix(rows))
        if len(rows) >= self._least_for_numpy:
            return super().scores(rows)
        scores = np.empty((len(rows), len(self.machine.bias)))
        for start in range(0, len(rows), ROWS_PER_CALL):
            block = slice(start, start + ROWS_PER_CALL)
            self._routine.score_rows(rows[block], scores[block])
        return scores

    def classify_rows(self, rows: Floats) -> tuple[Ints, Ints]:
        rows = np.ascontiguousarray(self._matrix(rows))
        if len(rows) >= self._least_for_numpy:
            return super().classify_rows(rows)
        classes = np.empty(len(rows), np.int64)
        statuses = np.empty(len(rows), np.int64)
        for start in range(0, len(rows), ROWS_PER_CALL):
            block = slice(start, start + ROWS_PER_CALL)
            self._routine.classify_rows(rows[block], classes[block], statuses[block])
        return classes, statuses


def quickest_model(card: Card, machine: Machine, checksum: str = "") -> NumpyModel:
    """Return the model on the compiled routine, if that is installed and passes its test vectors, or on numpy.

    A model whose large α cancel can be so sensitive that it passes only with the rounding that it was made with.
    """
    if build := best_build():
        model = CompiledModel(card, machine, checksum, build)
        with suppress(DamagedModel):
            model.replay_tests()
            return model
    return NumpyModel(card, machine, checksum)
