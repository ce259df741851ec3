"""The report's headings, tables and sentences. The text and the page show the same ones."""

from collections.abc import Iterator
from typing import NamedTuple

from edge.journal.records import CLOCK_STEP_S
from edge.monitor.events import BumpTest, LimitRecord
from edge.report.records import (
    MAYBE_TEST_GAS,
    MIXED,
    VERSION,
    ChannelReport,
    CheckUp,
    ClockStep,
    Episode,
    LimitChange,
    LimitTime,
    Note,
    QualityTime,
    ShiftReport,
)
from edge.report.wording import UNKNOWN, Clock, Digits, length, yes_or_no
from edge.text import amount
from firmware_bridge.readings import SWITCH, Quality

SHORTEST_PART_S = 0.1
NONE_RECORDED = "None recorded."
QUALITIES = {
    MIXED: "thinned, with some bad readings,",
    MAYBE_TEST_GAS: "thinned, and partly inhibited,",
}
DOUBTS = {MIXED: "may be a bad reading", MAYBE_TEST_GAS: "may be test gas"}
UNMONITORED = "The power may have been on, and unmonitored."
GAPS = {
    "stopped": "The daemon was stopped.",
    "crash": f"The daemon crashed, or the gateway lost power. {UNMONITORED}",
    "stalled": f"The daemon stalled. {UNMONITORED}",
    "clock": "The clock stepped over this time.",
    "dropped": "The journal dropped these readings, to make room.",
    "before_journal": "The journal had not begun.",
}
UNEXPLAINED_GAP = f"The daemon was not running, or could not write. {UNMONITORED}"
ENDINGS = {
    "stopped": "It had not ended when the daemon stopped.",
    "cut": "The trip did not come on then. It goes on under Power cuts.",
    "unknown": "The journal does not say when it ended.",
}
RELAY_RESULTS = {
    True: "Its relay was read back as switched.",
    False: "Its relay or its contactor did not follow.",
    None: "The journal does not show whether its relay can move.",
}


class Entry(NamedTuple):
    """One row of a table: short cells, and then lines of any length."""

    cells: list[str]
    lines: list[str]


class Section(NamedTuple):
    """A table under a title. Its remark stands below it, or in its place."""

    title: str
    header: list[str]
    entries: list[Entry]
    remark: str = ""


class Layout(NamedTuple):
    """A whole report in words."""

    title: str
    summary: list[str]
    cautions: list[str]
    sections: list[Section]


def lay_out(report: ShiftReport) -> Layout:
    """Return all that a reader is shown of a report."""
    clock = Clock(report)
    title = "Shift report" + (f" of {report.gateway}" if report.gateway else "")
    return Layout(
        title + (" [SIMULATED]" if report.simulated else ""),
        list(_summary(report, clock)),
        list(_cautions(report, clock)),
        list(_sections(report, clock)),
    )


def _summary(report: ShiftReport, clock: Clock) -> Iterator[str]:
    yield f"From {clock.full(report.start)} to {clock.full(report.end)} ({length(report.end - report.start)})."
    yield f"Times are in {clock.zone_name}."
    if report.worst is None:
        return
    alarms = len(report.alarms) + report.left_out.get("alarms", 0)
    cuts = len(report.cuts) + report.left_out.get("cuts", 0)
    cuts_text = str(cuts)
    if report.config_unknown_s:
        cuts_text = f"at least {cuts}" if cuts else "not known"
    yield f"Worst state: {report.worst.upper()}. Alarms: {alarms}. Power cuts: {cuts_text}."


