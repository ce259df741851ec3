"""Looking for peaks, power cuts and people's actions in a journal, by its documented layout alone."""

import json
import sqlite3
from contextlib import closing

from tests.simulation.scheduler import EPOCH

NEAR_S = 3


def missing_from(journal, duties):
    """Return the duties for which the journal has no record."""
    with closing(sqlite3.connect(journal)) as db:
        events = db.execute("SELECT time, kind, by, data FROM events").fetchall()
        summaries = [json.loads(text) for (text,) in db.execute("SELECT summary FROM batches")]

    def has_action(by):
        return any(event[2] == by for event in events)

    def has_cut(at):
        changes = (
            json.loads(data) for time, kind, _, data in events if kind == "output" and time - EPOCH > at - 0.1
        )
        return any(data["output"] in ("power", "breaker") and not data["energised"] for data in changes)

    def has_peak(peak):
        name, value, at = peak
        near = (s for s in summaries if s["time"] - NEAR_S <= EPOCH + at <= s["time"] + s["seconds"] + NEAR_S)
        return any((summary["channels"][name][4] or 0) >= value for summary in near)

    found = {"action": has_action, "cut": has_cut, "peak": has_peak}
    return [(kind, subject) for kind, subject in duties if not found[kind](subject)]
