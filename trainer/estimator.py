"""The trainer as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from edge.model.card import Floats, Input
from trainer.dataset import Dataset
from trainer.fitting.threads import one_thread
from trainer.fitting.training import train
from trainer.recipe import Recipe


class SwarmLSSVM(ClassifierMixin, BaseEstimator):
    """An LS-SVM that scales its own inputs and tunes its own γ and σ².

    The parameters are the options of `edge-train export`. As elsewhere in scikit-learn, `class_weight`
    is None, "balanced" or a dict by label.
    """

    def __init__(
        self,
        *,
        search: str = "pso",
        machine: str = "lssvm",
        kernel: str = "rbf",
        multiclass: str = "auto",
        solver: str = "exact",
        select: str = "all",
        pca: int | None = None,
        degree: int = 3,
        population: int | None = None,
        budget: int | None = None,
        gamma: float | None = None,
        sigma2: float | None = None,
        gamma_range: tuple[float, float] | None = None,
        sigma2_range: tuple[float, float] | None = None,
        max_vectors: int | None = None,
        plain: bool = False,
        levels: Any = None,
        class_weight: Any = None,
        random_state: Any = None,
    ) -> None:
        self.search, self.machine, self.kernel, self.multiclass = search, machine, kernel, multiclass
        self.solver, self.select, self.pca, self.degree = solver, select, pca, degree
        self.population, self.budget, self.gamma, self.sigma2 = population, budget, gamma, sigma2
        self.gamma_range, self.sigma2_range, self.plain = gamma_range, sigma2_range, plain
        self.max_vectors, self.levels = max_vectors, levels
        self.class_weight, self.random_state = class_weight, random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_, classes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y has one class; a classifier needs two or more")
        options = self.get_params()
        levels, class_weight = options.pop("levels"), options.pop("class_weight")
        seed = check_random_state(options.pop("random_state")).randint(2**31)
        # The model's classes, from the least to the most severe, as indices into classes_.
        self.order_ = np.arange(len(self.classes_))
        if levels is not None:
            levels = list(levels)
            for label in self.classes_.tolist():
                if label not in levels:
                    raise ValueError(
                        f"y has the label {label!r}, which levels={levels!r} lacks; add it as y has it"
                    )
            self.order_ = np.argsort([levels.index(label) for label in self.classes_])
        weights = compute_class_weight(class_weight, classes=self.classes_, y=y)[self.order_]
        inputs = tuple(Input(str(index), "", 0, 1) for index in range(X.shape[1]))
        labels = tuple(map(str, self.classes_[self.order_]))
        data = Dataset(inputs, X, np.argsort(self.order_)[classes], labels, ordered=levels is not None)
        with one_thread():
            self.fitted_ = train(data, Recipe(**options, class_weight=weights, seed=seed))
        self.gamma_, self.sigma2_ = self.fitted_.gamma, self.fitted_.machine.kernel.sigma2
        self.selected_ = np.array([int(channel.name) for channel in self.fitted_.card.inputs])
        return self

    def predict(self, X: Any) -> Any:
        """Always a class: a value outside the training range is held at the margin."""
        scores = self._scores(X)
        return self.classes_[self.order_[self.fitted_.machine.rule(scores)]]

    def decision_function(self, X: Any) -> Floats:
        """For two classes one score, which is positive for the second. For more, the highest wins."""
        scores, rule = self._scores(X), self.fitted_.machine.rule
        if len(self.classes_) == 2:
            return scores[:, 0] if self.order_[1] else -scores[:, 0]
        if rule.name in ("highest", "votes"):
            return rule.strengths(scores)[:, np.argsort(self.order_)]
        return np.eye(len(self.classes_))[self.order_[rule(scores)]]

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.fitted_.model().scores(
            validate_data(self, X, dtype=float, reset=False)[:, self.selected_]
        )
