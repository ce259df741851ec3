"""Replays one log with one config, or with two."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

import numpy as np
from threadpoolctl import threadpool_limits

from edge.config.loaded import LoadedConfig
from edge.model.card import Floats
from edge.monitor.inputs import Readings
from edge.monitor.stretch import Flags, Incoming, Stretch
from edge.monitor.verdict import State, Verdict
from trainer.replay.differences import Differences, Place, QuietVerdicts
from trainer.replay.log import Log, Record
from trainer.replay.periods import Pace, PacedBlock, Periods
from trainer.replay.player import Player, Step
from trainer.replay.totals import StateTotals
from trainer.replay.trace import Trace

# All in rows. A look ahead costs as much as playing about WORTH_PASSING, so it is tried less in busy air.
FEWEST_AHEAD = 256
MOST_AHEAD = 16_384
WORTH_PASSING = 12
MOST_PLAYED = 255

# A row's verdict, and the second config's if it differs.
Show = Callable[[Verdict, Verdict | None], None]


@dataclass
class ConfigRun:
    """What one config made of the log."""

    name: str
    loaded: LoadedConfig
    player: Player
    paces: Mapping[str, Pace]
    trace: Trace | None
    totals: StateTotals = field(init=False)  # from the first row on

    def add(self, steps: list[Step], differs: bool) -> None:
        """Add a row's steps. `differs` is about the last, which is the row's own."""
        if self.player.rows == 1:
            self.totals = StateTotals(steps[0])
        for step in steps:
            self.totals.add(step)
            if self.trace:
                self.trace.add(step, differs and step is steps[-1])

    def pass_over(
        self, times: Floats, incoming: Mapping[str, Incoming], stretch: Stretch, differs: Flags
    ) -> None:
        """Add the quiet rows after row 0. The totals need none of them, since the state does not change."""
        elapsed_s = self.player.pass_over(times, incoming, stretch)
        if self.trace:
            good = {name: values[1:] for name, values in stretch.good().items()}
            self.trace.add_quiet(self.totals.last, elapsed_s, good, differs[1:])


@dataclass
class Replay:
    """What one config, or each of two, made of the log."""

    runs: list[ConfigRun]
    differences: Differences | None
    recorded: bool
    mismatches: int = 0  # rows whose state or class is not the recorded one
    first_mismatch_time: float = 0.0

    def compare(self, time: float, record: Record, state: State, label: str | None) -> None:
        """Count the row if the first config does not give what the gateway recorded."""
        if record.state != state or record.label != label:
            if not self.mismatches:
                self.first_mismatch_time = time
            self.mismatches += 1


def replay(
    log: Log,
    configs: Sequence[LoadedConfig],
    *,
    traced: bool = False,
    show: Show | None = None,
    with_confidence: bool = False,
    row_by_row: bool = False,
) -> Replay:
    """Take each config through the log, and pass over the rows that are quiet for all of them.

    `traced` keeps what a timeline needs. `show` is called for each row, so it implies `row_by_row`.
    Its verdicts have a `confidence` only with `with_confidence`, since that takes time.
    """
    periods = Periods([loaded.config for loaded in configs])
    blocks = periods.paced(log)
    first = next(blocks)
    recorded = first.block.records is not None
    runs = [
        ConfigRun(name, loaded, Player(loaded, recorded), paces, Trace() if traced else None)
        for name, loaded, paces in zip(_names(configs), configs, periods.paces, strict=True)
    ]
    differences = Differences(all(loaded.grader for loaded in configs)) if len(configs) > 1 else None
    result = Replay(runs, differences, recorded)
    if show and with_confidence:
        show = partial(_show_with_confidence, show, runs)
    # Each product of matrices is small, so more threads would only spin.
    with threadpool_limits(1, "blas"):
        for paced in chain([first], blocks):
            if show or row_by_row:
                _play(result, paced, 0, len(paced.block.times), show)
            else:
                _play_or_pass(result, paced)
    for run in runs:
        run.totals.close()
    if differences:
        differences.close()
    return result


def _show_with_confidence(
    show: Show, runs: Sequence[ConfigRun], ours: Verdict, theirs: Verdict | None
) -> None:
    if theirs:
        theirs = runs[-1].player.with_confidence(theirs)
    show(runs[0].player.with_confidence(ours), theirs)


def _play_or_pass(result: Replay, paced: PacedBlock) -> None:
    """Play rows, and look ahead for quiet ones in turn. How far it does each changes only the speed."""
    total = len(paced.block.times)
    row = 0
    to_play, ahead = 1, FEWEST_AHEAD
    while row < total:
        stop = min(row + to_play, total)
        _play(result, paced, row, stop, None)
        passed = _pass_over(result, paced, stop - 1, min(stop + ahead, total))
        row = stop + passed
        if passed == ahead - 1:
            to_play, ahead = 1, min(4 * ahead, MOST_AHEAD)
        else:
            # The last quiet row comes next, and then the one that is not quiet.
            to_play = 2 if passed >= WORTH_PASSING else min(2 * to_play + 1, MOST_PLAYED)
            ahead = max(FEWEST_AHEAD, min(2 * passed, ahead))


def _play(result: Replay, paced: PacedBlock, start: int, stop: int, show: Show | None) -> None:
    """Give these rows to each config's monitor."""
    runs, differences = result.runs, result.differences
    for index, row in enumerate(paced.block.rows(start, stop), start):
        played = []
        for config, run in enumerate(runs):
            readings = Readings(row.readings[config])
            if paced.periods_s[config]:
                readings = readings._replace(periods_s=paced.periods_at(config, index))
            played.append(run.player.play(row.time, readings, row.record))
        ours, theirs = played[0][-1].verdict, played[-1][-1].verdict
        differs = differences is not None and differences.add(Place(row.number, row.time), ours, theirs)
        for run, steps in zip(runs, played, strict=True):
            run.add(steps, differs)
        if row.record:
            result.compare(row.time, row.record, ours.state, ours.label)
        if show:
            show(ours, theirs if differs else None)


