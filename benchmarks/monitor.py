"""A step of the monitor, beside that of an earlier commit. It needs the project's git history.

python -m benchmarks.monitor [COMMIT]

A step takes one frame, with a new reading of every channel, and returns the whole verdict. It judges each reading,
applies the `cn` limits of a face, runs the model on the worst channel of each quantity, and decides a trip, a
sounder and a heartbeat. It reads no port and writes no journal. The air is simulated, at one frame a second.

Both monitors get the same config, frames and model files, which the earlier commit exports. Each runs in a process
of its own. A figure is the CPU time of the best of alternating rounds. The targets hold against 94b0660 only.
"""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
RELEASED = "94b0660"
FRAMES = 125  # in a round
ROUNDS = 40
NOISE = 0.03  # of a reading; a tenth of that for oxygen

# Each quantity's unit, range and usual reading.
QUANTITIES = {
    "ch4": ("%vol", [0, 5], 0.3),
    "co": ("ppm", [0, 2000], 3.0),
    "o2": ("%vol", [0, 25], 20.6),
    "h2s": ("ppm", [0, 100], 5.0),
    "temperature": ("°C", [-20, 60], 21.0),
    "wind_speed": ("m/s", [0, 10], 2.2),
}
CONFIG = """
limits = "cn"
place = "face"
[devices.node]
driver = "lines"
port = "port"
[devices.board]
driver = "pcf8574"
[outputs]
power = { device = "board", relay = 0, role = "trip" }
siren = { device = "board", relay = 1, role = "sounder" }
beat = { device = "board", relay = 3, role = "heartbeat" }
[model]
path = "mine.lssvm"
warning = ["3", "4"]
alarm = ["5"]
"""
DERIVED = """
[derived]
co_per_h2s = {{ formula = "ratio", of = ["co", "h2s"], limits = {{ warning = ">= 5" }} }}
coward = {{ formula = "coward", of = ["ch4", "o2"] }}
co_rise = {{ formula = "rate", of = ["co"], window_s = {window_s}, limits = {{ warning = ">= 500" }} }}
"""


class Case(NamedTuple):
    """One line of the table."""

    name: str
    channels: int = 6
    target: float | None = None  # how many times as fast
    methane: float | None = None  # on the first channel
    state: str = "ok"  # that both monitors must then be in
    tables: str = ""  # more of the config
    history: int = FRAMES  # frames before the first round
    devices: int = 1  # they take turns, and a frame has the channels of one


CASES = [
    Case("Usual air", 6, target=2),
    Case("Usual air", 32, target=2.5),
    Case("Usual air", 200, target=3),
    Case("Usual air, in frames of 8 channels", 200, devices=25),
    Case("Methane just below its limit", 6, methane=0.9),
    Case("Methane just below its limit", 200, methane=0.9),
    Case("A methane alarm", 6, methane=2.0, state="alarm"),
    Case("A methane alarm", 200, methane=2.0, state="alarm"),
    Case("A forecast 6 s ahead", tables='[forecast]\npath = "small.lssvm"'),
    Case("A forecast 10 min ahead", tables='[forecast]\npath = "large.lssvm"', history=2100),
    Case("Three derived channels, with a rate over 1 min", tables=DERIVED.format(window_s=60)),
    Case("Three derived channels, with a rate over 1 h", tables=DERIVED.format(window_s=3600), history=3700),
]


def unpack(commit, folder):
    """Put a commit's files in a folder, and return whether git has that commit."""
    archive = folder.with_suffix(".tar")
    try:
        subprocess.run(["git", "archive", "-o", archive, commit], cwd=ROOT, check=True, capture_output=True)
    except (FileNotFoundError, subprocess.CalledProcessError):
        return False
    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
    return True


def in_tree(tree):
    """Return the options that make a new Python process import from this tree."""
    return {"cwd": tree, "env": os.environ | {"PYTHONPATH": str(tree), "OMP_NUM_THREADS": "1"}, "text": True}


