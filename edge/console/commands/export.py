"""The journal as CSV, on the terminal. The console writes no file: redirect it, or capture the port."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from itertools import chain, groupby, starmap
from operator import itemgetter

import msgspec

from edge.console.display import nothing_stored
from edge.console.periods import begins_a_period, parse_period
from edge.console.progress import Progress
from edge.console.session import Session
from edge.errors import UserError, choices
from edge.journal.actions import ACTIONS_HEADER, UPTIME_HEADER, actions_cell, rows_with_actions
from edge.journal.decoding import Row
from edge.journal.reader import JournalReader
from edge.journal.records import EVERYTHING, Period, Span, Summary, span_of
from edge.journal.search import find_events, find_ids
from edge.journal.trends import Key
from edge.text import spreadsheet_text
from edge.units import usual_unit

Lines = Iterator[str]  # the first is the header
SEE_TRENDS = "export trends has their peaks."

_encode_json = msgspec.json.Encoder().encode


class Export:
    """The tables of one period. `notices` says, after the last line, what a table had to leave out."""

    def __init__(self, session: Session, journal: JournalReader, period: Period, progress: Progress) -> None:
        self.notices: list[str] = []
        self._config_path = session.config_path
        self._journal = journal
        self._period = period
        self._span = span_of(period)
        self._progress = progress

    def readings(self) -> Lines:
        """Yield a line for each verdict, which `edge-train replay` reads. A bad reading is written as its quality."""
        found = self._find_batches()
        columns, times = self._survey(found)
        yield _csv_line(["time", "state", "class", *starmap(_header, columns), UPTIME_HEADER, ACTIONS_HEADER])
        rows = rows_with_actions(self._journal, self._batches(found), times)
        for summary, batch in groupby(rows, itemgetter(0)):
            own = set(_layout(summary))
            names = [name if (name, unit) in own else "" for name, unit in columns]
            for _, row, actions in batch:
                if row.time in self._span:
                    verdict = f"{_iso_time(row.time)},{_cell(row.state)},{_cell(row.label)}"
                    numbers = _number_cells([*map(row.readings.get, names), row.uptime_s])
                    yield f"{verdict},{numbers},{_text_cell(actions_cell(actions))}"

    def trends(self) -> Lines:
        yield "time,seconds,worst state,channel,unit,min,mean,max,troubles"
        found = self._find()
        count = sum(map(self._journal.count_summaries, found))
        for summary in self._progress.count(chain.from_iterable(map(self._journal.summaries, found)), count):
            when = f"{_iso_time(summary.time)},{summary.seconds},{summary.worst}"
            # A year has a million of these lines, so they do not go cell by cell through _csv_line.
            for name, trend in summary.channels.items():
                troubles = _text_cell(" ".join(trend.troubles)) if trend.troubles else ""
                numbers = _number_cells((trend.low, trend.mean, trend.high))
                yield f"{when},{_name_cells(name, trend.unit)},{numbers},{troubles}"

    def events(self) -> Lines:
        yield "seq,time,kind,channels,text,by"
        for event in find_events(self._journal, self._period, time.time()):
            yield _csv_line(
                [event.seq, _iso_time(event.time), event.kind, event.channels, event.text, event.by]
            )

    def moments(self) -> Lines:
        """Yield a table to label, which `edge-train export` reads."""
        # These load numpy, which no other table needs.
        from edge.config.loaded import load_strictly
        from edge.console.uncertain_rows import pick_uncertain_rows

        loaded = load_strictly(self._config_path, allow_poor=True)  # more labels may be its cure
        if not loaded.grader:
            raise UserError(
                "Moments are those that a model is unsure of, and there is no model. Export readings."
            )
        inputs = loaded.grader.model.card.inputs
        categories = [dict(zip(wanted.codes(), wanted.categories, strict=True)) for wanted in inputs]
        batches = (
            (summary, [row for row in rows if row.time in self._span])
            for summary, rows in self._batches(self._find_batches())
        )
        picked = pick_uncertain_rows(batches, loaded.config, loaded.grader)
        self._progress.erase()
        headers = (_header(wanted.name, wanted.unit) for wanted in inputs)
        yield _csv_line(["time", *headers, "label", "# class", "# why"])
        for row in picked:
            cells = (
                by_code.get(value, float(f"{value:.9g}"))
                for by_code, value in zip(categories, row.values, strict=True)
            )
            yield _csv_line([_iso_time(row.time), *cells, "", row.label, row.why])

    def _find(self) -> list[range]:
        found = find_ids(self._journal, self._period)
        if not found and isinstance(self._period, Span):
            self.notices += nothing_stored(self._journal, self._period).splitlines()
        return found

    def _find_batches(self) -> list[range]:
        """Return the ids of the period's batches that still have their rows."""
        found = self._find()
        whole = [self._journal.unthinned(ids) for ids in found]
        if whole != found and self._period != EVERYTHING:
            self.notices.append(f"Readings of that time were thinned to make room; {SEE_TRENDS}")
        return [ids for ids in whole if ids]

    def _survey(self, found: list[range]) -> tuple[list[Key], Span]:
        """Return each channel and unit that the batches have, with those of the newest first, and their times."""
        layouts: dict[tuple[Key, ...], None] = {}  # an ordered set, by when each was last in use
        earliest, latest = math.inf, -math.inf
        for summary in chain.from_iterable(map(self._journal.summaries, found)):
            layout = _layout(summary)
            layouts[layout] = layouts.pop(layout, None)
            earliest = min(earliest, summary.time)
            latest = max(latest, summary.time + summary.seconds)
        return list(dict.fromkeys(chain.from_iterable(reversed(layouts)))), Span(earliest, latest)

    def _batches(self, found: list[range]) -> Iterator[tuple[Summary, list[Row]]]:
        """Yield the batches, and give a notice if the daemon thins any before their turn."""
        total = sum(map(len, found))
        count = 0
        for _, summary, rows in self._progress.count(
            chain.from_iterable(map(self._journal.batches, found)), total
        ):
            count += 1
            yield summary, rows
        if count < total:
            self.notices.append(
                f"Some readings were thinned during the export, and are missing; {SEE_TRENDS}"
            )


