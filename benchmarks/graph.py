"""The `.onnx` graph, and `classify` through it, beside an SVC in onnxruntime. All models are of simulated data.

python -m benchmarks.graph
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.measure import best_seconds
from benchmarks.peers import one_thread_session, our_model, peer_session, run_feeds, simulated_table
from edge import load_model
from edge.model.numpy_model import NumpyModel
from trainer import export_forecast, onnx_graph

GRAPH, BATCH, CALL, OUTSIDE, NAN = COLUMNS = (
    "Graph, one row",
    "Graph, 10,000 rows",
    "`classify`",
    "Outside",
    "NaN",
)
# The most time that an RBF model may take, as a multiple of the SVC's, by vectors and channels.
TARGETS = {
    (20, 6): {GRAPH: 2, BATCH: 1, CALL: 2.5, OUTSIDE: 2.5, NAN: 2.5},
    (500, 16): {GRAPH: 1.6, BATCH: 1},
    (512, 128): {GRAPH: 1.3, BATCH: 1},
}
BATCH_ROWS = 10_000
CALLS = 100
ROUNDS = 100
BATCH_CELLS = 1.5e7  # rows times vectors, over all the rounds of a batch


def with_floors(model):
    """Return the model with two level floors on each input."""
    inputs = [replace(each, at_least=((0.9, 2), (0.95, 3))) for each in model.card.inputs]
    return NumpyModel(replace(model.card, inputs=tuple(inputs), tests=()), model.machine)


def forecast(folder):
    """Return a forecast of a simulated log of two channels."""
    minutes = np.arange(600)
    noise = np.random.default_rng(0).normal(0, 0.01, (len(minutes), 2))
    values = 0.5 + 0.3 * np.sin(minutes[:, None] / [9, 14]) + noise
    log = folder / "log.csv"
    np.savetxt(log, np.c_[60 * minutes, values], "%.6g", ",", header="time,CH4 (%),CO2 (%)", comments="")
    return export_forecast(log, target="ch4", horizon="3min", output=folder / "forecast").model


def models(folder):
    """Yield the name of each kind of model, the model, and its targets."""
    for size, targets in TARGETS.items():
        yield "RBF", our_model(*simulated_table(*size, 2), kernel="rbf"), targets
    rows, labels = simulated_table(20, 6, 4)
    ordered = {"levels": range(4), "danger": {f"c{index}": "high" for index in range(6)}}
    yield "Monotone, 4 levels", our_model(rows, labels, **ordered), {}
    yield "RBF, level floors", with_floors(our_model(rows, labels, kernel="rbf", **ordered)), {}
    yield "Laplacian", our_model(rows, labels, kernel="laplacian"), {}
    yield "RBF, PCA", our_model(rows, labels, kernel="rbf", pca=3), {}
    kinds = np.c_[np.floor(3 * rows[:, :1]), rows[:, 1:]]
    yield "RBF, a category", our_model(kinds, labels, kernel="rbf", category=["c0"]), {}
    rows, labels = simulated_table(500, 16, 4)
    yield "Laplacian", our_model(rows, labels, kernel="laplacian"), {}
    yield "RBF, warp and gains", our_model(1 / (1.001 - rows), labels, kernel="rbf"), {}
    yield "Forecast", forecast(folder), {}


def usual_rows(model):
    """Return random rows within the model's training range."""
    random = np.random.default_rng(1)
    columns = [
        random.choice(each.codes(), BATCH_ROWS)
        if each.categories
        else random.uniform(each.low, each.high, BATCH_ROWS)
        for each in model.card.inputs
    ]
    return np.column_stack(columns)


def classify_each(model, rows):
    for row in rows:
        model.classify(row)


def warm_seconds(batches, rounds):
    """Return each function's shortest time. Each runs twice in a row, as the one before it has cooled its caches."""
    return best_seconds([batch for batch in batches for _ in range(2)], rounds)[1::2]


def times(path, vectors):
    """Return, by column, our seconds and those of an SVC with as many vectors and channels."""
    model, session = load_model(path), one_thread_session(path)
    channels = len(model.channels)
    svc, peer_vectors = peer_session(*simulated_table(vectors, channels, 2))
    assert abs(peer_vectors - vectors) <= 1  # its two classes keep equal numbers
    rows = usual_rows(model)
    peer_rows = np.random.default_rng(1).random(rows.shape, np.float32)

    ours = {GRAPH: partial(run_feeds, session, [{"x": row} for row in rows[:CALLS, None]])}
    if not model.card.forecast:
        ours[CALL] = partial(classify_each, model, list(rows[:CALLS]))
        for column, value in ((OUTSIDE, 1e6), (NAN, np.nan)):
            spoilt = np.c_[rows[:CALLS, :-1], np.full(CALLS, value)]
            ours[column] = partial(classify_each, model, list(spoilt))
    peer = partial(run_feeds, svc, [{"X": row} for row in peer_rows[:CALLS, None]])
    *our_seconds, peer_seconds = warm_seconds([*ours.values(), peer], ROUNDS) / CALLS
    found = {column: (seconds, peer_seconds) for column, seconds in zip(ours, our_seconds, strict=True)}

    batches = [partial(run_feeds, session, [{"x": rows}]), partial(run_feeds, svc, [{"X": peer_rows}])]
    return found | {BATCH: warm_seconds(batches, int(BATCH_CELLS / BATCH_ROWS / vectors) + 1)}


def main():
    """Print the table, and return 1 if a target was missed."""
    print("Each ratio is our time over the SVC's. A target is the most that it may be.\n")
    print(f"| Model | Vectors × channels | {' | '.join(COLUMNS)} |\n|---|---|{'---|' * len(COLUMNS)}")
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        for kind, model, targets in models(Path(folder)):
            path.write_bytes(onnx_graph.encode(model))
            vectors = len(model.machine.vectors)
            cells = dict.fromkeys(COLUMNS, "")
            for column, (ours, peer) in times(path, vectors).items():
                time = f"{ours * 1e3:.1f} ms" if column == BATCH else f"{ours * 1e6:.1f} µs"
                cells[column] = f"{time}, {ours / peer:.2f}×"
                if column in targets:
                    is_miss = ours / peer > targets[column]
                    cells[column] += f" ({'MISSED' if is_miss else 'target'} {targets[column]})"
                    missed |= is_miss
            print(
                f"| {kind} | {vectors} × {len(model.channels)} | {' | '.join(cells.values())} |", flush=True
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
