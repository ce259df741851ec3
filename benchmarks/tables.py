"""The reader's speed on simulated logs: `predict` against a short pandas script, and each form of log. Linux only.

python -m benchmarks.tables
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.journal import ROOT, measure
from benchmarks.replay import DAY_S, QUICK, write_log
from tests.support import GAS_OPTIONS, GAS_TABLE, run
from trainer.tables.notices import Notices
from trainer.tables.options import Purpose, ReadOptions
from trainer.tables.read import read_blocks

TARGET = 1.3
# It checks nothing, and is told the columns and their units.
PANDAS = """
import sys, numpy as np, pandas as pd
from edge import load_model
from edge.model.card import STATUSES
model = load_model(sys.argv[1])
rows = pd.read_csv(sys.argv[2]).iloc[:, 1:].set_axis(sys.argv[3].split(), axis=1)
rows[["h2s", "co"]] /= 10_000
classes, statuses = model.classify_rows(rows)
answers = {"class": np.array([*model.labels, ""])[classes], "status": np.array(STATUSES)[statuses]}
pd.DataFrame(answers).to_csv(sys.stdout, index=False)
"""


def time_predict(folder):
    """Print the whole process's cost both ways, and return the ratio at 200,000 rows."""
    model = folder / "mine.lssvm"
    run("edge-train", "export", GAS_TABLE, *GAS_OPTIONS, "-o", folder / "mine", check=True)
    ratios = {}
    for rows in (200_000, 2_000_000):
        log = write_log(folder / "log.csv", rows / DAY_S, peak=1)
        names = " ".join(header.split()[0] for header in pd.read_csv(log, nrows=0).columns[1:])
        theirs = run("python", "-c", PANDAS, model, log, names, check=True).stdout
        assert run("edge-train", "predict", model, log, check=True).stdout == theirs
        seconds, megabytes = measure(ROOT, QUICK, "predict", model, log, rounds=5)
        rival_s, rival_mb = measure(ROOT, PANDAS, model, log, names, rounds=5)
        ratios[rows] = seconds / rival_s
        print(
            f"predict, {rows:,} rows: {seconds:.2f} s of CPU and {megabytes:.0f} MB; "
            f"pandas {rival_s:.2f} s and {rival_mb:.0f} MB; {ratios[rows]:.2f} times its time"
        )
    return ratios[200_000]


def write_folder(folder, log, rows, **options):
    """Write a log as files of so many rows."""
    folder.mkdir()
    for start in range(0, len(log), rows):
        log[start : start + rows].to_csv(folder / f"{start}.csv", index=False, **options)


def write_forms(folder):
    """Write six days of one log in several forms, and return each path with pandas' way to read it."""
    log = pd.read_csv(write_log(folder / "plain.csv", 6, peak=1), parse_dates=["time"])
    european = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M:%S"}
    european_log = log.assign(time=log["time"] + pd.Timedelta(days=12))
    european_log.to_csv(folder / "european.csv", index=False, **european)
    log.to_csv(folder / "zones.csv", index=False, date_format="%Y-%m-%dT%H:%M:%S.%f+08:00")
    log.to_csv(folder / "spaces.dat", index=False, sep="|", date_format="%Y-%m-%dT%H:%M:%S")
    (folder / "spaces.dat").write_text(
        (folder / "spaces.dat").read_text("utf-8").replace("|", "   "), "utf-8"
    )
    long = log[:DAY_S].melt("time", var_name="tag").sort_values("time", kind="stable")
    long.to_csv(folder / "long.csv", index=False)
    log.to_parquet(folder / "log.parquet")
    for name, rows in (("days", DAY_S), ("hours", 3600)):
        write_folder(folder / name, log, rows)
    write_folder(folder / "european hours", european_log[: 2 * DAY_S], 3600, **european)
    write_folder(folder / "minutes", log[: 200 * 60], 60)

    def csv(path, **options):
        return pd.read_csv(path, parse_dates=[0], **options)

    def each_file(path, **options):
        return [csv(file, **options) for file in path.iterdir()]

    return {
        "plain.csv": csv,
        "european.csv": lambda path: csv(path, **european),
        "zones.csv": csv,
        "spaces.dat": lambda path: csv(path, sep=r"\s+", header=None, skiprows=1),
        "long.csv": lambda path: csv(path).pivot(index="time", columns="tag", values="value"),
        "log.parquet": pd.read_parquet,
        "days": each_file,
        "hours": each_file,
        "european hours": lambda path: each_file(path, **european),
        "minutes": each_file,
    }


def read_all(path):
    for block in read_blocks([path], ReadOptions(), Purpose(as_log=True), Notices()):
        for column in block.columns[1:]:
            assert np.isfinite(block.numbers(column)).all()


def cpu_seconds(function, path):
    start = time.process_time()
    function(path)
    return time.process_time() - start


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ratio = time_predict(folder)
        for form, rival in write_forms(folder).items():
            rounds = [[cpu_seconds(each, folder / form) for each in (read_all, rival)] for _ in range(3)]
            seconds, rival_s = np.min(rounds, axis=0)
            print(
                f"{form}: {seconds:.2f} s; pandas, told the form, {rival_s:.2f} s; {seconds / rival_s:.2f} times"
            )
    sys.exit(0 if ratio <= TARGET else f"predict takes more than {TARGET} times the time of pandas")


if __name__ == "__main__":
    main()
