"""`classify` on one row, beside an SVC with as many support vectors in onnxruntime.

python -m benchmarks.classify
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnxruntime
from skl2onnx import to_onnx
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.measure import best_seconds
from edge import load_model
from trainer import export_model

TARGETS = {(20, 6): 3, (500, 16): 2, (512, 128): 4}  # how many times as quick, by vectors and channels
CALLS = 1000
ROUNDS = 60


def simulated_table(vectors, channels, classes):
    """Return random rows, and labels that cut a noisy weighted sum of each row into classes of equal size."""
    random = np.random.default_rng(0)
    rows = random.random((vectors, channels))
    danger = rows @ random.random(channels) + random.normal(0, 0.1, vectors)
    return rows, np.argsort(np.argsort(danger)) * classes // vectors


def our_model(rows, labels, **options):
    """Export a model and load its file, as the daemon does."""
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "simulated.csv")
        header = ",".join([*(f"c{i}" for i in range(rows.shape[1])), "label"])
        np.savetxt(table, np.c_[rows, labels], "%.17g", ",", header=header, comments="")
        exported = export_model(table, label="label", output=Path(folder, "model"), **options)
        return load_model(exported.lssvm_path)


def one_thread_session(graph):
    """Return an onnxruntime session that uses one thread. `graph` is a path, or the bytes of a file."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(graph, options)


def run_feeds(session, feeds):
    for feed in feeds:
        session.run(None, feed)


def peer_session(rows, labels):
    """Return an onnxruntime session of an SVC, and its number of support vectors."""
    svc = SVC(C=1e-3, decision_function_shape="ovo").fit(rows, labels)  # so small a C keeps every row
    with warnings.catch_warnings(action="ignore"):
        graph = to_onnx(svc, rows[:1].astype(np.float32), options={"zipmap": False}, target_opset=17)
    # Its scores are declared one a class and come one a pair. The warning on each call would slow the peer.
    graph.graph.output[1].type.tensor_type.ClearField("shape")
    return one_thread_session(graph.SerializeToString()), int(svc.n_support_.sum())


def microseconds(model, session, rows):
    """Return the time of one call for each side: the best of alternating rounds, over different rows."""
    calls = list(np.resize(rows, (CALLS, rows.shape[1])))
    feeds = [{"X": row[None].astype(np.float32)} for row in calls]

    def classify_each():
        for row in calls:
            model.classify(row)

    return best_seconds([classify_each, lambda: run_feeds(session, feeds)], ROUNDS) / CALLS * 1e6


def main():
    """Print the table, and return 1 if a target was missed."""
    print("| Vectors × channels | Classes | Firedamp, µs | SVC in onnxruntime, µs | Ratio | Target |")
    print("|---|---|---|---|---|---|")
    missed = False
    for (vectors, channels), target in TARGETS.items():
        sides = {f"c{index}": "high" for index in range(channels)}
        kinds = [
            ("2", 2, {"kernel": "rbf"}),
            ("4 levels", 4, {"kernel": "rbf", "levels": range(4)}),
            ("4", 4, {"kernel": "rbf"}),
            ("2, long tails", 2, {"kernel": "rbf"}),
            ("2, laplacian", 2, {"kernel": "laplacian"}),
            ("4 levels, monotone", 4, {"levels": range(4), "danger": sides}),
        ]
        for kind, classes, options in kinds:
            rows, labels = simulated_table(vectors, channels, classes)
            if "tails" in kind:
                rows = 1 / (1.001 - rows)
            model = our_model(rows, labels, **options)
            session, peer_vectors = peer_session(rows, labels)
            assert peer_vectors == vectors
            assert (
                model.card.monotone or len(model.machine.vectors) == vectors
            )  # a monotone model needs fewer
            with threadpool_limits(1):
                ours, peer = microseconds(model, session, rows)
            print(
                f"| {vectors} × {channels} | {kind} | {ours:.2f} | {peer:.2f} | {peer / ours:.2f}× | {target}× |"
            )
            missed |= peer / ours < target
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
