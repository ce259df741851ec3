"""Our `.onnx`, with its scaling and envelope, beside an SVC with as many support vectors. One thread each."""

import numpy as np

from benchmarks.classify import TARGETS
from benchmarks.gateway.row import Row
from benchmarks.measure import best_seconds
from benchmarks.peers import one_thread_session, peer_session, run_feeds, simulated_table
from edge import load_model
from tests import support

BATCH = 10_000
ROUNDS = 7
SINGLE_CALLS = 500


def our_session(folder, table, labels):
    """Export a model that keeps every row as a vector, and return a session of its `.onnx` file."""
    path = support.export(
        support.simulated_table(folder, table, labels), folder / "model", "--label", "y", "--kernel", "rbf"
    )
    assert len(load_model(path).machine.vectors) == len(table)
    return one_thread_session(path.with_suffix(".onnx"))


def best_s(ours, peer, blocks):
    """Return the seconds of a call for each side, in the best of alternating rounds."""
    feeds = [{"x": b} for b in blocks]
    peer_feeds = [{"X": b.astype(np.float32)} for b in blocks]
    batches = [lambda: run_feeds(ours, feeds), lambda: run_feeds(peer, peer_feeds)]
    return best_seconds(batches, ROUNDS) / len(blocks)


def rows(folder, _):
    """Yield the times for one row and for a batch, at each size of model."""
    for vectors, channels in TARGETS:
        table, labels = simulated_table(vectors, channels, 2)
        session = our_session(folder, table, labels)
        svc, peer_vectors = peer_session(table, labels)
        assert peer_vectors == vectors
        batch = np.random.default_rng(1).random((BATCH, channels))
        what = f"`.onnx` in onnxruntime, {vectors} × {channels}"
        ours, peer = 1e6 * best_s(session, svc, batch[:SINGLE_CALLS, None])
        yield Row(f"{what}, one row", f"{ours:.1f} µs", f"{peer:.1f} µs")
        ours, peer = 1e3 * best_s(session, svc, [batch])
        yield Row(f"{what}, {BATCH:,} rows", f"{ours:.1f} ms", f"{peer:.1f} ms", "faster", ours < peer)