def export_models(tree, folder):
    """Write a classifier and two forecasts, with the trainer of this tree."""
    random = np.random.default_rng(0)
    seconds = np.arange(20_000)
    methane = 0.4 + 0.2 * np.sin(seconds / 300) + random.normal(0, 0.01, len(seconds))
    np.savetxt(folder / "log.csv", methane, "%.3f", header="ch4 (%vol)", comments="")
    forecast = ["forecast", folder / "log.csv", "--target=ch4", "--period=1s", "--limit=0.55"]
    forecast += ["--gamma=10", "--sigma2=4", "--max-vectors=64"]  # so that it needs no search
    commands = {
        "mine": [
            "export",
            "examples/gas_environment.csv",
            "--label=Safety status",
            "--levels=1,2,3,4,5",
            "--ignore=Number",
        ],
        "small": [*forecast, "--horizon=6s"],
        "large": [*forecast, "--horizon=10min"],
    }
    for name, arguments in commands.items():
        trainer = [sys.executable, "-c", "from trainer.cli import main; main()"]
        subprocess.run([*trainer, *arguments, "--quiet", "-o", folder / name], check=True, **in_tree(tree))


def channels_of(case):
    """Return each channel's quantity, by name. The quantities take turns."""
    quantities = np.resize(list(QUANTITIES), case.channels).tolist()
    return {f"{each}_{row}" if row >= len(QUANTITIES) else each: each for row, each in enumerate(quantities)}


def config_text(case):
    channels = channels_of(case)
    lines = [CONFIG, "[model.inputs]"]
    for quantity in QUANTITIES:
        names = [name for name in channels if channels[name] == quantity]
        lines.append(f"{quantity} = {{ worst_of = {names} }}")
    lines.append("[channels]")
    for name, quantity in channels.items():
        unit, span, _ = QUANTITIES[quantity]
        lines.append(
            f'{name} = {{ device = "node", quantity = "{quantity}", unit = "{unit}", range = {span} }}'
        )
    return "\n".join([*lines, case.tables])


def simulated_frames(case):
    """Return the frames of one round: noisy air, to three decimals."""
    random = np.random.default_rng(0)
    columns = {}
    for name, quantity in channels_of(case).items():
        _, _, usual = QUANTITIES[quantity]
        if name == "ch4" and case.methane:
            usual = case.methane
        noise = NOISE / 10 if quantity == "o2" else NOISE
        columns[name] = random.normal(usual, usual * noise, FRAMES).round(3).tolist()
    devices = np.reshape(list(columns), (case.devices, -1)).tolist()
    return [{name: columns[name][row] for name in devices[row % case.devices]} for row in range(FRAMES)]


@contextmanager
def monitor_process(tree):
    """Start a tree's monitor, and yield a function that sends it a request and returns the answer."""
    command = [sys.executable, "-P", ROOT / "benchmarks" / "monitor_steps.py"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **in_tree(tree)) as process:

        def ask(**request):
            print(json.dumps(request), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask


def microseconds(case, folder, monitors):
    """Return each monitor's time for a step."""
    config = folder / "gateway.toml"
    config.write_text(config_text(case), "utf-8")
    for ask in monitors:
        frames = simulated_frames(case)
        _, state = ask(config=str(config), frames=frames, period_s=1 / case.devices, history=case.history)
        assert state == case.state, f"{case.name} gives the state {state}"
    return np.min([[ask()[0] for ask in monitors] for _ in range(ROUNDS)], axis=0)


def main(commit=RELEASED):
    """Print the table, and return 1 if a target was missed or could not be judged."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        earlier = folder / "earlier"
        if not unpack(commit, earlier):
            print(
                f"The monitor was not timed: git has no commit {commit} here. Use a clone with its history."
            )
            return 1
        export_models(earlier, folder)
        print(f"| A step | Channels | Today, µs | {commit}, µs | Ratio | Target |")
        print("|---|---|---|---|---|---|")
        missed = False
        with monitor_process(ROOT) as todays, monitor_process(earlier) as earliers:
            for case in CASES:
                ours, peer = microseconds(case, folder, [todays, earliers])
                target = case.target if commit == RELEASED else None
                figures = f"{ours:.1f} | {peer:.1f} | {peer / ours:.2f}× | {f'{target}×' if target else ''}"
                print(f"| {case.name} | {case.channels} | {figures} |", flush=True)
                missed |= peer / ours < (target or 0)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
