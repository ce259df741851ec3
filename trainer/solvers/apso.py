"""The LS-SVM's multipliers by adaptive PSO, with no factorisation (the spontaneous-combustion paper).

The swarm minimises ½ αᵀHα - yᵀα with Σα = 0, whose minimum solves the linear system. The paper's
equations are missing from its text. It speaks of least squares, but squaring the system squares its
condition number, and the swarm then gets nowhere.
"""

import numpy as np

from edge.model.card import Floats
from trainer import searches
from trainer.searches.base import Search
from trainer.solvers.coding import Task
from trainer.solvers.lssvm import ExactLssvm

PARTICLES, ITERATIONS = 25, 300


class ApsoLssvm(ExactLssvm):
    """γ and σ² are still scored by exact leave-one-out: a swarm inside every trial would take hours."""

    log_gamma = (-1.0, 1.5)  # a larger γ makes a valley too narrow for a swarm

    def solve(self, kernel: Floats, task: Task, gamma: float) -> tuple[Floats, Floats]:
        system = kernel + np.diag(1 / (gamma * self.problem.weights[task.rows]))
        alpha = np.column_stack([self._search_multipliers(system, targets) for targets in task.targets.T])
        return alpha, np.mean(task.targets - system @ alpha, axis=0)

    def _search_multipliers(self, system: Floats, targets: Floats) -> Floats:
        def at_best_length(points: Floats) -> tuple[Floats, Floats]:
            """A particle is a direction. The best length along it has a closed form, so no bound is needed."""
            directions = points - points.mean(axis=1, keepdims=True)
            pull, stiffness = directions @ targets, np.einsum("ij,ij->i", directions @ system, directions)
            lengths = pull / np.maximum(stiffness, 1e-300)
            return directions * lengths[:, None], -lengths * pull / 2

        # Each αᵢ is γ wᵢ times that row's error, which mostly has the sign of its target.
        leaning = np.sign(targets - targets.mean())
        bounds = list(zip(leaning / 2 - 1, leaning / 2 + 1, strict=True))
        seed, budget = self.problem.recipe.seed, PARTICLES * ITERATIONS
        search = Search(searches.strategy("apso"), bounds, population=PARTICLES, budget=budget, seed=seed)
        while not search.done:
            search.tell(at_best_length(search.ask())[1])
        return at_best_length(search.best()[0][None])[0][0]
