"""Events and trends, read straight from the journal, so that they work when the daemon does not."""

import json
import math
import re
import time
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import msgspec

from edge.console.display import clock_text, nothing_stored
from edge.console.names import Names
from edge.console.periods import begins_a_period, parse_period
from edge.console.progress import Progress
from edge.console.session import Session
from edge.digits import reading_text
from edge.errors import UserError, choices
from edge.journal.reader import JournalReader
from edge.journal.records import Last, Period, Span, StoredEvent, Summary, Trend, span_of
from edge.journal.search import find_events, find_ids
from edge.journal.trends import Key, headings, merge_trends
from edge.monitor.events import LimitRecord
from edge.text import Table

RECENT_EVENTS = 20
TREND_LINES = 20
BAR_WIDTH = 24
LAST_HOUR = Last(3600)

Limits = set[LimitRecord] | None  # of one channel, if the journal has them


class Part(NamedTuple):
    """One line's stretch of time, for every channel."""

    time: float
    trends: dict[Key, Trend]


def events(session: Session, *words: str) -> None:
    """Show the last 20 events, the last N, or those of a time in UTC.

    With --json alone, it writes every stored event.
    Examples: events 100
              events 8h
              events yesterday
    """
    words = tuple(map(str.lower, words))
    as_json = "--json" in words
    now = time.time()
    wanted = _parse_count_or_period([word for word in words if word != "--json"], now)
    with session.journal(Progress(session.terminal, beside_output=True)) as (journal, simulated):
        if wanted is None and as_json:
            found = journal.events()
        elif isinstance(wanted, Period):
            found = find_events(journal, wanted, now)
        else:
            found = journal.events(
                after=journal.chain().last_seq - (RECENT_EVENTS if wanted is None else wanted)
            )
        if as_json:
            session.terminal.stream(_event_json(event, simulated) for event in found)
        else:
            session.terminal.show([_title("Events, oldest first", simulated)])
            lines = (line for event in found for line in session.terminal.fit([_event_line(event)]))
            session.terminal.stream(lines)


def _parse_count_or_period(words: list[str], now: float) -> int | Period | None:
    if not words:
        return None
    if len(words) == 1 and re.fullmatch("[0-9]{1,9}", words[0]):
        return int(words[0])
    if not begins_a_period(words[0]):
        raise UserError("Type it as: events, events 100, events 8h, events 2026-03-25 or events --json")
    return parse_period(words, now)


def _event_json(event: StoredEvent, simulated: bool) -> str:
    fields = msgspec.to_builtins(event)
    fields.update(channels=event.channels.split(), simulated=simulated)
    return json.dumps(fields)


def _event_line(event: StoredEvent) -> str:
    by = f" ({event.by})" if event.by else ""
    return f"{event.seq:<8} {clock_text(event.time)} {event.kind}: {event.text}{by}"


def history(session: Session, *words: str) -> None:
    """Show the trend of one channel or of all, by default for the last hour.

    The bar is # up to the mean, and - up to the peak. Times are in UTC.
    Example: history ch4 8h
    """
    progress = Progress(session.terminal)
    with session.journal(progress, flush=True) as (journal, simulated):
        channel, period = _parse_channel_and_period(_newest_names(session, journal), words)
        found = find_ids(journal, period)
        if not found:
            raise UserError(nothing_stored(journal, period))
        count = sum(map(journal.count_summaries, found))
        summaries = progress.count(chain.from_iterable(map(journal.summaries, found)), count)
        per_line = math.ceil(count / TREND_LINES) or 1
        parts = list(_parts(summaries, per_line, span_of(period)))
        limits = journal.limits()
    known = headings(dict.fromkeys(key for part in parts for key in part.trends))
    channel = channel and Names(known, session.terminal).find(channel)
    if channel and channel not in known:
        raise UserError(f"There is no channel '{channel}' in that time; {choices(channel, known)}")
    for heading, (name, unit) in known.items():
        if channel in ("", name, heading):
            title = _title(f"{heading} in {unit}", simulated)
            session.terminal.show([title, _trend_rows(parts, (name, unit), limits.get(name))])


def _newest_names(session: Session, journal: JournalReader) -> Names:
    """Return the channels of the newest readings, which are known even when the daemon is down."""
    newest = next(journal.recent_summaries(0), None)
    return Names(newest[1].channels if newest else (), session.terminal)


def _parse_channel_and_period(names: Names, words: Sequence[str]) -> tuple[str, Period]:
    channel = ""
    # A channel may have a name such as `to`.
    if words and (not begins_a_period(words[0]) or names.find(words[0]) in names.all):
        channel, words = names.find(words[0]), words[1:]
    return channel, parse_period(words, time.time()) if words else LAST_HOUR


def _parts(summaries: Iterator[Summary], size: int, span: Span) -> Iterator[Part]:
    for first in summaries:
        rest = islice(summaries, size - 1)
        leading = [first]
        # An old trend that holds a clock step has the date before the step, which would misdate the whole line.
        if not span.overlaps(first.time, first.time + first.seconds):
            leading += islice(rest, 1)
        yield Part(leading[-1].time, merge_trends(chain(leading, rest)))


def _trend_rows(parts: list[Part], key: Key, limits: Limits) -> Table:
    trends = [part.trends[key] for part in parts if key in part.trends]
    bottom = min(0, *(trend.low or 0 for trend in trends))
    top = max((trend.high for trend in trends if trend.high is not None), default=0)
    return [
        ["from", "min", "mean", "max", ""],
        *(_trend_row(part, key, limits, bottom, top) for part in parts),
    ]


def _trend_row(part: Part, key: Key, limits: Limits, bottom: float, top: float) -> list[str]:
    """Return one line of a trend. Its bar is # up to the mean, and - on to the peak."""
    when = clock_text(part.time)[5:16]  # with no year and no seconds
    trend = part.trends.get(key)
    troubles = " ".join(trend.troubles) if trend else "not configured"
    if not trend or trend.low is None or trend.mean is None or trend.high is None:
        return [when, "-", "-", "-", troubles]
    bar = ("#" * _bar_length(trend.mean, bottom, top)).ljust(_bar_length(trend.high, bottom, top), "-")
    values = (reading_text(value, trend.decimals, limits) for value in (trend.low, trend.mean, trend.high))
    return [when, *values, f"{bar} {troubles}"]


def _bar_length(value: float, bottom: float, top: float) -> int:
    length = BAR_WIDTH * (value - bottom) / ((top - bottom) or 1)
    return round(min(max(0, length), BAR_WIDTH))


def _title(subject: str, simulated: bool) -> str:
    mark = " [SIMULATED]" if simulated else ""
    return f"{subject}; times are UTC{mark}"
