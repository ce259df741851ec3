"""Sealing, checking and running a Firedamp ONNX file. Only the last needs onnxruntime."""

import hashlib
import os
import re

import numpy as np

from edge.errors import DamagedModel, install_hint
from edge.model.base import Model
from edge.model.card import Card, Floats, Ints
from edge.model.consistency import check_card, decode_card

VERSION = 1
CARD_KEY, SEAL_KEY = "firedamp.card", "firedamp.seal"
DIGEST_CHARACTERS = 64
SEAL = re.compile(rb"version=(\d{1,9}) sha256=([0-9a-f]{64})\Z")


def seal(graph: bytes) -> bytes:
    """Append a last `metadata_props` entry that ends in a SHA-256 of every byte before that digest."""
    value = f"version={VERSION} sha256=".encode()
    entry = bytes([0x0A, len(SEAL_KEY)]) + SEAL_KEY.encode() + bytes([0x12, len(value) + DIGEST_CHARACTERS])
    body = graph + bytes([0x72, len(entry) + len(value) + DIGEST_CHARACTERS]) + entry + value
    return body + hashlib.sha256(body).hexdigest().encode()


def decode(data: bytes) -> Model:
    found = SEAL.search(data[-100:])
    if not found:
        raise DamagedModel(
            "it has no checksum, so it was cut or altered, or is not a Firedamp model; copy it again"
        )
    if (version := int(found[1])) > VERSION:
        raise DamagedModel(
            f"format version {version} is newer than this Firedamp's {VERSION}; upgrade Firedamp"
        )
    checksum = found[2].decode()
    if hashlib.sha256(memoryview(data)[:-DIGEST_CHARACTERS]).hexdigest() != checksum:
        raise DamagedModel("the checksum is wrong, so the file was cut or altered; copy it again")
    if version != VERSION:
        raise DamagedModel(f"there is no format version {version}; export the model again")
    return OnnxModel(data, checksum)


class OnnxModel(Model):
    def __init__(self, data: bytes, checksum: str) -> None:
        # Or onnxruntime stores a device id and reports to its maker, as its Privacy.md says.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        try:
            import onnxruntime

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
        blocks = np.array_split(self._matrix(rows), 1 + len(rows) // 1024)
        classes, statuses = zip(*(self._session.run(None, {"x": block}) for block in blocks), strict=True)
        return np.concatenate(classes), np.concatenate(statuses)

    def forecast_rows(self, rows: Floats) -> Floats:
        return self._session.run(None, {"x": self._matrix(rows)})[0]