def _cautions(report: ShiftReport, clock: Clock) -> Iterator[str]:
    if report.version != VERSION:
        yield f"This report has version {report.version}, so some of it may not be shown. Upgrade Firedamp."
    if report.failed_cuts:
        times = "once" if report.failed_cuts == 1 else f"{report.failed_cuts} times"
        yield f"THE POWER STAYED ON when it should have been cut, or was not seen to go off ({times})."
    if report.worst is None:
        yield "NO READINGS are recorded in this period, so nothing is known of the air."
    elif report.gaps or "gaps" in report.left_out:
        missing = length(report.end - report.start - report.recorded_s)
        yield f"For {missing} there is no record, so nothing is known of the air then."
    if report.events_dropped:
        yield "The journal has dropped events of this time, to make room. Any list below may lack some."
    if report.config_unknown_s:
        yield (
            f"For {length(report.config_unknown_s)}, the journal does not say which limits and trips were in "
            "force. So the time past a limit and the power cuts are not known, and alarms may lack details."
        )
    if report.thinned_s:
        yield (
            f"For {length(report.thinned_s)}, the journal has only trends of about 10 minutes. A peak then has "
            "the time at which its trend begins, and may lie just outside the period. Means are approximate."
        )
    for step in report.clock_steps:
        yield _clock_step(step, clock)
    for name, count in report.left_out.items():
        yield f"Left out to fit in a message: {count} of the {name.replace('_', ' ')}. The console has them all."


def _clock_step(step: ClockStep, clock: Clock) -> str:
    line = "The clock stepped"
    if step.step_s:
        line += f" {'forward' if step.step_s > 0 else 'back'} by {length(abs(step.step_s))}"
    line += f" to {clock.short(step.time)}."
    if step.redated:
        return f"{line} Times between the daemon's start and that step are corrected here."
    return f"{line} Times before it may be wrong, or come twice."


def _sections(report: ShiftReport, clock: Clock) -> Iterator[Section]:
    channels = [_channel(name, report, clock) for name in report.channels]
    yield _section("Channels", ["channel", "unit", "max", "at", "min", "at", "mean"], channels)
    yield _episodes("Alarms", report.alarms, report, clock, "peak")
    cuts = _episodes("Power cuts", report.cuts, report, clock, "trip")
    yield cuts._replace(remark="Not known in full.") if report.config_unknown_s else cuts
    if report.stops:
        yield _episodes("Power off for a start or a stop", report.stops, report, clock, "trip")
    yield _episodes("Warnings", report.warnings, report, clock, "peak")
    yield _episodes("Faults", report.faults, report, clock)
    yield _episodes("Inhibits", report.inhibits, report, clock, "peak")
    tests = [_test(test, clock, Digits(report, test.name, test.unit)) for test in report.tests]
    yield _section("Tests", ["at", "test", "of", "result"], tests)
    if report.limit_changes:
        changes = [_limit_change(change, report, clock) for change in report.limit_changes]
        yield Section("Changes of limits", ["at", "channel"], changes)
    if report.notes:
        notes = [_other_note(note, clock) for note in report.notes]
        yield Section("Other notes", ["at", "action"], notes)
    due = f"Calibration: {_names(report.calibration_due)}. Bump test: {_names(report.bump_due)}."
    yield Section("Due", [], [], due)
    gaps = [
        Entry(
            [clock.short(gap.start), clock.short(gap.end), length(gap.end - gap.start)],
            [GAPS.get(gap.reason, UNEXPLAINED_GAP)],
        )
        for gap in report.gaps
    ]
    is_whole = not gaps and report.worst is not None and "gaps" not in report.left_out
    yield Section("Time with no record", ["from", "to", "length"], gaps, "None." if is_whole else "")


def _section(title: str, header: list[str], entries: list[Entry]) -> Section:
    return Section(title, header, entries, "" if entries else NONE_RECORDED)


def _names(channels: list[str] | None) -> str:
    return "not known" if channels is None else ", ".join(channels) or "none"


