"""Commands that change the model in the field."""

import io
import logging
import time
from contextlib import suppress
from pathlib import Path

import xmodem

import edge.deploy.install
from edge.console.editor import CTRL_C, CTRL_D
from edge.console.session import Session
from edge.console.terminal import Cancelled, Terminal
from edge.deploy import intake
from edge.errors import DamagedModel, UserError, at
from edge.model.loading import MAX_MODEL_BYTES, decode_model
from edge.update_report import Stage
from edge.updates.signed_file import PADDING, is_signed

STALL_S = 10.0


def install(session: Session, file: str) -> None:
    """Install a model from a file on the gateway. rollback undoes it.

    On a serial port, use model receive.
    """
    session.refuse_on_port("This port cannot name files. Use: model receive")
    _take_file(session, file, "live")


def shadow(session: Session, file: str) -> None:
    """Run a candidate beside the live model. It moves no relay.

    model shadow off removes it. On a serial port, use model receive shadow.
    """
    if file.lower() == "off":
        session.terminal.show(edge.deploy.install.remove_candidate(session.config_path, session.by))
        return
    session.refuse_on_port("This port cannot name files. Use: model receive shadow")
    _take_file(session, file, "shadow")


def promote(session: Session) -> None:
    """Make the candidate the live model. rollback undoes it."""
    session.terminal.show(edge.deploy.install.promote(session.config_path, session.by))


def rollback(session: Session) -> None:
    """Swap the live model with the one before it."""
    session.terminal.show(edge.deploy.install.rollback(session.config_path, session.by))


def receive(session: Session, stage: str = "live") -> None:
    """Install a model that you send over the serial port by XMODEM.

    With shadow, it becomes the candidate, and the live model stays.
    """
    if stage.lower() not in ("live", "shadow"):
        raise UserError("Type it as: model receive [shadow]")
    if not session.terminal.is_serial:
        raise UserError("XMODEM needs edge-console --port. Here, use: model install FILE")
    session.terminal.show(["Send the model by XMODEM now. Ctrl-X twice cancels."])
    logging.getLogger("xmodem.XMODEM").disabled = True
    received = io.BytesIO()
    line = _XmodemLine(session.terminal, received)
    modem = xmodem.XMODEM(line.read, line.write)
    try:
        size = modem.recv(received, retry=20, timeout=3, quiet=True)
    except UserError as error:
        modem.abort()
        if isinstance(error, _TooLarge):
            raise intake.refused_at_console(session.config_path, str(error), session.by) from None
        raise
    finally:
        # Let the sender finish, and take none of its bytes for a command.
        while session.terminal.read_bytes(1024, 0.5):
            pass
    if not size:
        raise UserError("No model arrived, so nothing changed.")
    data = received.getvalue()
    # A gateway that takes only signed models must parse no other.
    if not (is_signed(data) or intake.takes_only_signed(session.config_path)):
        data = _unpadded(data)
    furthest: Stage = "live" if stage.lower() == "live" else "shadow"
    session.terminal.show(intake.take_at_console(session.config_path, data, furthest, session.by))


def _take_file(session: Session, file: str, stage: Stage) -> None:
    with at(file):
        session.terminal.show(intake.take_file(session.config_path, Path(file), stage, session.by))


class _TooLarge(UserError):
    """More was sent than any model can be."""


class _XmodemLine:
    """The serial port for xmodem, which ends a transfer that is cancelled, stalled or too large.

    Inside a block, xmodem itself takes Ctrl-X for data, and then retries for minutes.
    """

    def __init__(self, terminal: Terminal, received: io.BytesIO) -> None:
        self._terminal = terminal
        self._received = received
        self._last_two_bytes = b""
        self._heard_at = time.monotonic()
        self._begun = False

    def read(self, count: int, timeout: float = 1) -> bytes | None:
        if self._received.tell() > intake.MAX_FILE_BYTES:
            raise _TooLarge(f"A model is at most {MAX_MODEL_BYTES >> 20} MB.")
        if count > 1:  # only a block is read in bulk
            self._begun = True
        data = self._terminal.read_bytes(count, timeout)
        if data:
            self._last_two_bytes = (self._last_two_bytes + data)[-2:]
            self._heard_at = time.monotonic()
        # A block may hold any bytes, so there Ctrl-X counts only if silence follows it.
        if len(data) < count and self._last_two_bytes == xmodem.CAN * 2:
            raise Cancelled
        if not self._begun and (CTRL_C in data or CTRL_D in data):
            raise Cancelled
        if self._begun and time.monotonic() - self._heard_at >= STALL_S:
            raise UserError("The sender went quiet, so nothing changed. Send the model again.")
        return data or None

    def write(self, data: bytes, timeout: float = 1) -> int:
        return self._terminal.write_bytes(data)


def _unpadded(data: bytes) -> bytes:
    """Remove the bytes that fill XMODEM's last block. The model's checksum may itself end in some."""
    bare = data.rstrip(PADDING)
    for extra in range(4):
        with suppress(DamagedModel):
            decode_model(bare + PADDING * extra)
            return bare + PADDING * extra
    return bare
