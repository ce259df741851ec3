"""How long a sensor has given one value.

Only the time between good readings counts. A silence, a fault or a stop of the gateway pauses the count,
and only another good value starts it again. The value is the raw one, so no new correction passes for a move.
"""

import math

import numpy as np

from edge.model.card import Floats

LONGEST_STEP_S = 2 * 3600.0  # readings that are further apart, as in a daily log, are often equal by chance


class Stillness:
    """One sensor's latest good value, and the time for which it has stood."""

    __slots__ = ("since", "until", "value")

    def __init__(self, value: float | None = math.nan, seconds: float = 0.0) -> None:
        """Start at the monitor's time 0, with the seconds of earlier runs. None stands for the next value."""
        self.value = value
        self.since = -seconds  # moved forward by each pause
        self.until = 0.0  # the time of the latest good reading

    @property
    def seconds(self) -> float:
        return self.until - self.since

    def hear(self, now: float, value: float, stale_s: float) -> None:
        """Take a good reading. `stale_s` is how long the one before it stood."""
        if value != self.value and self.value is not None:
            self.since = now
        elif not 0.0 <= now - self.until <= min(stale_s, LONGEST_STEP_S):
            self.since += now - self.until
        self.value = value
        self.until = now

    def hear_many(self, now: Floats, values: Floats, stale_s: float) -> None:
        """Take good readings of which none went stale before the next."""
        self.hear(now.item(0), values.item(0), stale_s)
        if (np.diff(now) > LONGEST_STEP_S).any():
            for moment, value in zip(now[1:].tolist(), values[1:].tolist(), strict=True):
                self.hear(moment, value, math.inf)
            return
        moves = values[1:] != values[:-1]
        if moves.any():
            self.since = now.item(len(moves) - int(np.argmax(moves[::-1])))
        self.value = values.item(-1)
        self.until = now.item(-1)