def _channel(name: str, report: ShiftReport, clock: Clock) -> Entry:
    channel = report.channels[name]
    digits = Digits(report, name, channel.unit)
    highest = [(">" if channel.over_range else "") + digits.text(channel.max), clock.short(channel.max_time)]
    if channel.over_range and channel.max_quality != Quality.OVER_RANGE:  # the journal has no number for it
        highest = ["over range", UNKNOWN]
    extremes = [*highest, digits.text(channel.min), clock.short(channel.min_time)]
    cells = [name, channel.unit, *extremes, digits.text(channel.mean)]
    lines = list(_channel_lines(channel, clock, digits))
    absent_s = report.recorded_s - sum(each.seconds for each in channel.qualities.values())
    if absent_s > CLOCK_STEP_S:
        lines.append(f"not in the config for {length(absent_s)}")
    return Entry(cells, lines)


def _channel_lines(channel: ChannelReport, clock: Clock, digits: Digits) -> Iterator[str]:
    if channel.over_range:
        yield "It went OVER ITS RANGE, so its true peak is not known."
        if channel.max is not None and channel.max_quality != Quality.OVER_RANGE:
            yield f"Its highest other reading was {digits.text(channel.max)}, at {clock.short(channel.max_time)}."
    for word, quality in (("max", channel.max_quality), ("min", channel.min_quality)):
        if quality not in (None, Quality.GOOD):
            yield f"Its {word} {DOUBTS.get(quality or '', f'is from a bad reading ({quality})')}."
    good = channel.qualities.get(Quality.GOOD)
    if channel.unit == SWITCH and good and channel.mean is not None:
        on_s = channel.mean * good.seconds
        yield f"on for {length(on_s)}, and off for {length(good.seconds - on_s)}"
    total_s = sum(each.seconds for each in channel.qualities.values())
    for limit in channel.limits:
        line = f"time past {_limit(limit, channel.unit)}: {_time_past(limit)}"
        if limit.in_force_s is not None and limit.in_force_s < total_s - SHORTEST_PART_S:
            line += f", in the {length(limit.in_force_s)} for which this limit was in force"
        yield line
    if not good and MIXED not in channel.qualities and MAYBE_TEST_GAS not in channel.qualities:
        yield "It had NO GOOD READING."
    is_hidden = good and (good.max, good.min) != (channel.max, channel.min)
    for quality, readings in channel.qualities.items():
        is_worth_a_line = (
            is_hidden if quality == Quality.GOOD else readings.seconds or readings.max is not None
        )
        if is_worth_a_line:
            yield _quality_line(quality, readings, clock, digits)


def _limit(limit: LimitTime | LimitRecord, unit: str) -> str:
    if unit == SWITCH:
        return f"{limit.level} ({'off' if limit.operator.startswith('<') else 'on'})"
    return f"{limit.level} ({limit.operator} {limit.value:g})"


def _limit_change(change: LimitChange, report: ShiftReport, clock: Clock) -> Entry:
    unit = report.channels.get(change.channel, ChannelReport()).unit
    before, after = (
        ", ".join(_limit(limit, unit) for limit in limits) or "no limit"
        for limits in (change.before, change.after)
    )
    who = f"by {change.by}" if change.by else "The journal does not say who changed the config."
    return Entry([clock.short(change.time), change.channel], [f"from {before}", f"to {after}", who])


def _time_past(limit: LimitTime) -> str:
    if limit.seconds is None:
        return "not known"
    if limit.maybe_s:
        return f"between {length(limit.seconds)} and {length(limit.seconds + limit.maybe_s)}"
    return length(limit.seconds)


def _quality_line(quality: str, readings: QualityTime, clock: Clock, digits: Digits) -> str:
    line = f"{QUALITIES.get(quality, quality.replace('_', ' '))} for {length(readings.seconds)}"
    if readings.max is None:
        return line
    highest = f"max {digits.text(readings.max)} at {clock.short(readings.max_time)}"
    return f"{line}: {highest}, min {digits.text(readings.min)}"


