"""`classify` on one row, beside an SVC with as many support vectors in onnxruntime.

python -m benchmarks.classify
"""

import sys

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measure import best_seconds
from benchmarks.peers import our_model, peer_session, run_feeds, simulated_table

TARGETS = {(20, 6): 3, (500, 16): 2, (512, 128): 4}  # how many times as quick, by vectors and channels
CALLS = 1000
ROUNDS = 60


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
