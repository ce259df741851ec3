"""A simulated serial cable: a pseudo-terminal that real pyserial can open."""

import os
import select
import threading
import time
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from firmware_bridge.device import Attachment
from firmware_bridge.serial_device import SerialDevice

PERIOD_S = 0.25


@contextmanager
def simulated_line(attachments: list[Attachment]) -> Iterator[str]:
    """Yield the port's path. An unplugged device is silent, and with all unplugged the port is gone."""
    ends = [
        (m.scene, m.device.far_end(m.scene.values))
        for m in attachments
        if m.scene and isinstance(m.device, SerialDevice)
    ]
    if not any(scene.plugged() for scene, _ in ends):
        raise OSError("the simulated cable is unplugged")
    far, near = os.openpty()
    tty.setraw(near)
    os.set_blocking(far, False)
    done = threading.Event()

    def serve() -> None:
        speak_at = time.monotonic() + PERIOD_S
        while not done.is_set() and (plugged := [end for scene, end in ends if scene.plugged()]):
            with suppress(OSError):  # a real device does not wait for its reader
                if select.select([far], [], [], max(0, speak_at - time.monotonic()))[0]:
                    heard = os.read(far, 4096)
                    os.write(far, b"".join(end.hear(heard) for end in plugged))
                if time.monotonic() >= speak_at:
                    speak_at = time.monotonic() + PERIOD_S
                    os.write(far, b"".join(end.speak() for end in plugged))
        os.close(far)

    threading.Thread(target=serve, name="simulated line", daemon=True).start()
    try:
        yield os.ttyname(near)
    finally:
        done.set()
        os.close(near)
