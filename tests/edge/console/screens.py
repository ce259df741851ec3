"""A terminal in front of edge-console, and what a person sees on it."""

import os
import select
import subprocess
import threading
from contextlib import contextmanager

from edge.text import width
from tests.support import PATIENCE_S, SAFE, Cable, installed

COLUMNS = 80


def seen(text):
    """Return the rows that the text leaves on a terminal which knows only CR, LF and backspace."""
    rows, column = [[]], 0
    for character in text:
        if character in "\r\n":
            rows += [[]] if character == "\n" else []
            column = 0
        elif character == "\b":
            column = max(0, column - 1)
        elif not width(character):
            rows[-1][column - 1] += character
        else:
            assert character.isprintable(), repr(text)
            if column + width(character) > COLUMNS:
                rows.append([])
                column = 0
            cells = [character, ""][: width(character)]
            rows[-1][column : column + len(cells)] = cells
            column += len(cells)
    return ["".join(row).rstrip() for row in rows]


@contextmanager
def sending(cable, **changes):
    """Send fresh air, with changes, ten times a second, as a sensor does."""
    stop = threading.Event()

    def send():
        while not stop.wait(0.1):
            cable.send(SAFE | changes)

    thread = threading.Thread(target=send)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


class Screen:
    """A pseudo-terminal with edge-console at its other end."""

    def __init__(self, config, on_port=True):
        self.cable = cable = Cable(config.with_name("console-port"))
        port = ["--port", cable.path] if on_port else []
        command = [installed("edge-console"), "--config", config, *port]
        self.process = subprocess.Popen(command, stdin=cable.near, stdout=cable.near, stderr=cable.near)
        self.greeting = self.type("")

    def type(self, keys, until="firedamp> "):
        os.write(self.cable.far, keys if isinstance(keys, bytes) else keys.encode())
        text = b""
        while not text.endswith(until.encode()):
            assert select.select([self.cable.far], [], [], PATIENCE_S)[0], text
            text += os.read(self.cable.far, 1)
        return text.decode()

    def log_in(self, pin):
        self.type("login\r", until="PIN: ")
        return self.type(pin + "\r")
