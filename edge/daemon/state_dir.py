"""Claiming the state folder for one daemon."""

import fcntl
import os
from contextlib import suppress

from edge.config.gateway import Gateway
from edge.errors import UserError


def claim(gateway: Gateway) -> None:
    """Held until the process exits."""
    folder = gateway.state_dir
    folder.mkdir(parents=True, exist_ok=True)
    try:
        fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        ports = ", ".join(device.location() for device in gateway.devices.values())
        raise UserError(
            f"{gateway.path}: another edge-daemon is using {folder}, and perhaps {ports}; "
            "stop it, or give this one its own state_dir"
        ) from None
    for draft in folder.glob(".alarms*.tmp"):  # left by a power cut
        with suppress(OSError):
            draft.unlink()
