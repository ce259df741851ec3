"""Simulated models, and the SVC in onnxruntime that they are timed against."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnxruntime
from skl2onnx import to_onnx
from sklearn.svm import SVC

from edge import load_model
from trainer import export_model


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


def peer_session(rows, labels, kernel="rbf"):
    """Return an onnxruntime session of an SVC, and its number of support vectors."""
    svc = SVC(C=1e-6, kernel=kernel, decision_function_shape="ovo")  # so small a C keeps every row
    svc.fit(rows, labels)
    with warnings.catch_warnings(action="ignore"):
        graph = to_onnx(svc, rows[:1].astype(np.float32), options={"zipmap": False}, target_opset=17)
    # Its scores are declared one a class and come one a pair. The warning on each call would slow the peer.
    graph.graph.output[1].type.tensor_type.ClearField("shape")
    return one_thread_session(graph.SerializeToString()), int(svc.n_support_.sum())
