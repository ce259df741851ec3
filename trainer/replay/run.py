"""A whole replay: one log, through one config or two."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

from edge.config.loaded import LoadedConfig
from edge.monitor.verdict import Verdict
from trainer.replay.log import Log
from trainer.replay.player import Player, Step
from trainer.replay.totals import Differences, StateTotals
from trainer.replay.trace import Trace

# A row's verdict, and the second config's if it differs.
Show = Callable[[Verdict, Verdict | None], None]


@dataclass
class ConfigRun:
    """What one config made of the log."""

    name: str
    loaded: LoadedConfig
    player: Player
    totals: StateTotals
    trace: Trace | None

    def add(self, steps: list[Step], differs: bool) -> None:
        """Add a row's steps. `differs` is about the last, which is the row's own."""
        for step in steps:
            self.totals.add(step)
            if self.trace:
                self.trace.add(step, differs and step is steps[-1])


@dataclass
class Replay:
    """What one config, or each of two, made of the log."""

    runs: list[ConfigRun]
    differences: Differences | None
    recorded: bool
    mismatches: int = 0  # rows whose state or class is not the recorded one
    first_mismatch_time: float = 0.0


def replay(
    log: Log, configs: Sequence[LoadedConfig], *, traced: bool = False, show: Show | None = None
) -> Replay:
    """Take each config through the log.

    `traced` keeps what a timeline needs. `show` is called for each row.
    """
    rows = (row for block in log for row in block.rows(0, len(block.times)))
    first = next(rows)
    differences = Differences(all(loaded.grader for loaded in configs)) if len(configs) > 1 else None
    result = Replay([], differences, recorded=first.record is not None)
    players = [Player(loaded, result.recorded) for loaded in configs]
    for row in chain([first], rows):
        played = [
            player.play(row.time, readings, row.record)
            for player, readings in zip(players, row.readings, strict=True)
        ]
        if row is first:
            result.runs = [
                ConfigRun(name, loaded, player, StateTotals(steps[0]), Trace() if traced else None)
                for name, loaded, player, steps in zip(_names(configs), configs, players, played, strict=True)
            ]
        ours, theirs = played[0][-1].verdict, played[-1][-1].verdict
        differs = differences is not None and differences.add(row, ours, theirs)
        for run, steps in zip(result.runs, played, strict=True):
            run.add(steps, differs)
        if row.record and (row.record.state, row.record.label) != (ours.state, ours.label):
            if not result.mismatches:
                result.first_mismatch_time = row.time
            result.mismatches += 1
        if show:
            show(ours, theirs if differs else None)
    for run in result.runs:
        run.totals.close()
    if differences:
        differences.close()
    return result


def _names(configs: Sequence[LoadedConfig]) -> list[str]:
    """Return the files' names, with their folders if they need them."""
    paths = [loaded.config.path for loaded in configs]
    distinct = len({path.name for path in paths}) == len(paths)
    return [path.name if distinct else str(path) for path in paths]
