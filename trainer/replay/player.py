"""Feeds a log to one config's monitor, as the daemon would have fed it."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from msgspec import structs

from edge.config.loaded import LoadedConfig
from edge.errors import UserError
from edge.journal.actions import SLACK_S
from edge.model.card import Floats
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.inhibits import LONGEST_INHIBIT_S
from edge.monitor.inputs import (
    Acknowledge,
    Health,
    Inhibit,
    Input,
    Readings,
    RelaysRead,
    ReleaseLatched,
    Reset,
    Silence,
)
from edge.monitor.monitor import Monitor
from edge.monitor.power.trips import is_lock
from edge.monitor.stretch import Incoming, Stretch, leading
from edge.monitor.unseen import Count
from edge.monitor.verdict import Verdict
from firmware_bridge.readings import Reading, SuspectReading
from trainer.replay.log import Record
from trainer.replay.periods import steady_clock

TICK_S = 1.0  # a gateway decides at least this often
INSTANT_S = 1e-6
COMMANDS: dict[str, Input] = {"ack": Acknowledge(), "silence": Silence(), "reset": Reset()}
DOWN = Alert(Cause(Source.GATEWAY, "down"), "fault", "the gateway was not running")


class Step(NamedTuple):
    """A verdict, which holds until the next."""

    elapsed_s: float  # since the first row, on a clock that never steps
    verdict: Verdict
    in_gap: bool = False


class Player:
    """Feeds the rows of a log to one config's monitor. `recorded` says that a gateway wrote them."""

    def __init__(self, loaded: LoadedConfig, recorded: bool) -> None:
        self._loaded = _for_recorded_rows(loaded) if recorded else loaded
        self._recorded = recorded
        self._stale_times_s = sorted({channel.stale_s for channel in self._loaded.config.sensed.values()})
        self.rows = 0
        self.released = 0  # latched alarms that replay acknowledged by itself
        # Of the last row. `now` is the monitor's own clock, which a restart sets back.
        self._time = self._elapsed_s = self._now = 0.0
        self._monitor = Monitor(self._loaded.plan())
        self._inhibited: frozenset[str] = frozenset()
        self._inhibit_ends: dict[str, float] = {}
        self._waiting: list[Input] = []  # for the next verdict
        self._read_backs: list[RelaysRead] = []
        self._earlier_air: list[Count] = []  # of the runs before each restart

    def play(self, time: float, readings: Readings, record: Record | None) -> list[Step]:
        """Return whatever changed since the last row, and lastly this row's own verdict."""
        # As on the gateway, a clock that steps back changes no age and no delay.
        passed_s = max(0.0, time - self._time) if self.rows else 0.0
        now = record.uptime_s if record else self._now + passed_s
        steps = []
        if record and self.rows and (record.actions.start or now < self._now - SLACK_S):
            steps = [self._restart(record.actions.before_start)]
        elif self.rows:
            passed_s = max(0.0, now - self._now)
            if passed_s > self._stale_times_s[0] or (passed_s > TICK_S and not record):
                steps = self._between_rows(now)
        self.rows += 1
        self._time = time
        self._now = now
        self._elapsed_s += passed_s
        self._waiting.append(readings)
        if record:
            self._waiting += self._recorded_inputs(record, readings.values)
        step = self._decide(now)
        self._monitor.sample_air()
        if step.verdict.seq != self.rows:  # the verdicts between rows are not counted
            step = Step(step.elapsed_s, structs.replace(step.verdict, seq=self.rows))
        return [*steps, step]

    def with_confidence(self, verdict: Verdict) -> Verdict:
        """Return the verdict of the last row with its `confidence`."""
        return self._monitor.with_confidence(verdict)

    def unseen_air(self) -> tuple[Count, Count]:
        """Return the samples of the whole log, and the recent ones that a gateway would show at its end."""
        air = self._monitor.unseen_air
        return Count(*map(sum, zip(*self._earlier_air, air.whole_run(), strict=True))), air.recent()

    def look_ahead(
        self, times: Floats, incoming: Mapping[str, Incoming], records: Sequence[Record] | None
    ) -> Stretch:
        """Return the quiet rows at the start of these. The first of them is the last that was played."""
        if records:
            now = np.array([record.uptime_s for record in takewhile(_is_uneventful, records)])
            now = now[: leading(np.diff(now, prepend=self._now) >= 0)]
        else:
            now = steady_clock(self._now, times)
        # A restart brings each alert back as it was at its peak, and passing over rows would miss that.
        needs_peaks = records and self._monitor.memory().alerts
        if self._waiting or self._read_backs or needs_peaks:
            now = now[:0]
        deadlines = [moment for moment in self._monitor.deadlines() if moment + INSTANT_S > self._now]
        now = now[: np.searchsorted(now, min(deadlines, default=math.inf))]
        return self._monitor.look_ahead(now, incoming)

    def pass_over(self, times: Floats, incoming: Mapping[str, Incoming], stretch: Stretch) -> Floats:
        """Pass over the quiet rows after the first, and return the `elapsed_s` of each."""
        self._monitor.pass_over(stretch, incoming)
        passed_s = np.diff(stretch.now)
        elapsed_s = np.append(self._elapsed_s, passed_s).cumsum()[1:]
        self.rows += len(passed_s)
        self._time = times.item(stretch.rows - 1)
        self._now = stretch.now.item(-1)
        self._elapsed_s = elapsed_s.item(-1)
        return elapsed_s

    def _restart(self, lost_commands: Iterable[str]) -> Step:
        """Return the verdict for the time that the gateway was down. Only its memory outlives that."""
        self._waiting += [COMMANDS[name] for name in lost_commands if name in COMMANDS]
        self._decide(self._now)
        old = self._monitor
        self._earlier_air.append(old.unseen_air.whole_run())
        self._monitor = Monitor(
            self._loaded.plan(), old.memory(), time=self._time, health=old.health_memory()
        )
        self._inhibited = frozenset()
        self._inhibit_ends = {}
        self._waiting = [Health(())]
        return Step(self._elapsed_s, self._monitor.step(0, Health([DOWN]), time=self._time), in_gap=True)

    def _recorded_inputs(
        self, record: Record, readings: Mapping[str, Reading | SuspectReading]
    ) -> Iterator[Input]:
        actions = record.actions
        config = self._loaded.config
        for name in actions.ages_s.keys() & readings.keys():
            yield Readings({name: readings[name]}, actions.ages_s[name])
        for name, seconds in actions.inhibits.items():
            self._inhibit_ends[name] = self._now + seconds
        # The rows say when an inhibit was in force, even one that began before them. Its event says for how long.
        if record.inhibited or self._inhibited:
            # A derived channel with no event of its own is only following its sources.
            known = config.sensed.keys() | (config.channels.keys() & self._inhibit_ends.keys())
            for name in sorted((record.inhibited | self._inhibited) & known):
                left_s = min(max(self._inhibit_ends.get(name, 0) - self._now, TICK_S), LONGEST_INHIBIT_S)
                yield Inhibit(name, left_s if name in record.inhibited else 0)
            self._inhibited = record.inhibited
        yield from (COMMANDS[name] for name in actions.commands if name in COMMANDS)

    def _between_rows(self, until: float) -> list[Step]:
        """Return the verdicts between two rows.

        It decides only when something can change, so a month's gap is as quick as a minute's.
        """
        if self._recorded:
            stale_moments = [self._now + stale_s for stale_s in self._stale_times_s]
        else:
            stale_moments = self._monitor.stale_moments(self._now)
        steps = []
        now = self._next_change(self._now, stale_moments)
        while now < until:
            steps.append(self._decide(now, in_gap=now > min(stale_moments)))
            now = self._next_change(now, stale_moments)
        return steps

    def _next_change(self, after: float, stale_moments: list[float]) -> float:
        moments = [moment + INSTANT_S for moment in stale_moments + self._monitor.deadlines()]
        if self._waiting:
            moments.append(after + TICK_S)
        return min((moment for moment in moments if moment > after), default=math.inf)

    def _decide(self, now: float, in_gap: bool = False) -> Step:
        since_row_s = now - self._now
        waiting = [*self._read_backs, *self._waiting]
        self._waiting = []
        try:
            verdict = self._monitor.step(now, *waiting, time=self._time + since_row_s)
        except UserError:  # a recorded reset that this config refuses
            verdict = self._monitor.step(now, time=self._time + since_row_s)
        self._read_backs = self._follow_relays(verdict)
        latched = () if self._recorded or not verdict.reasons else self._monitor.releasable_alerts()
        if latched:
            self.released += sum(not is_lock(alert) for alert in latched)
            self._waiting.append(ReleaseLatched())
        return Step(self._elapsed_s + since_row_s, verdict, in_gap)

    def _follow_relays(self, verdict: Verdict) -> list[RelaysRead]:
        """Return what the relays would read back. A log has none, so each is taken to do as it is told."""
        if all(verdict.outputs[name] == energised for name, energised in verdict.relays.items()):
            return []
        boards: dict[str, dict[int, bool]] = {}
        for name, output in self._loaded.config.outputs.items():
            boards.setdefault(output.board, {})[output.relay] = verdict.outputs[name]
        return [RelaysRead(board, energised) for board, energised in boards.items()]


def _is_uneventful(record: Record) -> bool:
    """Return whether a recorded row gives the monitor nothing but new readings."""
    actions = record.actions
    return not (record.inhibited or actions.start or actions.commands or actions.inhibits or actions.ages_s)


def _for_recorded_rows(loaded: LoadedConfig) -> LoadedConfig:
    """Return the config with no warm-up, and with only a hole in the record itself as a gap.

    The recorded rows already say what was warming or stale.
    """
    sensed = {
        name: replace(channel, warmup_s=-math.inf, stale_s=max(channel.stale_s, SLACK_S))
        for name, channel in loaded.config.sensed.items()
    }
    return replace(loaded, config=replace(loaded.config, channels=loaded.config.channels | sensed))
