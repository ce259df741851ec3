"""Reading files and JSON within limits of size and nesting. docs/reference/files.md lists the limits."""

import stat
from collections.abc import Collection
from itertools import accumulate
from pathlib import Path
from typing import TypeVar

import msgspec

from edge.errors import UserError

KB = 1 << 10
MB = 1 << 20
MAX_NESTING = 32
MAX_MARKS = 1_000_000  # brackets, commas and quotes: they bound the number of values, and so the memory
T = TypeVar("T")

NOT_MARKS = bytes(set(range(256)) - set(b'[]{},"'))
STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")  # 1 and -1, as signed bytes


class BadFile(UserError):
    """A file that is refused. `problem` is for a caller that names the file and the cure itself."""

    def __init__(self, problem: str, path: Path | None = None, cure: str = "") -> None:
        super().__init__(f"{path}: {problem}; {cure}" if path else problem)
        self.problem = problem


class Versioned(msgspec.Struct):
    """Any JSON object, read only for its version."""

    version: int


def size_text(size_bytes: int) -> str:
    """Write a size in kB or MB."""
    return f"{size_bytes / MB:g} MB" if size_bytes >= MB else f"{size_bytes / KB:g} kB"


def read_limited(path: Path, limit_bytes: int, cure: str = "check the path") -> bytes:
    """Return the bytes of an ordinary file. Raises BadFile past the limit, and lets any OSError through."""
    status = path.stat()  # before it is opened, since a pipe would wait for ever
    if not stat.S_ISREG(status.st_mode):
        raise BadFile("it is a folder, a pipe or a device, and not a file", path, cure)
    if status.st_size > limit_bytes:
        raise BadFile(f"it is larger than the limit of {size_text(limit_bytes)}", path, cure)
    with path.open("rb") as file:
        return file.read(status.st_size)


def read_json(
    path: Path, kind: type[T], limit_bytes: int, versions: Collection[int] = (), cure: str = "move it away"
) -> T:
    """Return a JSON file as a `kind`. With `versions`, its key `version` must be one of them.

    Raises BadFile for what it holds, and lets any OSError through.
    """
    data = read_limited(path, limit_bytes, cure)
    try:
        if versions:
            version = decode_json(data, Versioned).version
            if version not in versions:
                cure = f"upgrade Firedamp, or {cure}"
                raise msgspec.DecodeError(f"this Firedamp does not know its version, {version}")
        return decode_json(data, kind)
    except msgspec.DecodeError as error:
        raise BadFile(f"it cannot be read ({error})", path, cure) from None


def decode_json(data: bytes | str, kind: type[T]) -> T:
    """Return JSON as a `kind`. Every refusal is a msgspec.DecodeError."""
    try:
        encoded = data.encode() if isinstance(data, str) else data
        refuse_costly_json(encoded)
        return msgspec.json.decode(encoded, type=kind)
    except UnicodeError:
        raise msgspec.DecodeError("it is not UTF-8 text") from None


def refuse_costly_json(data: bytes) -> None:
    """Raise msgspec.DecodeError if it has too many values, or nests them too deeply."""
    marks = data.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, NOT_MARKS)
    if len(marks) > MAX_MARKS:
        raise msgspec.DecodeError(f"it has more than the limit of {MAX_MARKS} brackets, commas and quotes")
    # Dropping pairs of quotes first leaves few pieces, and changes no mark's place inside or outside a string.
    outside_strings = b"".join(marks.replace(b'""', b"").split(b'"')[::2])
    steps = memoryview(outside_strings.translate(STEPS, b",")).cast("b")
    if max(accumulate(steps), default=0) > MAX_NESTING:
        raise msgspec.DecodeError(f"it is nested deeper than the limit of {MAX_NESTING} levels")
