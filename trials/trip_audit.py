"""A trip on methane, judged by the board's coil and the frames that were sent. It shares no code with the monitor."""

import itertools
import math
from typing import NamedTuple

from trials.lives import ALARM, CLEAN, frame_number

CROSSING_S = 0.5  # a write to the board may cross a frame of gas that is on its way to the daemon
CUT_WITHIN_S = 2.0


class CleanAir(NamedTuple):
    """Clean frames in a row, in one life."""

    began_at: float
    heard_by: float  # the daemon cannot have read the last of them any later
    ended_at: float


def unjustified_returns(lives, returns_at, hold_s):
    """Each moment at which the coil came on with no right to, and why it had none."""
    alarms_at = [frame.sent_at for life in lives for frame in _alarms_shown(life)]
    stretches = [list(_clean_air(life)) for life in lives]
    born_at = -math.inf
    for number, life in enumerate(lives):
        for at in (at for at in returns_at if born_at < at <= life.dead_at):
            fresh = [air for air in stretches[number] if air.began_at < at < air.ended_at + CROSSING_S]
            so_far = list(itertools.chain(*stretches[: number + 1]))
            if not fresh:
                yield at, "the air was not below the restore level"
            elif not any(_hold_is_served(air, at, so_far, alarms_at, hold_s) for air in fresh):
                yield at, "the hold time was not served"
        born_at = life.dead_at


def cut_times_s(lives, board, coil):
    """From each alarm that found the coil on, to its release. One that a crash overtook in time is left out."""
    releases_at = [change.at for change in board.history if change.coil == coil and not change.on]
    for life in lives:
        cut_at = -math.inf
        for frame in _alarms_shown(life):
            if frame.sent_at > cut_at and board.was_on(coil, frame.sent_at):
                cut_at = next((at for at in releases_at if at > frame.sent_at), math.inf)
                if cut_at <= life.dead_at or life.dead_at - frame.sent_at > CUT_WITHIN_S:
                    yield cut_at - frame.sent_at


def _hold_is_served(air, at, stretches, alarms_at, hold_s):
    """Since the last alarm before this air. A hold that an earlier life served need not be served again."""
    alarm_at = max((sent_at for sent_at in alarms_at if sent_at < air.began_at), default=None)
    return alarm_at is None or any(
        min(at, each.heard_by) - each.began_at >= hold_s
        for each in stretches
        if alarm_at < each.began_at <= air.began_at
    )


def _alarms_shown(life):
    """A frame that was sent just before the crash may never have been read, so these end at the last verdict."""
    shown = [number for number in map(frame_number, life.verdicts) if number] or [0]
    return [f for f in life.frames if f.methane == ALARM and shown[0] <= f.number <= shown[-1]]


def _clean_air(life):
    runs = [list(run) for _, run in itertools.groupby(life.frames, lambda frame: frame.methane == CLEAN)]
    for run, gas in itertools.zip_longest(runs, runs[1:]):
        if run[0].methane == CLEAN:
            answers_at = (v["received_at"] for v in life.verdicts if frame_number(v) >= run[-1].number)
            ended_at = gas[0].sent_at if gas else life.dead_at
            yield CleanAir(run[0].sent_at, next(answers_at, life.dead_at), ended_at)
