"""Things to put in a file's place, and a cap on memory to read them under."""

import hashlib
import json
import os
import resource
import zlib

from edge.model.lssvm_file import MAGIC, PREAMBLE

CAP_BYTES = 400 << 20
NESTED = b'{"extra":' + b"[" * 1500 + b"]" * 1500 + b"}"


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))


def huge(path):
    with path.open("wb") as file:
        file.truncate(1 << 36)


def endless(path):
    path.symlink_to("/dev/zero")


def holding(data):
    return lambda path: path.write_bytes(data)


NOT_SMALL_FILES = {"pipe": os.mkfifo, "folder": os.mkdir, "endless": endless, "huge": huge}


def alarms(state):
    """Two copies, with the right checksum."""
    return 2 * (b'{"version":2,"crc32":%d,"state":%s}\n' % (zlib.crc32(state), state))


def lssvm(model, change, version=1):
    """The model with a changed header, and the right checksum. `change` edits it, or returns another."""
    data = model.read_bytes()
    end = PREAMBLE.size + PREAMBLE.unpack_from(data)[2]
    header = json.loads(data[PREAMBLE.size : end])
    text = change(header) or json.dumps(header).encode()
    body = PREAMBLE.pack(MAGIC, version, len(text)) + text + data[end:-32]
    return body + hashlib.sha256(body).digest()
