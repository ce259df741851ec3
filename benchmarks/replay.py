"""Replay's speed on a simulated month, and its verdicts on two real logs. Linux only.

python -m benchmarks.replay DATA [SHARE_OF_A_MONTH]
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from tests.support import GAS_OPTIONS, GAS_TABLE, SAFE, installed, run, write_config

DAY_S = 86_400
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
    config = write_config(folder, 'limits = "us"', device="stale_s = 200", rest=COLOMBIA_CHANNELS, hold_s=5)
    done = run("edge-train", "replay", config, log, "--jsonl", check=True)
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


def write_log(path, rows):
    """Write a log of noisy air in which methane rises past its limits every six hours."""
    random = np.random.default_rng(0)
    for first in range(0, rows, DAY_S // 4):
        seconds = np.arange(first, min(first + DAY_S // 4, rows))
        table = pd.DataFrame(
            {name: random.normal(value, value / 100, len(seconds)) for name, value in SAFE.items()}
        )
        table["ch4"] += 1.5 * np.exp(-(((seconds - first - DAY_S / 8) / 600) ** 2))
        table.insert(0, "time", np.datetime64("2025-01-01") + seconds.astype("timedelta64[s]"))
        table.round(dict.fromkeys(SAFE, 3)).to_csv(path, mode="a", header=not first, index=False)


def time_replay(folder, share):
    """Print what replaying a share of a month costs, and return whether a month would take five minutes at most."""
    rows = round(30 * DAY_S * share)
    write_log(folder / "month.csv", rows)
    run("edge-train", "export", GAS_TABLE, *GAS_OPTIONS, "-o", folder / "mine", check=True)
    config = write_config(folder, model="mine.lssvm", hold_s=5)
    command = [installed("edge-train"), "replay", config, folder / "month.csv", "-o", folder / "month"]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    cpu_s = usage.ru_utime + usage.ru_stime
    print(
        f"{rows:,} rows, six channels, a model and the page: {cpu_s:.0f} s of CPU, {cpu_s / rows * 1e6:.0f} µs a row,"
    )
    print(f"{usage.ru_maxrss / 1024:.0f} MB at most")
    return cpu_s <= 300 * share


def main(data, share="1"):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        met = [
            check_colombia(data, folder),
            check_plausibility(data, folder),
            time_replay(folder, float(share)),
        ]
    sys.exit(0 if all(met) else "a target is missed")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