def _episodes(
    title: str, episodes: list[Episode], report: ShiftReport, clock: Clock, last_column: str = ""
) -> Section:
    header = ["from", "to", "length", *filter(None, [last_column])]
    entries = []
    for each in episodes:
        standing = "STILL OFF" if each.output and not each.stayed_on else "NOT ENDED"
        end = standing if each.ending == "standing" else clock.short(each.end)
        lasted = (">" if each.kind == "crash" else "") + length(each.seconds)
        trip = f"{each.output} STAYED ON" if each.stayed_on else each.output
        cells = [clock.short(each.start), end, lasted, trip or _peak(each, report)]
        entries.append(Entry(cells[: len(header)], list(_episode_lines(each, clock))))
    return _section(title, header, entries)


def _peak(episode: Episode, report: ShiftReport) -> str:
    if episode.peak is None:
        return "over range" if episode.over_range else "-"
    digits = Digits(report, episode.channels[0] if episode.channels else "", episode.unit)
    return (">" if episode.over_range else "") + digits.text(episode.peak, episode.unit)


def _episode_lines(episode: Episode, clock: Clock) -> Iterator[str]:
    yield episode.reason
    if episode.stayed_on:
        yield f"THE POWER STAYED ON, or was not seen to go off: {episode.why_on}"
    if episode.off_time is not None:
        yield f"The relay was read back as off only at {clock.short(episode.off_time)}."
    if episode.kind == "crash":
        yield "While there was no record, the power may have been ON AND UNMONITORED, or may have gone off."
    if episode.ending in ENDINGS:
        yield ENDINGS[episode.ending]
    for note in episode.notes:
        line = f"{note.action.replace('_', ' ')} by {note.by or UNKNOWN} at {clock.short(note.time)}"
        yield f"{line}: {note.text}" if note.text else line


def _other_note(note: Note, clock: Clock) -> Entry:
    action = " ".join([note.action.replace("_", " "), *note.channels])
    return Entry([clock.short(note.time), action], [_signed(note.by, note.text)])


def _signed(by: str, note: str) -> str:
    return f"by {by or UNKNOWN}" + (f": {note}" if note else "")


def _test(test: CheckUp, clock: Clock, digits: Digits) -> Entry:
    result = yes_or_no(test.passed, "passed", "FAILED", "cancelled" if test.bump else "not known")
    return Entry([clock.short(test.time), test.kind, test.name, result], list(_test_lines(test, digits)))


def _test_lines(test: CheckUp, digits: Digits) -> Iterator[str]:
    if found := test.calibration:
        yield (
            f"Zero gas read {digits.text(found.zero_as_found)}. Gas of {amount(found.gas, test.unit)} read "
            f"{digits.text(found.as_found)} as found, and {digits.text(found.as_left)} as left."
        )
    if test.bump:
        yield from _bump_lines(test.bump, test.unit, digits, is_cancelled=test.passed is None)
    if test.kind == "output":
        yield RELAY_RESULTS[test.passed]
    yield _signed(test.by, test.note)


def _bump_lines(bump: BumpTest, unit: str, digits: Digits, *, is_cancelled: bool) -> Iterator[str]:
    if is_cancelled:
        yield "It was stopped before its end, so it does not count as a test."
    yield "It was a real test, with no inhibit." if bump.real else "The channel was inhibited."
    line = f"Gas of {amount(bump.gas, unit)} read {digits.text(bump.reading)}."
    if bump.response_s is not None:
        line += f" It responded in {length(bump.response_s)}."
    elif not is_cancelled:
        line += " It did not respond within the allowed time."
    yield line
    if bump.sensor_fault:
        yield f"The sensor failed: {bump.sensor_fault}"
    alarm, trip = (
        yes_or_no(
            answered, "answered", "DID NOT answer", "was not judged" if is_cancelled else "was not tried"
        )
        for answered in (bump.alarm_answered, bump.trip_answered)
    )
    yield f"The alarm {alarm}." if bump.real else f"The alarm was not tried. The sounder's relay {alarm}."
    tried = "" if bump.trip_answered is None else " (its relay, and its feedback contact if it has one)"
    yield f"The trip{tried} {trip}."
