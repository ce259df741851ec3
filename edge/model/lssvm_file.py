"""The .lssvm format, as docs/model-format.md describes it."""

import hashlib
import math
import struct
from typing import Annotated

import msgspec
import numpy as np

from edge.errors import DamagedModel
from edge.model.card import Card, Stored
from edge.model.consistency import check_card, check_shapes, decode_card
from edge.model.kernels import Kernel
from edge.model.machine import Machine, Shaping
from edge.model.numpy_model import NumpyModel
from edge.model.rules import Rule

MAGIC = b"\x89LSSVM\r\n"
VERSION = 1
PREAMBLE = struct.Struct("<8sII")  # magic, version, length of the header
CHECKSUM_BYTES = 32
ARRAYS = ("vectors", "alpha", "bias")

Shape = Annotated[tuple[Annotated[int, msgspec.Meta(gt=0)], ...], msgspec.Meta(min_length=1, max_length=2)]


class Header(Stored, frozen=True):
    card: Card
    kernel: Kernel
    rule: Rule
    shapes: dict[str, Shape]  # in the order of the arrays


def encode(card: Card, machine: Machine) -> bytes:
    arrays = {name: getattr(machine, name) for name in ARRAYS}
    arrays |= {name: array for name, array in vars(machine.shaping).items() if array is not None}
    shapes = {name: array.shape for name, array in arrays.items()}
    header = msgspec.json.encode(Header(card, machine.kernel, machine.rule, shapes))
    header += b" " * (-len(header) % 8)
    body = PREAMBLE.pack(MAGIC, VERSION, len(header)) + header
    body += b"".join(array.astype("<f8").tobytes() for array in arrays.values())
    return body + hashlib.sha256(body).digest()


def decode(data: bytes) -> NumpyModel:
    if len(data) < PREAMBLE.size + CHECKSUM_BYTES:
        raise DamagedModel("the file is cut short; copy it again")
    body, checksum = memoryview(data)[:-CHECKSUM_BYTES], data[-CHECKSUM_BYTES:]
    _, version, header_bytes = PREAMBLE.unpack_from(body)
    if version > VERSION:
        raise DamagedModel(
            f"format version {version} is newer than this Firedamp's {VERSION}; upgrade Firedamp"
        )
    if hashlib.sha256(body).digest() != checksum:
        raise DamagedModel("the checksum is wrong, so the file was cut or altered; copy it again")
    if version != VERSION:
        raise DamagedModel(f"there is no format version {version}; export the model again")
    start = PREAMBLE.size + header_bytes
    header = decode_card(data[PREAMBLE.size : start], Header)
    check_card(header.card)
    check_shapes(header.shapes, header.card, header.rule)
    sizes = [math.prod(shape) for shape in header.shapes.values()]
    if start + 8 * sum(sizes) != len(body):
        raise DamagedModel("the arrays do not match the header; export the model again")
    parts = np.split(np.frombuffer(body, "<f8", offset=start), np.cumsum(sizes)[:-1])
    arrays = {
        name: part.reshape(header.shapes[name]) for name, part in zip(header.shapes, parts, strict=True)
    }
    vectors, alpha, bias = map(arrays.pop, ARRAYS)
    machine = Machine(header.kernel, header.rule, vectors, alpha, bias, Shaping(**arrays))
    return NumpyModel(header.card, machine, checksum.hex())
