"""Events and trends, read straight from the journal, so that they work when the daemon does not."""

import json
import math

import msgspec

from edge.console.display import clock_text
from edge.console.session import Session
from edge.durations import DURATION, parse_duration
from edge.errors import UserError, choices
from edge.journal.records import Summary, merged
from edge.text import columns

RECENT_EVENTS = 20
TREND_LINES, BAR_WIDTH = 20, 24


def events(session: Session, *words: str) -> None:
    as_json, counts = "--json" in words, [word for word in words if word != "--json"]
    if len(counts) > 1 or not all(word.isascii() and word.isdigit() and len(word) < 10 for word in counts):
        raise UserError("Type it as: events, events 100 or events --json")
    with session.journal() as (journal, simulated):
        count = int(counts[0]) if counts else None if as_json else RECENT_EVENTS
        found = journal.events(after=0 if count is None else journal.chain().last_seq - count)
        if as_json:
            marks = {"simulated": simulated}
            objects = (msgspec.to_builtins(e) | {"channels": e.channels.split()} | marks for e in found)
            session.terminal.stream(map(json.dumps, objects))
            return
        session.terminal.show([f"Events, oldest first; times are UTC{' [SIMULATED]' * simulated}"])
        for event in found:
            by = f" ({event.by})" if event.by else ""
            session.terminal.show([f"{event.seq:<8} {clock_text(event.time)} {event.kind}: {event.text}{by}"])


def history(session: Session, channel: str = "", length: str = "1h") -> None:
    if DURATION.fullmatch(channel):
        channel, length = "", channel
    with session.journal(flush=True) as (journal, simulated):
        summaries = [summary for _, summary in journal.recent_summaries(parse_duration(length, "min"))][::-1]
    if not summaries:
        raise UserError("No readings are stored yet.")
    whole = merged(summaries)
    if channel and channel not in whole.channels:
        raise UserError(f"There is no channel '{channel}' in that time; {choices(channel, whole.channels)}")
    share = math.ceil(len(summaries) / TREND_LINES)
    parts = [merged(summaries[start : start + share]) for start in range(0, len(summaries), share)]
    for name in [channel] if channel else whole.channels:
        title = f"{name} in {whole.channels[name].unit}; times are UTC{' [SIMULATED]' * simulated}"
        rows = [["from", "min", "mean", "max", ""], *(_trend_row(part, name, whole) for part in parts)]
        session.terminal.show([title, *columns(rows)])


def _trend_row(part: Summary, name: str, whole: Summary) -> list[str]:
    """The bar is # up to the mean, and - on to the peak."""
    when, trend, scale = clock_text(part.time)[5:16], part.channels.get(name), whole.channels[name]
    troubles = " ".join(trend.troubles) if trend else "not configured"
    if not trend or trend.low is None or trend.mean is None or trend.high is None:
        return [when, "-", "-", "-", troubles]
    bottom = min(0, scale.low or 0)
    mean, peak = (
        round(BAR_WIDTH * (v - bottom) / ((scale.high or 0) - bottom or 1)) for v in (trend.mean, trend.high)
    )
    bar = "#" * mean + "-" * (peak - mean)
    return [when, *(f"{value:.4g}" for value in (trend.low, trend.mean, trend.high)), f"{bar} {troubles}"]
