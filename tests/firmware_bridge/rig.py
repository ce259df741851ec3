"""A driver in the daemon's own reader, wired to its simulated device through a line that can go wrong."""

import os
import queue
import random
import select
import threading
import time
import tomllib
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

import msgspec

from edge.control import DeviceReport
from edge.daemon.lines import DeviceState, FrameArrived, LineWorker
from firmware_bridge.device import Attachment, BadFrame, DeviceFault
from firmware_bridge.readings import Quality, SuspectReading
from firmware_bridge.registry import driver_class, simulator_class
from firmware_bridge.relays import Relays
from firmware_bridge.serial_device import SerialDevice
from firmware_bridge.simulated.i2c_bus import SimulatedBus, no_acknowledge
from tests.support import PATIENCE_S, Cable

SAMPLES = {
    path.stem: tomllib.loads(path.read_text())
    for path in sorted(Path(__file__).with_name("samples").glob("*"))
}
NOISE = random.Random(0)
SPOILERS = {
    "silence": lambda data: b"",
    "garbage": lambda data: NOISE.randbytes(len(data)),
    "stuck low": lambda data: bytes(len(data)),
    "stuck high": lambda data: b"\xff" * len(data),
}


def talking(*attachments):
    """Open the real transport of these devices, and yield their driver's messages."""
    device = attachments[0].device
    with device.open() as transport:
        yield from device.talk(transport, list(attachments))


def connected(device):
    return talking(Attachment(device, Relays(), units={"ch4": frozenset()}))


def frame_of(message):
    """Return what a message means for the fields: a fault makes them offline, and a bad frame changes none."""
    if isinstance(message, DeviceFault):
        return dict.fromkeys(message.fields, Quality.OFFLINE)
    return {} if isinstance(message, BadFrame) else message.frame


def simulator(device, values=dict):
    return simulator_class(device.driver)(device, values)


def on_bus(chip, plugged=lambda: True):
    """Return the messages of the driver that a simulated chip was made for."""
    device = chip.device
    return device.talk(SimulatedBus(device.address, chip, plugged), [Attachment(device, Relays())])


class Rig:
    """Set `trouble` to a spoiler's name, "split", "unplug" or None."""

    def __init__(self, sample, folder, trouble):
        kind = driver_class(sample["device"]["driver"])
        self.values = sample["values"]
        self.trouble = trouble
        self.events = queue.SimpleQueue()
        self._done = threading.Event()
        if issubclass(kind, SerialDevice):
            device = msgspec.convert(sample["device"] | {"port": str(folder / "port")}, kind)
            threading.Thread(target=self._serve, args=(device, Cable(folder / "port")), daemon=True).start()
            open_line = device.open
        else:
            device = msgspec.convert(sample["device"] | {"period_s": 0.02}, kind)
            self._chip = simulator(device, lambda: self.values)
            bus = SimulatedBus(device.address, self, lambda: self.trouble != "unplug")
            open_line = partial(nullcontext, bus)
        self.state = DeviceState(
            Attachment(device, Relays(), units=dict.fromkeys(self.values, frozenset())),
            {f: f for f in self.values},
            DeviceReport("", "", ""),
        )
        self.reader = LineWorker([self.state], open_line, self.events.put)
        self.reader.worker.start()

    def close(self):
        self.reader.stop([], 0)
        self._done.set()

    def numbers(self, seconds, enough=lambda found: False):
        """Return the latest number for each field, heard within so long."""
        found = {}
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not enough(found):
            with suppress(queue.Empty):
                if isinstance(event := self.events.get(timeout=0.05), FrameArrived):
                    found |= {
                        field: v
                        for field, v in event.readings.items()
                        if not isinstance(v, Quality | SuspectReading)
                    }
        return found

    def every_field(self):
        return self.numbers(PATIENCE_S, lambda found: found.keys() == self.values.keys())

    def write(self, data):
        if self.trouble == "silence":
            raise no_acknowledge()
        self._chip.write(data)

    def read(self, length):
        return SPOILERS.get(self.trouble, bytes)(self._chip.read(length))

    def _serve(self, device, cable):
        simulated = simulator(device, lambda: self.values)
        while not self._done.wait(0.01):
            if self.trouble == "unplug":
                cable.unplug()
                continue
            if not cable.path.is_symlink():
                cable.plug()
            asked = select.select([cable.far], [], [], 0.06)[0]
            data = simulated.hear(os.read(cable.far, 4096)) if asked else simulated.speak()
            data = SPOILERS.get(self.trouble, bytes)(data)
            pieces = [bytes([byte]) for byte in data] if self.trouble == "split" else [data]
            for piece in pieces:
                os.write(cable.far, piece)
                time.sleep(0.002)
        cable.unplug()
