"""Help, and the forms of words that commands share."""

import re
from datetime import UTC, datetime

from edge.console.commands import COMMANDS
from edge.console.session import Session
from edge.text import columns

DURATION = re.compile(r"(\d{1,7}(?:\.\d+)?)(s|m|min|h|d)?")


def list_commands(session: Session) -> None:
    rows = [
        [" *"[command.changes], f"{name} {command.usage}", command.help] for name, command in COMMANDS.items()
    ]
    session.terminal.show([*columns(rows), "* changes something, so on a serial port it needs a login"])


def clock_text(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M:%S}"
