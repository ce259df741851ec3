"""Our `.onnx`, with its scaling and envelope, beside an SVC with as many support vectors. One thread each."""

import time

import numpy as np
import onnxruntime

from benchmarks.classify import TARGETS, peer_session, simulated_table
from benchmarks.gateway.row import Row
from edge import load_model
from tests import support

BATCH = 10_000
ROUNDS = 7
SINGLE_CALLS = 500


def our_session(folder, table, labels):
    path = support.export(support.simulated_table(folder, table, labels), folder / "model", "--label", "y")
    assert len(load_model(path).machine.vectors) == len(table)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(path.with_suffix(".onnx"), options)


def call_s(session, feeds):
    began = time.perf_counter()
    for feed in feeds:
        session.run(None, feed)
    return (time.perf_counter() - began) / len(feeds)


def best_s(ours, peer, blocks):
    """Return the seconds of a call for each side, in the best of alternating rounds."""
    feeds = [{"x": b} for b in blocks]
    peer_feeds = [{"X": b.astype(np.float32)} for b in blocks]
    return np.min([(call_s(ours, feeds), call_s(peer, peer_feeds)) for _ in range(ROUNDS)], axis=0)


def rows(folder, _):
    for vectors, channels in TARGETS:
        table, labels = simulated_table(vectors, channels, 2)
        session = our_session(folder, table, labels)
        (svc, peer_vectors) = peer_session(table, labels)
        assert peer_vectors == vectors
        batch = np.random.default_rng(1).random((BATCH, channels))
        what = f"`.onnx` in onnxruntime, {vectors} × {channels}"
        ours, peer = 1e6 * best_s(session, svc, batch[:SINGLE_CALLS, None])
        yield Row(f"{what}, one row", f"{ours:.1f} µs", f"{peer:.1f} µs")
        ours, peer = 1e3 * best_s(session, svc, [batch])
        yield Row(f"{what}, {BATCH:,} rows", f"{ours:.1f} ms", f"{peer:.1f} ms", "faster", ours < peer)
