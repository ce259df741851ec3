"""The LS-SVM's linear system, and its exact held-out scores from the same factorisation.

With H = K + diag(1 / (γ w)), the model solves  H α + b = y  and  Σα = 0.  So, with v = H⁻¹1,
b = vᵀy / vᵀ1 and α = H⁻¹y - b v. Let C = H⁻¹ - v vᵀ / vᵀ1. A model fitted without the rows B
would miss their targets by (C_BB)⁻¹ α_B, which for one row is αᵢ / Cᵢᵢ.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import get_lapack_funcs

from edge.model.card import Floats, Ints
from edge.model.machine import FADING, Kernel
from trainer.solvers.base import Coefficients, Solver
from trainer.solvers.coding import Task

FLOAT32_FROM_ROWS = 100
FLOAT32_CONDITION = 3e5  # above this, float32 leaves too few digits to rank two trials


class Solution(NamedTuple):
    """α and b, with the parts of the factorisation that the held-out scores need."""

    alpha: Floats
    bias: Floats
    factor: Floats  # Cholesky's, of H
    v: Floats  # H⁻¹1


def solve(kernel: Floats, targets: Floats, penalties: Floats | float) -> Solution:
    """Solve the system for each column of targets. `penalties` is γ w. The kernel matrix is overwritten."""
    factorise, back_solve = get_lapack_funcs(("potrf", "potrs"), (kernel,))
    kernel.flat[:: len(kernel) + 1] += 1 / penalties
    factor, failed = factorise(kernel.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("the kernel matrix is not positive definite")
    right_sides = np.column_stack([np.ones(len(targets)), targets])
    solved, _ = back_solve(factor, right_sides, lower=True)
    solved = solved.astype(float)  # a trial's kernel may be float32
    v = solved[:, 0]
    bias = v @ targets / v.sum()
    return Solution(solved[:, 1:] - v[:, None] * bias, bias, factor, v)


def held_out_residuals(solution: Solution, blocks: Ints | None) -> Floats:
    """Return each target's error when its row, or its whole block, is left out. The factor is overwritten."""
    alpha, _, factor, v = solution
    invert = get_lapack_funcs("trtri", (factor,))
    root, _ = invert(factor, lower=True, overwrite_c=True)  # H⁻¹ = rootᵀ root
    if blocks is None or np.ptp(blocks) == 0:
        c_diagonal = np.einsum("ij,ij->j", root, root) - v**2 / v.sum()
        return alpha / c_diagonal[:, None]
    residuals = np.empty_like(alpha)
    for block in np.unique(blocks):
        rows = blocks == block
        part = root[:, rows]
        c_block = part.T @ part - np.outer(v[rows], v[rows]) / v.sum()
        residuals[rows] = np.linalg.solve(c_block, alpha[rows])
    return residuals


class ExactLssvm(Solver):
    """An LS-SVM that keeps every row as a vector."""

    budget = 18

    def solve(self, kernel: Floats, task: Task, gamma: float) -> Coefficients:
        solution = solve(kernel, task.targets, gamma * self.problem.weights[task.rows])
        return solution.alpha, solution.bias

    def held_out(self, kernel: Floats, task: Task, gamma: float) -> Floats:
        blocks = self.problem.blocks
        solution = solve(kernel, task.targets, gamma * self.problem.weights[task.rows])
        return task.targets - held_out_residuals(solution, None if blocks is None else blocks[task.rows])

    def trial_kernel(self, kernel: Kernel, compared: Floats, gamma: float) -> Floats:
        rows = len(compared)
        if kernel.name not in FADING or rows < FLOAT32_FROM_ROWS or rows * gamma > FLOAT32_CONDITION:
            return kernel.of(compared)
        # Distances are capped, because subnormal numbers would slow the factorisation many times.
        return kernel.of(np.minimum(compared, 20 * kernel.sigma2, dtype=np.float32))
