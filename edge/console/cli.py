"""The edge-console program: it opens a terminal or a serial port, and starts a session there."""

import atexit
import gc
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
from edge.cli.errors import reported
from edge.config.document import state_dir_of
from edge.console import dispatch
from edge.console.access import PinGuard
from edge.console.session import Session
from edge.console.terminal import Terminal
from edge.errors import UserError
from firmware_bridge.serial_port import open_port

REOPEN_S = 1.0
NEED_NO_CONFIG = ("help", "fleet")
ASK_QUESTIONS = ("pin", "calibrate", "bump")

NewSession = Callable[..., Session]  # takes a terminal, and `interactive`


# A command has its own -h. If click knew that option, it would also find it in a note such as -high.
@click.command(
    context_settings={"ignore_unknown_options": True},
    add_help_option=False,
    epilog="-h or --help shows this page. After a COMMAND, it explains that command.",
)
@click.version_option(__version__)
@click.option(
    "--config",
    type=click.Path(path_type=Path),
    default="/etc/firedamp/gateway.toml",
    show_default=True,
    help="The daemon's config.",
)
@click.option("--port", metavar="TTY", help="Talk on this serial port, in place of this terminal.")
@click.option(
    "--baud",
    type=click.IntRange(50, 4_000_000),
    default=115_200,
    show_default=True,
    help="The speed of that port.",
)
@click.argument("command", nargs=-1)
def main(config: Path, port: str | None, baud: int, command: tuple[str, ...]) -> None:
    """Ask a running daemon what it sees. With no COMMAND, give a prompt; `help` lists the commands."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # it times a new model as the daemon would run it
    atexit.register(gc.freeze)  # walking every object at the exit is a tenth of a short command's time
    words = list(command)
    if words and set(words) <= set(dispatch.HELP_WORDS):
        click.echo(click.get_current_context().get_help())
        return
    with reported():
        state_dir = Path() if dispatch.name_in(words) in NEED_NO_CONFIG else _state_dir(config)
        pin_guard = PinGuard(state_dir, time.monotonic())
        new_session = partial(Session, config_path=config, state_dir=state_dir, pin_guard=pin_guard)
        worked = _run_on_port(port, baud, new_session, words) if port else _run_here(new_session, words)
        sys.exit(0 if worked else 1)


def _state_dir(config: Path) -> Path:
    if not config.is_file():
        raise UserError(f"{config}: there is no such file; give the daemon's config with --config")
    return state_dir_of(config)


def _run_here(new_session: NewSession, command: list[str]) -> bool:
    """Run the command on standard input and output, or give a prompt if there is none."""
    session = new_session(Terminal(0, 1, 2), interactive=not command)
    reads_keys = not command or dispatch.name_in(command) in ASK_QUESTIONS
    with _cbreak_mode() if reads_keys else nullcontext(), suppress(EOFError):
        if command:
            return dispatch.run(session, command)
        dispatch.prompt(session)
    return not command  # the end of the input ends a prompt, and makes a command fail


def _run_on_port(path: str, baud: int, new_session: NewSession, command: list[str]) -> bool:
    """Run the command on a serial port. With none, give a prompt for good, through every quit and unplug."""
    opened = False
    while True:
        try:
            with open_port(path, baud, timeout_s=0) as port:
                opened = True
                terminal = Terminal(port.fileno(), port.fileno(), is_serial=True)
                session = new_session(terminal, interactive=True)
                if command:
                    return dispatch.run(session, command)
                while True:
                    dispatch.prompt(session)
        except (OSError, EOFError) as error:
            if command or not opened:
                raise UserError(str(error) or f"{path} was lost; check the cable") from None
            time.sleep(REOPEN_S)


@contextmanager
def _cbreak_mode() -> Iterator[None]:
    """Make the terminal pass on each key as it is pressed, with no echo."""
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
