"""`edge-train export` on large tables: accuracy, time and memory, beside a tuned SVC. Linux only.

python -m benchmarks.large DATA_FOLDER [few] [raw] [zscored] [later] [simulated]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from edge import load_model
from tests.support import installed

SVC_GRID = {"svc__C": [1, 10, 100, 1000], "svc__gamma": [0.3, 1, 3, 10]}  # gamma is divided by the columns
SVC_TUNING_ROWS = 6000


def export(train, *options):
    """Run the real command, report and all, and return its model, its seconds and its peak gigabytes."""
    with tempfile.TemporaryDirectory() as folder:
        train.to_csv(f"{folder}/table.csv", index=False)
        command = [installed("edge-train"), "export", "table.csv", "--label", "label", "-o", "m", *options]
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"failed: {command}")
        seconds = time.perf_counter() - start
        return load_model(f"{folder}/m.lssvm"), seconds, usage.ru_maxrss * 1024 / 1e9


def tuned_svc_accuracy(train, test):
    """Return the test accuracy of an SVC that is tuned on a sample of the training rows, and fitted to all."""
    rows = train.drop(columns="label")
    labels = train["label"]
    grid = SVC_GRID | {"svc__gamma": [gamma / rows.shape[1] for gamma in SVC_GRID["svc__gamma"]]}
    search = GridSearchCV(
        make_pipeline(StandardScaler(), SVC(cache_size=2000)), grid, cv=3, n_jobs=2, refit=False
    )
    sample = train.sample(min(len(train), SVC_TUNING_ROWS), random_state=0).index
    search.fit(rows.loc[sample], labels.loc[sample])
    best = search.estimator.set_params(**search.best_params_)
    return best.fit(rows, labels).score(test.drop(columns="label"), test["label"])


def show(name, train, test, *options, peer=True):
    """Print one row of the results."""
    model, seconds, gigabytes = export(train, *options)
    classes, _ = model.classify_rows(test.drop(columns="label").to_numpy(float))
    right = np.array(model.labels)[classes] == test["label"].astype(str).to_numpy()
    answered = classes >= 0
    cells = [
        f"{len(train):,} / {len(test):,}",
        f"{len(model.machine.vectors):,}",
        f"{right[answered].mean():.2%}",
        f"{1 - answered.mean():.2%}",
        f"{(right & answered).mean():.2%}",
        f"{tuned_svc_accuracy(train, test):.2%}" if peer else "",
        f"{seconds:.0f}",
        f"{gigabytes:.2f}",
    ]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def simulated_array(rows, seed):
    """Simulate 16 metal-oxide sensors in two gases, humidity and heat. The label is whether the first is high."""
    sensors = np.random.default_rng(0)
    random = np.random.default_rng(seed)
    air = random.random((rows, 4))
    response = (air[:, :2] @ sensors.uniform(0.2, 2, (2, 16)) + 0.1) ** sensors.uniform(0.3, 0.9, 16)
    response *= np.exp(air[:, 2:] @ sensors.normal(0, 0.5, (2, 16)))
    table = pd.DataFrame(1000 * response * random.normal(1, 0.02, response.shape)).round(2).add_prefix("s")
    return table.assign(label=np.where(air[:, 0] > 0.5 + 0.2 * np.sin(9 * air[:, 1]), "high", "low"))


def main(folder, *parts):
    def drift(name):
        return pd.read_csv(Path(folder, "gas", name))

    def split(table, **size):
        return train_test_split(table.drop(columns="batch"), stratify=table["label"], random_state=0, **size)

    print(
        "| Table | Train / test | Vectors | Right of answered | `outside` | Right of all | SVC | Seconds | GB |"
    )
    print("|---" * 9 + "|")
    parts = parts or ("few", "raw", "zscored", "later", "simulated")
    if "few" in parts:
        for rows in (1000, 3000):
            show("Drift, raw", *split(drift("drift_raw_8_batches.csv.gz"), train_size=rows))
    if "raw" in parts:
        show("Drift, raw", *split(drift("drift_raw_8_batches.csv.gz"), test_size=0.3))
    if "zscored" in parts:
        show("Drift, z-scored", *split(drift("drift_all_zscored_per_batch.csv.gz"), test_size=4173))
    if "later" in parts:
        table = drift("drift_raw_8_batches.csv.gz")
        early = table.pop("batch") <= 3
        show("Drift, raw: batches 1-3, then later ones", table[early], table[~early])
        show(
            "The same, with `--max-vectors 1024`",
            table[early],
            table[~early],
            "--max-vectors",
            "1024",
            peer=False,
        )
    if "simulated" in parts:
        test = simulated_array(20_000, seed=2)
        show("Simulated", simulated_array(60_000, seed=1), test)
        show("Simulated", simulated_array(600_000, seed=1), test, peer=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
