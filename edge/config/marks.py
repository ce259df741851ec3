"""The marks that `edge-train init` leaves in a config, at whatever only the user can know."""

from pathlib import Path

from edge.config.document import read_text

MARK = "TODO"


def marked_lines(path: Path) -> dict[int, str]:
    """Return each line that has the mark, by its number."""
    return {number: line for number, line in enumerate(read_text(path).split("\n"), 1) if MARK in line}
