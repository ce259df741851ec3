"""The first paper's Table 7: how much the coefficients of PSO, ABC and the GA matter."""

from benchmarks.papers.gas_monitoring import RUNS, SETS, draw_holdouts, mean_tuned_accuracy
from benchmarks.papers.markdown import table
from benchmarks.papers.protocol import nested_accuracy, read_uci

ITERATIONS = 100
POPULATIONS = {"heart": 4, "wine": 4, "glass": 10}
NAMES = {"pso": ("inertia", "c1", "c2"), "abc": ("limit",), "ga": ("crossover", "mutation")}
# For each search and its coefficients, the mean accuracy on each set.
PUBLISHED = {
    ("pso", 0.6, 2, 2): (86.7, 99.8, 66.0),
    ("pso", 0.4, 2, 2): (86.7, 99.8, 64.8),
    ("pso", 0.6, 1.5, 1.5): (86.7, 99.8, 64.9),
    ("pso", 0.3, 1.2, 1.2): (86.7, 99.6, 64.6),
    ("pso", 0.3, 0.5, 0.5): (86.7, 99.6, 64.6),
    ("pso", 0.1, 0.5, 0.5): (86.7, 99.6, 64.4),
    ("pso", 0.1, 0.1, 0.1): (86.7, 99.9, 65.4),
    ("abc", 3): (86.7, 99.3, 64.7),
    ("abc", 5): (86.7, 99.1, 64.4),
    ("abc", 10): (86.7, 99.1, 64.7),
    ("abc", 15): (86.7, 99.1, 64.4),
    ("abc", 20): (86.7, 99.4, 64.8),
    ("ga", 0.4, 0.01): (86.2, 98.8, 64.4),
    ("ga", 0.4, 0.1): (86.6, 98.9, 64.4),
    ("ga", 0.6, 0.01): (86.2, 98.9, 64.4),
    ("ga", 0.6, 0.1): (86.3, 99.0, 64.4),
    ("ga", 0.8, 0.1): (86.6, 99.3, 64.4),
}


def tables(folder):
    """Yield Table 7, with a row for each search and setting."""
    sets = {name: read_uci(folder, name) for name in POPULATIONS}
    holdouts = {name: draw_holdouts(data, SETS[name][0], RUNS) for name, data in sets.items()}
    rows = {}
    for (search, *values), published in PUBLISHED.items():
        chosen = dict(zip(NAMES[search], values, strict=True))
        by_protocol = [
            mean_tuned_accuracy(holdouts[name], search, population, ITERATIONS, **chosen)
            for name, population in POPULATIONS.items()
        ]
        by_folds = [
            nested_accuracy(data, search=search, coefficient=chosen, multiclass="ovo")
            for data in sets.values()
        ]
        rows[f"{search.upper()} {', '.join(map(str, values))}"] = (published, by_protocol, by_folds)
    yield table("Table 7: Heart / Wine / Glass", rows)
