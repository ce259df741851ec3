"""A simulated sensor node, and a simulated Modbus relay board with a watchdog relay, behind serial ports."""

import math
import struct
from contextlib import contextmanager
from functools import cache

from firmware_bridge.simulated.modbus import with_crc
from tests.simulation.scheduler import Condition, stop_if_killed

TRIP, SIREN, BEAT, LAMP = range(4)
WATCHDOG_S = 3.0
REPLY_S = 0.02
CLEAN_AIR = {"ch4": 0.3, "spare": 0.3, "co": 2, "rh": 60}

cached_with_crc = cache(with_crc)


class Port:
    """The part of pyserial that the drivers use."""

    port = "simulated"
    baudrate = 9600
    is_open = True

    def __init__(self, scheduler, timeout, on_write):
        self.timeout = timeout
        self.lost = False
        self._data = b""
        self._arrived = Condition(scheduler)
        self._on_write = on_write

    @property
    def in_waiting(self):
        return len(self._data)

    def deliver(self, data):
        self._data += data
        self._arrived.notify_all()

    def read(self, size):
        self._arrived.wait_for(lambda: len(self._data) >= size or self.lost, self.timeout)
        self._require_a_cable()
        data = self._data[:size]
        self._data = self._data[size:]
        return data

    def read_waiting(self):
        data = self.read(1)
        return data + self.read(self.in_waiting)

    def write(self, data):
        self._require_a_cable()
        self._on_write(self, data)

    def reset_input_buffer(self):
        self._data = b""

    def _require_a_cable(self):
        stop_if_killed()
        if self.lost:
            raise OSError("the simulated port was lost")

    open = close = reset_output_buffer = lambda self: None


class Line:
    """A serial line with one device. `mode` is "ok", "unplugged" or one of the device's own troubles."""

    def __init__(self, scheduler):
        self.mode = "ok"
        self._scheduler = scheduler
        self._port = None

    def set_mode(self, mode):
        self.mode = mode
        if mode == "unplugged" and self._port:
            self._port.lost = True
            self._port.deliver(b"")

    @contextmanager
    def opened(self, timeout_s):
        if self.mode == "unplugged" or self._port:
            raise OSError("the simulated port is absent, or in use")
        self._port = Port(self._scheduler, timeout_s, self._hear)
        try:
            yield self._port
        finally:
            self._port = None

    def _hear(self, port, data):
        raise AssertionError("nothing is ever written to this device")


class Node(Line):
    """Prints numbered lines, or is "silent". It has a spare methane head, for a reload to change to."""

    def __init__(self, scheduler):
        super().__init__(scheduler)
        self.air = dict(CLEAN_AIR)
        self.next_changes = []
        self.sent = []  # by number: when, and what

    def speak_every(self, period_s):
        while True:
            self._scheduler.wait(period_s)
            self.speak(self.next_changes.pop(0) if self.next_changes else {})

    def speak(self, changes):
        if self.mode == "ok" and self._port:
            values = self.air | changes
            fields = "".join(f",{name}={value}" for name, value in values.items())
            self._port.deliver(f"\nn={len(self.sent)}{fields}\n".encode())
            self.sent.append((self._scheduler.now, values))


class Board(Line):
    """Its cable can be "cut", or cut behind an adapter that "echoes". It can be "mute", or have its trip "stuck"."""

    def __init__(self, scheduler, adapter_echoes, on_change):
        super().__init__(scheduler)
        self.coils = [False] * 8
        self.edge_at = -math.inf
        self.losses = []  # for the next exchanges: "request" or "reply"
        self.lost_at = []
        self._adapter_echoes = adapter_echoes
        self._on_change = on_change

    def watchdog_is_closed(self):
        return self._scheduler.now - self.edge_at < WATCHDOG_S

    def lose_power(self):
        for coil in range(len(self.coils)):
            self._set(coil, False, commanded=False)

    def _hear(self, port, request):
        if self._adapter_echoes or self.mode == "echoes":
            port.deliver(request)
        if self.mode in ("cut", "echoes"):
            return
        loss = self.losses.pop(0) if self.losses else None
        if loss:
            self.lost_at.append(self._scheduler.now)
        if loss == "request":
            return
        unit, function, address, argument = struct.unpack(">BBHH", request[:6])
        if function == 5:
            if not (self.mode == "stuck" and address == TRIP):
                self._set(address, argument == 0xFF00, commanded=True)
            reply = request
        else:
            bits = sum(on << place for place, on in enumerate(self.coils[address : address + argument]))
            reply = cached_with_crc(bytes([unit, function, 1, bits]))
        if not loss and self.mode != "mute":
            self._scheduler.wait(REPLY_S)
            port.deliver(reply)

    def _set(self, coil, on, commanded):
        if self.coils[coil] != on:
            closes = coil == BEAT and commanded and not self.watchdog_is_closed()
            self.coils[coil] = on
            if coil == BEAT and commanded:
                self.edge_at = self._scheduler.now
            if coil == TRIP or closes:
                self._on_change(coil, on, commanded)
