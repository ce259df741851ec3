"""Each command beside the shortest script that does its job, as the CPU time of the whole process. Linux only.

python -m benchmarks.commands

The scripts are told the columns and check nothing. The logs, the journal and the table of classes are simulated.
"""

import compileall
import os
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from sklearn.datasets import make_classification

from benchmarks.journal import CONSOLE, PLAIN_SCRIPT, ROOT, measure, write_journal
from benchmarks.replay import DAY_S, PEAK, QUICK, write_log
from benchmarks.tables import PANDAS
from tests.support import EXAMPLES, GAS_OPTIONS, GAS_TABLE, SAFE, RunningDaemon, export

ROUNDS = 3
SLOW_S = 1.0  # a pair that takes longer is timed once

DAEMON = "from edge.daemon.cli import main; main()"
PROMPT = f"""
import os
keys, typed = os.pipe()
os.write(typed, b"status\\nsensors\\nwhy\\nevents\\n" * 25 + b"quit\\n")
os.dup2(keys, 0)
{CONSOLE}
"""
BARE = "import click, msgspec"
LOAD = "import sys, edge; edge.load_model(sys.argv[1])"
SESSION = "import sys, onnxruntime; onnxruntime.InferenceSession(sys.argv[1])"
GRID_SEARCH = """
import sys, numpy as np, pandas as pd
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
*inputs, label = (table := pd.read_csv(sys.argv[1])).columns
grid = {"C": np.logspace(-1, 3, 3), "gamma": np.logspace(-2, 1, 4)}
model = make_pipeline(MinMaxScaler(), GridSearchCV(SVC(), grid, cv=2))
"""
FIT = GRID_SEARCH + "model.fit(table[inputs], table[label]).predict(table[inputs])"
FIT_AND_SCORE = FIT + "; cross_val_predict(model, table[inputs], table[label], cv=3)"
ESTIMATOR = """
import sys, pandas as pd
from trainer import SwarmLSSVM
*inputs, label = (table := pd.read_csv(sys.argv[1])).columns
SwarmLSSVM().fit(table[inputs], table[label]).predict(table[inputs])
"""
BOOSTING = """
import sys, pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
log = pd.read_csv(sys.argv[1], index_col=0)
highest = log["ch4 (%vol)"].rolling(180).max().shift(-180).dropna()
HistGradientBoostingRegressor().fit(log[: len(highest)], highest)
"""
THRESHOLD = """
import sys, pandas as pd
log = pd.concat(pd.read_csv(path, parse_dates=[0]) for path in sys.argv[1:])
print(log["time"][log["ch4 (%vol)"].ge(1).astype(int).diff() != 0])
"""
READINGS = """
import csv, json, sqlite3, sys, zlib
from datetime import UTC, datetime
output = csv.writer(sys.stdout)
for text, rows in sqlite3.connect(sys.argv[1]).execute("SELECT summary, rows FROM batches"):
    summary = json.loads(text)
    for uptime_s, *cells in map(json.loads, zlib.decompress(rows).splitlines()):
        time = datetime.fromtimestamp(summary["time"] + uptime_s - summary["uptime_s"], UTC)
        output.writerow([time.isoformat(), *cells])
"""
EVENTS = "import sqlite3, sys; print(sqlite3.connect(sys.argv[1]).execute('SELECT * FROM events').fetchall())"


class Case(NamedTuple):
    """A program and its peer, each as Python's source and its arguments."""

    name: str
    ours: list
    peer_name: str
    peer: list


