"""A dumb terminal: 80 columns of ASCII, CR or LF, and backspace."""

import os
import re
import select
import textwrap
import time
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import Enum, auto

from edge.errors import UserError
from edge.text import printable

WIDTH = 79  # some terminals wrap on reaching column 80
MAX_LINE = 250
CTRL_C, CTRL_D, BACKSPACE, LF, CR, CTRL_U, ESCAPE, DELETE = 3, 4, 8, 10, 13, 21, 27, 127
CANCEL, LEAVE = chr(CTRL_C), chr(CTRL_D)  # in place of a line; no typed line can equal them
ANSWER_WAIT_S = 15 * 60


class Cancelled(UserError):
    """A question got no answer, so its command must not go on."""


def as_ascii(line: str) -> str:
    plain = unicodedata.normalize("NFKD", re.sub(r"°([CF])(  (?= ))?", r"deg\1", printable(line)))
    return (
        "".join(c for c in plain if not unicodedata.combining(c)).encode("ascii", "backslashreplace").decode()
    )


def fit(line: str) -> list[str]:
    """Any text as safe ASCII lines."""
    return textwrap.wrap(as_ascii(line), WIDTH, subsequent_indent=" " * 9, break_on_hyphens=False) or [""]


class Mode(Enum):
    TYPING = auto()
    AFTER_CR = auto()
    AFTER_ESCAPE = auto()
    IN_SEQUENCE = auto()


class LineEditor:
    """One key in; out come what to echo, and the line if that key ended it."""

    def __init__(self) -> None:
        self._line = ""
        self._mode = Mode.TYPING

    def press(self, key: int) -> tuple[str, str | None]:
        mode, self._mode = self._mode, Mode.TYPING
        if key == LF and mode is Mode.AFTER_CR:
            return "", None
        if key in (CR, LF, CTRL_C, CTRL_D):
            line, self._line = self._line, ""
            self._mode = Mode.AFTER_CR if key == CR else Mode.TYPING
            if key in (CR, LF):
                return "\n", line
            return "\n", LEAVE if key == CTRL_D and not line else CANCEL
        if key == ESCAPE:
            self._mode = Mode.AFTER_ESCAPE
        elif mode is Mode.AFTER_ESCAPE and chr(key) in "[O":
            self._mode = Mode.IN_SEQUENCE
        elif mode is Mode.IN_SEQUENCE:  # an arrow or function key, up to its final letter
            self._mode = Mode.TYPING if key >= ord("@") else Mode.IN_SEQUENCE
        elif key in (BACKSPACE, DELETE, CTRL_U):
            count = len(self._line) if key == CTRL_U else min(1, len(self._line))
            self._line = self._line[: len(self._line) - count]
            return "\b \b" * count, None
        elif ord(" ") <= key < DELETE and len(self._line) < MAX_LINE:
            self._line += chr(key)
            return chr(key), None
        return "", None


class Terminal:
    """Over any pair of descriptors: a serial port, a terminal in cbreak mode, or pipes."""

    def __init__(self, source: int, sink: int, *, is_serial: bool = False) -> None:
        self._source, self._sink, self.is_serial = source, sink, is_serial
        self._editor = LineEditor()

    def show(self, lines: Iterable[str]) -> None:
        self.write("".join(part + "\n" for line in lines for part in fit(line)))

    def write(self, text: str) -> None:
        self.write_bytes((text.replace("\n", "\r\n") if self.is_serial else text).encode())

    def stream(self, lines: Iterable[str]) -> None:
        """Data, unwrapped. A serial line may take hours over it, so there Ctrl-C stops it."""
        for line in lines:
            self.write((as_ascii(line) if self.is_serial else line) + "\n")
            if self.is_serial and CTRL_C in self.read_bytes(64, 0):
                raise UserError("Stopped.")

    def write_bytes(self, data: bytes) -> int:
        sent = 0
        while sent < len(data):
            select.select([], [self._sink], [])
            sent += os.write(self._sink, data[sent:])
        return sent

    def read_bytes(self, count: int, timeout_s: float) -> bytes:
        """Fewer, if the line goes quiet."""
        data = bytearray()
        while len(data) < count and select.select([self._source], [], [], timeout_s)[0]:
            data.append(self._key())
        return bytes(data)

    def read_secret(self, prompt: str) -> str:
        return self.read_answer(prompt, echo=False)

    def read_answer(self, prompt: str, *, echo: bool = True, within_s: float = ANSWER_WAIT_S) -> str:
        """Raises Cancelled on Ctrl-C, Ctrl-D or a long silence."""
        with self._interruptible():
            self.write(prompt)
            answer = self.read_line(echo=echo, within_s=within_s)
        if answer in (CANCEL, LEAVE):
            raise Cancelled("Cancelled. Nothing changed.")
        return answer

    def read_line(self, *, echo: bool = True, within_s: float | None = None) -> str:
        """A line, CANCEL or LEAVE. Raises EOFError when the other end has gone."""
        while True:
            key = self._key() if select.select([self._source], [], [], within_s)[0] else CTRL_C
            shown, line = self._editor.press(key)
            self.write(shown if echo or line is not None else "")
            if line is not None:
                return line

    def pause(self, seconds: float) -> None:
        """Raises Cancelled if Ctrl-C or Ctrl-D is pressed meanwhile. A pipe keeps its answers for later."""
        with self._interruptible():
            time.sleep(seconds)
        if os.isatty(self._source) and {CTRL_C, CTRL_D} & set(self.read_bytes(MAX_LINE, 0)):
            raise Cancelled("Cancelled. Nothing changed.")

    @contextmanager
    def _interruptible(self) -> Iterator[None]:
        """On the gateway's own terminal, Ctrl-C comes as a signal and not as a key."""
        try:
            yield
        except KeyboardInterrupt:
            if self.is_serial:
                raise
            self.write("\n")
            raise Cancelled("Cancelled. Nothing changed.") from None

    def key_pressed(self, within_s: float) -> bool:
        while select.select([self._source], [], [], within_s)[0]:
            key = self._key()
            ended_line = self._editor.press(key)[1] is not None
            if ended_line or key != LF:  # the LF of the CR LF that started this command is no key
                self._editor.press(CTRL_U)
                return True
        return False

    def _key(self) -> int:
        if not (data := os.read(self._source, 1)):
            raise EOFError
        return data[0]
