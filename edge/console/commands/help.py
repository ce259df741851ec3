"""The list of commands, and the help of each."""

import inspect

from edge.console.commands import COMMANDS, Effect, find_command, second_words
from edge.console.periods import EXAMPLES
from edge.console.session import Session

WHEN = f"WHEN is a time, as in {EXAMPLES}"
EFFECTS = {
    Effect.LOOKS: "It only looks, so you may shorten its name.",
    Effect.ACTS: "Type its name in full. It needs no login.",
    Effect.CHANGES: "Type its name in full. On a serial port it needs a login.",
}


def show_help(session: Session, *words: str) -> None:
    """List the commands, or explain one.

    Example: help inhibit
    """
    if words:
        _explain(session, find_command(list(words), to_run=False)[0])
        return
    rows = []
    for name, command in COMMANDS.items():
        mark = "*" if command.effect is Effect.CHANGES else " "
        rows.append([mark, f"{name} {command.usage}", command.summary])
    notes = [
        "* changes something, so on a serial port it needs a login",
        WHEN,
        "Tab completes a word, and the up arrow brings a line back.",
    ]
    session.terminal.show([rows, *notes])


def _explain(session: Session, name: str) -> None:
    command = COMMANDS[name]
    lines = [f"{name} {command.usage}", "", *(inspect.getdoc(command.load()) or "").splitlines(), ""]
    if "WHEN" in command.usage:
        lines.append(WHEN)
    if longer := [f"{name} {word}" for word in second_words(name)]:
        lines.append(f"See also: {', '.join(longer)}")
    session.terminal.show([*lines, EFFECTS[command.effect]])
