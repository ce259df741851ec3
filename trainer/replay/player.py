"""One config's monitor, taken through a log as the daemon would have taken it."""

import math
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

from edge.config.setup import Setup
from edge.journal.actions import ACK, AGE, INHIBIT, SLACK_S, START
from edge.monitor.alerts import Alert, Phase
from edge.monitor.monitor import LONGEST_INHIBIT_S, Monitor
from edge.monitor.verdict import Verdict
from firmware_bridge.readings import Reading
from trainer.replay.log import Record

TICK_S = 1.0  # a gateway decides at least this often
INSTANT_S = 1e-6


class Step(NamedTuple):
    """A verdict, which holds until the next."""

    elapsed_s: float  # since the first row, on a clock that never steps
    verdict: Verdict
    in_gap: bool = False


class Player:
    def __init__(self, setup: Setup, recorded: bool) -> None:
        self._setup = _for_recorded_rows(setup) if recorded else setup
        self._recorded, gateway = recorded, self._setup.gateway
        self._stales = sorted({channel.stale_s for channel in gateway.sensed.values()})
        self._holds = {channel.hold_s for channel in gateway.channels.values()}
        self._holds.update([setup.grader.hold_s] if setup.grader else [])
        self.stale_s = self._stales[0]
        self.rows = self.gaps = self.released = 0
        # Of the last row. `now` is the monitor's own clock, which a restart sets back.
        self._time = self._elapsed_s = self._now = 0.0
        self._just_released = False
        self._start([])

    def play(self, time: float, readings: dict[str, Reading], record: Record | None) -> list[Step]:
        """Whatever changed since the last row, and lastly this row's own verdict."""
        # As on the gateway, a clock that steps back changes no age and no delay.
        passed_s = max(0.0, time - self._time) if self.rows else 0.0
        now, steps = record.uptime_s if record else self._now + passed_s, []
        actions = record.actions if record else ()
        if record and self.rows and (START in actions or now < self._now - SLACK_S):
            steps = [self._restart(acknowledged=list(actions[:2]) == [ACK, START])]
            actions = ()
        elif self.rows:
            passed_s = max(0.0, now - self._now)
            if passed_s > self.stale_s or (passed_s > TICK_S and not record):
                steps = self._between_rows(now)
        self.rows += 1
        self._time, self._now, self._elapsed_s = time, now, self._elapsed_s + passed_s
        self._monitor.hear(now, readings)
        if record:
            for name, age_s in (found.groups() for found in map(AGE.fullmatch, record.actions) if found):
                if name in readings:
                    self._monitor.hear(round(now - float(age_s), 3), {name: readings[name]})
            self._act(record._replace(actions=actions))
        steps.append(self._decide(now))
        steps[-1].verdict.seq = self.rows
        return steps

    def _start(self, restored: list[Alert]) -> None:
        self._monitor = Monitor([], restored=restored)
        setup = self._setup
        # A forecaster gathers history, which a restart loses. Models hold none, and need no copy.
        shared = {id(part): part for part in (setup.grader, setup.forecaster and setup.forecaster.model)}
        replace(setup, forecaster=deepcopy(setup.forecaster, shared)).configure(self._monitor)
        self._inhibited: frozenset[str] = frozenset()
        self._inhibit_ends: dict[str, float] = {}

    def _restart(self, acknowledged: bool) -> Step:
        """The verdict for the time that the gateway was down. Only its alarms outlive that."""
        if acknowledged:
            self._monitor.acknowledge(self._now)
        self._start(self._monitor.alerts.active())
        self._monitor.faults["down"] = "the gateway was not running"
        verdict = self._monitor.decide(0)
        verdict.time = self._time
        del self._monitor.faults["down"]
        return Step(self._elapsed_s, verdict, in_gap=True)

    def _act(self, record: Record) -> None:
        for found in filter(None, map(INHIBIT.fullmatch, record.actions)):
            self._inhibit_ends[found[1]] = self._now + float(found[2])
        # The rows say when an inhibit was in force, even one that began before them. Its event says for how long.
        if record.inhibited or self._inhibited:
            gateway = self._setup.gateway
            # A derived channel with no event of its own is only following its sources.
            known = gateway.sensed.keys() | (gateway.channels.keys() & self._inhibit_ends.keys())
            for name in sorted((record.inhibited | self._inhibited) & known):
                left_s = min(max(self._inhibit_ends.get(name, 0) - self._now, TICK_S), LONGEST_INHIBIT_S)
                self._monitor.inhibit(self._now, name, left_s if name in record.inhibited else 0)
            self._inhibited = record.inhibited
        if ACK in record.actions:
            self._monitor.acknowledge(self._now)

    def _between_rows(self, until: float) -> list[Step]:
        """Deciding only when something can change makes a month's gap as quick as a minute's."""
        steps, now = [], self._now
        while (now := self._next_change(now)) < until:
            steps.append(self._decide(now))
        self.gaps += bool(steps and steps[-1].in_gap)
        return steps

    def _next_change(self, after: float) -> float:
        fading = [life for life in self._monitor.alerts.lives.values() if life.phase is Phase.FADING]
        moments = [
            *(self._now + stale_s + INSTANT_S for stale_s in self._stales),
            *(life.gone_at + hold_s + INSTANT_S for life in fading for hold_s in self._holds),
            after + TICK_S * self._just_released,
        ]
        return min((moment for moment in moments if moment > after), default=math.inf)

    def _decide(self, now: float) -> Step:
        verdict, since_row_s = self._monitor.decide(now), now - self._now
        verdict.time = self._time + since_row_s
        if not self._recorded:
            released = self._monitor.alerts.release_latched()
            self.released += len(released)
            self._just_released = bool(released)
        self._monitor.news.clear()
        return Step(self._elapsed_s + since_row_s, verdict, since_row_s > self.stale_s)


def _for_recorded_rows(setup: Setup) -> Setup:
    """The rows already say what was warming or stale. Only a hole in the record itself is a gap."""
    sensed = {
        name: replace(channel, warmup_s=-math.inf, stale_s=max(channel.stale_s, SLACK_S))
        for name, channel in setup.gateway.sensed.items()
    }
    return replace(setup, gateway=replace(setup.gateway, channels=setup.gateway.channels | sensed))
