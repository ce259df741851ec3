"""From just before a frame's write to the output call, on the monotonic clock that processes share.

Frames come at a sensor's pace, so each finds the processor's caches cold.
"""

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
from tests.support import SAFE, installed

FRAMES = 700
PAUSE_S = 0.01  # after each write; the two take turns, so that other load falls on both
ALARM = SAFE | {"ch4": 1.8}  # past the cut-off level, and outside the model's range
MEDIAN_TIMES = 1.1
BUSY_P90_TIMES = 30  # a frame that waited for the slow disk would take hundreds of times as long
CUTS = 100
FRAMES_A_CUT = 5  # the power comes back in between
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


def send(daemon, peer, samples, load=None):
    """Run the two, and send each the samples under `load`. Return when each was sent each frame."""
    sent = {daemon: [], peer: []}
    with daemon, peer:
        time.sleep(SETTLE_S)
        with load or nullcontext():
            for line in map(air_line, samples):
                for subject, times in sent.items():
                    times.append(time.monotonic())
                    subject.send(line)
                    time.sleep(PAUSE_S)
        time.sleep(SETTLE_S)
    return {subject: np.array(times) for subject, times in sent.items()}


def frame_ms(subject, sent):
    """Return the time from each frame to its output call."""
    answered = subject.stamps()
    answered = answered[answered > sent[0]]
    assert len(answered) == len(sent), f"{subject.folder.name} answered {len(answered)} frames of {len(sent)}"
    return 1000 * (answered - sent)


def row(what, ours, peer, percentile=50, most_times=None):
    """Return a row with the spread of each side's times, and the ratio of one percentile."""
    spreads = ("{:.2f} / {:.2f} / {:.2f} ms".format(*np.percentile(ms, [50, 90, 99])) for ms in (ours, peer))
    ratio = np.percentile(ours, percentile) / np.percentile(peer, percentile)
    name = "median" if percentile == 50 else f"p{percentile}"
    return Row.of_ratio(what, *spreads, ratio, most_times, name)


def steady_ms(daemon, peer, air, load=None):
    """Return each frame's time in the daemon, and in the peer."""
    sent = send(daemon, peer, air_samples(FRAMES, air), load)
    return [frame_ms(subject, times) for subject, times in sent.items()]


def cut_ms(daemon, peer):
    """Return the time from each alarm's first frame to the write that releases the trip, and the peer's time."""
    alarms = slice(FRAMES_A_CUT - 1, None, FRAMES_A_CUT)
    samples = air_samples(CUTS * FRAMES_A_CUT)
    samples[alarms] = air_samples(CUTS, ALARM)
    sent = send(daemon, peer, samples)
    began = sent[daemon][alarms]
    released = daemon.stamps("releases")
    released = released[released > began[0]]
    # On a busy machine the power may not be back before the next alarm, which then has nothing to cut.
    latest_alarm = began[np.searchsorted(began, released) - 1]
    return 1000 * (released - latest_alarm), frame_ms(peer, sent[peer])[alarms]


def rows(folder, model):
    """Yield the latency in safe air and in an alarm, of a power cut, and with a busy console and a slow disk."""
    peer = subjects.bare_loop(folder / "peer", model)
    times = steady_ms(subjects.timed_daemon(folder / "safe", model), peer, SAFE)
    yield row("Frame to output call in safe air: median / p90 / p99", *times, most_times=MEDIAN_TIMES)
    times = steady_ms(subjects.timed_daemon(folder / "alarm", model), peer, ALARM)
    yield row("The same in an alarm", *times, most_times=MEDIAN_TIMES)

    busy = subjects.timed_daemon(folder / "busy", model, SYNC_DELAY_S)
    config = busy.folder / "gateway.toml"
    write_history(config, HISTORY_S)
    what = f"The same in safe air, with the console exporting and a simulated {1000 * SYNC_DELAY_S:g} ms sync"
    yield row(what, *steady_ms(busy, peer, SAFE, exporting(config)), 90, BUSY_P90_TIMES)

    times = cut_ms(subjects.timed_daemon(folder / "cut", model, has_trip=True), peer)
    yield row("An alarm's first frame to the write of a simulated GPIO trip; the peer has no relay", *times)
