"""The C-SVM, through libsvm. γ stands for its C."""

import warnings

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from edge.model.card import Floats, Ints
from trainer.folds import stratified_folds
from trainer.solvers.base import INNER_FOLDS, Coefficients, Solver
from trainer.solvers.coding import Task

MAX_ITERATIONS = 200_000  # a bad trial may never converge, and only has to be seen to be bad


class Libsvm(Solver):
    """A C-SVM that libsvm solves."""

    def solve(self, kernel: Floats, task: Task, gamma: float) -> Coefficients:
        alpha = np.zeros_like(task.targets)
        bias = task.targets[0].copy()  # a score with rows of only one side always gives that side
        for score, sides in enumerate(task.targets.T):
            if np.ptp(sides):
                svc = SVC(C=gamma, kernel="precomputed", max_iter=MAX_ITERATIONS)
                no_checks = config_context(assume_finite=True, skip_parameter_validation=True)
                with warnings.catch_warnings(action="ignore"), no_checks:
                    svc.fit(kernel, sides, sample_weight=self.problem.weights[task.rows])
                alpha[svc.support_, score] = svc.dual_coef_[0]
                bias[score] = svc.intercept_[0]
        return alpha, bias

    def held_out(self, kernel: Floats, task: Task, gamma: float) -> Floats:
        """Fit again for each inner fold, as the C-SVM has no closed form."""
        folds = self._folds(task)
        scores = np.empty_like(task.targets)
        for fold in np.unique(folds):
            test = folds == fold
            train = ~test
            alpha, bias = self.solve(
                kernel[train][:, train], Task(task.rows[train], task.targets[train]), gamma
            )
            scores[test] = kernel[test][:, train] @ alpha + bias
        return np.clip(scores, -3, 3)  # its scores may rightly go far past the margin

    def _folds(self, task: Task) -> Ints:
        blocks = self.problem.blocks
        if blocks is not None and np.ptp(blocks[task.rows]):
            return blocks[task.rows]
        _, classes = np.unique(task.targets, axis=0, return_inverse=True)
        return stratified_folds(classes.ravel(), INNER_FOLDS, np.random.default_rng(self.problem.recipe.seed))
