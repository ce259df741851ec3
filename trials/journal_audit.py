"""Whether the journal holds what the daemon had printed before each crash."""

import csv
import io
import itertools
from collections import Counter

from trials.daemon_runs import frame_number


def lost_events(runs, events):
    """How many events the verdicts listed, and those that the journal lacks."""
    listed = Counter(_event_key(v["time"], e) for run in runs for v in run.verdicts for e in v["events"])
    return listed.total(), list(listed - Counter(_event_key(event["time"], event) for event in events))


def unrecorded_flags(runs, events):
    """Starts, and flags that rose or fell, with no event. An event bears the time of the verdict that showed it."""
    stored = {(e["time"], e["kind"], name) for e in events for name in ["", *e["channels"]]}
    return [change for run in runs for change in _flag_changes(run.verdicts) if change not in stored]


def unrecorded_relays(runs, events):
    """How many changes `relays` showed, across crashes too, and those with no event since the state before."""
    stored = {}
    for event in (event for event in events if event["kind"] == "output"):
        stored.setdefault((event["data"]["output"], event["data"]["energised"]), []).append(event["time"])
    changes = list(_relay_changes(verdict for run in runs for verdict in run.verdicts))
    return len(changes), [
        (name, on, since, until)
        for name, on, since, until in changes
        if not any(since <= time <= until for time in stored.get((name, on), ()))
    ]


def seconds_lost(runs, readings_csv):
    """For each run, from the first reading that is not in the journal to the crash."""
    cells = (row["frame (count)"] for row in csv.DictReader(io.StringIO(readings_csv)))
    kept = {0} | {int(float(cell)) for cell in cells if cell[:1].isdigit()}
    for verdicts in (run.verdicts for run in runs):
        missing = (verdict for verdict in verdicts if frame_number(verdict) not in kept)
        yield verdicts[-1]["time"] - next(missing, verdicts[-1])["time"]


def _event_key(time, event):
    return time, event["kind"], event["text"], *event["channels"]


def _flag_changes(verdicts):
    yield verdicts[0]["time"], "start", ""
    for before, verdict in itertools.pairwise(verdicts):
        for name, level in itertools.product(verdict["channels"], ("warning", "alarm")):
            if (raised := verdict["channels"][name][level]) != before["channels"][name][level]:
                yield verdict["time"], level if raised else "clear", name


def _relay_changes(verdicts):
    last = {}
    for verdict in verdicts:
        for name, on in verdict["relays"].items():
            if on is not None:
                was_on, since = last.get(name, (False, 0))
                if on != was_on:
                    yield name, on, since, verdict["time"]
                last[name] = on, verdict["time"]
