"""Claiming the state folder for one daemon."""

import fcntl
import os
import stat
from contextlib import suppress
from pathlib import Path

from edge.errors import UserError


def claim(folder: Path, refusal: str) -> None:
    """Lock the state folder until the process exits, and make it ready for use.

    If another process has it, raise UserError with `refusal`.
    """
    folder.mkdir(parents=True, exist_ok=True)
    try:
        fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise UserError(refusal) from None
    with suppress(OSError):
        # A file that a console makes here must get the folder's group, or the daemon could not use it.
        mode = folder.stat().st_mode
        if not mode & stat.S_ISGID:
            folder.chmod(stat.S_IMODE(mode) | stat.S_ISGID)
    for stem in ("alarms", "bumps", "calibration", "health", "mqtt-position", "shadow"):
        for draft in list(folder.glob(f".{stem}*.tmp")):  # left by a power cut
            with suppress(OSError):
                draft.unlink()
