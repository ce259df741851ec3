"""What Tab makes of a line: a command's name, or the channel, device or output that follows it."""

from contextlib import suppress

from edge.console.commands import COMMANDS, FIRST_WORDS, find_command, second_words
from edge.console.editor import Completion
from edge.console.names import Names, folded
from edge.console.screen import shared_start
from edge.console.session import Session
from edge.errors import UserError


def complete(session: Session, line: str) -> Completion:
    """Finish the line's last word as far as its choices agree. List them if that adds nothing."""
    *before, word = f"{line}.".split()  # the dot stands for the cursor, which may begin a word
    word = word.removesuffix(".")
    start = line.removesuffix(word)
    found = []
    with suppress(UserError):  # a mistake is told when the line is run
        found = _choices(session, before, word)
    if len(found) == 1:
        return Completion(f"{start}{found[0]} ")
    shared = shared_start(found)
    return Completion(start + shared) if len(shared) > len(word) else Completion(line, found)


def _choices(session: Session, before: list[str], word: str) -> list[str]:
    """Return the words that can follow those `before`, and that begin with `word`."""
    if not before:
        return _beginning_with(word, FIRST_WORDS)
    name, arguments = find_command(before, to_run=False)
    if name == "help" and not arguments:
        return _choices(session, [], word)
    if arguments:
        return []
    command = COMMANDS[name]
    if command.subject and session.last_answer:  # a new question could hang with the daemon
        return Names.of(command.subject, session.last_answer, session.terminal).beginning_with(word)
    return _beginning_with(word, [*second_words(name), *command.words])


def _beginning_with(word: str, words: list[str]) -> list[str]:
    return [each for each in words if each.startswith(folded(word))]
