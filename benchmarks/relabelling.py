"""How well `pick` and `update` correct a drifted model. Every score is on rows that were not labelled.

python -m benchmarks.relabelling DATA_FOLDER     (about two minutes)
"""

import io
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from edge import load_model
from edge.errors import UserError
from tests.support import EXAMPLES
from trainer import export_model, pick_rows, update_model

COUNTS = (20, 50)
TARGETS = {20: 0.93, 50: 0.97}
UCI_SETS = ("iris", "wine", "seeds", "wdbc", "forest_types", "ionosphere", "pima")
CHOICES = 4  # of gases, for each batch
DRIFTS = 3  # simulated, for each set


def saved(table, path):
    table.to_csv(path, index=False)
    return path


def accuracy(model_path, table):
    """Return the share of rows that get their label. A row with no class counts as wrong."""
    model = load_model(model_path)
    rows = table.drop(columns="label")
    classes, _ = model.classify_rows(rows.to_numpy(float))
    return np.mean(np.array([*model.labels, None])[classes] == table["label"].astype(str).to_numpy())


def pick_and_update(model, log, count, folder):
    """Label the rows of a log that `pick` asks for, and update. Return the model to use, and those rows' index.

    After a refusal, that is the old model.
    """
    picked = pick_rows(saved(log.drop(columns="label"), folder / "log.csv"), model=model, rows=count)
    rows = log.index[np.array(picked.rows) - 2]
    table = pd.read_csv(io.StringIO(picked.csv)).assign(label=log.loc[rows, "label"].to_numpy())
    output = folder / ("even" if Path(model).stem == "odd" else "odd")
    try:
        return update_model(
            model, saved(table, folder / "labelled.csv"), label="label", output=output
        ).lssvm_path, rows
    except UserError:
        return model, rows


def cell(score, is_refused):
    return f"{score:.1%} (refused)" if is_refused else f"{score:.1%}"


def drift_line(name, model, pairs, count, folder, keep=False):
    """Print a line of scores. Each pair is the rows to pick from, and those to score."""
    scores, cells, sizes = [], [], []
    for log, scored in pairs:
        updated, labelled = pick_and_update(model, log, count, folder) if count else (model, [])
        scored = scored.drop(index=labelled, errors="ignore")
        scores.append(accuracy(updated, scored))
        sizes.append(len(scored))
        cells.append(cell(scores[-1], bool(count) and updated == model))
        model = updated if keep else model
    means = f"{np.mean(scores):.1%} | {np.average(scores, weights=sizes):.1%}"
    print(f"| {name} | {count} | {' | '.join(cells)} | {means} |", flush=True)
    return np.mean(scores)


def real_drift(data, folder):
    """Print the drift set's table, and return whether the default model meets both targets."""
    table = pd.read_csv(data / "gas" / "drift_raw_8_batches.csv.gz")
    batches = {number: rows.drop(columns="batch") for number, rows in table.groupby("batch")}
    first = saved(pd.concat([batches[number] for number in (1, 2, 3)]), folder / "first.csv")
    numbers = [number for number in batches if number > 3]
    later = [batches[number] for number in numbers]
    same = [(batch, batch) for batch in later]
    is_early = [
        (batch.groupby("label").cumcount() < batch.groupby("label")["label"].transform("size") / 2)
        for batch in later
    ]
    by_gas = [(batch[early], batch[~early]) for batch, early in zip(later, is_early, strict=True)]
    previous = list(zip([batches[3], *later[:-1]], later, strict=True))

    print(
        f"| Picked from | Labels | {' | '.join(f'Batch {number}' for number in numbers)} | Mean | All rows |"
    )
    print("|---" * (4 + len(numbers)) + "|")
    model = export_model(first, label="label", output=folder / "default").lssvm_path
    drift_line(f"No update, {len(load_model(model).machine.vectors)} vectors", model, same, 0, folder)
    met = [drift_line("The same batch", model, same, count, folder) >= TARGETS[count] for count in COUNTS]
    for count in COUNTS:
        drift_line("The same batch, each update on the last", model, same, count, folder, keep=True)
    for name, pairs in (
        ("The first half of each gas", by_gas),
        ("The batch before", previous),
    ):
        for count in COUNTS:
            drift_line(name, model, pairs, count, folder)
    for size in (32, 1024):
        sized = export_model(
            first, label="label", output=folder / "sized", max_vectors=size, folds=2
        ).lssvm_path
        drift_line(f"No update, {size:,} vectors", sized, same, 0, folder)
        for count in COUNTS:
            drift_line(f"The same batch, {size:,} vectors", sized, same, count, folder)
    absent_gases(model, later, folder)
    return all(met)


