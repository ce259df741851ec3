"""The real edge-daemon, noting for each frame when the outputs were next switched, and when a trip was released.

python -m benchmarks.gateway.timed_daemon CONFIG STAMPS SYNC_DELAY_S
"""

import os
import sys
import tempfile
import time
from array import array
from contextlib import nullcontext
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as edge-daemon does, before numpy loads

from edge.daemon.boards import Boards
from edge.daemon.cli import main as edge_daemon
from edge.daemon.lines import FrameArrived
from edge.daemon.loop import DecidingLoop
from edge.journal.writer import Journal
from firmware_bridge.drivers.gpio import Gpio


def time_the_outputs():
    """Patch the daemon, and return the array that will get the time of each frame's output call."""
    stamps = array("d")
    waiting = []
    handle = DecidingLoop._handle
    switch = Boards.switch

    def counted_handle(loop, mail):
        if isinstance(mail, FrameArrived):
            waiting.append(mail)
        handle(loop, mail)

    def timed_switch(boards, verdict):
        cuts_power = switch(boards, verdict)
        stamps.extend([time.monotonic()] * len(waiting))
        waiting.clear()
        return cuts_power

    DecidingLoop._handle = counted_handle
    Boards.switch = timed_switch
    return stamps


class TimedLines:
    """Simulated GPIO lines, which note the time of each release."""

    def __init__(self):
        self.releases = array("d")
        self._levels = {}

    def read(self, numbers):
        return {number: self._levels.get(number, False) for number in numbers}

    def write(self, number, energised):
        if not energised:
            self.releases.append(time.monotonic())
        self._levels[number] = energised


def slow_the_disk(delay_s):
    """Delay every sync. A sleep lets other threads run, as a real sync does."""
    fsync = os.fsync
    write = Journal.write

    def slow_fsync(descriptor):
        time.sleep(delay_s)
        fsync(descriptor)

    def slow_write(journal, events, batches, serial):  # SQLite syncs from C
        time.sleep(delay_s if events or batches else 0)
        write(journal, events, batches, serial)

    os.fsync = os.fdatasync = slow_fsync
    Journal.write = slow_write


def main(config, stamps_path, delay_s):
    stamps = time_the_outputs()
    if float(delay_s):
        slow_the_disk(float(delay_s))
    lines = TimedLines()
    Gpio.open = lambda _: nullcontext(lines)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as runtime:
        os.environ["RUNTIME_DIRECTORY"] = runtime  # as under systemd, so that the spare state is written too
        edge_daemon(["run", config], standalone_mode=False)
    Path(stamps_path).with_name("releases").write_bytes(lines.releases.tobytes())
    Path(stamps_path).write_bytes(stamps.tobytes())


if __name__ == "__main__":
    main(*sys.argv[1:])
