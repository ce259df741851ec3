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

    def search(self, bounds: list[tuple[float, float]]) -> Search:
        """Return a search whose position is the parameters in `bounds`, then each α as a share of its C."""
        recipe = self.problem.recipe
        alpha_count = sum(task.targets.size for task in self.problem.coding.tasks)
        population = recipe.population or FIREFLIES
        return Search(
            searches.strategy("firefly"),
            bounds + [(0.0, 1.0)] * alpha_count,
            population=population,
            budget=recipe.budget or population * ITERATIONS,
            seed=recipe.seed,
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
