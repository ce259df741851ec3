"""`classify` and `classify_rows`, beside an SVC with as many support vectors in onnxruntime.

python -m benchmarks.classify
"""

import sys
import time
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measure import best_seconds
from benchmarks.peers import our_model, peer_session, run_feeds, simulated_table
from edge.model.numpy_model import NumpyModel
from edge.model.summary import inference_text

TARGETS = {(20, 6): 20, (500, 16): 6, (512, 128): 5}  # how many times as quick, by vectors and channels
SMALLEST = min(TARGETS)
ORDERED_TARGET = 15
OTHER_TARGET = 4
ALARM_TARGET = 8
CALLS = 200  # in a round, which is short so that some rounds meet no other work
ROUNDS = 200
SLEEP_S = 0.01
SLEEPS = 200
BATCHES = {10: 200, 1000: 5, 100_000: 1}  # the calls in a round, by rows
BATCH_WORK = 3e9  # rows times vectors times channels, over all the rounds of a batch


class Case(NamedTuple):
    """A model, its peer, and rows that neither was trained on."""

    size: tuple[int, int]
    name: str
    target: float
    model: Any
    peer: Any
    rows: np.ndarray


def cases(size):
    """Yield each kind of model at one size."""
    vectors, channels = size
    rbf = {"kernel": "rbf"}
    ordered = {"levels": range(4), "danger": {f"c{index}": "high" for index in range(channels)}}
    kinds = [
        ("RBF", 2, TARGETS[size], rbf),
        ("RBF, 4 classes", 4, TARGETS[size], rbf),
        ("RBF, long tails", 2, OTHER_TARGET, rbf),
        ("4 levels, the default", 4, ORDERED_TARGET if size == SMALLEST else TARGETS[size], ordered),
        ("A category", 2, OTHER_TARGET, rbf | {"category": ["c0"]}),
        ("PCA", 2, OTHER_TARGET, rbf | {"pca": channels // 2}),
        ("Laplacian", 2, OTHER_TARGET, {"kernel": "laplacian"}),
        ("Linear", 2, OTHER_TARGET, {"kernel": "linear"}),
        ("Polynomial", 2, OTHER_TARGET, {"kernel": "poly"}),
        (
            "Sigmoid",
            2,
            OTHER_TARGET,
            {"kernel": "sigmoid", "machine": "svm", "gamma": 1e-3, "sigma2": channels},
        ),
    ]
    for name, classes, target, options in kinds:
        table, labels = simulated_table(vectors, channels, classes)
        unseen = np.random.default_rng(1).uniform(0.05, 0.95, (CALLS, channels))
        if "tails" in name:
            table, unseen = 1 / (1.001 - table), 1 / (1.001 - unseen)
        if "category" in options:
            table[:, 0], unseen[:, 0] = np.floor(3 * table[:, 0]), np.floor(3 * unseen[:, 0])
        model = our_model(table, labels, **options)
        kernel = options.get("kernel")
        peer, peer_vectors = peer_session(
            table, labels, kernel if kernel in ("linear", "poly", "sigmoid") else "rbf"
        )
        assert peer_vectors == vectors
        assert model.card.monotone or len(model.machine.vectors) == vectors  # a monotone model needs fewer
        yield Case(size, name, target, model, peer, unseen[model.classify_rows(unseen)[1] == 0])


def feeds_of(blocks):
    return [{"X": np.atleast_2d(block).astype(np.float32)} for block in blocks]


def call_each(function, arguments):
    for each in arguments:
        function(each)


def warm_seconds(function, peer, blocks, rounds):
    """Return the time of one call for each side, in the best of alternating rounds."""
    feeds = feeds_of(blocks)
    sides = [lambda: call_each(function, blocks), lambda: run_feeds(peer, feeds)]
    return best_seconds(sides, rounds) / len(blocks)


def cold_seconds(case):
    """Return each side's median time for a row that comes after a sleep, as on a gateway."""
    seconds = []
    for row, feed in zip(case.rows[:SLEEPS], feeds_of(case.rows[:SLEEPS]), strict=True):
        for function, arguments in ((case.model.classify, (row,)), (case.peer.run, (None, feed))):
            time.sleep(SLEEP_S)
            start = time.perf_counter()
            function(*arguments)
            seconds.append(time.perf_counter() - start)
    return np.median(np.reshape(seconds, (-1, 2)), axis=0)


def single_rows(case):
    """Yield what is timed, its target, and the seconds of each side."""
    classify = case.model.classify
    yield case.name, case.target, warm_seconds(classify, case.peer, list(case.rows), ROUNDS)
    if case.size != SMALLEST or not case.model.card.ordered:
        return
    for name, value, status in (("outside the range", 50, "outside"), ("with NaN", np.nan, "invalid")):
        rows = case.rows.copy()
        rows[:, 2] = value
        assert classify(rows[0]).status == status
        yield f"The same, {name}", ALARM_TARGET, warm_seconds(classify, case.peer, list(rows), ROUNDS)
    yield "The same, from a list", case.target, warm_seconds(classify, case.peer, case.rows.tolist(), ROUNDS)
    yield f"The same, after a {1000 * SLEEP_S:g} ms sleep", ALARM_TARGET, cold_seconds(case)
    on_numpy = NumpyModel(case.model.card, case.model.machine)
    yield (
        "The same, with nothing compiled",
        0,
        warm_seconds(on_numpy.classify, case.peer, list(case.rows), 20),
    )


def batch_ratios(case):
    """Yield how many times as quick `classify_rows` is, for each size of batch."""
    for count, calls in BATCHES.items():
        blocks = [np.resize(case.rows, (count, case.size[1]))] * calls
        rounds = int(np.clip(BATCH_WORK / (count * calls * np.prod(case.size)), 1, 20))
        ours, peer = warm_seconds(case.model.classify_rows, case.peer, blocks, rounds)
        yield peer / ours


def judged(ratio, target):
    return f"{ratio:.1f}×" if ratio >= target else f"**{ratio:.2f}×**"


def main():
    """Print the table, and return 1 if a target was missed."""
    batches = " | ".join(f"{count:,} rows" for count in BATCHES)
    print(f"| Vectors × channels | Model | One row, µs | SVC, µs | Ratio | Target | {batches} |")
    print("|---" * (6 + len(BATCHES)) + "|")
    missed = False
    for case in (case for size in TARGETS for case in cases(size)):
        with threadpool_limits(1):
            ratios = list(batch_ratios(case))
            timed = list(single_rows(case))
        missed |= min(ratios) < 1
        batch_cells = [judged(ratio, 1) for ratio in ratios]
        for name, target, (ours, peer) in timed:
            cells = [
                f"{1e6 * ours:.2f}",
                f"{1e6 * peer:.1f}",
                judged(peer / ours, target),
                f"{target}×" if target else "",
            ]
            print("| {} × {} |".format(*case.size), " | ".join([name, *cells, *batch_cells]), "|", flush=True)
            batch_cells = [""] * len(BATCHES)
            missed |= peer / ours < target
    print(f"\nA batch's target is 1×. A miss is in bold. Inference: {inference_text(case.model)}.")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
