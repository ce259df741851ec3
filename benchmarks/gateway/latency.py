"""From just before a frame's write to the output call, on the monotonic clock that processes share."""

import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext

import numpy as np

from benchmarks.gateway import subjects
from benchmarks.gateway.card import write_history
from benchmarks.gateway.row import Row
from benchmarks.gateway.subjects import air_line, air_samples
from tests.support import installed

FRAMES = 10_000
PAUSE_S = 0.0012  # after each write; the two take turns, so that other load falls on both
SYNC_DELAY_S = 0.2
HISTORY_S = 4 * 3600
SETTLE_S = 0.5
CONSOLE_NICE = "5"  # firedamp.service puts the daemon this far ahead of a login shell


@contextmanager
def exporting(config):
    """Run one export after another meanwhile. Each also makes the daemon write to the slow disk."""
    console = ["nice", "-n", CONSOLE_NICE, installed("edge-console"), "--config", config]
    command = [*console, "export", "readings"]
    done = threading.Event()

    def export():
        while not done.is_set():
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)

    with ThreadPoolExecutor() as pool:
        exports = pool.submit(export)
        try:
            yield
        finally:
            done.set()
        exports.result()


def milliseconds(daemon, peer, load):
    """Send the frames under `load`, and yield each frame's time in the daemon, and then in the peer."""
    lines = list(map(air_line, air_samples(FRAMES)))
    sent = {daemon: [], peer: []}
    with daemon, peer:
        time.sleep(SETTLE_S)
        with load:
            for line in lines:
                for subject, times in sent.items():
                    times.append(time.monotonic())
                    subject.send(line)
                    time.sleep(PAUSE_S)
        time.sleep(SETTLE_S)
    for subject, times in sent.items():
        answered = subject.stamps()
        answered = answered[answered > times[0]]
        assert len(answered) == FRAMES, f"{subject.folder.name} answered {len(answered)} frames of {FRAMES}"
        yield 1000 * (answered - times)


def row(what, target_ms, ours, peer):
    """Return a row with the median, p99 and worst of each side's times."""
    spreads = ("{:.2f} / {:.2f} / {:.1f} ms".format(*np.percentile(ms, [50, 99, 100])) for ms in (ours, peer))
    return Row(what, *spreads, f"p99 ≤ {target_ms} ms", np.percentile(ours, 99) <= target_ms)


def rows(folder, model):
    """Yield the latency of a quiet daemon, and of one with a busy console and a slow disk."""
    peer = subjects.bare_loop(folder / "peer", model)
    quiet = subjects.timed_daemon(folder / "quiet", model, 0)
    what = f"Frame to output call, {FRAMES:,} frames: median / p99 / worst"
    yield row(what, 1, *milliseconds(quiet, peer, nullcontext()))

    busy = subjects.timed_daemon(folder / "busy", model, SYNC_DELAY_S)
    config = busy.folder / "gateway.toml"
    write_history(config, HISTORY_S)
    what = f"The same, with the console exporting and a simulated {1000 * SYNC_DELAY_S:g} ms sync"
    yield row(what, 2, *milliseconds(busy, peer, exporting(config)))
