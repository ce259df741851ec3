"""Sealing, checking and running a Firedamp ONNX file. Only the last needs onnxruntime."""

import hashlib
import os
import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import compress
from operator import getitem
from typing import Any

import numpy as np

from edge.errors import DamagedModel, install_hint
from edge.model.base import Model, Result, Values
from edge.model.card import INVALID, NO_CLASS, OK, STATUSES, Card, Floats, Ints, Stored
from edge.model.consistency import check_card, check_version_and_checksum, decode_card
from edge.model.proof import check_proof
from edge.model.rules import Rule
from edge.model.zones import ranked_answers, zones_of

VERSION = 1
CARD_KEY = "firedamp.card"
PARTS_KEY = "firedamp.parts"
SEAL_KEY = "firedamp.seal"
SCORES = "scores"  # the tensor [scores, rows] inside the graph
DIGEST_CHARACTERS = 64
SEAL = re.compile(rb"version=(\d{1,9}) sha256=([0-9a-f]{64})\Z")
ROWS_PER_BLOCK = 1024

# Protocol buffer tags: a model's `metadata_props`, and the key and value of one entry. A length follows each.
METADATA_TAG = 0x72
KEY_TAG = 0x0A
VALUE_TAG = 0x12
# And a model's `graph`, one `output` of that, and its `name`.
GRAPH_TAG = 0x3A
OUTPUT_TAG = 0x62
NAME_TAG = 0x0A


class Parts(Stored, frozen=True):
    """What a classifier's graph has inside it, for the probabilities and the proof."""

    rule: Rule
    arrays: tuple[str, ...] = ()  # constants, with the names and shapes that they have in a .lssvm file


def seal(graph: bytes) -> bytes:
    """Append a last `metadata_props` entry that ends in a SHA-256 of every byte before that digest."""
    key = SEAL_KEY.encode()
    value = f"version={VERSION} sha256=".encode()
    entry = bytes([KEY_TAG, len(key)]) + key + bytes([VALUE_TAG, len(value) + DIGEST_CHARACTERS]) + value
    body = graph + bytes([METADATA_TAG, len(entry) + DIGEST_CHARACTERS]) + entry
    return body + hashlib.sha256(body).hexdigest().encode()


def decode(data: bytes) -> Model:
    """Return the model in a sealed ONNX file. Raise a ValueError if it is damaged."""
    found = SEAL.search(data[-100:])
    if not found:
        raise DamagedModel(
            "it has no checksum, so it was cut or altered, or is not a Firedamp model; copy it again"
        )
    checksum = found[2].decode()
    computed = hashlib.sha256(memoryview(data)[:-DIGEST_CHARACTERS]).hexdigest()
    check_version_and_checksum(int(found[1]), VERSION, computed == checksum)
    return OnnxModel(data, checksum)


class OnnxModel(Model):
    """A model run by onnxruntime."""

    def __init__(self, data: bytes, checksum: str) -> None:
        self._session = _open_session(data)
        metadata = self._session.get_modelmeta().custom_metadata_map
        card = decode_card(metadata[CARD_KEY].encode(), Card)
        check_card(card)
        if not card.forecast:
            self._answers = ranked_answers(card)
            self._edges, self._ranks = zip(*(zones_of(card, each) for each in card.inputs), strict=True)
        if not (card.confidence or card.monotone):
            super().__init__(card, None, checksum)
            return
        parts = decode_card(metadata[PARTS_KEY].encode(), Parts)
        super().__init__(card, parts.rule, checksum)
        self._session = _open_session(data + _more_outputs([SCORES, *parts.arrays]))
        if card.monotone:
            constants = self._session.run(parts.arrays, {"x": self.envelope.floor[None]})
            check_proof(card, parts.rule, dict(zip(parts.arrays, constants, strict=True)))

    def classify(self, values: Values, /) -> Result:
        """Classify one row. The graph names no channels, so the zones that it was made from do."""
        if self.card.forecast:
            return super().classify(values)
        row = self._row(values)
        ranks = list(map(getitem, self._ranks, map(bisect_right, self._edges, row.tolist()[0])))
        highest = max(ranks)
        found, status = self._answers[highest]
        if status == OK:
            found = self._class_of(row)
            return Result(None, "outside") if found == NO_CLASS else self._ok_results[found]
        least_named = highest if status == INVALID else len(self.labels)
        names = tuple(compress(self.channels, [rank >= least_named for rank in ranks]))
        if found == NO_CLASS:
            return Result(None, STATUSES[status], names)
        at_margin = self._class_of(self.envelope.hold(row[0])[None])
        return Result(self.labels[found], STATUSES[status], names, self._label(at_margin))

    def classify_rows(self, rows: Floats) -> tuple[Ints, Ints]:
        classes, statuses = self._run(["class", "status"], rows)
        return classes, statuses

    def scores(self, rows: Floats) -> Floats:
        # The graph holds only the values that its outputs depend on.
        return self._run([SCORES], self.envelope.hold(self._matrix(rows)))[0].T

    def forecast_rows(self, rows: Floats) -> Floats:
        return self._run(["value"], rows)[0]

    def _row(self, values: Values) -> Floats:
        if type(values) is np.ndarray and values.dtype == float and values.shape == (len(self.channels),):
            return values[None]
        return super()._row(values)

    def _class_of(self, row: Floats) -> int:
        found: int = self._session.run(["class"], {"x": row})[0].item()
        return found

    def _run(self, outputs: list[str], rows: Floats) -> list[Any]:
        """Return outputs whose last axis is the rows. It works in blocks, so that many take little memory."""
        rows = self._matrix(rows)
        if len(rows) <= ROWS_PER_BLOCK:
            return self._session.run(outputs, {"x": rows})
        blocks = np.array_split(rows, 1 + len(rows) // ROWS_PER_BLOCK)
        answers = [self._session.run(outputs, {"x": block}) for block in blocks]
        return [np.concatenate(parts, axis=-1) for parts in zip(*answers, strict=True)]


def _more_outputs(names: Iterable[str]) -> bytes:
    """Return bytes that make these tensors outputs too. Protocol buffers merge what is appended to a message."""
    appended = b""
    for name in names:
        field = name.encode()
        for tag in (NAME_TAG, OUTPUT_TAG, GRAPH_TAG):
            field = bytes([tag, len(field)]) + field
        appended += field
    return appended


def _open_session(data: bytes) -> Any:
    # Or onnxruntime stores a device id and reports to its maker, as its Privacy.md says.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime  # an extra, which a .lssvm file does not need

        options = onnxruntime.SessionOptions()
        # With one thread there is no pool, and so none that spins between readings.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        return onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
    except ModuleNotFoundError:
        raise DamagedModel(install_hint("onnxruntime", "onnx") + ", or use the .lssvm file") from None
    except Exception as error:  # onnxruntime's errors share no base class
        raise DamagedModel(f"onnxruntime cannot run it ({error}); use the .lssvm file") from None
