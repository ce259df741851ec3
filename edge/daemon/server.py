"""The console's socket. File permissions decide who may use it."""

import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from edge.control import MAX_REQUEST_BYTES, SOCKET_NAME, Request, Snapshot, socket_address
from edge.limited import decode_json
from edge.worker import Worker

MAX_CLIENTS = 64
CLIENT_TIMEOUT_S = 2.0
PATIENCE_S = 30.0  # for a slot to come free, when there are MAX_CLIENTS


class ConsoleServer:
    """Reads one request from each client and sends the reply, on a thread for that client."""

    def __init__(self, state_dir: Path) -> None:
        self.worker = Worker("console server", self._run, PATIENCE_S)
        self._path = state_dir / SOCKET_NAME
        self._free_slots = threading.Semaphore(MAX_CLIENTS)
        self._path.unlink(missing_ok=True)
        self._listener = socket.socket(socket.AF_UNIX)
        with socket_address(state_dir) as address:
            self._listener.bind(address)
        self._path.chmod(0o660)
        self._listener.listen(MAX_CLIENTS)

    def start(self, answer: Callable[[Request], Snapshot]) -> None:
        """Begin to accept clients. `answer` is called in the thread of each."""
        self._answer = answer
        self.worker.start()

    def close(self) -> None:
        """Remove the socket, so that a console can tell that no daemon runs."""
        with suppress(OSError):
            self._path.unlink()

    def _run(self) -> None:
        while self._free_slots.acquire():
            try:
                self.worker.note_idle()
                client, _ = self._listener.accept()
                self.worker.note_progress()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()
            except (OSError, RuntimeError):  # out of descriptors or threads, for now
                self._free_slots.release()
                time.sleep(CLIENT_TIMEOUT_S)

    def _serve(self, client: socket.socket) -> None:
        try:
            with client, suppress(OSError, ValueError, msgspec.DecodeError):
                client.settimeout(CLIENT_TIMEOUT_S)
                request = decode_json(client.recv(MAX_REQUEST_BYTES), Request)
                client.sendall(msgspec.json.encode(self._answer(request)) + b"\n")
        finally:
            self._free_slots.release()
