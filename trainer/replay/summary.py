"""A replay in words and tables, which the terminal and the page share."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from edge.durations import duration_text
from edge.monitor.verdict import SEVERITY
from edge.text import columns
from trainer.replay.run import ConfigRun, Replay
from trainer.replay.totals import Differences
from trainer.words import counted, percent, short

NEARLY_ALL = 0.9
DAY_S = 86_400
EARLIEST_DATE_S = 365 * 86_400  # below this, a time counts from the start of the log


class Section(NamedTuple):
    title: str
    lead: str
    table: list[list[str]]  # the header first, or nothing
    tail: str = ""

    def lines(self) -> list[str]:
        return ["", f"{self.title}: {self.lead}", *columns(self.table), *filter(None, [self.tail])]


def time_text(time: float) -> str:
    if not EARLIEST_DATE_S < time < 1e11:
        return f"{time:.10g} s"
    return f"{datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=time):%Y-%m-%d %H:%M:%S}"


def opening(replay: Replay) -> str:
    run = replay.runs[0]
    first, last = (time_text(step.verdict.time or 0) for step in (run.totals.first, run.totals.last))
    return (
        f"{counted(run.player.rows, 'row')} over {duration_text(run.totals.total_s)}, from {first} to {last}."
    )


def assumptions(replay: Replay) -> list[str]:
    """What a reader must know to trust the verdicts."""
    if not replay.recorded:
        counts = ", ".join(f"{run.player.released:,} with {run.name}" for run in replay.runs)
        return [
            "The log records no acknowledgements, so replay acknowledges each latched alarm once its cause "
            f"has ended ({counts})."
        ]
    agreement = (
        f"differs from the recorded state or class in {counted(replay.mismatches, 'row')}, "
        f"first at {time_text(replay.first_mismatch_time)}"
        if replay.mismatches
        else "gives the recorded state and class in every row"
    )
    return [f"The recorded commands and restarts apply. {replay.runs[0].name} {agreement}."]


def stale_advice(replay: Replay) -> list[str]:
    return [
        f"nearly every step of the log is longer than stale_s ({run.player.stale_s:g} s), so the readings go "
        f"stale between rows; raise stale_s in {run.name} above the log's period"
        for run in replay.runs
        if run.player.gaps >= NEARLY_ALL * (run.player.rows - 1) > 0
    ]


def overview(replay: Replay, most: int) -> list[Section]:
    sections = [_states(run) for run in replay.runs]
    if replay.differences:
        sections.append(_differences(replay.differences, replay.runs[0], replay.runs[1], most))
    return sections


def episodes(run: ConfigRun, most: int) -> Section:
    shown, count = run.totals.episodes.top(most), run.totals.episodes.count
    rows = [[time_text(each.time), each.state, duration_text(each.seconds), each.cause] for each in shown]
    return Section(
        f"Episodes with {run.name}",
        f"{count:,} in all." if count else "none.",
        [["from", "state", "lasted", "cause"], *rows] if rows else [],
        f"Not shown: {count - len(shown):,} more, milder or shorter." * (count > len(shown)),
    )


def _states(run: ConfigRun) -> Section:
    totals, rows = run.totals, []
    for state in SEVERITY:
        seconds, count = totals.seconds[state], "" if state == "ok" else f"{totals.counts[state]:,}"
        share = percent(seconds / totals.total_s) if totals.total_s else ""
        rows.append([state, duration_text(seconds), share, count, duration_text(totals.gap_s[state])])
    lead, gap_s = counted(totals.counts["alarm"], "alarm"), sum(totals.gap_s.values())
    if totals.total_s:
        lead += f", or {_a_day(totals.counts['alarm'], totals.total_s)} a day"
    if gap_s > totals.total_s / 10 and totals.total_s > gap_s:
        lead += f" ({_a_day(totals.counts['alarm'], totals.total_s - gap_s)} a day of data)"
    return Section(
        f"States with {run.name}",
        lead + ".",
        [["state", "time", "share", "episodes", "with no data"], *rows],
        "Time with no data is a fault, or an alarm if one was in force." * (gap_s > 0),
    )


def _a_day(count: int, seconds: float) -> str:
    return f"{float(f'{count * DAY_S / seconds:.3g}'):,.10g}"


def _differences(found: Differences, ours: ConfigRun, theirs: ConfigRun, most: int) -> Section:
    shown, count = found.stretches.top(most), found.stretches.count
    if not count:
        return Section("Differences", "none. Both configs give the same state and class in every row.", [])
    rows = [
        [
            d.rows,
            time_text(d.first.time),
            time_text(d.last.time),
            d.ours.headline(),
            d.theirs.headline(),
            d.cause,
        ]
        for d in shown
    ]
    return Section(
        "Differences",
        f"the second config is more severe in {counted(found.more_severe, 'row')}, "
        f"less severe in {found.less_severe:,}, and differs only by class in {found.class_only:,}.",
        [["rows", "from", "to", short(ours.name, 24), short(theirs.name, 24), "cause"], *rows],
        f"Not shown: {counted(count - len(shown), 'more stretch', 'more stretches')}; --every-row gives them all."
        * (count > len(shown)),
    )
