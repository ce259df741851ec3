"""Judging a bump test from what was seen. It has no clock and no terminal."""

from collections.abc import Collection

from edge.bumps import outputs_of
from edge.errors import UserError
from edge.monitor.causes import Cause, Source
from edge.monitor.plan.channel import Channel
from edge.monitor.plan.limits import thresholds
from edge.monitor.plan.output import STILL_LIVE, Output
from edge.monitor.verdict import Verdict
from edge.quantities import Side
from edge.text import amount

RESPONSE_S = 60.0  # for a channel with no `response_s`
SETTLES_S = 2.0
# These are shares of the way from fresh air to the gas.
BAND_SHARE = 0.2  # the reading must come so near to the gas
MARGIN_SHARE = 0.1  # the gas must be so far past the cut-off, or a sound sensor could fall short of that
MOVE_SHARE = 0.02  # a smaller step is noise


class Target:
    """Where test gas must take a channel's reading. Raises UserError for a gas that could not prove its limits."""

    def __init__(self, channel: Channel, gas: float) -> None:
        self.channel = channel
        self.gas = gas
        self.step = abs(gas - channel.normal)
        self.band = BAND_SHARE * self.step
        sides = {each.side: each for each in thresholds(channel.limits)}
        side: Side = "high" if gas > channel.normal else "low"
        self._sign = 1 if side == "high" else -1
        levels = sides.get(side) or next(iter(sides.values()), None)
        self.alarm = levels.alarm if levels else None
        self.cutoff = levels.cutoff if levels else None
        self._level = levels.cutoff or levels.warning if levels else None
        self._refuse_unfit_gas()

    def past(self, value: float, other: float) -> float:
        """Return how much further one value is than another, in the direction of the gas."""
        return self._sign * (value - other)

    def is_reached_by(self, value: float) -> bool:
        is_past_level = not self._level or self._level.breached_by(value)
        return is_past_level and self.past(self.gas, value) <= self.band

    def _refuse_unfit_gas(self) -> None:
        channel, level = self.channel, self._level
        if level:
            weakest = channel.normal + (level.value - channel.normal) / (1 - MARGIN_SHARE)
            goes_up = level.side == "high"
        else:
            weakest, goes_up = channel.normal + BAND_SHARE * (channel.high - channel.normal), True
        weakest = float(f"{weakest:.3g}")
        low, high = (weakest, channel.full_scale) if goes_up else (channel.low, weakest)
        if not low <= self.gas <= high or self.gas >= channel.full_scale:
            why = f", so that it is well past the level of {level.value:g}" if level else ""
            raise UserError(f"Use test gas between {low:g} and {amount(high, channel.unit)}{why}.")


class Response:
    """Follows the readings after the gas is applied. Times are in seconds since then."""

    def __init__(self, target: Target, allowed_s: float, start: float) -> None:
        self.furthest = start
        self.seconds: float | None = None  # when it reached the target
        self._target = target
        self._allowed_s = allowed_s
        self._latest = self._moved_to = start
        self._moved_at = 0.0

    def see(self, at: float, value: float) -> None:
        target = self._target
        self._latest = value
        if target.past(value, self.furthest) > 0:
            self.furthest = value
        if target.past(value, self._moved_to) > MOVE_SHARE * target.step:
            self._moved_to, self._moved_at = value, at
        if self.seconds is None and at <= self._allowed_s and target.is_reached_by(value):
            self.seconds, self._moved_at = round(at, 1), at

    def is_over(self, at: float) -> bool:
        """Say whether its time has run out, or it has reached the target and stopped moving."""
        if self.seconds is None:
            return at > self._allowed_s
        return at - self._moved_at >= SETTLES_S

    def fault(self) -> str:
        """Say what is wrong with the sensor, or return nothing."""
        target = self._target
        if self.seconds is None:
            return f"it did not come near the gas, and past its limits, within {self._allowed_s:g} s"
        if target.past(self.furthest, target.gas) > target.band:
            return f"it went more than {target.band:.3g} past the gas"
        if target.past(self.furthest, self._latest) > target.band:
            return f"it fell back to {target.channel.text(self._latest, with_unit=False)} in the gas"
        return ""


class Answers:
    """Follows the alarm and the trips through a real test. Each must be seen to change."""

    def __init__(self, target: Target, outputs: Collection[Output]) -> None:
        self._name = name = target.channel.name
        self._causes = {limit.cause(name) for limit in (target.alarm, target.cutoff) if limit}
        self.sounders = outputs_of(name, "sounder", outputs)
        self.trips = outputs_of(name, "trip", outputs)
        self.silent = [*self.sounders, *self.trips]  # those that have not answered yet
        self.stayed_live = False  # the monitor has found that the power did not go off
        self._raised = False
        self._moved_early: set[Output] = set()  # by another cause, so that they prove nothing

    def refuse_unless_at_rest(self, verdict: Verdict) -> None:
        """Raise UserError if the test could not tell an answer from what is so already."""
        if verdict.channels[self._name].quality != "good":
            problem = f"{self._name} is {verdict.channels[self._name].quality}"
        elif verdict.alarm or not all(_is_in(each, verdict, alarm=False) for each in self.sounders):
            problem = "an alarm is on, or a sounder is not read back as off"
        elif off := [trip.name for trip in self.trips if not _is_in(trip, verdict, alarm=False)]:
            problem = f"the trip {', '.join(off)} or its feedback is not read back as on"
        else:
            return
        raise UserError(f"A real test would prove nothing now, since {problem}. Type why, and outputs")

    def see(self, verdict: Verdict) -> None:
        self.stayed_live |= any(
            Cause(Source.OUTPUT, STILL_LIVE, trip.feedback) in verdict.causes for trip in self.trips
        )
        if verdict.channels[self._name].alarm:
            self._raised |= self._causes <= set(verdict.causes)
            self.silent = [output for output in self.silent if not _is_in(output, verdict, alarm=True)]
        elif not self._raised:
            self._moved_early |= {each for each in self.silent if not _is_in(each, verdict, alarm=False)}

    def are_complete(self) -> bool:
        return self._raised and not self.silent

    def alarm(self) -> bool | None:
        return self._answer_of(self.sounders)

    def trip(self) -> bool | None:
        if self.stayed_live:
            return False
        return self._answer_of(self.trips) if self.trips else None

    def _answer_of(self, outputs: list[Output]) -> bool | None:
        if not self._raised or any(each in self.silent for each in outputs):
            return False
        return True if self._moved_early.isdisjoint(outputs) else None


def _is_in(output: Output, verdict: Verdict, *, alarm: bool) -> bool:
    """Say whether its relay, and any feedback contact, are seen to be as in an alarm, or as in good air."""
    energised = not alarm if output.role == "trip" else alarm
    contact = verdict.channels[output.feedback].value if output.feedback else energised
    return verdict.relays.get(output.name) is energised and contact == energised
