"""Changing the model in the field. The checks run here, so that they cost the daemon nothing."""

import io
import logging
import time
from contextlib import suppress
from pathlib import Path

import xmodem

from edge.client import DaemonDown
from edge.config.acceptance import is_refused, poor_text
from edge.config.gateway import Config, read_config
from edge.config.model import bind
from edge.console.access import write_lock
from edge.console.session import Session
from edge.console.terminal import CTRL_C, CTRL_D, Cancelled, Terminal
from edge.control import Request
from edge.errors import DamagedModel, UserError, at
from edge.files import write_atomically
from edge.model.base import Model
from edge.model.loading import MAX_MODEL_BYTES, decode_model, read_model_bytes
from edge.model.summary import short_checksum
from edge.timing import median_call_s

MODEL_MODE = 0o664  # the service must be able to read it, whoever installs it
XMODEM_PADDING = b"\x1a"
STALL_S = 10.0


def install(session: Session, file: str) -> None:
    """Install a model from a file on the gateway."""
    session.refuse_on_port("This port cannot name files. Use: model receive")
    with at(file):
        _install(session, read_model_bytes(Path(file)))


def rollback(session: Session) -> None:
    """Install the previous model. The one that it replaces is kept, so a second rollback undoes the first."""
    if not session.folder.previous_model.exists():
        raise UserError("There is no earlier model to go back to.")
    with at(session.folder.previous_model):
        _install(session, read_model_bytes(session.folder.previous_model))


def receive(session: Session) -> None:
    """Install a model that is sent over the serial port by XMODEM."""
    if not session.terminal.is_serial:
        raise UserError("XMODEM needs edge-console --port. Here, use: model install FILE")
    session.terminal.show(["Send the model by XMODEM now. Ctrl-X twice cancels."])
    logging.getLogger("xmodem.XMODEM").disabled = True
    received = io.BytesIO()
    line = _XmodemLine(session.terminal, received)
    modem = xmodem.XMODEM(line.read, line.write)
    try:
        size = modem.recv(received, retry=20, timeout=3, quiet=True)
    except UserError:
        modem.abort()
        raise
    finally:
        # Let the sender finish, and take none of its bytes for a command.
        while session.terminal.read_bytes(1024, 0.5):
            pass
    if not size:
        raise UserError("No model arrived, so nothing changed.")
    _install(session, _unpadded(received.getvalue()))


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
        if self._received.tell() > MAX_MODEL_BYTES:
            raise UserError(f"A model is at most {MAX_MODEL_BYTES >> 20} MB.")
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
    bare = data.rstrip(XMODEM_PADDING)
    for extra in range(4):
        with suppress(DamagedModel):
            decode_model(bare + XMODEM_PADDING * extra)
            return bare + XMODEM_PADDING * extra
    return bare


def _install(session: Session, data: bytes) -> None:
    """Check a model, put it in place of the configured one, and have the daemon load it."""
    with write_lock(session.folder):
        config = read_config(session.config_path)
        settings = config.settings.model
        if settings is None:
            raise UserError(
                f"{session.config_path} has no [model]; add one that says which classes warn and alarm"
            )
        model = decode_model(data)
        if model.card.forecast:
            raise UserError(
                "it is a forecast, and only a classifier is installed this way; name it under [forecast], and reload"
            )
        bind(model, settings, config)
        milliseconds = _latency_within_budget_ms(model, config)
        with suppress(DaemonDown):  # [model] may change, since a new model can need other labels or inputs
            edited = config.edited_since(session.ask().config)
            session.refuse_edits([key for key in edited if key != "model"])
        lines = _replace_and_reload(session, config, config.path.parent / settings.path, data, model.checksum)
        if poor := poor_text(model, config):
            lines.append(poor)
        session.terminal.show(
            [f"Installed model {short_checksum(model)}, {milliseconds:.2g} ms a row.", *lines]
        )


def _replace_and_reload(
    session: Session, config: Config, path: Path, data: bytes, checksum: str
) -> list[str]:
    """Write the model's file, and return the lines to show. If the daemon refuses it, put the old one back."""
    files = {}
    old = None
    with suppress(DamagedModel):  # a damaged or refused model must not push out the last good one
        old = read_model_bytes(path)
        old_model = decode_model(old)
        if old_model.checksum != checksum and not is_refused(old_model, config):
            files[session.folder.previous_model] = old
    files[path] = data
    session.folder.path.mkdir(parents=True, exist_ok=True)
    write_atomically(files, MODEL_MODE)
    try:
        verdict = session.ask(Request("reload")).verdict
    except DaemonDown:
        return ["The daemon does not answer. It will use this model when it starts."]
    except UserError:
        if old:
            write_atomically({path: old}, MODEL_MODE)
        raise
    return [f"State: {verdict.headline()}", "The daemon is using it."]


def _latency_within_budget_ms(model: Model, config: Config) -> float:
    """Time the model, and raise UserError if it is too slow."""
    slowest_row = model.envelope.ceiling + 1  # outside its training range
    milliseconds = 1000 * median_call_s(model.classify, slowest_row)
    budget_ms = config.settings.latency_budget_ms
    if milliseconds > budget_ms:
        raise UserError(
            f"it takes {milliseconds:.3g} ms here, and the budget is {budget_ms:g} ms; "
            "export it with a smaller --max-vectors"
        )
    return milliseconds
