"""The journal as CSV, on the terminal. The console writes no file: redirect it, or capture the port."""

import csv
import io
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import starmap
from pathlib import Path

from edge.console.session import Session
from edge.durations import DURATION, parse_duration
from edge.errors import UserError, choices
from edge.journal.actions import ACTIONS_HEADER, UPTIME_HEADER, actions_cell, rows_with_actions
from edge.journal.reader import JournalReader
from edge.text import spreadsheet_text

Rows = Iterator[Sequence[object]]  # the first is the header


def export(session: Session, what: str = "readings", length: str = "") -> None:
    """Write one table, for the last `length` of time or for all that is stored."""
    if DURATION.fullmatch(what):
        length = what
        what = "readings"
    tables: dict[str, Callable[[JournalReader, float], Rows]] = {
        "readings": _readings,
        "trends": _trends,
        "events": _events,
        "moments": partial(_uncertain_rows, config_path=session.config_path),
    }
    table = what.lower()
    if table not in tables:
        raise UserError(f"There is no '{what}' to export; {choices(what, tables)}")
    with session.journal(flush=True) as (journal, simulated):
        seconds = parse_duration(length, "min") if length else math.inf
        rows = tables[table](journal, seconds)
        if simulated:  # in a table to train on, '# ' keeps the column out of the model
            rows = _marked(rows, "# simulated" if table == "moments" else "simulated")
        session.terminal.stream(map(_csv_line, rows))


def _marked(rows: Rows, header: str) -> Rows:
    """Add a column that says yes in every row."""
    yield [*next(rows), header]
    for row in rows:
        yield [*row, "yes"]


def _readings(journal: JournalReader, seconds: float) -> Rows:
    """Yield a row for each verdict, which `edge-train replay` reads. A bad reading is written as its quality."""
    first = 0
    columns: dict[tuple[str, str], None] = {}  # an ordered set of each name and unit
    for number, summary in journal.recent_summaries(seconds):
        first = number
        columns.update(dict.fromkeys((name, trend.unit) for name, trend in summary.channels.items()))
    yield ["time", "state", "class", *starmap(_header, columns), UPTIME_HEADER, ACTIONS_HEADER]
    for summary, row, actions in rows_with_actions(journal, first):
        readings = (
            row.readings[name] if name in row.readings and summary.channels[name].unit == unit else None
            for name, unit in columns
        )
        yield [_iso_time(row.time), row.state, row.label, *readings, row.uptime_s, actions_cell(actions)]


def _uncertain_rows(journal: JournalReader, seconds: float, config_path: Path) -> Rows:
    """Yield a table to label, which `edge-train export` reads."""
    # These load numpy, which no other table needs.
    from edge.config.loaded import load_strictly
    from edge.console.uncertain_rows import pick_uncertain_rows

    loaded = load_strictly(config_path)
    if not loaded.grader:
        raise UserError(
            "Moments are those that a model is unsure of, and there is no model. Export readings."
        )
    inputs = loaded.grader.model.card.inputs
    categories = [dict(zip(wanted.codes(), wanted.categories, strict=True)) for wanted in inputs]
    first = min((number for number, _ in journal.recent_summaries(seconds)), default=0)
    yield ["time", *(_header(wanted.name, wanted.unit) for wanted in inputs), "label", "# class", "# why"]
    for row in pick_uncertain_rows(journal.rows(first), loaded.config, loaded.grader):
        cells = (
            by_code.get(value, float(f"{value:.9g}"))
            for by_code, value in zip(categories, row.values, strict=True)
        )
        yield [_iso_time(row.time), *cells, "", row.label, row.why]


def _trends(journal: JournalReader, seconds: float) -> Rows:
    yield ["time", "seconds", "worst state", "channel", "unit", "min", "mean", "max", "troubles"]
    for _, summary in reversed(list(journal.recent_summaries(seconds))):
        period = [_iso_time(summary.time), summary.seconds, summary.worst]
        for name, trend in summary.channels.items():
            yield [*period, name, trend.unit, trend.low, trend.mean, trend.high, " ".join(trend.troubles)]


def _events(journal: JournalReader, seconds: float) -> Rows:
    yield ["seq", "time", "kind", "channels", "text", "by"]
    since = datetime.now(UTC).timestamp() - seconds
    for event in journal.events():
        if event.time >= since:
            yield [event.seq, _iso_time(event.time), event.kind, event.channels, event.text, event.by]


def _header(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def _iso_time(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _csv_line(cells: Iterable[object]) -> str:
    safe_cells = (spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in cells)
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(safe_cells)
    return text.getvalue()
