"""Key files. Each is one line of text: its kind, its version, and an Ed25519 key with a checksum, in hex."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Literal

from edge.errors import UserError
from edge.limited import KB, read_limited

Kind = Literal["public", "private"]

VERSION = 1
KEY_BYTES = 32
CHECKSUM_BYTES = 4  # or a damaged key would pass for another key
MAX_FILE_BYTES = 4 * KB
SUFFIXES: dict[Kind, str] = {"public": ".pub", "private": ".key"}


def key_text(kind: Kind, key: bytes) -> str:
    """Return the contents of a key's file."""
    return f"{_label(kind)} {VERSION} {(key + _checksum(key)).hex()}\n"


def read_key(path: Path, kind: Kind) -> bytes:
    """Return the key in a file, or raise UserError. No message repeats what the file holds."""
    cure = f"give the {SUFFIXES[kind]} file that edge-train keygen wrote"
    try:
        words = read_limited(path, MAX_FILE_BYTES, cure).decode("utf-8-sig", "replace").split()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}; {cure}, and check its permissions") from None
    other: Kind = "private" if kind == "public" else "public"
    if words[:1] == [_label(other)]:
        raise UserError(f"{path}: it is a {other} key; {cure}")
    if len(words) < 3 or words[0] != _label(kind):
        raise UserError(f"{path}: it is not a Firedamp key in plain UTF-8 text; {cure}")
    if words[1] != str(VERSION):
        raise UserError(f"{path}: this Firedamp does not know the key's version; upgrade Firedamp")
    if words.count(_label(kind)) > 1:
        raise UserError(f"{path}: it holds several keys; keep each in a file of its own")
    with suppress(ValueError):
        stored = bytes.fromhex("".join(words[2:]))  # a mail program may have wrapped the line
        key = stored[:KEY_BYTES]
        if stored[KEY_BYTES:] == _checksum(key):
            return key
    raise UserError(f"{path}: the key is damaged; copy it again")


def key_name(public_key: bytes) -> str:
    """Return the start of a public key, which names it to people."""
    return public_key.hex()[:16]


def _label(kind: Kind) -> str:
    return f"firedamp-{kind}-key"


def _checksum(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()[:CHECKSUM_BYTES]
