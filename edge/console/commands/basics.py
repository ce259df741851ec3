"""Help, and the forms of words that commands share."""

import re
from datetime import UTC, datetime

from edge import text
from edge.console.commands import COMMANDS
from edge.console.session import Session
from edge.errors import UserError
from edge.text import columns

DURATION = re.compile(r"(\d{1,7}(?:\.\d+)?)(s|m|min|h|d)?")


def list_commands(session: Session) -> None:
    rows = [
        [" *"[command.changes], f"{name} {command.usage}", command.help] for name, command in COMMANDS.items()
    ]
    session.terminal.show([*columns(rows), "* changes something, so on a serial port it needs a login"])


def duration_s(word: str) -> float:
    """A bare number is minutes."""
    if (seconds := text.duration_s(word + "m" * word[-1:].isdigit())) is None:
        raise UserError(f"'{word}' is not a length of time; write it as 90s, 15m, 8h or 7d")
    return seconds


def clock_text(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M:%S}"