def _pass_over(result: Replay, paced: PacedBlock, played: int, stop: int) -> int:
    """Pass over the quiet rows that follow the one just played, all but the last. Return how many."""
    block, runs, differences = paced.block, result.runs, result.differences
    incoming = [paced.incoming(config, played, stop) for config in range(len(runs))]
    times = block.times[played:stop]
    records = block.records[played:stop] if block.records else None
    rows = len(times)
    stretches = []
    for run, readings in zip(runs, incoming, strict=True):
        stretches.append(run.player.look_ahead(times[:rows], readings, records and records[:rows]))
        rows = stretches[-1].rows
        if rows <= 2:
            return 0
    if differences:
        rows = differences.quiet_rows(*_verdicts(runs, stretches, rows))
    rows -= 1  # the monitors see the last quiet row, which brings their reasons up to date
    if rows <= 1:
        return 0

    differs = np.zeros(rows, bool)
    if differences:
        differs = differences.add_quiet(block.numbers[played:stop], times, *_verdicts(runs, stretches, rows))
    if records:
        ours = _verdicts(runs, stretches, rows)[0]
        for time, record, label in zip(times[1:rows].tolist(), records[1:rows], ours.labels[1:], strict=True):
            result.compare(time, record, ours.first.state, label)
    for run, readings, stretch in zip(runs, incoming, stretches, strict=True):
        run.pass_over(times, readings, stretch.first(rows), differs)
    return rows - 1


def _verdicts(runs: Sequence[ConfigRun], stretches: Sequence[Stretch], rows: int) -> list[QuietVerdicts]:
    found = []
    for run, stretch in zip(runs, stretches, strict=True):
        first = run.totals.last.verdict
        labels = np.full(rows, first.label, object) if stretch.labels is None else stretch.labels[:rows]
        found.append(QuietVerdicts(first, labels))
    return found


def _names(configs: Sequence[LoadedConfig]) -> list[str]:
    """Return the files' names, with their folders if they need them."""
    paths = [loaded.config.path for loaded in configs]
    distinct = len({path.name for path in paths}) == len(paths)
    return [path.name if distinct else str(path) for path in paths]
