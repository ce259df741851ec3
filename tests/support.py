"""Real parts for tests: the installed commands, pseudo-terminals and a running daemon."""

import csv
import io
import json
import os
import queue
import shutil
import subprocess
import sys
import threading
import time
import tty
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from trainer.cli import main as edge_train

EXAMPLES = Path(__file__).parents[1] / "examples"
GAS_TABLE = EXAMPLES / "gas_environment.csv"
GAS_OPTIONS = ["--label", "Safety status", "--levels", "1,2,3,4,5"]
PATIENCE_S = 30

# Rows 2 and 18 of the gas table, in the gateway's units. SAFE has fresh air's oxygen.
SIX_HEADERS = "ch4 (%),co (ppm),o2 (%),h2s (ppm),temperature (°C),wind_speed (m/s)"
SAFE = {"h2s": 5, "temperature": 21.5, "wind_speed": 1.87, "ch4": 0.25, "co": 1.8, "o2": 20.8}
BAD = {"h2s": 22.9, "temperature": 28.9, "wind_speed": 0.89, "ch4": 1.05, "co": 25, "o2": 18.1}

CHANNELS = """
[channels]
ch4 = { device = "node", unit = "%vol", range = [0, 100] }
co = { device = "node", unit = "ppm", range = [0, 2000] }
o2 = { device = "node", unit = "%vol", range = [0, 25] }
h2s = { device = "node", unit = "ppm", range = [0, 100] }
temperature = { device = "node", unit = "°C", range = [-20, 60] }
wind_speed = { device = "node", unit = "m/s", range = [0, 20] }
"""


def write_config(folder, top='limits = "cn"\nplace = "face"', model=None, device="", rest=CHANNELS, hold_s=0):
    """Write a gateway.toml with one `lines` device on the folder's `port`, and return its path."""
    section = ""
    if model:
        section = f'[model]\npath = "{model}"\nwarning = ["3", "4"]\nalarm = ["5"]\nhold_s = {hold_s}'
    path = folder / "gateway.toml"
    path.write_text(
        f'hold_s = {hold_s}\n{top}\n{section}\n[devices.node]\ndriver = "lines"\nport = "port"\n{device}\n{rest}',
        "utf-8",
    )
    return path


def train(*arguments):
    """Run edge-train in this process, which is quicker. A traceback fails the test."""
    return CliRunner().invoke(edge_train, list(map(str, arguments)), catch_exceptions=False)


def export(table, prefix, *options):
    """Export a model, and return the path of its .lssvm file."""
    result = train("export", table, "-o", prefix, *options)
    assert result.exit_code == 0, result.output
    return Path(f"{prefix}.lssvm")


def predictions(model, table, *options):
    """Return the class and the status that `predict` gives each row."""
    result = train("predict", model, table, *options)
    assert result.exit_code == 0, result.output
    return [(row["class"], row["status"]) for row in csv.DictReader(io.StringIO(result.stdout))]


def saved(folder, text, name="table.csv"):
    """Write the text to a file in the folder, and return its path."""
    (folder / name).write_text(text, "utf-8")
    return folder / name


def simulated_table(folder, rows, labels, names=None, name="simulated.csv"):
    """Write rows as a CSV file whose label column is `y`, and return its path."""
    names = names or [f"c{index}" for index in range(len(rows[0]))]
    header = ",".join([*names, "y"])
    lines = (",".join(map(str, [*row, label])) for row, label in zip(rows, labels, strict=True))
    return saved(folder, "\n".join([header, *lines]), name)


def summary(table, prefix, *options):
    """Export a model, and return what the command prints, by key."""
    result = train("export", table, "-o", prefix, *options)
    assert result.exit_code == 0, result.output
    lines = (line.partition(":") for line in result.stdout.splitlines())
    return {key: value.strip() for key, _, value in lines}


def installed(name):
    """Return the path of a command in this Python's environment."""
    return str(Path(sys.executable).with_name(name))


def run(name, *arguments, **options):
    """Run an installed command to its end, and capture its output."""
    command = [installed(name), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S, **options)


class Cable:
    """A pseudo-terminal behind a fixed name, as udev gives a USB adapter."""

    def __init__(self, path):
        self.path = path
        self.plug()

    def plug(self):
        self.far, self.near = os.openpty()
        tty.setraw(self.near)
        self.path.symlink_to(os.ttyname(self.near))

    def unplug(self):
        if self.path.is_symlink():
            self.path.unlink()
            os.close(self.far)
            os.close(self.near)

    def send(self, values):
        os.write(self.far, ",".join(f"{name}={value}" for name, value in values.items()).encode() + b"\n")


class RunningDaemon:
    """`edge-daemon run --jsonl` in a process of its own. A value of None in `env` removes that variable."""

    def __init__(self, config, *options, env=None):
        env = {name: value for name, value in (os.environ | (env or {})).items() if value is not None}
        self.config = config
        self.log = config.with_suffix(".log")
        with self.log.open("a") as log:
            command = [installed("edge-daemon"), "run", config, "--jsonl", *options]
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, env=env)
        self.verdicts = queue.SimpleQueue()
        threading.Thread(target=self._collect, daemon=True).start()

    def _collect(self):
        for line in self.process.stdout:
            self.verdicts.put(json.loads(line))

    def until(self, wanted, meanwhile=lambda: None):
        """Return the next verdict that is `wanted`, which is a state or a function of the verdict."""
        deadline = time.monotonic() + PATIENCE_S
        verdict = None
        while time.monotonic() < deadline:
            try:
                verdict = self.verdicts.get(timeout=0.1)
            except queue.Empty:
                meanwhile()
                continue
            if wanted(verdict) if callable(wanted) else verdict["state"] == wanted:
                return verdict
        raise AssertionError(f"never saw {wanted}; last: {verdict}\n{self.log.read_text()}")

    def console(self, *command, **options):
        return run("edge-console", "--config", self.config, *command, **options)

    def events(self, *kinds):
        """Return the journal's events of these kinds, or all of them."""
        found = map(json.loads, self.console("events", "--json").stdout.splitlines())
        return [event for event in found if event["kind"] in kinds or not kinds]

    def kill(self):
        self.process.kill()
        self.process.wait()


def feed(daemon, cable, wanted, **changes):
    """Send fresh air, with changes, until the daemon gives a verdict that is `wanted`."""
    return daemon.until(wanted, lambda: cable.send(SAFE | changes))


def program(name):
    """Return the name of an outside program. If it is missing, skip the test, except in CI."""
    if not shutil.which(name) and os.environ.get("CI") != "true":
        pytest.skip(f"{name} is not installed")
    return name


def worsened(card, count, seed):
    """Return random air in and past a model's range, and the same air with some channels nearer to danger."""
    random = np.random.default_rng(seed)
    low, high = np.array([(each.low, each.high) for each in card.inputs]).T
    sides = np.array([{"high": 1, "low": -1, None: 0}[each.danger] for each in card.inputs])
    before = low + (high - low) * random.uniform(-0.27, 1.27, (count, len(low)))
    steps = (high - low) * random.random(before.shape) ** 2 * (random.random(before.shape) < 0.3)
    return before, before + sides * steps
