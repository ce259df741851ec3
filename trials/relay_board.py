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
COIL_ON = 0xFF00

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
        self.energised = frozenset()
        self.history = []
        self._descriptor = None
        self._last_bytes = b""
        self._lock = threading.Lock()

    @contextmanager
    def plugged_into(self, descriptor):
        """Answer requests on a pseudo-terminal or a socket, for the length of the `with` block."""
        self._descriptor = descriptor
        self._last_bytes = b""
        unplugged = threading.Event()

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
        """Obey all that was sent so far, as by a daemon that has just died. Return False if the far end has gone."""
        with self._lock, suppress(ConnectionError):
            while select.select([self._descriptor], [], [], 0)[0]:
                data = os.read(self._descriptor, 4096)
                if not data:
                    return False
                self._receive(data)
            return True
        return False

    def was_on(self, coil, at):
        """Return whether the coil was on at that moment."""
        for change in reversed(self.history):
            if change.coil == coil and change.at <= at:
                return change.on
        return False

    def _receive(self, data):
        for byte in data:
            request = self._last_bytes = (self._last_bytes + bytes([byte]))[-REQUEST_BYTES:]
            if len(request) == REQUEST_BYTES and request == with_crc(request[:6]):
                reply = self._reply(*struct.unpack(">BHH", request[1:6]))
                os.write(self._descriptor, with_crc(request[:1] + reply))

    def _reply(self, function, address, argument):
        if function == WRITE_COIL:
            on = argument == COIL_ON
            if on != (address in self.energised):
                self.history.append(Change(time.monotonic(), address, on))
                self.energised ^= {address}
            return struct.pack(">BHH", function, address, argument)
        if function == READ_COILS:
            bits = sum((address + offset in self.energised) << offset for offset in range(argument))
            size = (argument + 7) // 8
            return bytes([function, size]) + bits.to_bytes(size, "little")
        return bytes([function | 0x80, 1])  # illegal function