def absent_gases(model, batches, folder):
    """Print what 20 labels from only some of the gases do to those, and to the others."""
    print("\n| Gases in the log | Those, before | After | The others, before | After |\n" + "|---" * 5 + "|")
    random = np.random.default_rng(0)
    for count in (2, 3, 4):
        scores = []
        for batch in batches * CHOICES:
            log = batch[batch["label"].isin(random.choice(batch["label"].unique(), count, replace=False))]
            updated, labelled = pick_and_update(model, log, 20, folder)
            parts = log.drop(index=labelled), batch.drop(index=log.index)
            scores.append([accuracy(each, part) for part in parts for each in (model, updated)])
        print(f"| {count} | {' | '.join(f'{score:.1%}' for score in np.mean(scores, axis=0))} |", flush=True)


def other_tables(data):
    """Yield each table's name, the rows to train on, the later rows, and its options."""

    def halved(name):
        table = pd.read_csv(data / "uci" / f"{name}.csv").drop(columns="split", errors="ignore").dropna()
        table = table.loc[:, table.nunique() > 1].sample(frac=1, random_state=0)
        return table[: len(table) // 2], table[len(table) // 2 :]

    for name in UCI_SETS:
        yield name, *halved(name), {}
    first, later = halved("user_knowledge")
    sides = dict.fromkeys(first.columns.drop("label"), "high")
    yield (
        "user_knowledge, ordered",
        first,
        later,
        {"levels": ["Very Low", "Low", "Middle", "High"], "danger": sides},
    )
    gas = pd.read_csv(EXAMPLES / "gas_environment.csv").drop(columns="Number")
    gas = gas.rename(columns={"Safety status": "label"})
    later = gas.sample(400, replace=True, random_state=0).reset_index(drop=True)
    channels = gas.columns.drop("label")
    later[channels] += np.random.default_rng(0).normal(0, 0.08, (400, 6)) * gas[channels].std().to_numpy()
    yield "Gas, ordered, with simulated noise", gas, later, {"levels": [1, 2, 3, 4, 5]}


def drifted(table, seed):
    """Return the table with a simulated gain of 0.7 to 1.3 and an offset on each channel."""
    random = np.random.default_rng(seed)
    rows = table.drop(columns="label")
    gains, offsets = random.uniform(0.7, 1.3, rows.shape[1]), random.normal(0, 0.7, rows.shape[1])
    return (rows.mean() + (rows - rows.mean()) * gains + rows.std() * offsets).assign(label=table["label"])


def simulated_drift(data, folder):
    print(
        "\n| Table | No drift | and 20 labels | Simulated drift | and 20 labels | Refused |\n"
        + "|---" * 6
        + "|"
    )
    for name, first, later, options in other_tables(data):
        table = saved(first, folder / "first.csv")
        model = export_model(table, label="label", output=folder / "other", **options).lssvm_path
        scores, refused = [], 0
        for log in [later, *(drifted(later, seed) for seed in range(DRIFTS))]:
            updated, labelled = pick_and_update(model, log, 20, folder)
            scores.append([accuracy(each, log.drop(index=labelled)) for each in (model, updated)])
            refused += updated == model
        cells = " | ".join(f"{score:.1%}" for score in (*scores[0], *np.mean(scores[1:], axis=0)))
        print(f"| {name} | {cells} | {refused} of {len(scores)} |", flush=True)


def main(data):
    with tempfile.TemporaryDirectory() as folder:
        is_met = real_drift(data, Path(folder))
        simulated_drift(data, Path(folder))
    if not is_met:
        sys.exit("The default model missed a target: 93% with 20 labels, and 97% with 50.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
