"""The LS-SVM's multipliers by adaptive PSO, with no factorisation (the spontaneous-combustion paper).

The swarm minimises ½ αᵀHα - yᵀα with Σα = 0, whose minimum solves the linear system. The paper's
equations are missing from its text. It speaks of least squares, but squaring the system squares its
condition number, and the swarm then gets nowhere.
"""

import numpy as np

from edge.model.card import Floats
from trainer import searches
from trainer.searches.base import Search
from trainer.solvers.base import Coefficients
from trainer.solvers.coding import Task
from trainer.solvers.lssvm import ExactLssvm

PARTICLES = 25
ITERATIONS = 1000


class ApsoLssvm(ExactLssvm):
    """An LS-SVM whose final α is found by a swarm.

    γ and σ² are still scored by exact leave-one-out: a swarm inside every trial would take hours.
    """

    log_gamma = (-1.0, 1.5)  # a larger γ makes a valley too narrow for a swarm

    def solve(self, kernel: Floats, task: Task, gamma: float) -> Coefficients:
        system = kernel + np.diag(1 / (gamma * self.problem.weights[task.rows]))
        alpha = np.column_stack([self._search_multipliers(system, targets) for targets in task.targets.T])
        return alpha, np.mean(task.targets - system @ alpha, axis=0)

    def _search_multipliers(self, system: Floats, targets: Floats) -> Floats:
        # Each αᵢ is γ wᵢ times that row's error, which mostly has the sign of its target.
        centres = np.sign(targets - targets.mean()) / 2
        search = Search(
            searches.strategy("apso"),
            list(zip(centres - 1, centres + 1, strict=True)),
            population=PARTICLES,
            budget=PARTICLES * ITERATIONS,
            seed=self.problem.recipe.seed,
            keep_rounds=False,
        )
        self.problem.on_step()
        while not search.done:
            _, losses = _at_best_length(search.ask(), system, targets)
            search.tell(losses)
        best, _ = search.best()
        alphas, _ = _at_best_length(best[None], system, targets)
        return alphas[0]


def _at_best_length(points: Floats, system: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Return the α that each particle stands for, and its loss.

    A particle is a direction. The best length along it has a closed form, so no bound is needed.
    """
    directions = points - points.mean(axis=1, keepdims=True)  # so that Σα = 0
    slopes = directions @ targets
    curvatures = np.einsum("ij,ij->i", directions @ system, directions)
    lengths = slopes / np.maximum(curvatures, 1e-300)
    return directions * lengths[:, None], -lengths * slopes / 2
