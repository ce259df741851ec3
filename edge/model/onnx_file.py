"""Sealing, checking and running a Firedamp ONNX file. Only the last needs onnxruntime."""

import hashlib
import os
import re

import numpy as np

from edge.errors import DamagedModel, install_hint
from edge.model.base import Model
from edge.model.card import Card, Floats, Ints
from edge.model.consistency import check_card, check_version_and_checksum, decode_card

VERSION = 1
CARD_KEY = "firedamp.card"
SEAL_KEY = "firedamp.seal"
DIGEST_CHARACTERS = 64
SEAL = re.compile(rb"version=(\d{1,9}) sha256=([0-9a-f]{64})\Z")
ROWS_PER_BLOCK = 1024

# Protocol buffer tags: a model's `metadata_props`, and the key and value of one entry. A length follows each.
METADATA_TAG = 0x72
KEY_TAG = 0x0A
VALUE_TAG = 0x12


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
        # Or onnxruntime stores a device id and reports to its maker, as its Privacy.md says.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        try:
            import onnxruntime  # an extra, which a .lssvm file does not need

            options = onnxruntime.SessionOptions()
            # With one thread there is no pool, and so none that spins between readings.
            options.intra_op_num_threads = options.inter_op_num_threads = 1
            options.log_severity_level = 3
            self._session = onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
        except ModuleNotFoundError:
            raise DamagedModel(install_hint("onnxruntime", "onnx") + ", or use the .lssvm file") from None
        except Exception as error:  # onnxruntime's errors share no base class
            raise DamagedModel(f"onnxruntime cannot run it ({error}); use the .lssvm file") from None
        metadata = self._session.get_modelmeta().custom_metadata_map
        card = decode_card(metadata[CARD_KEY].encode(), Card)
        check_card(card)
        super().__init__(card, checksum)

    def classify_rows(self, rows: Floats) -> tuple[Ints, Ints]:
        blocks = np.array_split(self._matrix(rows), 1 + len(rows) // ROWS_PER_BLOCK)
        answers = [self._session.run(None, {"x": block}) for block in blocks]
        classes, statuses = zip(*answers, strict=True)
        return np.concatenate(classes), np.concatenate(statuses)

    def forecast_rows(self, rows: Floats) -> Floats:
        return self._session.run(None, {"x": self._matrix(rows)})[0]
