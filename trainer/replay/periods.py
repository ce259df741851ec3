"""Finding each channel's own period in a plain log, where its samples are further apart than `stale_s`.

The period at a step between two samples is the median of the steps around it. So a hole does not change the
period, and a new period counts from its first step.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from edge.config.gateway import Config
from edge.model.card import Floats, Ints
from edge.monitor.sensors import STANDS_PERIODS
from edge.monitor.stretch import Incoming
from trainer.replay.log import NOT_SAMPLED, Block, Log, Samples

NEIGHBOURS = 4  # steps on each side
ROWS_AHEAD = 50_000  # later samples are not looked at, so that little of the log is held


class PacedBlock(NamedTuple):
    """A block, with the period at each sample that needs it, and zero at the others."""

    block: Block
    periods_s: Sequence[Mapping[str, Floats]]  # for each config, of the channels that have any

    def incoming(self, config: int, start: int, stop: int) -> dict[str, Incoming]:
        """Return one config's readings in these rows."""
        periods_s = {name: column[start:stop] for name, column in self.periods_s[config].items()}
        return {
            name: Incoming(values[start:stop], qualities[start:stop], periods_s.get(name))
            for name, (values, qualities) in self.block.samples[config].items()
        }

    def periods_at(self, config: int, row: int) -> dict[str, float]:
        """Return one config's periods in a row."""
        return {
            name: period_s
            for name, column in self.periods_s[config].items()
            if (period_s := column.item(row))
        }


class Pace:
    """One channel's period through a log."""

    def __init__(self, stale_s: float) -> None:
        self.shortest_s = math.inf  # of the periods that were taken
        self.longest_s = 0.0
        self._stale_s = stale_s
        self._last_times = np.empty(0)  # of the samples before the present rows

    def periods(self, clock: Floats, sampled: Ints, count: int) -> Floats | None:
        """Return the periods in the first `count` rows, or None if none is needed. The rest is a look ahead."""
        times = np.concatenate([self._last_times, clock[sampled]])
        starts = np.concatenate([np.full(len(self._last_times), -1), sampled])
        ends = np.append(starts[1:], len(clock) + ROWS_AHEAD + 1)[: len(starts)]
        steps = np.diff(times, append=math.inf)
        is_seen = ends <= starts + ROWS_AHEAD
        done = np.searchsorted(starts, count)
        self._last_times = _last_distinct(times[:done], NEIGHBOURS + 1)
        if not steps.all():  # of samples at one time, only the last has a step
            starts, ends, is_seen, steps = (each[steps > 0] for each in (starts, ends, is_seen, steps))
        long = np.flatnonzero((steps > self._stale_s) | ~is_seen)
        long = long[(starts[long] >= 0) & (starts[long] < count)]

        medians = _medians_around(long, steps, ends, starts[long] + ROWS_AHEAD)
        is_bridged = is_seen[long] & (steps[long] <= STANDS_PERIODS * medians)
        is_taken = is_bridged | (medians > self._stale_s)
        if not is_taken.any():
            return None
        taken = medians[is_taken]
        self.shortest_s = min(self.shortest_s, float(taken.min()))
        self.longest_s = max(self.longest_s, float(taken.max()))
        periods_s = np.zeros(count)
        periods_s[starts[long[is_taken]]] = taken
        return periods_s


class Periods:
    """The pace of each channel of each config."""

    def __init__(self, configs: Sequence[Config]) -> None:
        self.paces = [
            {name: Pace(each.stale_s) for name, each in config.sensed.items()} for config in configs
        ]
        self._last: tuple[float, float] | None = None  # the time and the clock of the last row that is done

    def paced(self, log: Log) -> Iterator[PacedBlock]:
        """Yield the log with its periods. A gateway's own record gets none, as it says what was stale."""
        held: list[Block] = []
        rows = 0
        for block in log:
            if block.records:
                yield PacedBlock(block, [{} for _ in self.paces])
                continue
            held.append(block)
            rows += len(block.times)
            if rows >= 3 * ROWS_AHEAD:
                whole = _joined(held)
                yield self._first_rows(whole, rows - ROWS_AHEAD)
                held, rows = [_part(whole, slice(-ROWS_AHEAD, None))], ROWS_AHEAD
        if held:
            yield self._first_rows(_joined(held), rows)

    def _first_rows(self, block: Block, count: int) -> PacedBlock:
        time, now = self._last or (block.times[0], 0.0)
        clock = steady_clock(now, np.append(time, block.times))[1:]
        self._last = block.times[count - 1], clock[count - 1]
        found = []
        for paces, samples in zip(self.paces, block.samples, strict=True):
            columns = {
                name: pace.periods(clock, np.flatnonzero(samples[name].qualities != NOT_SAMPLED), count)
                for name, pace in paces.items()
            }
            found.append({name: column for name, column in columns.items() if column is not None})
        return PacedBlock(_part(block, slice(count)), found)


def steady_clock(first: float, times: Floats) -> Floats:
    """Return the times on a clock that begins at `first`, and stands still where they step back."""
    return np.append(first, np.diff(times).clip(0)).cumsum()


def _last_distinct(times: Floats, count: int) -> Floats:
    """Return the last few different ones of rising times."""
    found: list[float] = []
    while len(times) and len(found) < count:
        found.insert(0, times[-1])
        times = times[: np.searchsorted(times, times[-1])]
    return np.array(found)


def _medians_around(places: Ints, steps: Floats, ends: Ints, last_rows: Ints) -> Floats:
    """Return the lower median of the steps around each place, of those that end by its last row.

    One step alone shows no period, so that gives zero.
    """
    around = places[:, None] + np.arange(-NEIGHBOURS, NEIGHBOURS + 1)
    inside = around.clip(0, len(steps) - 1)
    counts_too = (around == inside) & (ends[inside] <= last_rows[:, None])
    ordered = np.sort(np.where(counts_too, steps[inside], math.inf))
    counts = counts_too.sum(axis=1)
    return np.where(counts > 1, ordered[np.arange(len(places)), (counts - 1) // 2], 0.0)


def _part(block: Block, rows: slice) -> Block:
    samples = [
        {name: Samples(values[rows], qualities[rows]) for name, (values, qualities) in each.items()}
        for each in block.samples
    ]
    return Block(block.numbers[rows], block.times[rows], samples, None)


def _joined(blocks: Sequence[Block]) -> Block:
    samples = [
        {
            name: Samples(
                np.concatenate([block.samples[config][name].values for block in blocks]),
                np.concatenate([block.samples[config][name].qualities for block in blocks]),
            )
            for name in names
        }
        for config, names in enumerate(blocks[0].samples)
    ]
    numbers = np.concatenate([block.numbers for block in blocks])
    return Block(numbers, np.concatenate([block.times for block in blocks]), samples, None)
