"""A gateway's journal as a log. It is only read, so the daemon may be running."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from edge.config.gateway import Config
from edge.durations import duration_text
from edge.errors import UserError, at, choices
from edge.journal.actions import rows_with_actions
from edge.journal.reader import JournalReader, open_journal
from edge.journal.records import Summary
from edge.monitor.plan.channel import Channel
from edge.units import conversion
from firmware_bridge.readings import Quality, Reading
from trainer.replay.log import Binding, Log, LogRow, Notify, Record, block_of, with_doubted

BLOCK_ROWS = 8192


def is_journal(path: Path) -> bool:
    """Return whether the file is an SQLite database, or is named like one."""
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0" or path.suffix == ".db"


def journal_log(path: Path, configs: Sequence[Config], notify: Notify) -> Log:
    """Yield the journal in blocks, with the readings in each config's own units."""
    rows = _rows(path, configs, notify)
    while some := list(islice(rows, BLOCK_ROWS)):
        yield block_of(some)


def _rows(path: Path, configs: Sequence[Config], notify: Notify) -> Iterator[LogRow]:
    with open_journal(path) as journal, at(path):
        names = _survey(journal, notify)
        channels = [config.sensed for config in configs]
        for name in chain.from_iterable(channels):
            if name not in names:
                raise UserError(f"it has no channel '{name}'; {choices(name, sorted(names))}")
        bound_for = None
        number = 0
        for number, (summary, row, actions) in enumerate(rows_with_actions(journal), 1):
            if summary is not bound_for:  # a reload may have changed the channels
                bound_for = summary
                bindings = [_binding(summary, sensed) for sensed in channels]
            inhibited = frozenset(name for name, cell in row.readings.items() if cell is Quality.INHIBITED)
            readings = [
                with_doubted(_converted(row.readings, each), actions.doubted, each) for each in bindings
            ]
            yield LogRow(
                number, row.time, readings, Record(row.uptime_s, row.state, row.label, actions, inhibited)
            )
        if not number:
            raise UserError("it holds no readings to replay; copy it with its -wal file, or raise journal_mb")


def _survey(journal: JournalReader, notify: Notify) -> set[str]:
    """Return the names of its channels, and give a notice of how much of it has no rows any more."""
    oldest_with_rows, _ = next(journal.rows(), (None, []))
    names = set[str]()
    thinned_s = 0.0
    is_thinned = oldest_with_rows is None  # the summaries come newest first
    for _, summary in journal.recent_summaries(math.inf):
        if is_thinned:
            thinned_s += summary.seconds
        elif summary == oldest_with_rows:
            is_thinned = True
        names.update(summary.channels)
    if thinned_s:
        notify(f"the oldest {duration_text(thinned_s)} was thinned to trends, and cannot be replayed")
    if dropped_s := journal.chain().dropped_seconds:
        notify(f"an older {duration_text(dropped_s)} was dropped to keep the journal under its cap")
    if not names:
        raise UserError("it holds no readings yet; copy it with its -wal file, or wait a minute")
    return names


def _binding(summary: Summary, sensed: dict[str, Channel]) -> Binding:
    binding: Binding = dict.fromkeys(sensed)
    for name in sensed.keys() & summary.channels.keys():
        unit = summary.channels[name].unit
        channel = sensed[name]
        if unit != channel.unit:
            with suppress(UserError):
                binding[name] = conversion(unit, channel.unit, target_lel=channel.lel)
            if binding[name] is None:
                raise UserError(f"it has {name} in '{unit}', and the config in '{channel.unit}'; fix `unit`")
    return binding


def _converted(recorded: dict[str, Reading], binding: Binding) -> dict[str, Reading]:
    readings = {}
    for name, convert in binding.items():
        reading = recorded.get(name, Quality.MISSING)
        readings[name] = reading if convert is None or isinstance(reading, Quality) else convert(reading)
    return readings
