"""Opening a model file of either format."""

import os
from pathlib import Path

from edge.errors import DamagedModel, at
from edge.model import lssvm_file, onnx_file
from edge.model.base import Model

MAX_MODEL_BYTES = 64 << 20


def load_model(path: str | os.PathLike[str]) -> Model:
    """Load a .lssvm or .onnx model. A file that cannot be trusted raises a ValueError that names it."""
    with at(path):
        return decode_model(read_model_bytes(Path(path)))


def read_model_bytes(file: Path) -> bytes:
    try:
        if not file.is_file():
            raise DamagedModel(
                "there is no file of that name; check the path, or make it with edge-train export"
            )
        if file.stat().st_size > MAX_MODEL_BYTES:
            raise DamagedModel(f"a model is at most {MAX_MODEL_BYTES >> 20} MB; check the path")
        return file.read_bytes()
    except OSError as error:
        raise DamagedModel(f"{error.strerror}; check the file and its permissions") from None


def decode_model(data: bytes) -> Model:
    try:
        model = (lssvm_file if data.startswith(lssvm_file.MAGIC) else onnx_file).decode(data)
        model.replay_tests()
    except DamagedModel:
        raise
    except (ValueError, TypeError, LookupError, ArithmeticError) as error:
        raise DamagedModel(
            f"this Firedamp cannot use its contents ({error}); upgrade Firedamp, or export the model again"
        ) from None
    return model
