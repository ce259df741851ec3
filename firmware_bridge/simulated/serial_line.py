"""Simulated serial devices, and their cable: a pseudo-terminal that real pyserial can open."""

import os
import select
import threading
import time
import tty
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import cast

from firmware_bridge.serial_device import READ_TIMEOUT_S, Port, SerialDevice
from firmware_bridge.serial_port import open_port
from firmware_bridge.simulated.simulator import Scene, Simulator

PERIOD_S = 0.25


class SerialSimulator(Simulator):
    """A simulated serial device. Override `hear` if it answers requests, and `speak` if it sends unasked."""

    def hear(self, data: bytes) -> bytes:
        """Take bytes that were sent to any device on the line, and return the reply, if any."""
        return b""

    def speak(self) -> bytes:
        """Return what the device sends unasked. It is called four times a second."""
        return b""

    @classmethod
    @contextmanager
    def open(cls, scenes: Sequence[Scene]) -> Iterator[Port]:
        devices = [(scene, cls(scene.device, scene.values)) for scene in scenes]
        baud = cast(SerialDevice, scenes[0].device).baud
        with _cable(devices) as path, open_port(path, baud, READ_TIMEOUT_S) as port:
            yield port


@contextmanager
def _cable(devices: list[tuple[Scene, SerialSimulator]]) -> Iterator[str]:
    """Yield the port's path. An unplugged device is silent, and with all unplugged the port is gone."""
    if not any(scene.plugged() for scene, _ in devices):
        raise OSError("the simulated cable is unplugged")
    far, near = os.openpty()
    tty.setraw(near)
    os.set_blocking(far, False)
    done = threading.Event()
    threading.Thread(target=_serve, args=(far, devices, done), name="simulated line", daemon=True).start()
    try:
        yield os.ttyname(near)
    finally:
        done.set()
        os.close(near)


def _serve(far: int, devices: list[tuple[Scene, SerialSimulator]], done: threading.Event) -> None:
    speak_at = time.monotonic() + PERIOD_S
    while not done.is_set():
        plugged = [simulator for scene, simulator in devices if scene.plugged()]
        if not plugged:
            break
        with suppress(OSError):  # a real device does not wait for its reader
            if select.select([far], [], [], max(0, speak_at - time.monotonic()))[0]:
                heard = os.read(far, 4096)
                os.write(far, b"".join(simulator.hear(heard) for simulator in plugged))
            if time.monotonic() >= speak_at:
                speak_at = time.monotonic() + PERIOD_S
                os.write(far, b"".join(simulator.speak() for simulator in plugged))
    os.close(far)
