"""The trainer as a scikit-learn classifier."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from edge.model.card import Floats, Input, Ints
from edge.model.probabilities import LEAD, probabilities_of
from edge.quantities import Side, known_quantity
from trainer.dataset import Dataset
from trainer.fitting.threads import one_thread
from trainer.fitting.training import train
from trainer.option_checks import sides
from trainer.options import MethodOptions, check_one, checked, recipe_from
from trainer.recipe import Range, Recipe
from trainer.tables.files.headers import split_header


class SwarmLSSVM(ClassifierMixin, BaseEstimator):
    """An LS-SVM that scales its own inputs and tunes its own γ and σ².

    The parameters are the options of `edge-train export`. As elsewhere in scikit-learn, `class_weight`
    is None, "balanced" or a dict by label. `danger` is a dict by column number, or by name for a DataFrame.
    """

    def __init__(
        self,
        *,
        search: str = Recipe.search,
        machine: str = Recipe.machine,
        kernel: str = Recipe.kernel,
        multiclass: str = Recipe.multiclass,
        solver: str = Recipe.solver,
        select: str = Recipe.select,
        pca: int | None = Recipe.pca,
        degree: int = Recipe.degree,
        population: int | None = Recipe.population,
        budget: int | None = Recipe.budget,
        patience: int | None = Recipe.patience,
        coefficient: Mapping[str, float] | None = None,
        gamma: float | None = Recipe.gamma,
        sigma2: float | None = Recipe.sigma2,
        gamma_range: Range | None = Recipe.gamma_range,
        sigma2_range: Range | None = Recipe.sigma2_range,
        max_vectors: int | None = Recipe.max_vectors,
        plain: bool = Recipe.plain,
        levels: Any = None,
        danger: Mapping[Any, str] | None = None,
        class_weight: Any = None,
        random_state: Any = None,
    ) -> None:
        self.search = search
        self.machine = machine
        self.kernel = kernel
        self.multiclass = multiclass
        self.solver = solver
        self.select = select
        self.pca = pca
        self.degree = degree
        self.population = population
        self.budget = budget
        self.patience = patience
        self.coefficient = coefficient
        self.gamma = gamma
        self.sigma2 = sigma2
        self.gamma_range = gamma_range
        self.sigma2_range = sigma2_range
        self.max_vectors = max_vectors
        self.plain = plain
        self.levels = levels
        self.danger = danger
        self.class_weight = class_weight
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Tune and fit a model to raw rows and their labels."""
        X, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_, classes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y has one class; a classifier needs two or more")
        self.order_ = self._severity_order()
        inputs = tuple(
            Input(str(index), "", 0, 1, side) for index, side in enumerate(self._dangerous_sides())
        )
        labels = tuple(map(str, self.classes_[self.order_]))
        data = Dataset(inputs, X, np.argsort(self.order_)[classes], labels, ordered=self.levels is not None)
        with one_thread():
            self.fitted_ = train(data, self._recipe(y))
        self.gamma_ = self.fitted_.gamma
        self.sigma2_ = self.fitted_.machine.kernel.sigma2
        self.selected_ = np.array([int(channel.name) for channel in self.fitted_.card.inputs])
        return self

    def _severity_order(self) -> Ints:
        """Return the model's classes, from the least to the most severe, as indices into classes_."""
        if self.levels is None:
            return np.arange(len(self.classes_))
        levels = list(self.levels)
        for label in self.classes_.tolist():
            if label not in levels:
                raise ValueError(
                    f"y has the label {label!r}, which levels={levels!r} lacks; add it as y has it"
                )
        return np.argsort([levels.index(label) for label in self.classes_])

    def _dangerous_sides(self) -> list[Side | None]:
        """Return each column's side: the one in `danger`, or else the usual one for its name."""
        if self.levels is None:
            if self.danger:
                raise ValueError("danger needs levels, to know which class is the most severe")
            return [None] * self.n_features_in_
        names = list(getattr(self, "feature_names_in_", []))
        usual = [known_quantity(split_header(name)[0]) for name in names] or [None] * self.n_features_in_
        found = [quantity.danger if quantity else None for quantity in usual]
        numbers = {str(number): number for number in range(len(found))}
        numbers |= {name: number for number, name in enumerate(names)}
        for column, side in check_one("danger", sides, self.danger or {}).items():
            if column not in numbers:
                raise ValueError(
                    f"danger names the column {column!r}, which X lacks; give its number or its name"
                )
            found[numbers[column]] = None if side == "none" else side
        return found

    def _recipe(self, y: Any) -> Recipe:
        options = self.get_params()
        for name in ("levels", "danger", "class_weight", "random_state"):  # these are no options of a method
            del options[name]
        weights = compute_class_weight(self.class_weight, classes=self.classes_, y=y)[self.order_]
        seed = check_random_state(self.random_state).randint(2**31)
        return replace(recipe_from(checked(MethodOptions, options)), class_weight=weights, seed=seed)

    def predict(self, X: Any) -> Any:
        """Return a class for every row. A value outside the training range is held at the margin."""
        scores = self._scores(X)
        return self.classes_[self.order_[self.fitted_.machine.rule(scores)]]

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's probability, in the order of `classes_`. A far value is held, as in `predict`."""
        scores = self._scores(X)
        confidence = self.fitted_.card.confidence
        assert confidence
        rule = self.fitted_.machine.rule
        shares = probabilities_of(scores, rule, confidence)
        if self.class_weight is None:  # scikit-learn expects the predicted class to be the likeliest
            shares[np.arange(len(shares)), rule(scores)] = shares.max(axis=1) + LEAD
        return shares[:, np.argsort(self.order_)] / shares.sum(axis=1, keepdims=True)

    def decision_function(self, X: Any) -> Floats:
        """Return each class's score, of which the highest wins. Two classes have one, positive for the second."""
        scores = self._scores(X)
        rule = self.fitted_.machine.rule
        if len(self.classes_) == 2:
            return scores[:, 0] if self.order_[1] else -scores[:, 0]
        if rule.name in ("highest", "votes"):
            return rule.strengths(scores)[:, np.argsort(self.order_)]
        return np.eye(len(self.classes_))[self.order_[rule(scores)]]

    def _scores(self, X: Any) -> Floats:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=float, reset=False)
        return self.fitted_.model.scores(rows[:, self.selected_])
