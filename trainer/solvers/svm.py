"""The C-SVM, through libsvm. γ stands for its C."""

import warnings

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from edge.model.card import Floats
from trainer.folds import stratified_folds
from trainer.solvers.base import Solver
from trainer.solvers.coding import Task

INNER_FOLDS = 5
MAX_ITERATIONS = 200_000  # a bad trial may never converge, and only has to be seen to be bad


class Libsvm(Solver):
    def solve(self, kernel: Floats, task: Task, gamma: float) -> tuple[Floats, Floats]:
        alpha, bias = np.zeros_like(task.targets), task.targets[0].copy()
        for score, sides in enumerate(task.targets.T):
            if np.ptp(sides):
                svc = SVC(C=gamma, kernel="precomputed", max_iter=MAX_ITERATIONS)
                quick = config_context(assume_finite=True, skip_parameter_validation=True)
                with warnings.catch_warnings(action="ignore"), quick:
                    svc.fit(kernel, sides, sample_weight=self.problem.weights[task.rows])
                alpha[svc.support_, score], bias[score] = svc.dual_coef_[0], svc.intercept_[0]
        return alpha, bias

    def held_out(self, kernel: Floats, task: Task, gamma: float) -> Floats:
        """By inner folds, as the C-SVM has no closed form."""
        blocks = self.problem.blocks
        if blocks is not None and np.ptp(blocks[task.rows]):
            folds = blocks[task.rows]
        else:
            kinds = np.unique(task.targets, axis=0, return_inverse=True)[1].ravel()
            folds = stratified_folds(kinds, INNER_FOLDS, np.random.default_rng(self.problem.recipe.seed))
        scores = np.empty_like(task.targets)
        for out in (folds == fold for fold in np.unique(folds)):
            alpha, bias = self.solve(kernel[~out][:, ~out], Task(task.rows[~out], task.targets[~out]), gamma)
            scores[out] = kernel[out][:, ~out] @ alpha + bias
        return np.clip(scores, -3, 3)  # its scores may rightly go far past the margin
