"""A C-SVM whose α, C and kernel width are all one firefly's position (the firefly paper).

The paper's fitness is missing from its text, so this is the standard dual, Σα - ½ ΣΣ α α y y K.
The paper discards a firefly that breaks Σαy = 0, which nearly all do; here its heavier side is scaled down.
"""

import numpy as np

from edge.model.card import Floats
from edge.model.machine import Kernel, Machine
from trainer import searches
from trainer.searches.base import Search
from trainer.solvers.svm import Libsvm

FIREFLIES = 20
ITERATIONS = 30


class FireflySvm(Libsvm):
    """A C-SVM that one search both tunes and solves."""

    log_gamma = (-2.0, 2.0)
    log_sigma2 = (-1.3, 1.3)  # around the median squared distance between rows

    def tune(self, box: Floats) -> tuple[Machine, float, list[tuple[Floats, Floats]]]:
        """Return the best machine, its C, and the search's rounds. `box` has the ranges of log10 C and σ²."""
        recipe = self.problem.recipe

        def at(point: Floats) -> tuple[float, Machine]:
            kernel = self.problem.kernel(recipe.sigma2 or 10 ** point[1])
            return self.evaluate(recipe.gamma or 10 ** point[0], kernel, point[2:])

        search = self.search(list(map(tuple, box)))
        best = search.minimise(lambda point: at(point)[0])
        rounds = [(points[:, :2], losses) for points, losses in search.rounds]
        return at(best)[1], recipe.gamma or 10 ** best[0], rounds

    def search(self, bounds: list[tuple[float, float]]) -> Search:
        """Return a search whose position is the parameters in `bounds`, then each α as a share of its C."""
        recipe = self.problem.recipe
        alpha_count = sum(task.targets.size for task in self.problem.coding.tasks)
        population = recipe.population or FIREFLIES
        return Search(
            searches.strategy("firefly", **recipe.coefficient),
            bounds + [(0.0, 1.0)] * alpha_count,
            population=population,
            budget=recipe.budget or population * ITERATIONS,
            seed=recipe.seed,
            patience=recipe.patience,
        )

    def evaluate(self, gamma: float, kernel: Kernel, shares: Floats) -> tuple[float, Machine]:
        """Return the loss, which is minus the dual, and the machine at one position."""
        dual = 0.0
        start = 0
        solutions = []
        for task, compared in zip(self.problem.coding.tasks, self._comparisons, strict=True):
            sides = task.targets
            weights = self.problem.weights[task.rows, None]
            alpha = gamma * weights * shares[start : start + sides.size].reshape(sides.shape)
            start += sides.size
            signed = _balanced(alpha, sides)
            scores = kernel.of(compared) @ signed
            dual += float(np.sum(np.abs(signed) - signed * scores / 2))
            bias = np.sum(weights * (sides - scores), axis=0) / (weights.sum() or 1)
            solutions.append((signed, bias))
        return -dual, self.assemble(kernel, solutions)


def _balanced(alpha: Floats, sides: Floats) -> Floats:
    """Return αy, with the heavier side scaled down so that Σαy = 0."""
    positive = np.sum(alpha * (sides == 1), axis=0) + 1e-300
    negative = np.sum(alpha * (sides == -1), axis=0) + 1e-300
    return alpha * np.where(
        sides > 0, np.minimum(1, negative / positive), -np.minimum(1, positive / negative)
    )
