"""A C-SVM whose α, C and kernel width are all one firefly's position (the firefly paper).

The paper's fitness is missing from its text, so this is the standard dual, Σα - ½ ΣΣ α α y y K.
The paper discards a firefly that breaks Σαy = 0, which nearly all do; here its heavier side is scaled down.
"""

import numpy as np

from edge.model.card import Floats
from edge.model.kernels import Kernel
from edge.model.machine import Machine
from trainer import searches
from trainer.searches.base import Search
from trainer.solvers.svm import Libsvm

FIREFLIES, ITERATIONS = 20, 30


class FireflySvm(Libsvm):
    log_gamma = (-2.0, 2.0)

    def search(self, bounds: list[tuple[float, float]]) -> Search:
        """A position is the parameters in `bounds`, then each α as a share of its C."""
        recipe, shares = self.problem.recipe, sum(task.targets.size for task in self.problem.coding.tasks)
        population = recipe.population or FIREFLIES
        return Search(
            searches.strategy("firefly"),
            bounds + [(0.0, 1.0)] * shares,
            population=population,
            budget=recipe.budget or population * ITERATIONS,
            seed=recipe.seed,
        )

    def at(self, gamma: float, kernel: Kernel, shares: Floats) -> tuple[float, Machine]:
        """The loss, which is minus the dual, and the machine at one position."""
        dual, start, solutions = 0.0, 0, []
        for task, compared in zip(self.problem.coding.tasks, self._comparisons, strict=True):
            sides, weights = task.targets, self.problem.weights[task.rows, None]
            alpha = gamma * weights * shares[start : start + sides.size].reshape(sides.shape)
            start += sides.size
            above, below = (np.sum(alpha * (sides == side), axis=0) + 1e-300 for side in (1, -1))
            signed = alpha * np.where(sides > 0, np.minimum(1, below / above), -np.minimum(1, above / below))
            scores = kernel.of(compared) @ signed
            dual += float(np.sum(np.abs(signed) - signed * scores / 2))
            solutions.append((signed, np.sum(weights * (sides - scores), axis=0) / (weights.sum() or 1)))
        return -dual, self.assemble(kernel, list(solutions))
