"""What the kills and the power cuts share: a simulated sensor node, and an audit of what survived."""

import itertools
import json
import random
import time

from trials import journal_audit, relay_board, trip_audit
from trials.daemon_runs import ALARM, CLEAN, WARNING, DaemonRun, Frame, frame_number
from trials.waiting import wait_for

HOLD_S = 0.1  # so that alarms come and go quickly, and many crashes fall near a write
METHANE_TRIP, HELD_TRIP, LATCHED_TRIP = range(3)


def config(state_dir, node_port, board_port):
    """Return a gateway config with three trips, on methane, CO and H2S."""
    return f"""
limits = "cn"
place = "face"
state_dir = "{state_dir}"
hold_s = {HOLD_S}

[devices.node]
driver = "lines"
port = "{node_port}"
{relay_board.DEVICE.format(port=board_port)}
[channels]
ch4 = {{ device = "node", unit = "%vol", range = [0, 100], limits = {{ warning = 1.0, alarm = 1.5 }}, waiver = "-" }}
co = {{ device = "node", unit = "ppm", range = [0, 2000] }}
h2s = {{ device = "node", unit = "ppm", range = [0, 100] }}
frame = {{ device = "node", unit = "count", range = [0, 1000000] }}

[outputs]
methane = {{ device = "board", relay = {METHANE_TRIP}, role = "trip", channels = ["ch4"] }}
held = {{ device = "board", relay = {HELD_TRIP}, role = "trip", channels = ["co"] }}
latched = {{ device = "board", relay = {LATCHED_TRIP}, role = "trip", channels = ["h2s"] }}
"""


class CrashRecorder:
    """Plays the node, and remembers what was sent and printed in each of the daemon's runs."""

    def __init__(self, send, board, frames_a_second):
        self._send = send
        self._board = board
        self._period_s = 1 / frames_a_second
        self._random = random.Random(0)
        self._numbers = itertools.count(1)
        self._methane = CLEAN
        self._runs = []
        self._frames = []
        self._lasting_since = None

    def raise_lasting_alarms(self, verdicts):
        """Raise two alarms that must outlast every crash.

        CO is never reported again, so its alarm must be held. H2S goes over its range, and latches.
        """
        wait_for(
            lambda: self._board.energised == {METHANE_TRIP, HELD_TRIP, LATCHED_TRIP},
            "every trip to be energised",
            meanwhile=lambda: self._send_frame("co=1,h2s=1"),
        )
        verdicts.until(
            lambda verdict: verdict["channels"]["co"]["alarm"] and verdict["channels"]["h2s"]["alarm"],
            meanwhile=lambda: self._send_frame("co=40,h2s=100"),
        )
        wait_for(lambda: self._board.energised <= {METHANE_TRIP}, "the lasting alarms to release their trips")
        self._lasting_since = time.monotonic()

    def feed(self, seconds):
        """Send frames for that long, with methane moving at random between clean, warning and alarm."""
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            if self._random.random() < 0.25:
                self._methane = self._random.choice([CLEAN, CLEAN, WARNING, ALARM])
            self._send_frame("h2s=1")
            left_s = max(0, end - time.monotonic())
            time.sleep(min(left_s, self._period_s))

    def end_run(self, verdicts):
        """Record a run that has ended. Call it once the board has obeyed the run's last request."""
        self._runs.append(DaemonRun(self._frames, list(verdicts.seen), time.monotonic()))
        self._frames = []

    def audit(self, events_json, readings_csv):
        """Print the trial's figures, and fail if the journal, an alarm or a trip broke a rule."""
        events = [json.loads(line) for line in events_json.splitlines()]
        with_verdicts = [run for run in self._runs if run.verdicts]
        broken = _audit_journal(with_verdicts, events, readings_csv)
        broken |= _audit_alarms(with_verdicts)
        broken |= self._audit_trips()
        broken = {what: cases for what, cases in broken.items() if cases}
        assert not broken, "\n".join(f"{what}: {cases}" for what, cases in broken.items())

    def _send_frame(self, other_gases):
        frame = Frame(next(self._numbers), time.monotonic(), self._methane)
        self._frames.append(frame)
        self._send(f"ch4={frame.methane},{other_gases},frame={frame.number}\n".encode())

    def _audit_trips(self):
        runs = self._runs
        board = self._board
        returns = [change for change in board.history if change.on and change.at > self._lasting_since]
        returns_at = [change.at for change in returns if change.coil == METHANE_TRIP]
        forbidden = [change for change in returns if change.coil != METHANE_TRIP]
        unjustified = list(trip_audit.unjustified_returns(runs, returns_at, HOLD_S))
        cuts_s = list(trip_audit.cut_times_s(runs, board, METHANE_TRIP))
        ended_on = sum(board.was_on(METHANE_TRIP, run.ended_at) for run in runs)
        print(
            f"The methane trip returned {len(returns_at)} times, {len(unjustified)} unjustified;"
            f" {len(cuts_s)} cuts, the slowest in {max(cuts_s, default=0):.2f} s;"
            f" {ended_on} runs ended with it on;"
            f" the other trips returned {len(forbidden)} times"
        )
        # A trip that stays off would pass every other check.
        last_third_at = runs[len(runs) * 2 // 3].ended_at
        returned_late = any(at > last_third_at for at in returns_at)
        return {
            "too few returns": len(returns_at) < len(runs) / 5 or not returned_late,
            "returns under a lasting alarm": forbidden,
            "unjustified returns": unjustified,
            "slow cuts": [seconds for seconds in cuts_s if seconds > trip_audit.CUT_WITHIN_S],
        }


def _audit_journal(runs, events, readings_csv):
    listed, lost = journal_audit.lost_events(runs, events)
    flags = journal_audit.unrecorded_flags(runs, events)
    switched, relays = journal_audit.unrecorded_relays(runs, events)
    losses_s = list(journal_audit.seconds_lost(runs, readings_csv))
    longest_s = max(run.verdicts[-1]["time"] - run.verdicts[0]["time"] for run in runs)
    print(
        f"\n{listed} events reported, {len(lost)} lost; {len(flags)} flags unrecorded;"
        f" {switched} relay changes shown, {len(relays)} unrecorded;"
        f" at most {max(losses_s):.1f} s of readings lost; longest run {longest_s:.0f} s"
    )
    return {
        "gaps in seq": [event["seq"] for seq, event in enumerate(events, 1) if event["seq"] != seq][:1],
        "lost events": lost,
        "unrecorded flags": flags,
        "unrecorded relay changes": relays,
        "long losses of readings": [seconds for seconds in losses_s if seconds > 60],
    }


def _audit_alarms(runs):
    cleared = [
        (name, run.verdicts[0]["time"])
        for run, name in itertools.product(runs[1:], ("co", "h2s"))
        if not all(verdict["channels"][name]["alarm"] for verdict in run.verdicts)
    ]
    firsts = [after.verdicts[0] for run, after in itertools.pairwise(runs) if _ended_in_methane(run)]
    cleared += [("ch4", first["time"]) for first in firsts if not first["channels"]["ch4"]["alarm"]]
    print(f"{len(cleared)} alarms cleared ({len(firsts)} crashes in a methane alarm)")
    return {"cleared alarms": cleared}


def _ended_in_methane(run):
    """Return whether its last verdict has a methane alarm, and no cleaner air was sent after that."""
    last = run.verdicts[-1]
    since = {frame.methane for frame in run.frames if frame.number >= frame_number(last)}
    return frame_number(last) and last["channels"]["ch4"]["alarm"] and since == {ALARM}
