"""The .lssvm format, as docs/model-format.md describes it."""

import hashlib
import math
import struct
from dataclasses import fields
from typing import Annotated

import msgspec
import numpy as np

from edge.errors import DamagedModel
from edge.model.card import Card, Floats, Stored
from edge.model.compiled import quickest_model
from edge.model.consistency import check_card, check_shapes, check_version_and_checksum, decode_card
from edge.model.machine import Kernel, Machine, Shaping
from edge.model.numpy_model import NumpyModel
from edge.model.proof import check_proof
from edge.model.rules import Rule

MAGIC = b"\x89LSSVM\r\n"
VERSION = 1
PREAMBLE = struct.Struct("<8sII")  # magic, version, length of the header
CHECKSUM_BYTES = 32
MAX_DEGREE = 100

Shape = Annotated[tuple[Annotated[int, msgspec.Meta(gt=0)], ...], msgspec.Meta(min_length=1, max_length=2)]


class Header(Stored, frozen=True):
    """The JSON part of the file."""

    card: Card
    kernel: Kernel
    rule: Rule
    shapes: dict[str, Shape]  # in the order of the arrays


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
