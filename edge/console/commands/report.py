"""The shift report, read straight from the journal, so that it works when the daemon does not."""

import json
import math
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from edge.config.document import read_key, read_text
from edge.console.periods import parse_period
from edge.console.session import Session
from edge.errors import UserError, at, closest
from edge.journal.records import Last, Span
from edge.report.build import build_report
from edge.report.page import report_page
from edge.report.shifts import SHIFTS_EXAMPLE, Shifts, check_shifts
from edge.report.text import report_lines

FORMATS = ("--json", "--html")
LAST = (["last"], ["last", "shift"])
KEY = re.compile(r"""^[ \t"']*+([\w -]{1,30})["' \t]*+=""", re.MULTILINE)
WITH_NO_SHIFTS_S = 8 * 3600
LONGEST_S = 366 * 86_400
USAGE = (
    "Type it as: report, report last, report 8h or report 2026-03-25 14:00. Add --json or --html if you like."
)


def report(session: Session, *words: str) -> None:
    """Show the report of this shift, or of another time.

    Its times are in the config's time zone. --html gives a page to print.
    Examples: report
              report last
              report 8h
    """
    words = tuple(map(str.lower, words))
    options = {word for word in words if word.startswith("--")}
    if len(options) > 1 or not options.issubset(FORMATS):
        raise UserError(USAGE)
    when = " ".join(word for word in words if word not in options).split()
    shifts = _read_shifts(session, needed=when in LAST)
    now = math.floor(time.time() * 1000) / 1000  # before the flush, so that the journal reaches it
    span = parse_when(when, shifts, now)
    with session.journal(flush=True) as (journal, simulated):
        name = _read_name(session.config_path)
        made = build_report(journal, span, now, gateway=name, timezone=str(shifts.zone), simulated=simulated)
    if "--json" in options:
        session.terminal.stream([json.dumps(msgspec.to_builtins(made))])
    elif "--html" in options:  # in ASCII, which a serial line passes unchanged
        session.terminal.stream(report_page(made).encode("ascii", "xmlcharrefreplace").decode().splitlines())
    else:
        session.terminal.show(report_lines(made, session.terminal.spell))


def parse_when(words: Sequence[str], shifts: Shifts, now: float) -> Span:
    """Return the period that the words name, up to `now` at most."""
    span = _named_span(" ".join(words).lower().split(), shifts, now)
    if span.start >= now:
        raise UserError("That period has not begun, by the gateway's clock. Give an earlier one, such as 8h.")
    end = min(span.end, now)
    if end - span.start > LONGEST_S:
        raise UserError("A report covers at most 366 days. Give a shorter period, such as 2026-03-25 or 8h.")
    return Span(span.start, end)


def _named_span(words: list[str], shifts: Shifts, now: float) -> Span:
    if not words:
        return shifts.around(now) if shifts.starts else Span(now - WITH_NO_SHIFTS_S, now)
    if words in LAST:
        if not shifts.starts:
            raise UserError(f"The config has no shifts. Type report 8h, or add {SHIFTS_EXAMPLE} at its top.")
        return shifts.before(now)
    period = parse_period(words, now, shifts.zone, shifts.around if shifts.starts else None)
    return Span(now - period.seconds, now) if isinstance(period, Last) else period


def _read_shifts(session: Session, *, needed: bool) -> Shifts:
    """Return the config's zone and shifts. With a mistake in either, warn and go on, unless they are `needed`."""
    path = session.config_path
    shifts = Shifts()
    try:
        with at(path):
            timezone = _read_setting(path, "timezone", str | None)
            shifts = check_shifts(timezone, ())
            shifts = check_shifts(timezone, _read_setting(path, "shifts", list[str] | None) or ())
    except UserError as error:
        if needed:
            raise UserError(
                *error.args, "So the last shift is not known. Correct that, or type report 8h."
            ) from None
        session.terminal.show_aside([str(error), f"So this report has no shifts, and is in {shifts.zone}."])
    return shifts


def _read_setting(path: Path, key: str, kind: Any) -> Any:
    value = read_key(path, key)
    if value is None:
        for found in KEY.findall(read_text(path, errors="replace")):
            if closest(found.strip().lower(), [key]):
                raise UserError(f"{found.strip()}: write it as `{key}`, above the first [section]")
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError:
        raise UserError(f'{key}: write it as in timezone = "Asia/Shanghai" and {SHIFTS_EXAMPLE}') from None


def _read_name(path: Path) -> str | None:
    with suppress(UserError):
        name = read_key(path, "name")
        return name if isinstance(name, str) else None
    return None
