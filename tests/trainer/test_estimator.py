import pickle

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from trainer import SwarmLSSVM


def test_it_learns_from_raw_columns():
    assert cross_val_score(SwarmLSSVM(random_state=0), *load_wine(return_X_y=True), cv=3).mean() > 0.93


def test_predict_always_gives_a_class_and_survives_pickling():
    fitted = SwarmLSSVM(random_state=0).fit([[0, 7], [1, 7], [5, 7], [6, 7]], ["low", "low", "high", "high"])
    rows = np.array([[-1e9, 0], [1e9, 99]])
    assert pickle.loads(pickle.dumps(fitted)).predict(rows).tolist() == ["low", "high"]


@parametrize_with_checks([SwarmLSSVM()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_label_that_levels_lacks_is_named():
    with pytest.raises(ValueError, match=r"the label 1, which levels=\['1', '2'\] lacks"):
        SwarmLSSVM(levels=["1", "2"]).fit([[0], [1], [2], [3]], [1, 1, 2, 2])


def test_levels_give_the_order_and_not_the_alphabet():
    rows, labels = np.arange(12.0)[:, None], np.repeat(["low", "mid", "high"], 4)
    fitted = SwarmLSSVM(levels=["low", "mid", "high"], random_state=0).fit(rows, labels)
    assert fitted.fitted_.card.labels == ("low", "mid", "high") and fitted.score(rows, labels) == 1
