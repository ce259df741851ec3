"""Frozen sensors on two real mine logs, and unseen air on real drifting sensors, through `edge-train replay`.

python -m benchmarks.health DATA
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from edge import load_model
from edge.config.loaded import load_strictly
from tests.support import installed, run, write_config
from trainer.replay.run import replay
from trainer.replay.table_log import table_log
from trainer.tables.notices import Notices
from trainer.tables.options import ReadOptions

DAY_S = 86_400
FROZEN_METHANE = 0.4
STARTS = 6  # days of the log on which the head is made to freeze
# Every column that a sensor gave: its channel, unit and range. The longwall's last three have no stated unit.
COLOMBIA = {
    "Methane": ("ch4", "%vol", [0, 5]),
    "Oxygen": ("o2", "%vol", [0, 25]),
    "Carbon monoxide": ("co", "ppm", [0, 2000]),
    "Hydrogen sulfide": ("h2s", "ppm", [0, 200]),
    "T": ("temperature", "°C", [-20, 60]),
}
LONGWALL = {
    "MM116": ("ch4", "%vol", [0, 5]),
    "MM31": ("ch4_2", "%vol", [0, 5]),
    "AS038": ("air_speed", "m/s", [0, 10]),
    "PG072": ("pg072", "", [0, 10]),
    "PD": ("production", "", [0, 2]),
    "BA13": ("pressure", "", [900, 1200]),
}


def write_files(folder, log, columns, top='limits = "us"'):
    """Write a table whose index is its time, and a config for it. Return the paths of the config and the table."""
    table = log[list(columns)]
    table.columns = [f"{name} ({unit})" if unit else name for name, unit, _ in columns.values()]
    table.to_csv(folder / "log.csv", index_label="time")
    channels = [
        f'{name} = {{ device = "node", unit = "{unit}", range = {span} }}'
        for name, unit, span in columns.values()
    ]
    config = write_config(folder, top, rest="\n".join(["[channels]", *channels]), hold_s=60)
    return config, folder / "log.csv"


def summed_up(config, log):
    """Return the result that the summary of `edge-train replay` is made from."""
    loaded = load_strictly(config, allow_poor=True)
    return replay(table_log([log], [loaded.config], ReadOptions(), Notices()), [loaded]).runs[0]


def frozen_times(folder, log, columns):
    """Return the time of each row whose verdict has a frozen sensor."""
    files = write_files(folder, log, columns)
    lines = run("edge-train", "replay", *files, "--jsonl", check=True).stdout.splitlines()
    verdicts = list(map(json.loads, lines))
    assert len(verdicts) == len(log)
    times = [each["time"] for each in verdicts if any(cause["kind"] == "frozen" for cause in each["causes"])]
    # The summary passes over quiet rows, and must agree.
    assert bool(summed_up(*files).totals.frozen) == bool(times)
    return times


def check_frozen(data, folder):
    """Return whether the real logs give no warning, and a frozen head gives one within a day."""
    colombia = pd.read_csv(Path(data, "mine", "colombia_multigas_3min.csv"), index_col="Fecha")
    longwall = pd.read_csv(Path(data, "mine", "longwall_methane_30s.csv"))
    longwall.index *= 30
    met = True
    for name, log, columns in (("Colombia", colombia, COLOMBIA), ("Longwall", longwall, LONGWALL)):
        warned = len(frozen_times(folder, log, columns))
        print(
            f"{name}, {len(columns)} channels: {warned} of {len(log):,} rows have a health warning; target 0"
        )
        met &= not warned
    for day in range(STARTS):
        log = longwall.copy()
        log.loc[day * DAY_S :, "MM116"] = FROZEN_METHANE
        times = frozen_times(folder, log, LONGWALL)
        hours = (times[0] - day * DAY_S) / 3600 if times else float("inf")
        print(
            f"Longwall, with MM116 frozen at 0.4 % after {day} days: a warning after {hours:.2f} h; target 24"
        )
        met &= 0 < hours <= 24
    return met


def check_drift(data, folder):
    """Return whether the share of unseen air is higher in each later batch than in held-out early rows."""
    table = pd.read_csv(Path(data, "gas", "drift_raw_8_batches.csv.gz"))
    early = table[table["batch"] <= 3]
    held_out = early.sample(frac=0.2, random_state=0)
    early.drop(held_out.index).drop(columns="batch").to_csv(folder / "early.csv", index=False)
    export = [
        installed("edge-train"),
        "export",
        folder / "early.csv",
        "--label=label",
        "-o",
        folder / "drift",
    ]
    subprocess.run([*export, "--quiet"], check=True, capture_output=True)
    model = load_model(folder / "drift.lssvm")
    inputs = table.columns.drop(["batch", "label"])
    columns = {column: (name, "", [-1e7, 1e7]) for column, name in zip(inputs, model.channels, strict=True)}
    top = f'limits = "none"\n[model]\npath = "drift.lssvm"\nwarning = []\nalarm = ["{model.labels[0]}"]'

    print("| Rows | Accuracy | Outside the range | Unseen |\n|---|---|---|---|")
    later = {f"Batch {batch}": rows for batch, rows in table[table["batch"] > 3].groupby("batch")}
    shares = []
    for name, rows in ({"Batches 1 to 3, held out": held_out} | later).items():
        log = rows.set_index(pd.RangeIndex(len(rows)) * 60)  # so that each row is a sample
        unseen, _ = summed_up(*write_files(folder, log, columns, top)).player.unseen_air()
        assert unseen.samples == len(rows)
        classes, statuses = model.classify_rows(rows[inputs].to_numpy())
        right = (
            pd.Series([*model.labels, None])[classes % (len(model.labels) + 1)]
            == rows["label"].astype(str).to_numpy()
        )
        print(
            f"| {name} | {right.mean():.1%} | {(statuses > 0).mean():.1%} | {unseen.share:.1%} |", flush=True
        )
        shares.append(unseen.share)
    return shares[0] < min(shares[1:])


def main(data):
    with tempfile.TemporaryDirectory() as name:
        met = [check_frozen(data, Path(name)), check_drift(data, Path(name))]
    sys.exit(0 if all(met) else "a target is missed")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
