"""Ways of measuring that several benchmarks share. Those of a process need Linux."""

import os
import time
from pathlib import Path

import numpy as np


def best_seconds(batches, rounds):
    """Call the functions in turn, `rounds` times over, and return each one's shortest time.

    Each should make a batch of calls. `edge.timing` reads the clock around every call, which would
    show in a call of a few microseconds.
    """
    seconds = np.empty((rounds, len(batches)))
    for row in seconds:
        for column, batch in enumerate(batches):
            start = time.perf_counter()
            batch()
            row[column] = time.perf_counter() - start
    return seconds.min(axis=0)


def resident_mb(pid):
    """Return a process's resident memory."""
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def open_files(pid):
    """Return how many descriptors a process has open."""
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))
