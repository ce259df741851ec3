"""Opening a model file of either format."""

import os
from pathlib import Path

from edge.errors import DamagedModel, at
from edge.limited import MB, BadFile, read_limited
from edge.model import lssvm_file, onnx_file
from edge.model.base import Model

MAX_MODEL_BYTES = 64 * MB


def load_model(path: str | os.PathLike[str]) -> Model:
    """Load a .lssvm or .onnx model. A file that cannot be trusted raises a ValueError that names it."""
    with at(path):
        return decode_model(read_model_bytes(Path(path)))


def read_model_bytes(file: Path) -> bytes:
    """Return the bytes of a model file. Raise DamagedModel if it is too large or cannot be read."""
    try:
        return read_limited(file, MAX_MODEL_BYTES)
    except FileNotFoundError:
        raise DamagedModel(
            "there is no file of that name; check the path, or make it with edge-train export"
        ) from None
    except BadFile as error:
        raise DamagedModel(f"{error.problem}; check the path") from None
    except OSError as error:
        raise DamagedModel(f"{error.strerror}; check the file and its permissions") from None


def decode_model(data: bytes) -> Model:
    """Return the model in a file of either format, once it has passed its test vectors."""
    try:
        decode = lssvm_file.decode if data.startswith(lssvm_file.MAGIC) else onnx_file.decode
        model = decode(data)
        model.replay_tests()
    except DamagedModel:
        raise
    except MemoryError:
        raise DamagedModel(
            "there is not enough memory to load it; export it with a smaller --max-vectors"
        ) from None
    except Exception as error:  # onnxruntime's errors share no base class
        raise DamagedModel(
            f"this Firedamp cannot use its contents ({error}); upgrade Firedamp, or export the model again"
        ) from None
    return model
