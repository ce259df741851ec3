"""Version 1 of the journal and its export kept some facts only in sentences. They are read here alone."""

import re

from edge.journal.records import Actions
from edge.monitor.events import Details

INHIBIT = re.compile(r"(\S+) inhibited for (\d+(?:\.\d+)?) s")
AGE = re.compile(r"(\S+) is (\d+(?:\.\d+)?) s old")


def details(kind: str, text: str) -> Details:
    """Return the data that an event of version 2 would have, from the text of an old one."""
    found = INHIBIT.fullmatch(text) if kind == "inhibit" else None
    return Details(seconds=float(found[2])) if found else Details()


def actions(cell: str) -> Actions:
    """Return the actions in a cell of an old export."""
    parts = cell.split("; ")
    before_start = ["ack"] if parts[:2] == ["ack", "start"] else []
    return Actions(
        before_start=before_start,
        start="start" in parts,
        commands=["ack"] if "ack" in parts[len(before_start) :] else [],
        inhibits=_seconds_by_channel(INHIBIT, parts),
        ages_s=_seconds_by_channel(AGE, parts),
    )


def _seconds_by_channel(pattern: re.Pattern[str], parts: list[str]) -> dict[str, float]:
    return {found[1]: float(found[2]) for found in map(pattern.fullmatch, parts) if found}
