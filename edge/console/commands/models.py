"""Changing the model in the field. The checks run here, so that they cost the daemon nothing."""

import io
import logging
import time
from contextlib import suppress
from pathlib import Path

import xmodem

from edge.config.gateway import read_config
from edge.config.model import bind
from edge.console.client import DaemonDown
from edge.console.pin import write_lock
from edge.console.session import Session
from edge.console.terminal import CTRL_C, CTRL_D, Terminal
from edge.control import Request
from edge.errors import DamagedModel, UserError, at
from edge.files import write_atomically
from edge.model.base import Model
from edge.model.loading import MAX_MODEL_BYTES, decode_model, read_model_bytes
from edge.timing import median_call_s

MODEL_MODE = 0o664  # the service must be able to read it, whoever installs it
XMODEM_PADDING = b"\x1a"
STALL_S = 10.0


def install(session: Session, file: str) -> None:
    session.refuse_on_port("This port cannot name files. Use: model receive")
    with at(file):
        _swap_in(session, read_model_bytes(Path(file)))


def rollback(session: Session) -> None:
    """The model that it replaces becomes the previous one, so a second rollback undoes the first."""
    if not session.folder.previous_model.exists():
        raise UserError("There is no earlier model to go back to.")
    with at(session.folder.previous_model):
        _swap_in(session, read_model_bytes(session.folder.previous_model))


def receive(session: Session) -> None:
    if not session.terminal.is_serial:
        raise UserError("XMODEM needs edge-console --port. Here, use: model install FILE")
    session.terminal.show(["Send the model by XMODEM now. Ctrl-X twice cancels."])
    logging.getLogger("xmodem.XMODEM").disabled = True
    terminal, received = session.terminal, io.BytesIO()
    modem = xmodem.XMODEM(_Line(terminal, received).read, lambda data, timeout=1: terminal.write_bytes(data))
    try:
        size = modem.recv(received, retry=20, timeout=3, quiet=True)
    except UserError:
        modem.abort()
        raise
    finally:
        while terminal.read_bytes(
            1024, 0.5
        ):  # let the sender finish, and take none of its bytes for a command
            pass
    if not size:
        raise UserError("No model arrived, so nothing changed.")
    _swap_in(session, _unpadded(received.getvalue()))


class _Line:
    """Inside a block, xmodem takes Ctrl-X for data, and then retries for minutes."""

    def __init__(self, terminal: Terminal, received: io.BytesIO) -> None:
        self._terminal, self._received = terminal, received
        self._tail, self._heard_at, self._begun = b"", time.monotonic(), False

    def read(self, count: int, timeout: float = 1) -> bytes | None:
        if self._received.tell() > MAX_MODEL_BYTES:
            raise UserError(f"A model is at most {MAX_MODEL_BYTES >> 20} MB.")
        self._begun |= count > 1  # only a block is read in bulk
        if data := self._terminal.read_bytes(count, timeout):
            self._tail, self._heard_at = (self._tail + data)[-2:], time.monotonic()
        # A block may hold any bytes, so there Ctrl-X counts only if silence follows it.
        if (len(data) < count and self._tail == xmodem.CAN * 2) or (
            not self._begun and {CTRL_C, CTRL_D} & set(data)
        ):
            raise UserError("Cancelled. Nothing changed.")
        if self._begun and time.monotonic() - self._heard_at >= STALL_S:
            raise UserError("The sender went quiet, so nothing changed. Send the model again.")
        return data or None


def _unpadded(data: bytes) -> bytes:
    """XMODEM fills its last block, and a checksum may itself end in the filling byte."""
    bare = data.rstrip(XMODEM_PADDING)
    for extra in range(4):
        with suppress(DamagedModel):
            decode_model(bare + XMODEM_PADDING * extra)
            return bare + XMODEM_PADDING * extra
    return bare


def _swap_in(session: Session, data: bytes) -> None:
    with write_lock(session.folder):
        _check_and_swap(session, data)


def _check_and_swap(session: Session, data: bytes) -> None:
    config = read_config(session.config_path)
    if (keys := config.settings.model) is None:
        raise UserError(
            f"{session.config_path} has no [model]; add one that says which classes warn and alarm"
        )
    model, path = decode_model(data), config.path.parent / keys.path
    if model.card.forecast:
        raise UserError(
            "it is a forecast, and only a classifier is installed this way; name it under [forecast], and reload"
        )
    bind(model, keys, config)
    if (milliseconds := _latency_ms(model)) > config.settings.latency_budget_ms:
        raise UserError(
            f"it takes {milliseconds:.3g} ms here, and the budget is {config.settings.latency_budget_ms:g} ms; "
            "export it with a smaller --max-vectors"
        )
    with suppress(DaemonDown):  # [model] may change, since a new model can need other labels or inputs
        session.refuse_edits([key for key in config.edited_since(session.ask().config) if key != "model"])
    files, old = {path: data}, None
    with suppress(DamagedModel):  # a damaged model must not push out the last good one
        if decode_model(old := read_model_bytes(path)).checksum != model.checksum:
            files = {session.folder.previous_model: old, **files}
    session.state_dir.mkdir(parents=True, exist_ok=True)
    write_atomically(files, MODEL_MODE)
    try:
        lines = [f"State: {session.ask(Request('reload')).verdict.headline()}", "The daemon is using it."]
    except DaemonDown:
        lines = ["The daemon does not answer. It will use this model when it starts."]
    except UserError:
        if old:
            write_atomically({path: old}, MODEL_MODE)
        raise
    session.terminal.show([f"Installed model {model.checksum[:16]}, {milliseconds:.2g} ms a row.", *lines])


def _latency_ms(model: Model) -> float:
    """Time the model on its slowest kind of row, which is one outside its training range."""
    return 1000 * median_call_s(model.classify, model.envelope.ceiling + 1)
