"""Whether the journal holds what the daemon had printed before each crash."""

import csv
import io
import itertools
from collections import Counter, defaultdict

from trials.daemon_runs import frame_number


def lost_events(runs, events):
    """Return how many events the verdicts listed, and those that the journal lacks."""
    listed = Counter(
        _event_key(verdict["time"], event) for verdict in _all_verdicts(runs) for event in verdict["events"]
    )
    stored = Counter(_event_key(event["time"], event) for event in events)
    return listed.total(), list(listed - stored)


def unrecorded_flags(runs, events):
    """Return the starts, and the flags that rose or fell, that have no event.

    An event bears the time of the verdict that showed it.
    """
    stored = {(event["time"], event["kind"], name) for event in events for name in ["", *event["channels"]]}
    return [change for run in runs for change in _flag_changes(run.verdicts) if change not in stored]


def unrecorded_relays(runs, events):
    """Return how many changes `relays` showed, across crashes too, and those that have no event."""
    stored_times = defaultdict(list)
    for event in events:
        if event["kind"] == "output":
            stored_times[event["data"]["output"], event["data"]["energised"]].append(event["time"])
    changes = list(_relay_changes(_all_verdicts(runs)))
    unrecorded = []
    for name, on, since, until in changes:
        if not any(since <= time <= until for time in stored_times[name, on]):
            unrecorded.append((name, on, since, until))
    return len(changes), unrecorded


def seconds_lost(runs, readings_csv):
    """Yield, for each run, the time from the first reading that the journal lacks to the crash."""
    cells = (row["frame (count)"] for row in csv.DictReader(io.StringIO(readings_csv)))
    kept = {0} | {int(float(cell)) for cell in cells if cell[:1].isdigit()}
    for run in runs:
        last = run.verdicts[-1]
        missing = (verdict for verdict in run.verdicts if frame_number(verdict) not in kept)
        yield last["time"] - next(missing, last)["time"]


def _all_verdicts(runs):
    return (verdict for run in runs for verdict in run.verdicts)


def _event_key(time, event):
    return time, event["kind"], event["text"], *event["channels"]


def _flag_changes(verdicts):
    yield verdicts[0]["time"], "start", ""
    for before, verdict in itertools.pairwise(verdicts):
        for name, level in itertools.product(verdict["channels"], ("warning", "alarm")):
            raised = verdict["channels"][name][level]
            if raised != before["channels"][name][level]:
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
