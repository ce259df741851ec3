"""Each search's median result on Rosenbrock, Schwefel and Penalized, whose lowest values are all 0.

python -m benchmarks.searches
"""

import numpy as np

from trainer.searches import SEARCHES, strategy
from trainer.searches.base import Search

SEEDS = 11
SIZES = ((2, 6, 36), (2, 20, 2_000), (30, 25, 10_000))  # dimensions, population, budget


def rosenbrock(x):
    return np.sum(100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (x[:, :-1] - 1) ** 2, axis=1)


def schwefel(x):
    return np.sum(418.9828872724338 - x * np.sin(np.sqrt(np.abs(x))), axis=1)


def penalized(x):
    y = 1 + (x + 1) / 4
    ripples = 10 * np.sin(np.pi * y) ** 2
    inside = ripples[:, 0] + np.sum((y[:, :-1] - 1) ** 2 * (1 + ripples[:, 1:]), axis=1) + (y[:, -1] - 1) ** 2
    return np.pi / x.shape[1] * inside + np.sum(100 * np.maximum(np.abs(x) - 10, 0) ** 4, axis=1)


REACH = {rosenbrock: 100, schwefel: 500, penalized: 50}  # each axis runs from minus this to plus this


def run(name, loss, bounds, population, budget, seed=0):
    """Run a search to its end, and return it. `loss` scores a whole batch."""
    search = Search(strategy(name), bounds, population=population, budget=budget, seed=seed)
    while not search.done:
        search.tell(loss(search.ask()))
    return search


def median_best(name, function, dimensions, population, budget, seeds=SEEDS):
    """Return the median, over the seeds, of the lowest value that the search finds."""
    bounds = [(-REACH[function], REACH[function])] * dimensions
    searches = (run(name, function, bounds, population, budget, seed) for seed in range(seeds))
    return np.median([search.best()[1] for search in searches])


def main():
    for size in SIZES:
        print("\n### {} dimensions, population {}, {:,} evaluations\n".format(*size))
        print("| Search | Rosenbrock | Schwefel | Penalized |\n|---|---|---|---|")
        for name in SEARCHES:
            medians = " | ".join(f"{median_best(name, function, *size):.3g}" for function in REACH)
            print(f"| `{name}` | {medians} |")


if __name__ == "__main__":
    main()
