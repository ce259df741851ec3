"""Describes a replay in sentences and tables, which the terminal and the page share."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from edge.config.acceptance import is_refused, poor_text
from edge.durations import duration_text
from edge.model.summary import kind_of
from edge.model.trends import LONGEST_BRIDGE
from edge.monitor.sensors import STANDS_PERIODS
from edge.monitor.unseen import ADVICE
from edge.monitor.verdict import SEVERITY
from edge.text import columns
from trainer.replay.differences import Differences
from trainer.replay.run import ConfigRun, Replay
from trainer.words import counted, percent, short

DAY_S = 86_400
EARLIEST_DATE_S = 365 * 86_400  # below this, a time counts from the start of the log


class Section(NamedTuple):
    """One part of the summary: a title, a sentence, a table and a note below it."""

    title: str
    lead: str
    table: list[list[str]]  # the header first, or nothing
    tail: str = ""

    def lines(self) -> list[str]:
        """Return the section as lines for a terminal, after an empty one."""
        lines = ["", f"{self.title}: {self.lead}", *columns(self.table)]
        if self.tail:
            lines.append(self.tail)
        return lines


def time_text(time: float) -> str:
    """Return a time as a date in UTC, or as seconds if it cannot be a date."""
    if not EARLIEST_DATE_S < time < 1e11:
        return f"{time:.10g} s"
    return f"{datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=time):%Y-%m-%d %H:%M:%S}"


def opening(replay: Replay) -> str:
    """Say how many rows the log has, and over what time."""
    run = replay.runs[0]
    first = time_text(run.totals.first.verdict.time or 0)
    last = time_text(run.totals.last.verdict.time or 0)
    return (
        f"{counted(run.player.rows, 'row')} over {duration_text(run.totals.total_s)}, from {first} to {last}."
    )


def assumptions(replay: Replay) -> list[str]:
    """Say what a reader must know to trust the verdicts."""
    return [*_poor_models(replay), _acknowledgements(replay)]


def _poor_models(replay: Replay) -> Iterator[str]:
    """Give the verdict on each poor model or forecast, and say if a gateway would not run it as replay did."""
    for run in replay.runs:
        config = run.loaded.config
        for model in run.loaded.poor_models():
            refusal = ""
            if is_refused(model, config):
                refusal = f"Replay ran the {kind_of(model)}, but a gateway would refuse it and show a fault. "
            yield f"{run.name}: {refusal}{poor_text(model, config)}"


def _acknowledgements(replay: Replay) -> str:
    if not replay.recorded:
        counts = ", ".join(f"{run.player.released:,} with {run.name}" for run in replay.runs)
        return (
            "The log records no acknowledgements, so replay acknowledges each latched alarm once its cause "
            f"has ended ({counts})."
        )
    if replay.mismatches:
        agreement = (
            f"differs from the recorded state or class in {counted(replay.mismatches, 'row')}, "
            f"first at {time_text(replay.first_mismatch_time)}"
        )
    else:
        agreement = "gives the recorded state and class in every row"
    return f"The recorded commands and restarts apply. {replay.runs[0].name} {agreement}."


def period_notices(replay: Replay) -> list[str]:
    """Say which periods of a slow log were taken in place of stale_s, and what such a log cannot show."""
    notices = (text for run in replay.runs for text in (*_periods_taken(run), *_too_slow(run)))
    return list(dict.fromkeys(notices))


def _periods_taken(run: ConfigRun) -> Iterator[str]:
    names: dict[str, list[str]] = {}  # by period
    for name, pace in run.paces.items():
        if pace.longest_s:
            ends = dict.fromkeys(map(duration_text, (pace.shortest_s, pace.longest_s)))
            names.setdefault(" to ".join(ends), []).append(name)
    for period, channels in names.items():
        yield (
            f"{', '.join(channels)} {'are' if channels[1:] else 'is'} logged only every {period}, "
            f"so a reading becomes stale after {STANDS_PERIODS:g} such periods, and not after stale_s"
        )


def _too_slow(run: ConfigRun) -> Iterator[str]:
    """Name each rate and forecast that needs rows closer together than even the fastest channel has."""
    period_s = min(pace.longest_s for pace in run.paces.values())
    where = f"where the rows are {duration_text(period_s)} apart"
    for name, channel in run.loaded.config.channels.items():
        derivation = channel.derivation
        if derivation and derivation.formula == "rate" and period_s > derivation.constants[0]:
            yield f"the rate {name} is not computable {where}; raise its window_s"
    forecaster = run.loaded.forecaster
    if forecaster and period_s > LONGEST_BRIDGE * forecaster.horizon.period_s:
        yield f"there is no forecast {where}; it needs one every {duration_text(forecaster.horizon.period_s)}"


def overview(replay: Replay, most: int) -> list[Section]:
    """Return the time in each state and the health for each config, and then up to `most` of their differences."""
    sections = [*map(_states, replay.runs), *map(_health, replay.runs)]
    if replay.differences:
        sections.append(_differences(replay.differences, replay.runs[0], replay.runs[1], most))
    return sections


def episodes(run: ConfigRun, most: int) -> Section:
    """List the `most` worst episodes, in the order of time."""
    title = f"Episodes with {run.name}"
    count = run.totals.episodes.count
    if not count:
        return Section(title, "none.", [])
    shown = run.totals.episodes.top(most)
    table = [["from", "state", "lasted", "cause"]]
    table += [[time_text(each.time), each.state, duration_text(each.seconds), each.cause] for each in shown]
    hidden = count - len(shown)
    tail = f"Not shown: {hidden:,} more, milder or shorter." if hidden else ""
    return Section(title, f"{count:,} in all.", table, tail)


def _states(run: ConfigRun) -> Section:
    totals = run.totals
    table = [["state", "time", "share", "episodes", "with no data"]]
    for state in SEVERITY:
        seconds = totals.seconds[state]
        share = percent(seconds / totals.total_s) if totals.total_s else ""
        count = "" if state == "ok" else f"{totals.counts[state]:,}"
        table.append([state, duration_text(seconds), share, count, duration_text(totals.gap_s[state])])
    alarms = totals.counts["alarm"]
    gap_s = sum(totals.gap_s.values())
    lead = counted(alarms, "alarm")
    if totals.total_s:
        lead += f", or {_a_day(alarms, totals.total_s)} a day"
    if totals.total_s / 10 < gap_s < totals.total_s:
        lead += f" ({_a_day(alarms, totals.total_s - gap_s)} a day of data)"
    tail = "Time with no data is a fault, or an alarm if one was in force." if gap_s > 0 else ""
    return Section(f"States with {run.name}", lead + ".", table, tail)


def _health(run: ConfigRun) -> Section:
    frozen = run.totals.frozen
    lead = (
        f"{counted(len(frozen), 'sensor')} stayed on one value for too long."
        if frozen
        else "no sensor stayed on one value for too long."
    )
    table = [["first warning", "in all", "cause"]] if frozen else []
    table += [[time_text(each.time), duration_text(each.seconds), each.reason] for each in frozen.values()]
    return Section(f"Health with {run.name}", lead, table, _unseen_text(run))


def _unseen_text(run: ConfigRun) -> str:
    """Say how much of the air the model has not seen, or nothing if it graded none."""
    whole, recent = run.player.unseen_air()
    if whole.share is None or recent.share is None:
        return ""
    text = f"The air was new to the model in {percent(whole.share)} of {counted(whole.samples, 'sample')}"
    if recent.samples < whole.samples:
        text += f", and {percent(recent.share)} in the last {recent.samples:,}"
    if recent.has_changed():
        text += f". {ADVICE}"
    return text + "."


def _a_day(count: int, seconds: float) -> str:
    rounded = float(f"{count * DAY_S / seconds:.3g}")
    return f"{rounded:,.10g}"


def _differences(found: Differences, ours: ConfigRun, theirs: ConfigRun, most: int) -> Section:
    if not found.stretches.count:
        return Section("Differences", "none. Both configs give the same state and class in every row.", [])
    lead = (
        f"the second config is more severe in {counted(found.more_severe, 'row')}, "
        f"less severe in {found.less_severe:,}, and differs only by class in {found.class_only:,}."
    )
    shown = found.stretches.top(most)
    table = [["rows", "from", "to", short(ours.name, 24), short(theirs.name, 24), "cause"]]
    for each in shown:
        times = time_text(each.first.time), time_text(each.last.time)
        table.append([each.rows, *times, each.ours.headline(), each.theirs.headline(), each.cause])
    tail = ""
    if hidden := found.stretches.count - len(shown):
        tail = f"Not shown: {counted(hidden, 'more stretch', 'more stretches')}; --every-row gives them all."
    return Section("Differences", lead, table, tail)
