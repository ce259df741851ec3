"""The real edge-daemon, noting for each frame when the outputs were next switched.

python -m benchmarks.gateway.timed_daemon CONFIG STAMPS SYNC_DELAY_S
"""

import os
import sys
import time
from array import array
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as edge-daemon does, before numpy loads

from edge.daemon.boards import Boards
from edge.daemon.cli import main as edge_daemon
from edge.daemon.lines import FrameArrived
from edge.daemon.loop import DecidingLoop
from edge.journal.writer import Journal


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
        switch(boards, verdict)
        stamps.extend([time.monotonic()] * len(waiting))
        waiting.clear()

    DecidingLoop._handle = counted_handle
    Boards.switch = timed_switch
    return stamps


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
    edge_daemon(["run", config], standalone_mode=False)
    Path(stamps_path).write_bytes(stamps.tobytes())


if __name__ == "__main__":
    main(*sys.argv[1:])
