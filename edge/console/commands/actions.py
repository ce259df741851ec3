"""What a person does to the running gateway."""

from edge.console.commands.notes import parse_note
from edge.console.display import power_lines, reason_lines, show_answer
from edge.console.names import folded
from edge.console.session import Session
from edge.control import Request
from edge.durations import DURATION, parse_duration
from edge.errors import UserError

INHIBIT_USAGE = "Type it as: inhibit CHANNEL 15m NOTE, or inhibit CHANNEL off NOTE"


def silence(session: Session) -> None:
    """Stop the sounder for 5 minutes. The alarm stays, and the power stays off."""
    snapshot = session.ask(Request("silence"))
    if snapshot.verdict.alarm:
        done = "Silenced for 5 minutes, unless the gas gets markedly worse. Nothing is cleared."
    else:
        done = "There is no alarm to silence."
    show_answer(session, snapshot, [done, *reason_lines(snapshot.verdict)])


def ack(session: Session, *words: str) -> None:
    """Stop the sounder for 10 minutes, and end each alarm whose cause has gone.

    It never brings the power back. The note goes into the journal.
    Example: ack fan stopped for 3 minutes
    """
    _release(session, Request("ack", note=parse_note(words)), "No alarm has ended.")


def reset(session: Session, *words: str) -> None:
    """Let a locked trip bring the power back, and end latched alarms.

    It is refused until the air is good. The note goes into the journal.
    Example: reset face checked by hand
    """
    _release(session, Request("reset", note=parse_note(words)), "Nothing is locked or latched.")


def _release(session: Session, request: Request, if_nothing: str) -> None:
    """Send the request, and show what it released and what it did not."""
    snapshot = session.ask(request)
    lines = [*(snapshot.lines or [if_nothing]), *_note_lines(request)]
    if snapshot.verdict.reasons:
        lines += ["Still in force:", *reason_lines(snapshot.verdict)]
    show_answer(session, snapshot, [*lines, *power_lines(snapshot)])


def inhibit(session: Session, channel: str, length: str = "15m", *words: str) -> None:
    """Set a channel aside for maintenance. It then raises and clears nothing.

    The default is 15 minutes, and the most is 8 hours. After 30 minutes
    the channel's trips cut the power. Give a note only after the length.
    Examples: inhibit ch4 20m new filter
              inhibit ch4 off
    """
    note = parse_note(words)
    request = Request("inhibit", name=channel, seconds=_inhibit_seconds(folded(length), note), note=note)
    snapshot = session.ask(request)
    show_answer(session, snapshot, [*_note_lines(request), *reason_lines(snapshot.verdict)])


def _inhibit_seconds(length: str, note: str) -> float:
    """Return the length. Raises UserError if a part of it may have slipped into the note, as in `2 h` or `1h 30m`."""
    if length == "off":
        return 0
    first_word = folded(note).partition(" ")[0]
    if first_word == "off" or DURATION.fullmatch(first_word):
        raise UserError(f"'{first_word}' looks like a second length. Give only one.", INHIBIT_USAGE)
    try:
        return parse_duration(length, "" if note else "min")
    except UserError as error:
        raise UserError(str(error), INHIBIT_USAGE) from None


def _note_lines(request: Request) -> list[str]:
    return [f"Noted: {request.note}"] if request.note else []


def reload(session: Session) -> None:
    """Make the daemon read its config and its model again.

    If either has a mistake, the old ones go on.
    """
    snapshot = session.ask(Request("reload"))
    show_answer(session, snapshot, ["Reloaded.", *reason_lines(snapshot.verdict)])
