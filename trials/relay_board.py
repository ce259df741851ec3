"""A simulated Modbus relay board. It has its own supply, so its coils outlive the daemon and the gateway."""

import os
import select
import struct
import threading
import time
from contextlib import contextmanager, suppress
from typing import NamedTuple

from firmware_bridge.simulated.modbus import with_crc

REQUEST_BYTES = 8
READ_COILS, WRITE_COIL = 1, 5

DEVICE = """
[devices.board]
driver = "modbus"
port = "{port}"
timeout_s = 1   # the trial that plays the board may have to wait for a core
"""


class Change(NamedTuple):
    at: float  # by this machine's monotonic clock
    coil: int
    on: bool


class RelayBoard:
    def __init__(self):
        self.energised, self.history = frozenset(), []
        self._descriptor, self._heard, self._lock = None, b"", threading.Lock()

    @contextmanager
    def plugged_into(self, descriptor):
        """Answers on a pseudo-terminal or a socket."""
        self._descriptor, self._heard, unplugged = descriptor, b"", threading.Event()

        def serve():
            while not unplugged.is_set() and self.catch_up():
                select.select([descriptor], [], [], 0.1)

        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        try:
            yield self
        finally:
            unplugged.set()
            thread.join()
            self.catch_up()

    def catch_up(self):
        """Obeys all that was sent so far, as by a daemon that has just died. False once the far end has gone."""
        with self._lock, suppress(ConnectionError):
            while select.select([self._descriptor], [], [], 0)[0]:
                if not (data := os.read(self._descriptor, 4096)):
                    return False
                self._hear(data)
            return True
        return False

    def was_on(self, coil, at):
        return next((c.on for c in reversed(self.history) if c.coil == coil and c.at <= at), False)

    def _hear(self, data):
        for byte in data:
            request = self._heard = (self._heard + bytes([byte]))[-REQUEST_BYTES:]
            if len(request) == REQUEST_BYTES and request == with_crc(request[:6]):
                reply = self._reply(*struct.unpack(">BHH", request[1:6]))
                os.write(self._descriptor, with_crc(request[:1] + reply))

    def _reply(self, function, address, argument):
        if function == WRITE_COIL:
            if (on := argument == 0xFF00) != (address in self.energised):
                self.history.append(Change(time.monotonic(), address, on))
                self.energised ^= {address}
            return struct.pack(">BHH", function, address, argument)
        if function == READ_COILS:
            bits = sum((address + offset in self.energised) << offset for offset in range(argument))
            size = (argument + 7) // 8
            return bytes([function, size]) + bits.to_bytes(size, "little")
        return bytes([function | 0x80, 1])  # illegal function
