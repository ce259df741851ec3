"""Reading and writing a terminal or a serial port. It needs only CR, LF and backspace of them."""

import os
import select
import stat
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from edge.console.editor import CANCEL, CTRL_C, LEAVE, LF, MAX_LINE, LineEditor, Prompt
from edge.console.screen import data_in_ascii, in_utf8, narrow_table, overwrite, wrap
from edge.errors import UserError
from edge.text import Spell, Table, printable

ANSWER_WAIT_S = 15 * 60
LIVE_PERIOD_S = 0.5
WRITTEN_AT_ONCE = 32_000  # characters of data

Live = Callable[[], str]  # gives a short text that changes, such as a reading


class Cancelled(UserError):
    """A question got no answer, so its command must not go on."""

    def __init__(self, message: str = "Cancelled. Nothing changed.") -> None:
        super().__init__(message)


def _write_all(descriptor: int, data: bytes) -> None:
    sent = 0
    while sent < len(data):
        select.select([], [descriptor], [])
        sent += os.write(descriptor, data[sent:])


class Terminal:
    """Reads and writes any pair of descriptors: a serial port, a terminal in cbreak mode, or pipes.

    `aside` takes what must stay out of redirected data. A serial port has only its one line for both.
    """

    def __init__(self, source: int, sink: int, aside: int | None = None, *, is_serial: bool = False) -> None:
        self._source = source
        self._sink = sink
        self._aside = sink if aside is None else aside
        self.is_serial = is_serial
        self.spell: Spell = in_utf8
        self._editor = LineEditor()
        self._status = ""  # as it stands before the cursor
        self._typed_ahead = deque[int](maxlen=MAX_LINE)

    @property
    def is_ascii(self) -> bool:
        return self.spell is not in_utf8

    def fit(self, parts: Iterable[str | Table]) -> list[str]:
        """Return lines and tables as this terminal can show them."""
        lines = []
        for part in parts:
            lines += [self.spell(part)] if isinstance(part, str) else narrow_table(part, self.spell)
        return [row for line in lines for row in wrap(line)]

    def show(self, parts: Iterable[str | Table]) -> None:
        """Write lines and tables for a person to read."""
        self._write_lines(self.fit(parts))

    def show_aside(self, lines: Iterable[str]) -> None:
        """Show lines about the data, which are no part of it."""
        self.show_status("")
        _write_all(self._aside, self._encoded("\n".join([*self.fit(lines), ""])))

    def show_failure(self, lines: Iterable[str]) -> None:
        """Show why a command failed. A person who has redirected its output still sees it."""
        is_redirected = os.isatty(self._aside) and not os.isatty(self._sink)
        (self.show_aside if is_redirected else self.show)(lines)

    def write(self, text: str) -> None:
        """Write the text as it is, but with CR LF line ends on a serial port."""
        if text:
            self.show_status("")
            self.write_bytes(self._encoded(text))

    def show_status(self, text: str) -> None:
        """Show a short text in the place of the last one, if a person is looking. Any other output erases it."""
        text = self.spell(text)
        if text != self._status and os.isatty(self._aside):
            _write_all(self._aside, overwrite(self._status, text).encode())
            self._status = text

    def has_room_for_status(self, *, beside_output: bool) -> bool:
        """Say whether a person would see a status, and whether it would stay out of the output."""
        if not os.isatty(self._aside):
            return False
        # What goes into a pipe may come out on the same terminal.
        return not beside_output or stat.S_ISREG(os.fstat(self._sink).st_mode)

    def stream(self, lines: Iterable[str]) -> None:
        """Write lines of data, unwrapped. A serial line may take hours over it, so there Ctrl-C stops it."""
        if self.is_serial or os.isatty(self._sink):
            lines = map(data_in_ascii if self.is_ascii else printable, lines)
        if self.is_serial:
            for line in lines:
                self.write(line + "\n")
                self.stop_on_ctrl_c()
            return
        waiting: list[str] = []
        size = 0
        try:
            for line in lines:
                waiting.append(line)
                size += len(line)
                if size > WRITTEN_AT_ONCE:
                    ready, waiting, size = waiting, [], 0
                    self._write_lines(ready)
        finally:  # the lines before a damaged record are still good
            self._write_lines(waiting)

    def stop_on_ctrl_c(self) -> None:
        """Raise Cancelled if Ctrl-C came on a serial port, where it is no signal. Other keys wait their turn."""
        if not self.is_serial:
            return
        keys = bytes(self._typed_ahead)
        if select.select([self._source], [], [], 0)[0]:
            keys += os.read(self._source, MAX_LINE)
        self._typed_ahead.clear()
        if CTRL_C in keys:
            raise Cancelled("Stopped.")
        self._typed_ahead.extend(keys)

    def write_bytes(self, data: bytes) -> int:
        _write_all(self._sink, data)
        return len(data)

    def read_bytes(self, count: int, timeout_s: float) -> bytes:
        """Read `count` bytes, or fewer if none comes for `timeout_s`."""
        data = bytearray()
        while len(data) < count and self._wait_for_key(timeout_s):
            data.append(self._read_key())
        return bytes(data)

    def read_secret(self, prompt: str) -> str:
        """Ask a question, and do not echo the answer. Only its ASCII counts, as in every stored PIN."""
        return self.read_answer(prompt, echo=False).encode("ascii", "ignore").decode()

    def read_answer(
        self, prompt: str, *, echo: bool = True, within_s: float = ANSWER_WAIT_S, live: Live | None = None
    ) -> str:
        """Ask a question, and return the answer. Raises Cancelled on Ctrl-C, Ctrl-D or a long silence.

        The text that `live` gives stands after the question, and is kept up to date.
        """
        with self._interruptible():
            answer = self.read_line(Prompt(self.spell(prompt)), echo=echo, within_s=within_s, live=live)
        if answer in (CANCEL, LEAVE):
            raise Cancelled
        return answer

    def read_line(
        self, prompt: Prompt, *, echo: bool = True, within_s: float | None = None, live: Live | None = None
    ) -> str:
        """Return a typed line, CANCEL or LEAVE. Raises EOFError when the other end has gone."""
        self.write(prompt.text)
        self._editor.begin(prompt, self.spell)
        while True:
            has_key = self._show_until_key(live, within_s) if live else self._wait_for_key(within_s)
            shown, line = self._editor.press(self._read_key() if has_key else CTRL_C)
            self.write(shown if echo or line is not None else "")
            if line is not None:
                return line

    def pause(self, seconds: float) -> None:
        """Wait, and raise Cancelled if Ctrl-C or Ctrl-D was pressed."""
        with self._interruptible():
            time.sleep(seconds)
        self.drop_typed_ahead()

    def drop_typed_ahead(self) -> None:
        """Forget the keys that are waiting, but raise Cancelled for Ctrl-C or Ctrl-D. A pipe keeps its answers."""
        keys = self.read_bytes(MAX_LINE, 0) if os.isatty(self._source) else b""
        self._editor.begin(Prompt())
        if {self._editor.press(key)[1] for key in keys} & {CANCEL, LEAVE}:
            raise Cancelled

    def key_pressed(self, within_s: float) -> bool:
        """Wait for any key, and return whether one came. The key is discarded."""
        self._editor.begin(Prompt())
        while self._wait_for_key(within_s):
            key = self._read_key()
            ended_line = self._editor.press(key)[1] is not None
            if ended_line or key != LF:  # the LF of the CR LF that started this command is no key
                return True
        return False

    @contextmanager
    def _interruptible(self) -> Iterator[None]:
        """Turn Ctrl-C into Cancelled. On the gateway's own terminal it comes as a signal, and not as a key."""
        try:
            yield
        except KeyboardInterrupt:
            if self.is_serial:
                raise
            self.write("\n")
            raise Cancelled from None

    def _write_lines(self, lines: list[str]) -> None:
        self.write("\n".join([*lines, ""]))

    def _encoded(self, text: str) -> bytes:
        return (text.replace("\n", "\r\n") if self.is_serial else text).encode()

    def _show_until_key(self, live: Live, within_s: float | None) -> bool:
        """Keep the status up to date until a key comes. Return False if none came in time."""
        began = time.monotonic()
        while within_s is None or time.monotonic() - began < within_s:
            self.show_status(live())
            if self._wait_for_key(LIVE_PERIOD_S):
                return True
        return False

    def _wait_for_key(self, within_s: float | None) -> bool:
        if self._typed_ahead:
            return True
        readable, _, _ = select.select([self._source], [], [], within_s)
        return bool(readable)

    def _read_key(self) -> int:
        if self._typed_ahead:
            return self._typed_ahead.popleft()
        data = os.read(self._source, 1)
        if not data:
            raise EOFError
        return data[0]
