"""Making a key, and signing a model with it."""

import os
import secrets
import time
from dataclasses import dataclass, field
from pathlib import Path

from edge.errors import UserError, at
from edge.files import write_atomically
from edge.model.base import Model
from edge.model.loading import decode_model, read_model_bytes
from edge.update_report import Stage
from edge.updates import signed_file
from edge.updates.keys import KEY_BYTES, SUFFIXES, key_text, read_key
from edge.updates.signed_file import MAGIC, MAX_SERIAL, Terms, is_signed, public_key_of


@dataclass(frozen=True)
class Release:
    """A model that has been checked, and all that is needed to sign it."""

    model: Model
    data: bytes = field(repr=False)
    private_key: bytes = field(repr=False)
    serial: int
    stage: Stage

    def signed_for(self, gateways: tuple[str, ...]) -> bytes:
        """Return the bytes of a signed file. With no gateways, it is for the console of any."""
        if self.stage == "live" and not gateways:
            raise UserError("a model can go live by itself only on gateways that are named; add --to")
        return signed_file.sign(self.data, Terms(gateways, self.serial, self.stage), self.private_key)


def make_key(prefix: str) -> tuple[Path, Path, bytes]:
    """Write a new pair of keys. Return the private file, the public file and the public key."""
    private_path, public_path = Path(prefix + SUFFIXES["private"]), Path(prefix + SUFFIXES["public"])
    for path in (private_path, public_path):
        if os.path.lexists(path):
            raise UserError(f"{path} exists, and a key is never replaced; give another PREFIX")
    private_key = secrets.token_bytes(KEY_BYTES)
    public_key = public_key_of(private_key)
    private_path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically({private_path: key_text("private", private_key).encode()}, 0o600)
    write_atomically({public_path: key_text("public", public_key).encode()}, 0o644)
    return private_path, public_path, public_key


def prepare_release(model_path: Path, key_path: Path, stage: Stage, serial: int | None = None) -> Release:
    """Read and check a model and a key. The serial number is the time in milliseconds, unless one is given."""
    if serial is None:
        serial = time.time_ns() // 1_000_000
    if not 1 <= serial <= MAX_SERIAL:
        raise UserError(f"--serial must be from 1 to {MAX_SERIAL}")
    private_key = read_key(key_path, "private")
    with at(model_path):
        data = read_model_bytes(model_path)
        if is_signed(data):
            raise UserError("it is signed already; give the .lssvm or .onnx file")
        model = decode_model(data)
        if model.card.forecast:
            raise UserError("it is a forecast, and a gateway takes only a classifier this way; copy it there")
    return Release(model, data, private_key, serial, stage)


def write_signed(path: Path, data: bytes) -> None:
    """Write a signed file. It may replace only another signed file."""
    if path.exists() and not (path.is_file() and _starts_as_signed(path)):
        raise UserError(f"{path} exists, and is not a signed model; give another -o")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically({path: data})


def _starts_as_signed(path: Path) -> bool:
    with path.open("rb") as file:
        return is_signed(file.read(len(MAGIC)))
