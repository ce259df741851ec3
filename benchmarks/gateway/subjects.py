"""The processes that are measured, each on a pseudo-terminal of its own, and the air that they are sent."""

import os
import random
import select
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.measure import resident_mb
from edge.client import ask
from edge.control import Request
from tests.support import CHANNELS, PATIENCE_S, SAFE, Cable, installed, write_config

HERE = Path(__file__).parent
NOISE = 0.005  # constant air would compress to nothing, and flatter every cache
TRIP = """
[devices.board]
driver = "gpio"
[outputs]
power = { device = "board", relay = 0, role = "trip" }
"""


def air_samples(count, around=SAFE):
    """Return `count` sets of simulated readings near `around`, the same on every run."""
    gauss = random.Random(0).gauss
    return [{name: round(value * gauss(1, NOISE), 3) for name, value in around.items()} for _ in range(count)]


def air_line(sample):
    """Return a set of readings as the `lines` driver takes it."""
    return ",".join(f"{name}={value}" for name, value in sample.items()).encode() + b"\n"


class Subject:
    """A process to measure. Entering starts it, and sends `air` until it logs its first class."""

    def __init__(self, folder, command, air=SAFE):
        self.folder = folder
        self._command = command
        self._air = air_line(air)

    def __enter__(self):
        self.cable = Cable(self.folder / "port")
        path = self.folder / "log"
        began = time.monotonic()
        with path.open("w") as log:
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log, cwd=HERE.parents[1])
        while "class " not in path.read_text():
            if self.process.poll() is not None or time.monotonic() - began > PATIENCE_S:
                self.__exit__()
                raise RuntimeError(f"{self._command} gave no verdict:\n{path.read_text()}")
            if select.select([], [self.cable.far], [], 0)[1]:
                self.send(self._air)
            time.sleep(0.01)
        self.start_s = time.monotonic() - began
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()
        self.cable.unplug()

    def send(self, data):
        os.write(self.cable.far, data)

    def snapshot(self):
        """Ask the daemon for its state, as the console does."""
        return ask(self.folder / "state", Request())

    def stamps(self, name="stamps"):
        """Return when it answered each frame, or the times in another file. It writes them as it exits."""
        return np.fromfile(self.folder / name)

    def cpu_s(self):
        """Return the CPU time of all its threads so far."""
        tasks = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9

    def megabytes(self):
        """Return its resident memory."""
        return resident_mb(self.process.pid)


def daemon(folder, model):
    """Return `edge-daemon run` as a subject."""
    folder.mkdir(exist_ok=True)
    return Subject(folder, [installed("edge-daemon"), "run", write_config(folder, model=model)])


def timed_daemon(folder, model, sync_delay_s=0, has_trip=False):
    """Return a subject that runs timed_daemon.py, with each sync delayed by `sync_delay_s`."""
    folder.mkdir(exist_ok=True)
    config = write_config(folder, model=model, rest=CHANNELS + TRIP if has_trip else CHANNELS)
    arguments = config, folder / "stamps", str(sync_delay_s)
    return Subject(folder, [sys.executable, "-m", "benchmarks.gateway.timed_daemon", *arguments])


def bare_loop(folder, model):
    """Return the peer in bare_loop.py as a subject."""
    folder.mkdir(exist_ok=True)
    arguments = folder / "port", model.with_suffix(".onnx"), folder / "stamps"
    return Subject(folder, [sys.executable, "-P", HERE / "bare_loop.py", *arguments])
