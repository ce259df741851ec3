"""edge-console."""

import os
import signal
import sys
import termios
import time
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path

import click

from edge import __version__
from edge.cli_errors import reported
from edge.config.document import state_dir_of
from edge.console import dispatch
from edge.console.pin import Gate
from edge.console.session import Session
from edge.console.terminal import Terminal
from edge.errors import UserError
from firmware_bridge.serial_port import open_port

REOPEN_S = 1.0


@click.command(context_settings={"ignore_unknown_options": True})
@click.version_option(__version__)
@click.option(
    "--config",
    type=click.Path(path_type=Path),
    default="/etc/firedamp/gateway.toml",
    show_default=True,
    help="The daemon's config.",
)
@click.option("--port", metavar="TTY", help="Talk on this serial port, in place of this terminal.")
@click.option("--baud", type=click.IntRange(50, 4_000_000), default=115_200, show_default=True)
@click.argument("command", nargs=-1)
def main(config: Path, port: str | None, baud: int, command: tuple[str, ...]) -> None:
    """Ask a running daemon what it sees. With no COMMAND, give a prompt; `help` lists the commands."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # it times a new model as the daemon would run it
    with reported():
        state_dir = Path() if command[:1] in (("help",), ("fleet",)) else _state_dir(config)
        start = partial(
            Session, config_path=config, state_dir=state_dir, gate=Gate(state_dir, time.monotonic())
        )
        if port:
            sys.exit(not _on_port(port, baud, start, list(command)))
        session = start(Terminal(0, 1), interactive=not command)
        with (
            _keys_as_pressed() if command[:1] in ((), ("pin",), ("calibrate",)) else nullcontext(),
            suppress(EOFError),
        ):
            if not command:
                dispatch.prompt(session)
            elif dispatch.run(session, list(command)):
                return
        sys.exit(1 if command else 0)


def _state_dir(config: Path) -> Path:
    if not config.is_file():
        raise UserError(f"{config}: there is no such file; give the daemon's config with --config")
    return state_dir_of(config)


def _on_port(path: str, baud: int, start: Callable[..., Session], command: list[str]) -> bool:
    """With no command, serve the port for good, through every quit and unplug."""
    opened = False
    while True:
        try:
            with open_port(path, baud, timeout_s=0) as port:
                opened = True
                session = start(Terminal(port.fileno(), port.fileno(), is_serial=True), interactive=True)
                if command:
                    return dispatch.run(session, command)
                while True:
                    dispatch.prompt(session)
        except (OSError, EOFError) as error:
            if command or not opened:
                raise UserError(str(error) or f"{path} was lost; check the cable") from None
            time.sleep(REOPEN_S)


@contextmanager
def _keys_as_pressed() -> Iterator[None]:
    if not os.isatty(0):
        yield
        return
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that the terminal is put back
    before = termios.tcgetattr(0)
    tty.setcbreak(0, termios.TCSANOW)
    try:
        yield
    finally:
        with suppress(termios.error):  # the terminal may be gone
            termios.tcsetattr(0, termios.TCSADRAIN, before)
