"""A trip on methane, judged by the board's coil and the frames that were sent. It shares no code with the monitor."""

import itertools
import math
from typing import NamedTuple

from trials.daemon_runs import ALARM, CLEAN, frame_number

CROSSING_S = 0.5  # a write to the board may cross a frame of gas that is on its way to the daemon
CUT_WITHIN_S = 2.0


class CleanAir(NamedTuple):
    """Clean frames in a row, in one run."""

    began_at: float
    heard_by: float  # the daemon cannot have read the last of them any later
    ended_at: float


def unjustified_returns(runs, returns_at, hold_s):
    """Yield each moment at which the coil came on without proof, and what was missing."""
    alarms_at = [frame.sent_at for run in runs for frame in _alarms_shown(run)]
    stretches = [list(_clean_air(run)) for run in runs]
    started_at = -math.inf
    for number, run in enumerate(runs):
        in_this_run = [at for at in returns_at if started_at < at <= run.ended_at]
        for at in in_this_run:
            fresh = [air for air in stretches[number] if air.began_at < at < air.ended_at + CROSSING_S]
            so_far = list(itertools.chain(*stretches[: number + 1]))
            if not fresh:
                yield at, "the air was not below the restore level"
            elif not any(_hold_is_served(air, at, so_far, alarms_at, hold_s) for air in fresh):
                yield at, "the hold time was not served"
        started_at = run.ended_at


def cut_times_s(runs, board, coil):
    """Yield the time from each alarm that found the coil on to its release.

    An alarm is left out if the daemon crashed before it had to release the coil.
    """
    releases_at = [change.at for change in board.history if change.coil == coil and not change.on]
    for run in runs:
        cut_at = -math.inf
        for frame in _alarms_shown(run):
            if frame.sent_at > cut_at and board.was_on(coil, frame.sent_at):
                cut_at = next((at for at in releases_at if at > frame.sent_at), math.inf)
                if cut_at <= run.ended_at or run.ended_at - frame.sent_at > CUT_WITHIN_S:
                    yield cut_at - frame.sent_at


def _hold_is_served(air, at, stretches, alarms_at, hold_s):
    """Return whether clean air lasted `hold_s` since the last alarm before `air`, in this run or an earlier one."""
    alarm_at = max((sent_at for sent_at in alarms_at if sent_at < air.began_at), default=None)
    if alarm_at is None:
        return True
    since_alarm = [each for each in stretches if alarm_at < each.began_at <= air.began_at]
    return any(min(at, each.heard_by) - each.began_at >= hold_s for each in since_alarm)


def _alarms_shown(run):
    """Return the frames of alarm from the run's first verdict to its last.

    A frame that was sent just before the crash may never have been read.
    """
    shown = [number for number in map(frame_number, run.verdicts) if number] or [0]
    return [f for f in run.frames if f.methane == ALARM and shown[0] <= f.number <= shown[-1]]


def _clean_air(run):
    groups = [list(group) for _, group in itertools.groupby(run.frames, lambda frame: frame.methane == CLEAN)]
    for group, following in itertools.zip_longest(groups, groups[1:]):
        if group[0].methane == CLEAN:
            answers_at = (v["received_at"] for v in run.verdicts if frame_number(v) >= group[-1].number)
            ended_at = following[0].sent_at if following else run.ended_at
            yield CleanAir(group[0].sent_at, next(answers_at, run.ended_at), ended_at)
