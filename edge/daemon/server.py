"""The console's socket. File permissions decide who may use it."""

import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from edge.link import SOCKET_NAME, Request, Snapshot, socket_address

MAX_CLIENTS = 64
CLIENT_TIMEOUT_S = 2.0
MAX_REQUEST_BYTES = 4096


class ConsoleServer(threading.Thread):
    def __init__(self, state_dir: Path, answer: Callable[[Request], Snapshot]) -> None:
        super().__init__(name="console server", daemon=True)
        self._path, self._answer = state_dir / SOCKET_NAME, answer
        self._places = threading.Semaphore(MAX_CLIENTS)
        self._path.unlink(missing_ok=True)
        self._listener = socket.socket(socket.AF_UNIX)
        with socket_address(state_dir) as address:
            self._listener.bind(address)
        self._path.chmod(0o660)
        self._listener.listen(MAX_CLIENTS)

    def close(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    def run(self) -> None:
        while self._places.acquire():
            try:
                threading.Thread(target=self._serve, args=self._listener.accept()[:1], daemon=True).start()
            except (OSError, RuntimeError):  # out of descriptors or threads, for now
                self._places.release()
                time.sleep(CLIENT_TIMEOUT_S)

    def _serve(self, client: socket.socket) -> None:
        try:
            with client, suppress(OSError, ValueError, msgspec.DecodeError):
                client.settimeout(CLIENT_TIMEOUT_S)
                request = msgspec.json.decode(client.recv(MAX_REQUEST_BYTES), type=Request)
                client.sendall(msgspec.json.encode(self._answer(request)) + b"\n")
        finally:
            self._places.release()
