"""Replay's speed on a simulated month and year, and its verdicts on two real logs. Linux only.

python -m benchmarks.replay DATA [SHARE_OF_A_MONTH]
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks.journal import ROOT, measure
from tests.support import GAS_OPTIONS, GAS_TABLE, SAFE, run, write_config

DAY_S = 86_400
PEAK = 1.5  # %vol of methane, which passes every limit
UNITS = {"h2s": "ppm", "temperature": "°C", "wind_speed": "m/s", "ch4": "%vol", "co": "ppm", "o2": "%vol"}
QUICK = "from trainer.cli import main; main()"
ROW_BY_ROW = f"""
import functools, trainer.replay.run as run
run.replay = functools.partial(run.replay, row_by_row=True)
{QUICK}
"""
COLOMBIA_CHANNELS = """[channels]
ch4 = { device = "node", unit = "%vol", range = [0, 5] }
o2 = { device = "node", unit = "%vol", range = [0, 25] }
co = { device = "node", unit = "ppm", range = [0, 2000] }
h2s = { device = "node", unit = "ppm", range = [0, 200] }
"""
# The ranges are wide, so that only the bands for a mine's air can call a reading implausible.
WIDE = {"%vol": [0, 100], "ppm": [0, 50_000], "°C": [-100, 200], "m/s": [-100, 100]}
REAL_LOGS = {
    "colombia_multigas_3min.csv": {
        "Methane": ("ch4", "%vol"),
        "Oxygen": ("o2", "%vol"),
        "Carbon monoxide": ("co", "ppm"),
        "Hydrogen sulfide": ("h2s", "ppm"),
        "T": ("temperature", "°C"),
    },
    "longwall_methane_30s.csv": {
        "MM116": ("ch4", "%vol"),
        "MM31": ("ch4_2", "%vol"),
        "AS038": ("wind", "m/s"),
    },
}


def check_plausibility(data, folder):
    """Return whether no reading of the real logs is called implausible."""
    implausible = 0
    for name, columns in REAL_LOGS.items():
        table = pd.read_csv(Path(data, "mine", name))[list(columns)]
        table.columns = [f"{channel} ({unit})" for channel, unit in columns.values()]
        table.to_csv(folder / name, index_label="time")
        channels = (
            f'{channel} = {{ device = "node", unit = "{unit}", range = {WIDE[unit]} }}'
            for channel, unit in columns.values()
        )
        config = write_config(folder, rest="\n".join(["[channels]", *channels]))
        verdicts = run(
            "edge-train", "replay", config, folder / name, "--jsonl", check=True
        ).stdout.splitlines()
        qualities = Counter(c["quality"] for line in verdicts for c in json.loads(line)["channels"].values())
        print(f"{name}: {dict(qualities)}")
        implausible += qualities["implausible"]
    return not implausible


def check_colombia(data, folder):
    """Return whether every row with much methane alarms, and no impossible CO value is a good reading."""
    log = Path(data, "mine", "colombia_multigas_3min.csv")
    config = write_config(folder, 'limits = "us"', rest=COLOMBIA_CHANNELS, hold_s=5)
    units = ["--unit=ch4=%vol", "--unit=o2=%vol", "--unit=co=ppm", "--unit=h2s=ppm"]
    done = run("edge-train", "replay", config, log, *units, "--jsonl", check=True)
    verdicts = pd.json_normalize(map(json.loads, done.stdout.splitlines()))
    table = pd.read_csv(log)
    assert len(verdicts) == len(table)
    alarms = (verdicts["state"] == "alarm") & verdicts["channels.ch4.alarm"]
    gassy = table["Methane"] >= 1.5
    co = table["Carbon monoxide"]
    impossible = (co < 0) | (co >= 1999)
    good = verdicts["channels.co.quality"] == "good"
    print(f"Colombia: {alarms[gassy].sum()} of {gassy.sum()} rows with methane at 1.5 % or more are alarms;")
    print(f"{good[impossible].sum()} of {impossible.sum()} negative or clipped CO values are good readings")
    return alarms[gassy].all() and not good[impossible].any()


def write_log(path, days, peak):
    """Write a simulated log of noisy air at 1 Hz. Every six hours, methane rises by `peak` for some minutes."""
    random = np.random.default_rng(0)
    rows = round(days * DAY_S)
    with path.open("wb") as file:
        for first in range(0, rows, DAY_S):
            seconds = np.arange(first, min(first + DAY_S, rows))
            air = {name: random.normal(value, value / 100, len(seconds)) for name, value in SAFE.items()}
            air["ch4"] += peak * np.exp(-(((seconds % (DAY_S / 4) - DAY_S / 8) / 600) ** 2))
            columns = {"time": np.datetime64("2025-01-01") + seconds.astype("timedelta64[s]")}
            columns |= {f"{name} ({UNITS[name]})": values.round(3) for name, values in air.items()}
            csv.write_csv(pa.table(columns), file, csv.WriteOptions(include_header=not first))
    return path


def time_a_month(folder, config, days):
    """Print the whole process's cost both ways, and return whether passing over quiet air met its targets."""
    met = True
    for name, peak, target in (("quiet air", 0, 20), ("a peak every six hours", PEAK, 5)):
        log = write_log(folder / "month.csv", days, peak)
        seconds, megabytes = measure(ROOT, QUICK, "replay", config, log, rounds=2)
        rival_s, _ = measure(ROOT, ROW_BY_ROW, "replay", config, log)
        print(
            f"{days:g} days of {name}: {seconds:.1f} s of CPU and {megabytes:.0f} MB; row by row {rival_s:.0f} s; "
            f"{rival_s / seconds:.1f} times as fast, for a target of {target}"
        )
        met &= rival_s / seconds >= target
    return met


def time_a_year(folder, config, days):
    """Print what twelve months cost beside one, and return whether that is linear, and under 1 GB."""
    costs = []
    for months in (1, 12):
        log = write_log(folder / "long.csv", months * days, PEAK)
        seconds, megabytes = measure(ROOT, QUICK, "replay", config, log, "-o", folder / "page")
        print(
            f"{months * days:g} days with peaks, and the page: {seconds:.1f} s of CPU and {megabytes:.0f} MB"
        )
        costs.append(seconds / months)
    return costs[1] <= 1.2 * costs[0] and megabytes < 1000


def main(data, share="1"):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        met = [check_colombia(data, folder), check_plausibility(data, folder)]
        run("edge-train", "export", GAS_TABLE, *GAS_OPTIONS, "-o", folder / "mine", check=True)
        config = write_config(folder, model="mine.lssvm", hold_s=5)
        days = 30 * float(share)
        met += [time_a_month(folder, config, days), time_a_year(folder, config, days)]
    sys.exit(0 if all(met) else "a target is missed")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
