"""What the kills and the power cuts share: a simulated sensor node, and an audit of what survived."""

import csv
import io
import itertools
import json
import random
import time

from trials.waiting import wait_for

CONFIG = """
limits = "cn"
place = "face"
state_dir = "{state_dir}"
hold_s = 0.1   # so that alarms come and go quickly, and many crashes fall near a write

[devices.node]
driver = "lines"
port = "{port}"

[channels]
ch4 = {{ device = "node", unit = "%vol", range = [0, 100] }}
co = {{ device = "node", unit = "ppm", range = [0, 2000] }}
h2s = {{ device = "node", unit = "ppm", range = [0, 100] }}
frame = {{ device = "node", unit = "count", range = [0, 1000000] }}
"""
CLEAN, WARNING, ALARM = 0.2, 1.2, 2.0  # methane


class Witness:
    """Plays the node, and remembers what the daemon printed in each of its lives."""

    def __init__(self, frames_a_second):
        self.lives = []
        self._period_s, self._random = 1 / frames_a_second, random.Random(0)
        self._methane = [CLEAN]  # by frame number
        self._sent_by_end = []  # of each life

    def raise_lasting_alarms(self, send, verdicts):
        """CO is never heard of again, so its alarm must be held. H2S goes over its range, and latches."""
        wait_for(lambda: verdicts.seen, "the first verdict")
        verdicts.until(
            lambda verdict: verdict["channels"]["co"]["alarm"] and verdict["channels"]["h2s"]["alarm"],
            meanwhile=lambda: send(b"co=40,h2s=100\n"),
        )

    def feed(self, send, seconds):
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            changes = self._random.random() < 0.25
            methane = self._random.choice([CLEAN, WARNING, ALARM]) if changes else self._methane[-1]
            send(f"ch4={methane},h2s=1,frame={len(self._methane)}\n".encode())
            self._methane.append(methane)
            time.sleep(min(left, self._period_s))

    def bury(self, verdicts):
        if verdicts.seen:
            self.lives.append(verdicts.seen)
            self._sent_by_end.append(len(self._methane))

    def audit(self, events_json, readings_csv):
        events = [json.loads(line) for line in events_json.splitlines()]
        stored = {(e["time"], e["kind"], name) for e in events for name in ["", *_channels(e)]}
        reported = [event for life in self.lives for event in _reported(life)]
        lost = [event for event in reported if event not in stored]
        cleared = list(self._cleared_alarms())
        kept = _stored_frames(readings_csv)
        losses_s = [_seconds_lost(life, kept) for life in self.lives]
        print(
            f"\n{len(reported)} events reported, {len(lost)} lost; {len(cleared)} alarms cleared"
            f" ({len(list(self._methane_alarms_at_a_crash()))} crashes in a methane alarm);"
            f" at most {max(losses_s):.1f} s of readings lost; longest life"
            f" {max(life[-1]['time'] - life[0]['time'] for life in self.lives):.0f} s"
        )
        assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
        assert not lost
        assert not cleared
        assert max(losses_s) <= 60

    def _cleared_alarms(self):
        for life, name in itertools.product(self.lives[1:], ("co", "h2s")):
            if not all(verdict["channels"][name]["alarm"] for verdict in life):
                yield name, life[0]["time"]
        for first in self._methane_alarms_at_a_crash():
            if not first["channels"]["ch4"]["alarm"]:
                yield "ch4", first["time"]

    def _methane_alarms_at_a_crash(self):
        """The first verdict after each crash, where no cleaner air was sent after the alarm was printed."""
        for life, after, sent in zip(self.lives, self.lives[1:], self._sent_by_end, strict=False):
            frame = _frame(life[-1])
            if frame and life[-1]["channels"]["ch4"]["alarm"] and set(self._methane[frame:sent]) == {ALARM}:
                yield after[0]


def _reported(life):
    """The events that its verdicts imply. An event bears the time of the verdict that showed it."""
    yield life[0]["time"], "start", ""
    for before, verdict in itertools.pairwise(life):
        for name, level in itertools.product(verdict["channels"], ("warning", "alarm")):
            if (raised := verdict["channels"][name][level]) != before["channels"][name][level]:
                yield verdict["time"], level if raised else "clear", name


def _channels(event):
    return event["channels"].split() if isinstance(event["channels"], str) else event["channels"]


def _frame(verdict):
    return int(verdict["channels"]["frame"]["value"] or 0)


def _stored_frames(readings_csv):
    cells = (row["frame (count)"] for row in csv.DictReader(io.StringIO(readings_csv)))
    return {int(float(cell)) for cell in cells if cell[:1].isdigit()}


def _seconds_lost(life, kept):
    """From the first reading that is not in the journal to the crash."""
    missing = (verdict for verdict in life if _frame(verdict) and _frame(verdict) not in kept)
    return life[-1]["time"] - next(missing, life[-1])["time"]
