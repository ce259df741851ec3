"""Building a line from single keys, with backspace, history and Tab. It does no I/O.

GNU readline and prompt_toolkit do not suit a serial line. Both take CR LF as two lines, so that the second answers
the command's first question. In both, two bytes of noise (Ctrl-P and Ctrl-O) run the last command again.
"""

import codecs
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from edge.console.screen import WIDTH, in_utf8, overwrite, shared_start, wrap
from edge.text import Spell, width

MAX_LINE = 400  # room for a command and the longest note

CTRL_C = 3
CTRL_D = 4
BACKSPACE = 8
TAB = 9
LF = 10
CR = 13
CTRL_U = 21
ESCAPE = 27
DELETE = 127
ARROW_STEPS = {ord("A"): 1, ord("B"): -1}  # the last letter of up and of down, and how far back it goes
GARBLED = "\N{REPLACEMENT CHARACTER}"  # in place of bytes that are not UTF-8

# These are returned in place of a line. No typed line can equal them.
CANCEL = chr(CTRL_C)
LEAVE = chr(CTRL_D)


class Completion(NamedTuple):
    """What Tab makes of a line, and the words to list if it cannot choose."""

    line: str
    choices: Sequence[str] = ()


class Prompt(NamedTuple):
    """What a person sees before they type, and what helps them. `history` has the newest line last."""

    text: str = ""
    history: Sequence[str] = ()
    complete: Callable[[str], Completion] = Completion


class Mode(Enum):
    TYPING = auto()
    AFTER_CR = auto()
    AFTER_ESCAPE = auto()
    IN_SEQUENCE = auto()


class LineEditor:
    """Takes keys, and returns their echo and the finished lines. A line that overflows is longer than MAX_LINE."""

    def __init__(self) -> None:
        self._mode = Mode.TYPING
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self.begin(Prompt())

    def begin(self, prompt: Prompt, spell: Spell = in_utf8) -> None:
        """Start an empty line after this prompt."""
        self._prompt = prompt
        self._spell = spell
        self._line = ""
        self._draft = ""  # what was typed before the up arrow
        self._back = 0  # lines into the history

    def press(self, key: int) -> tuple[str, str | None]:
        """Take one key. Return what to echo, and the line if that key ended it."""
        if key > DELETE:
            self._mode = Mode.TYPING
            return self._add(self._decoder.decode(bytes([key]))), None
        unfinished = self._add(self._decoder.decode(b"", final=True))
        mode = self._mode
        self._mode = Mode.TYPING
        if key == LF and mode is Mode.AFTER_CR:
            return unfinished, None
        if key in (CR, LF, CTRL_C, CTRL_D):
            return unfinished + "\n", self._end_line(key)
        return unfinished + self._edit(key, mode), None

    def _edit(self, key: int, mode: Mode) -> str:
        """Take an ASCII key that does not end the line, and return its echo."""
        if key == ESCAPE:
            self._mode = Mode.AFTER_ESCAPE
        elif mode is Mode.AFTER_ESCAPE and chr(key) in "[O":
            self._mode = Mode.IN_SEQUENCE
        elif mode is Mode.IN_SEQUENCE:  # an arrow or function key, up to its final letter
            self._mode = Mode.TYPING if key >= ord("@") else Mode.IN_SEQUENCE
            return self._recall(ARROW_STEPS.get(key, 0))
        elif key in (BACKSPACE, DELETE):
            return self._change_to(self._line[:-1])
        elif key == CTRL_U:
            return self._change_to("")
        elif key == TAB:
            return self._complete()
        elif key >= ord(" "):
            return self._add(chr(key))
        return ""

    def _add(self, characters: str) -> str:
        """Add them to the line, and return their echo."""
        if " " not in self._line.lstrip():  # noise on the wire must not spoil a command's name
            characters = characters.replace(GARBLED, "")
        characters = characters[: MAX_LINE + 1 - len(self._line)]
        self._line += characters
        return self._spell(characters)

    def _recall(self, step: int) -> str:
        """Go back or forward in the history."""
        if self._back == 0:
            self._draft = self._line
        lines = [self._draft, *reversed(self._prompt.history)]
        if not step or not 0 <= self._back + step < len(lines):
            return ""
        self._back += step
        return self._change_to(lines[self._back])

    def _complete(self) -> str:
        if len(self._line) > MAX_LINE:
            return ""
        line, choices = self._prompt.complete(self._line)
        if not choices:
            return self._change_to(line)
        self._line = line
        listing = wrap(self._spell("  ".join(choices)))
        return "\n".join(["", *listing, self._prompt.text + self._spell(line)])

    def _change_to(self, line: str) -> str:
        """Put this in the place of the line, and return the echo that shows it."""
        old, new = self._spell(self._line), self._spell(line)
        self._line = line
        same = len(shared_start([old, new]))
        row_start = width(self._prompt.text + old) // (WIDTH + 1) * (WIDTH + 1)
        stays_in_row = width(self._prompt.text + old[:same]) >= row_start
        # Backspace cannot go up a row, nor take an accent from its letter.
        if old[same:] and not (stays_in_row and width(old[same])):
            return f"\n{self._prompt.text}{new}"
        return overwrite(old[same:], new[same:])

    def _end_line(self, key: int) -> str:
        line = self._line
        self._line = ""
        if key == CR:
            self._mode = Mode.AFTER_CR
        if key in (CR, LF):
            return line
        return LEAVE if key == CTRL_D and not line else CANCEL
