"""Asking the daemon, through its socket."""

import socket
import time
from pathlib import Path

import msgspec

from edge.control import MAX_REQUEST_BYTES, RELOADING_COMMANDS, Request, Snapshot, socket_address
from edge.errors import UserError
from edge.limited import MB, decode_json, size_text

MAX_REPLY_BYTES = 16 * MB
TIMEOUT_S = 5.0
RELOAD_TIMEOUT_S = 60.0
MARGIN_S = 3.0  # a request expires so long before we give up, so that none is carried out after we have


class DaemonDown(UserError):
    """The daemon cannot be reached. `problem` is the message without its cure."""

    def __init__(self, problem: str, cure: str = "") -> None:
        super().__init__(f"{problem}\n{cure}" if cure else problem)
        self.problem = problem


def ask(state_dir: Path, request: Request) -> Snapshot:
    """Send one request to the daemon, and return its answer. Raises DaemonDown if none comes."""
    timeout_s = RELOAD_TIMEOUT_S if request.command in RELOADING_COMMANDS else TIMEOUT_S
    request = msgspec.structs.replace(request, expires=time.monotonic() + timeout_s - MARGIN_S)
    line = msgspec.json.encode(request) + b"\n"
    if len(line) > MAX_REQUEST_BYTES:
        raise UserError(
            f"A request is at most {size_text(MAX_REQUEST_BYTES)}, so nothing was done. Shorten it."
        )
    try:
        with socket.socket(socket.AF_UNIX) as connection, socket_address(state_dir) as address:
            connection.settimeout(timeout_s)
            connection.connect(address)
            connection.sendall(line)
            with connection.makefile("rb") as replies:
                return decode_json(replies.readline(MAX_REPLY_BYTES), Snapshot)
    except PermissionError:
        raise DaemonDown(f"This user may not open {state_dir}. Join the daemon's group.") from None
    except (FileNotFoundError, NotADirectoryError, ConnectionRefusedError):
        raise DaemonDown(
            "The daemon is not running, so the air is NOT being monitored.",
            f"Start it with systemctl start firedamp, or edge-daemon run. Its folder is {state_dir.absolute()}",
        ) from None
    except (OSError, msgspec.DecodeError):
        raise DaemonDown(
            "The daemon does not answer, so the air may NOT be monitored.",
            "Restart it: systemctl restart firedamp",
        ) from None


def carry_out(state_dir: Path, request: Request) -> Snapshot:
    """Ask the daemon, and raise UserError if it refuses."""
    snapshot = ask(state_dir, request)
    if snapshot.refusal:
        raise UserError(snapshot.refusal)
    return snapshot


def refuse_edits(config_path: Path, keys: list[str]) -> None:
    """Raise UserError if any config keys were edited since the daemon read them.

    A command that ends in a reload must not put a half-made edit into force.
    """
    if keys:
        raise UserError(
            f"{config_path} was edited since the daemon read it ({', '.join(keys)}); reload first, or undo the edit"
        )