def training_cases(folder):
    table = folder / "classes.csv"
    rows, labels = make_classification(200, 8, n_informative=5, n_classes=3, random_state=0)
    pd.DataFrame(rows).add_prefix("x").assign(label=labels).to_csv(table, index=False)
    log = write_log(folder / "hours.csv", 0.2, PEAK)
    output = ["-o", folder / "trained", "--quiet", "--jobs=1"]
    compare = [QUICK, "compare", table, "--label=label", "--search=pso,grid", "--seeds=1", "--quiet"]
    forecast = [QUICK, "forecast", log, "--target=ch4", "--horizon=3min", "--limit=1", "--quiet", "--jobs=1"]
    scored = "A scored grid search", [FIT_AND_SCORE, table]
    return [
        Case("`edge-train --help`", [QUICK, "--help"], "Importing click and msgspec", [BARE]),
        Case("`export`, 200 rows", [QUICK, "export", table, "--label=label", *output], *scored),
        Case("`compare`, two searches", compare, *scored),
        Case("`SwarmLSSVM`, fit and predict", [ESTIMATOR, table], "A grid search", [FIT, table]),
        Case(
            "`forecast`, 17,280 rows",
            [*forecast, "-o", folder / "ahead"],
            "Gradient boosting",
            [BOOSTING, log],
        ),
    ]


def model_cases(folder, config):
    model = folder / "mine.lssvm"
    session = "Opening it in onnxruntime", [SESSION, model.with_suffix(".onnx")]
    cases = [
        Case("`load_model`", [LOAD, model], *session),
        Case("`inspect`", [QUICK, "inspect", model], *session),
        Case("`edge-daemon check`", [DAEMON, "check", config], *session),
    ]
    for rows in (100, DAY_S):
        log = write_log(folder / f"{rows}.csv", rows / DAY_S, PEAK)
        script = [PANDAS, model, log, " ".join(SAFE)]
        cases.append(Case(f"`predict`, {rows:,} rows", [QUICK, "predict", model, log], "pandas", script))
    day = pd.read_csv(log)
    hours = [folder / f"hour-{hour}.csv" for hour in range(24)]
    for hour, path in enumerate(hours):
        day[hour * 3600 : (hour + 1) * 3600].to_csv(path, index=False)
    for name, logs in (("a day", [log]), ("a day in 24 files", hours)):
        replay = [QUICK, "replay", config, *logs]
        cases.append(Case(f"`replay`, {name}", replay, "A threshold in pandas", [THRESHOLD, *logs]))
    return cases


def console_cases(folder, config):
    write_journal(folder / "day", 1, channels=6)
    journal = folder / "day" / "journal.db"
    console = [CONSOLE, "--config", folder / "day" / "gateway.toml"]
    bare = "Importing click and msgspec", [BARE]
    scripts = {
        "events 1d": [EVENTS, journal],
        "history 1d": [PLAIN_SCRIPT, journal, "history"],
        "export trends 1d": [PLAIN_SCRIPT, journal, "export"],
        "export readings 1d": [READINGS, journal],
    }
    return [
        Case("`edge-console status`", [CONSOLE, "--config", config, "status"], *bare),
        Case("100 commands at its prompt", [PROMPT, "--config", config], *bare),
        *(Case(f"`{words}`", [*console, *words.split()], "sqlite3", peer) for words, peer in scripts.items()),
    ]


def print_row(case):
    ours, theirs = [], []
    for _ in range(ROUNDS):  # in turn, so that a busy spell slows both
        ours.append(measure(ROOT, *case.ours)[0])
        theirs.append(measure(ROOT, *case.peer)[0])
        if ours[0] + theirs[0] > SLOW_S:
            break
    seconds, peer_s = min(ours), min(theirs)
    print(f"| {case.name} | {seconds:.2f} | {case.peer_name} | {peer_s:.2f} | {seconds / peer_s:.1f} |")


def main():
    os.environ.pop("PYTHONUNBUFFERED", None)  # with it, a script makes a system call for each line
    for package in ("edge", "firmware_bridge", "trainer"):
        compileall.compile_dir(ROOT / package, quiet=1)  # as an install does
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        export(GAS_TABLE, folder / "mine", *GAS_OPTIONS)
        config = Path(shutil.copy(EXAMPLES / "gateway.toml", folder))
        print("| Command | Seconds | Its peer | Seconds | Ratio |\n|---|---|---|---|---|")
        for case in [*training_cases(folder), *model_cases(folder, config)]:
            print_row(case)
        daemon = RunningDaemon(config, "--simulate")
        try:
            daemon.until("ok")
            for case in console_cases(folder, config):
                print_row(case)
        finally:
            daemon.kill()


if __name__ == "__main__":
    main()