TABLES: dict[str, Callable[[Export], Lines]] = {
    "readings": Export.readings,
    "trends": Export.trends,
    "events": Export.events,
    "moments": Export.moments,
}


def export(session: Session, *words: str) -> None:
    """Write the journal as CSV. By default it writes all the stored readings.

    WHAT is readings, trends, events, or moments (readings to label).
    Send the output to a file, or capture the port. Times are in UTC.
    Example: export events today
    """
    what = "readings"
    if words and not begins_a_period(words[0]):
        what, words = words[0], words[1:]
    table = what.lower()
    if table not in TABLES:
        raise UserError(f"There is no '{what}' to export; {choices(what, TABLES)}")
    period = parse_period(words, time.time()) if any(words) else EVERYTHING
    # Moments are all picked before the first is written. But a port's capture would keep the line of progress.
    progress = Progress(session.terminal, beside_output=table != "moments" or session.on_port)
    with session.journal(progress, flush=True) as (journal, simulated):
        tables = Export(session, journal, period, progress)
        lines = TABLES[table](tables)
        if simulated:  # in a table to train on, '# ' keeps the column out of the model
            lines = _marked(lines, "# simulated" if table == "moments" else "simulated")
        session.terminal.stream(lines)
    session.terminal.show_aside(tables.notices)


def _marked(lines: Lines, header: str) -> Lines:
    """Add a column that says yes in every row."""
    yield f"{next(lines)},{header}"
    for line in lines:
        yield f"{line},yes"


def _layout(summary: Summary) -> tuple[Key, ...]:
    return tuple((name, trend.usual_unit()) for name, trend in summary.channels.items())


def _header(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def _iso_time(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _csv_line(cells: Iterable[object]) -> str:
    return ",".join(map(_cell, cells))


def _cell(value: object) -> str:
    if isinstance(value, str):
        return _text_cell(value)
    return "" if value is None else str(value)


def _number_cells(cells: Sequence[object]) -> str:
    """Return what `_csv_line` would. If the cells are all plain numbers, it is several times as fast."""
    text = _encode_json(cells).decode()
    if "e" in text or "0.0000" in text or "null" in text or '"' in text:  # JSON spells these in another way
        return _csv_line(cells)
    return text[1:-1]


@lru_cache(maxsize=1024)
def _name_cells(name: str, unit: str) -> str:
    return _csv_line([name, usual_unit(unit, "")])


@lru_cache(maxsize=16)
def _text_cell(text: str) -> str:
    """Return a cell that a spreadsheet will not run, in quotes if it needs them. It has no line break."""
    cell = spreadsheet_text(text)
    return '"{}"'.format(cell.replace('"', '""')) if "," in cell or '"' in cell else cell
