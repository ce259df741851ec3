"""Events and trends, read straight from the journal, so that they work when the daemon does not."""

import json
import math
import re

import msgspec

from edge.console.display import clock_text
from edge.console.session import Session
from edge.durations import DURATION, parse_duration
from edge.errors import UserError, choices
from edge.journal.records import Summary, merge_summaries
from edge.text import columns

RECENT_EVENTS = 20
TREND_LINES = 20
BAR_WIDTH = 24


def events(session: Session, *words: str) -> None:
    """Show the last events. The words may be a count and --json, which alone gives every event."""
    as_json = "--json" in words
    count = _parse_count([word for word in words if word != "--json"])
    if count is None and not as_json:
        count = RECENT_EVENTS
    with session.journal() as (journal, simulated):
        found = journal.events(after=0 if count is None else journal.chain().last_seq - count)
        if as_json:
            for event in found:
                fields = msgspec.to_builtins(event)
                fields.update(channels=event.channels.split(), simulated=simulated)
                session.terminal.stream([json.dumps(fields)])
            return
        session.terminal.show([_title("Events, oldest first", simulated)])
        for event in found:
            by = f" ({event.by})" if event.by else ""
            session.terminal.show([f"{event.seq:<8} {clock_text(event.time)} {event.kind}: {event.text}{by}"])


def _parse_count(words: list[str]) -> int | None:
    if not words:
        return None
    if len(words) > 1 or not re.fullmatch("[0-9]{1,9}", words[0]):
        raise UserError("Type it as: events, events 100 or events --json")
    return int(words[0])


def history(session: Session, channel: str = "", length: str = "1h") -> None:
    """Show the trend of one channel, or of each."""
    if DURATION.fullmatch(channel):
        length = channel
        channel = ""
    with session.journal(flush=True) as (journal, simulated):
        summaries = [summary for _, summary in journal.recent_summaries(parse_duration(length, "min"))]
    if not summaries:
        raise UserError("No readings are stored yet.")
    summaries.reverse()  # to oldest first
    whole = merge_summaries(summaries)
    if channel and channel not in whole.channels:
        raise UserError(f"There is no channel '{channel}' in that time; {choices(channel, whole.channels)}")
    per_line = math.ceil(len(summaries) / TREND_LINES)
    parts = [
        merge_summaries(summaries[start : start + per_line]) for start in range(0, len(summaries), per_line)
    ]
    for name in [channel] if channel else whole.channels:
        title = _title(f"{name} in {whole.channels[name].unit}", simulated)
        rows = [["from", "min", "mean", "max", ""], *(_trend_row(part, name, whole) for part in parts)]
        session.terminal.show([title, *columns(rows)])


def _trend_row(part: Summary, name: str, whole: Summary) -> list[str]:
    """Return one line of a trend. Its bar is # up to the mean, and - on to the peak."""
    when = clock_text(part.time)[5:16]  # with no year and no seconds
    trend = part.channels.get(name)
    troubles = " ".join(trend.troubles) if trend else "not configured"
    if not trend or trend.low is None or trend.mean is None or trend.high is None:
        return [when, "-", "-", "-", troubles]
    bottom = min(0, whole.channels[name].low or 0)
    top = whole.channels[name].high or 0
    span = (top - bottom) or 1
    to_mean = round(BAR_WIDTH * (trend.mean - bottom) / span)
    to_peak = round(BAR_WIDTH * (trend.high - bottom) / span)
    bar = ("#" * to_mean).ljust(to_peak, "-")
    return [when, f"{trend.low:.4g}", f"{trend.mean:.4g}", f"{trend.high:.4g}", f"{bar} {troubles}"]


def _title(subject: str, simulated: bool) -> str:
    mark = " [SIMULATED]" if simulated else ""
    return f"{subject}; times are UTC{mark}"
