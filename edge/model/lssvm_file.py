"""The .lssvm format, as docs/model-format.md describes it, and the model that it holds."""

import hashlib
import math
import struct
from contextlib import suppress
from dataclasses import fields
from typing import Annotated, Any

import msgspec
import numpy as np

from edge.errors import DamagedModel
from edge.model.base import Model
from edge.model.builds import Build, best_build
from edge.model.card import Card, Floats, Ints, Stored
from edge.model.consistency import check_card, check_shapes, check_version_and_checksum, decode_card
from edge.model.machine import Kernel, Machine, Scaling, Shaping
from edge.model.proof import check_proof
from edge.model.rules import Rule

MAGIC = b"\x89LSSVM\r\n"
VERSION = 1
PREAMBLE = struct.Struct("<8sII")  # magic, version, length of the header
CHECKSUM_BYTES = 32
MAX_DEGREE = 100
LARGE_MODEL = 200_000  # numbers in its support vectors
LARGE_BATCH = 64  # rows
ROWS_PER_CALL = 1024  # between calls of the routine, other threads run and Ctrl-C is heard

Shape = Annotated[tuple[Annotated[int, msgspec.Meta(gt=0)], ...], msgspec.Meta(min_length=1, max_length=2)]


class Header(Stored, frozen=True):
    """The JSON part of the file."""

    card: Card
    kernel: Kernel
    rule: Rule
    shapes: dict[str, Shape]  # in the order of the arrays


class NumpyModel(Model):
    """A model run by numpy alone. It is the reference for the compiled routine and the ONNX graph."""

    def __init__(self, card: Card, machine: Machine, checksum: str = "") -> None:
        super().__init__(card, machine.rule, checksum)
        self.machine = machine
        self.scaling = Scaling(card.inputs)

    def scores(self, rows: Floats) -> Floats:
        return self.machine.scores(self.scaling(self.envelope.hold(rows)))

    def classify_rows(self, rows: Floats) -> tuple[Ints, Ints]:
        rows = self._matrix(rows)
        return self.envelope.apply(rows, self.machine.rule(self.scores(rows)))

    def forecast_rows(self, rows: Floats) -> Floats:
        rows = self._matrix(rows)
        # The rise is computed at the margin, but the level is not held, so more gas is never less.
        level = rows[:, 0]
        rise = self.scores(rows)[:, 0]
        return np.where(np.isfinite(rows).all(axis=1), level + rise, np.nan)


class CompiledModel(NumpyModel):
    """A model run by the compiled row routine. It answers as NumpyModel does, except within rounding of a tie."""

    def __init__(self, card: Card, machine: Machine, checksum: str, build: Build) -> None:
        super().__init__(card, machine, checksum)
        self.build = build
        self._routine = build.load()(self)
        # numpy takes a batch through these kernels as one product, which wins once the vectors overflow the cache.
        is_large = machine.kernel.name in ("rbf", "poly", "sigmoid") and machine.vectors.size > LARGE_MODEL
        self._least_for_numpy = LARGE_BATCH if is_large else math.inf
        if not card.forecast:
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
        classes, statuses = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
        for start in range(0, len(rows), ROWS_PER_CALL):
            block = slice(start, start + ROWS_PER_CALL)
            self._routine.classify_rows(rows[block], classes[block], statuses[block])
        return classes, statuses


def quickest_model(card: Card, machine: Machine, checksum: str = "") -> NumpyModel:
    """Return the model on the compiled routine, if that is installed and passes its test vectors, or on numpy.

    A model whose large α cancel can be so touchy that it passes only with the rounding that it was made with.
    """
    if build := best_build():
        model = CompiledModel(card, machine, checksum, build)
        with suppress(DamagedModel):
            model.replay_tests()
            return model
    return NumpyModel(card, machine, checksum)


def encode(card: Card, machine: Machine) -> bytes:
    """Return the bytes of a .lssvm file."""
    arrays = machine.arrays()
    shapes = {name: array.shape for name, array in arrays.items()}
    header = msgspec.json.encode(Header(card, machine.kernel, machine.rule, shapes))
    header += b" " * (-len(header) % 8)  # so that the arrays are aligned
    body = PREAMBLE.pack(MAGIC, VERSION, len(header)) + header
    body += b"".join(array.astype("<f8").tobytes() for array in arrays.values())
    return body + hashlib.sha256(body).digest()


def decode(data: bytes) -> NumpyModel:
    """Return the model in a .lssvm file. Raise a ValueError if it is damaged or contradicts itself."""
    if len(data) < PREAMBLE.size + CHECKSUM_BYTES:
        raise DamagedModel("the file is cut short; copy it again")
    body = memoryview(data)[:-CHECKSUM_BYTES]
    checksum = data[-CHECKSUM_BYTES:]
    _, version, header_bytes = PREAMBLE.unpack_from(body)
    check_version_and_checksum(version, VERSION, hashlib.sha256(body).digest() == checksum)
    start = PREAMBLE.size + header_bytes
    header = decode_card(data[PREAMBLE.size : start], Header)
    check_card(header.card)
    check_shapes(header.shapes, header.card, header.rule)
    arrays = _read_arrays(body, start, header.shapes)
    own_arrays = {"directions", "linear"} if header.kernel.name == "monotone" else set()
    if arrays.keys() & {"directions", "linear"} != own_arrays or not header.kernel.sigma2 > 0:
        raise ValueError("its kernel does not match its arrays, or has no width")
    if not 1 <= header.kernel.degree <= MAX_DEGREE:
        raise ValueError(f"its kernel's degree is not from 1 to {MAX_DEGREE}")
    if header.card.monotone:
        check_proof(header.card, header.rule, arrays)
    shaping = Shaping(**{step.name: arrays.pop(step.name, None) for step in fields(Shaping)})
    machine = Machine(header.kernel, header.rule, shaping=shaping, **arrays)
    return quickest_model(header.card, machine, checksum.hex())


def _read_arrays(body: memoryview, start: int, shapes: dict[str, Shape]) -> dict[str, Floats]:
    sizes = [math.prod(shape) for shape in shapes.values()]
    if start + 8 * sum(sizes) != len(body):
        raise DamagedModel("the arrays do not match the header; export the model again")
    numbers = np.frombuffer(body, "<f8", offset=start)
    parts = np.split(numbers, np.cumsum(sizes)[:-1])
    return {name: part.reshape(shapes[name]) for name, part in zip(shapes, parts, strict=True)}
