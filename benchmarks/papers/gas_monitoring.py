"""The first paper: an LS-SVM that PSO, ABC or a GA tunes on the test rows."""

from itertools import product

import numpy as np

from benchmarks.papers.markdown import table
from benchmarks.papers.protocol import Holdout, best_point, nested_accuracy, read_uci

SEARCHES = ("pso", "abc", "ga")
RANGE = (0.01, 300)  # of γ and of σ²; the paper's kernel is ours
GRID = np.geomspace(*RANGE, 10)
RUNS = 5  # the paper has nine
SWARM_SIZE_RUNS = 2

# Table 3's training rows; then, from Tables 11 to 13, the population and each search's iterations and accuracy.
SETS = {
    "climate": (360, 4, (20, 30, 10), (93.9, 93.9, 93.7)),
    "heart": (180, 4, (20, 50, 10), (86.7, 86.7, 86.6)),
    "gps_trajectories": (93, 4, (20, 50, 10), (95.7, 95.5, 94.9)),
    "breast_cancer_original": (449, 4, (30, 30, 30), (97.6, 97.6, 97.3)),
    "fertility": (60, 4, (10, 30, 10), (92.2, 92.5, 91.1)),
    "wine": (89, 4, (30, 50, 30), (99.8, 99.4, 99.3)),
    "seeds": (140, 4, (30, 30, 30), (90, 90, 89.8)),
    "user_knowledge": (258, 4, (30, 30, 30), (89.5, 88.5, 87.1)),
    "forest_types": (325, 4, (30, 50, 30), (91.9, 91.8, 91.5)),
    "breast_tissue": (56, 4, (10, 30, 10), (69.3, 70.7, 66.9)),
    "glass": (124, 10, (100, 100, 100), (66.0, 64.8, 64.4)),
    "zoo": (61, 4, (10, 30, 10), (92.5, 92.5, 92.5)),
}
# Table 4, for RBF, linear and polynomial kernels.
CROSS_VALIDATED = {"heart": (81.1, 86.7, 65.6), "wine": (98.7, 97.3, 93.7), "glass": (53.5, 51.1, 50)}
# Table 5: population, iterations and accuracies.
KERNELS = {
    "heart": (4, 10, {"rbf": (86.7, 86.6, 86.3), "linear": (86.7, 86.7, 86.7)}),
    "wine": (4, 25, {"rbf": (99.6, 99.0, 98.9), "linear": (97.8, 97.5, 96.6)}),
    "glass": (6, 50, {"rbf": (64.7, 64.4, 64.4), "linear": (56.7, 55.6, 55.7)}),
}
KERNEL_COEFFICIENTS = ({}, {}, {"crossover": 0.6, "mutation": 0.01})  # Table 5's, for each search
# Figure 4 has no numbers. These are the runs of 100 iterations in Tables 7, 9 and 10, by population.
SWARM_SIZES = {
    "wine": {4: (99.8, 99.4, 99.3), 10: (100, 99.45, 99.45), 20: None},
    "glass": {4: None, 10: (65.86, 65.6, 64.4), 20: (66.7, 64.4, 64.4)},
}


def tuned_on_test_rows(holdouts, population, iterations, coefficients=({}, {}, {})):
    """Return each search's mean accuracy. `iterations` is one number, or one for each search."""
    iterations = np.broadcast_to(iterations, len(SEARCHES)).tolist()
    return [
        mean_tuned_accuracy(holdouts, search, population, rounds, **own)
        for search, rounds, own in zip(SEARCHES, iterations, coefficients, strict=True)
    ]


def mean_tuned_accuracy(holdouts, search, population, iterations, **coefficients):
    """Return one search's mean accuracy, with a run for each holdout. The axes are linear, as in equation 16."""
    bounds = [RANGE] if _is_linear(holdouts[0]) else [RANGE, RANGE]
    accuracies = []
    for seed, holdout in enumerate(holdouts):
        best = best_point(holdout.test_accuracy, bounds, search, population, iterations, seed, **coefficients)
        accuracies.append(holdout.test_accuracy(*best))
    return np.mean(accuracies)


def grid_accuracy(holdout):
    """Return the test accuracy of the paper's baseline.

    The paper does not describe its search, so this is a grid, by leave-one-out on the training rows.
    """

    def loss(point):
        gamma, sigma2 = point
        return holdout.solver.loss(gamma, holdout.solver.problem.kernel(sigma2))

    widths = [1.0] if _is_linear(holdout) else GRID
    best = min(product(GRID, widths), key=loss)
    return holdout.test_accuracy(*best)


def _is_linear(holdout):
    return holdout.solver.problem.recipe.kernel == "linear"


def draw_holdouts(data, train_rows, runs, **options):
    """Return a holdout for each run, each with a random split of its own."""
    return [Holdout(*data.split(train_rows, seed), **options) for seed in range(runs)]


def nested_by_search(data, multiclass="ovo", **options):
    """Return each search's accuracy by nested folds."""
    return [nested_accuracy(data, search=search, multiclass=multiclass, **options) for search in SEARCHES]


def kernels(folder):
    """Yield Tables 4 and 5, which compare the kernels."""
    names = ("rbf", "linear", "poly")
    by_grid = {}
    by_swarm = {}
    for name, (population, iterations, published) in KERNELS.items():
        data = read_uci(folder, name)
        holdouts = {kernel: draw_holdouts(data, SETS[name][0], RUNS, kernel=kernel) for kernel in names}
        by_grid[name] = (
            CROSS_VALIDATED[name],
            [np.mean(list(map(grid_accuracy, holdouts[kernel]))) for kernel in names],
            [nested_accuracy(data, search="grid", kernel=kernel, multiclass="ovo") for kernel in names],
        )
        for kernel, accuracies in published.items():
            by_swarm[f"{name}, {kernel}"] = (
                accuracies,
                tuned_on_test_rows(holdouts[kernel], population, iterations, KERNEL_COEFFICIENTS),
                nested_by_search(data, kernel=kernel),
            )
    yield table("Table 4: RBF / linear / poly", by_grid)
    yield table("Table 5: PSO / ABC / GA", by_swarm)


def small_sets(folder):
    """Yield Tables 11 to 13 as one table, which compares the searches on twelve UCI sets."""
    rows = {}
    for name, (train_rows, population, iterations, published) in SETS.items():
        data = read_uci(folder, name)
        holdouts = draw_holdouts(data, train_rows, RUNS)
        rows[name] = (published, tuned_on_test_rows(holdouts, population, iterations), nested_by_search(data))
    yield table("Tables 11 to 13: PSO / ABC / GA", rows, mean=True)


def swarm_sizes(folder):
    """Yield Figure 4 as a table, which compares the sizes of the population."""
    rows = {}
    for name, sizes in SWARM_SIZES.items():
        data = read_uci(folder, name)
        holdouts = draw_holdouts(data, SETS[name][0], SWARM_SIZE_RUNS)
        for population, published in sizes.items():
            rows[f"{name}, population {population}"] = (
                published,
                tuned_on_test_rows(holdouts, population, 100),
                nested_by_search(data, population=population),
            )
    yield table("Figure 4: PSO / ABC / GA", rows)
