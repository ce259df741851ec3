"""The journal as CSV, on the terminal. The console writes no file: redirect it, or capture the port."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import starmap
from pathlib import Path

from edge.console.session import Session
from edge.durations import DURATION, parse_duration
from edge.errors import UserError, choices
from edge.journal.actions import ACTIONS_HEADER, UPTIME_HEADER, actions_cell, rows_with_actions
from edge.journal.reader import JournalReader
from edge.text import spreadsheet_text

Rows = Iterator[Sequence[object]]


def export(session: Session, what: str = "readings", length: str = "") -> None:
    if DURATION.fullmatch(what):
        what, length = "readings", what
    if what.lower() not in (known := [*TABLES, "moments"]):
        raise UserError(f"There is no '{what}' to export; {choices(what, known)}")
    with session.journal(flush=True) as (journal, simulated):
        seconds = parse_duration(length, "min") if length else math.inf
        if what.lower() == "moments":
            rows, mark = _moments(journal, seconds, session.config_path), "# simulated"
        else:
            rows, mark = TABLES[what.lower()](journal, seconds), "simulated"
        session.terminal.stream([_line([*next(rows), *[mark] * simulated])])
        session.terminal.stream(_line([*row, *["yes"] * simulated]) for row in rows)


def _readings(journal: JournalReader, seconds: float) -> Rows:
    """A row for each verdict, which `edge-train replay` reads. A bad reading is its quality."""
    first, columns = 0, {}
    for number, summary in journal.recent_summaries(seconds):
        first = number
        columns.update(dict.fromkeys((name, trend.unit) for name, trend in summary.channels.items()))
    yield ["time", "state", "class", *starmap(_header, columns), UPTIME_HEADER, ACTIONS_HEADER]
    for summary, row, actions in rows_with_actions(journal, first):
        readings = (
            row.readings[name] if name in row.readings and summary.channels[name].unit == unit else None
            for name, unit in columns
        )
        yield [_stamp(row.time), row.state, row.label, *readings, row.uptime_s, actions_cell(actions)]


def _moments(journal: JournalReader, seconds: float, config: Path) -> Rows:
    """A table to label, which `edge-train export` reads."""
    from edge.config.loaded import load_strictly
    from edge.console.uncertain_rows import pick_uncertain_rows

    loaded = load_strictly(config)
    if not loaded.grader:
        raise UserError(
            "Moments are those that a model is unsure of, and there is no model. Export readings."
        )
    inputs = loaded.grader.model.card.inputs
    first = min((number for number, _ in journal.recent_summaries(seconds)), default=0)
    yield ["time", *(_header(wanted.name, wanted.unit) for wanted in inputs), "label", "# class", "# why"]
    for moment in pick_uncertain_rows(journal.rows(first), loaded.config, loaded.grader):
        cells = (
            dict(zip(wanted.codes(), wanted.categories, strict=True)).get(value, float(f"{value:.9g}"))
            for wanted, value in zip(inputs, moment.values, strict=True)
        )
        yield [_stamp(moment.time), *cells, "", moment.label, moment.why]


def _trends(journal: JournalReader, seconds: float) -> Rows:
    yield ["time", "seconds", "worst state", "channel", "unit", "min", "mean", "max", "troubles"]
    for _, s in reversed(list(journal.recent_summaries(seconds))):
        for name, t in s.channels.items():
            yield [
                _stamp(s.time),
                s.seconds,
                s.worst,
                name,
                t.unit,
                t.low,
                t.mean,
                t.high,
                " ".join(t.troubles),
            ]


def _events(journal: JournalReader, seconds: float) -> Rows:
    yield ["seq", "time", "kind", "channels", "text", "by"]
    since = datetime.now(UTC).timestamp() - seconds
    yield from (
        [e.seq, _stamp(e.time), e.kind, e.channels, e.text, e.by] for e in journal.events() if e.time >= since
    )


def _header(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def _stamp(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _line(cells: Iterable[object]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(
        spreadsheet_text(c) if isinstance(c, str) else c for c in cells
    )
    return text.getvalue()


TABLES = {"readings": _readings, "trends": _trends, "events": _events}
