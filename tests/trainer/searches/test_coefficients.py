"""The searches' coefficients and the stop on convergence, from the strategies up to the commands."""

import inspect

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris

from edge import load_model
from edge.errors import UserError
from tests.support import GAS_OPTIONS, GAS_TABLE, export, train
from trainer.estimator import SwarmLSSVM
from trainer.pipeline.compare import compare_methods
from trainer.searches import SEARCHES, coefficients_of, strategy
from trainer.searches.base import Search

EVERY_COEFFICIENT = [(name, key) for name in SEARCHES for key in coefficients_of(name)]
IRIS = load_iris(return_X_y=True)


def trials(name, loss, budget=120, patience=None, **coefficients):
    method = strategy(name, **coefficients)
    search = Search(method, [(0, 1)] * 2, population=6, budget=budget, seed=0, patience=patience)
    search.minimise(loss)
    return np.concatenate([points for points, _ in search.rounds])


def bowl(point):
    return 1 + np.sum((point - 0.3) ** 2)


@pytest.mark.parametrize(("name", "key"), EVERY_COEFFICIENT)
def test_a_coefficient_steers_its_search_and_is_safe_at_both_ends(name, key):
    allowed = coefficients_of(name)[key]
    assert allowed.includes(inspect.signature(strategy(name)).parameters[key].default)
    low, high = (trials(name, bowl, **{key: end}) for end in (allowed.low, allowed.high))
    assert low.shape == high.shape == (120, 2) and np.isfinite([low, high]).all()
    assert not np.array_equal(low, high)


def test_patience_counts_iterations_since_the_last_gain():
    # The gain in the third iteration starts the count again. The later ones are too small.
    losses = iter([5.0] * 12 + [4.0] * 6 + [4 - 1e-6 * trial for trial in range(100)])
    assert len(trials("pso", lambda point: next(losses), patience=2)) == 30


def test_a_search_that_has_only_failed_goes_on():
    assert len(trials("pso", lambda point: np.inf, patience=1)) == 120


@pytest.mark.parametrize("name", SEARCHES)
def test_patience_only_cuts_a_search_short(name):
    whole, short = (trials(name, bowl, 900, patience) for patience in (None, 5))
    assert len(short) < len(whole) and np.array_equal(short, whole[: len(short)])


def test_the_card_names_the_coefficients_and_the_patience(tmp_path):
    options = ["--search", "ga", "--coefficient", "crossover=0.4", "--patience", "2", "--folds", "2"]
    model = load_model(export(GAS_TABLE, tmp_path / "m", *GAS_OPTIONS, *options))
    assert "ga search, crossover 0.4, patience 2" in model.card.origin["method"]


def test_the_estimator_passes_both_to_its_search():
    def losses(**settings):
        estimator = clone(SwarmLSSVM(kernel="rbf", plain=True, budget=120, random_state=0, **settings))
        return estimator.fit(*IRIS).fitted_.trial_losses().tolist()

    usual = losses()
    assert losses(coefficient={"inertia": 0.6}) == usual != losses(coefficient={"inertia": 0.1})
    assert len(losses(patience=1)) < len(usual)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--coefficient limit=3", "pso search has no coefficient 'limit'; use one of: inertia, c1, c2"),
        ("--coefficient inertial=1", "did you mean 'inertia'"),
        ("--search grid --coefficient c1=1", "it has none"),
        ("--machine svm --solver firefly --coefficient c1=1", "use one of: attraction"),
        ("--coefficient inertia=1.5", "inertia is 1.5; give a number from 0 to 1"),
        ("--coefficient inertia=nan", "inertia is nan"),
        ("--search abc --coefficient limit=2.5", "give a whole number"),
        ("--coefficient inertia", "NAME=NUMBER"),
        ("--coefficient inertia=0,4", "give inertia one number"),
    ],
)
def test_a_wrong_coefficient_is_refused_by_name(tmp_path, options, message):
    result = train("export", GAS_TABLE, "-o", tmp_path / "m", *GAS_OPTIONS, *options.split())
    assert result.exit_code != 0 and message in result.stderr


@pytest.mark.parametrize("coefficient", [["inertia"], {"inertia": "0.4"}, {"inertia": [0.4]}])
def test_python_refuses_what_is_not_a_number_by_name(coefficient):
    with pytest.raises(UserError, match=r"^coefficient: .*give a"):
        SwarmLSSVM(coefficient=coefficient).fit(*IRIS)


def test_compare_gives_each_search_its_own_coefficients():
    settings = {"label": GAS_OPTIONS[1], "seeds": 1, "folds": 2, "search": ["pso", "ga", "grid"]}
    result = compare_methods(GAS_TABLE, coefficient={"inertia": [0.1, 0.9], "mutation": 0.5}, **settings)
    curves = {standing.name: standing.mean_loss for standing in result.standings}
    assert set(curves) == {"pso inertia=0.1", "pso inertia=0.9", "ga mutation=0.5", "grid"}
    assert not np.array_equal(curves["pso inertia=0.1"], curves["pso inertia=0.9"])
    with pytest.raises(UserError, match="none of the compared searches has a coefficient 'limit'"):
        compare_methods(GAS_TABLE, coefficient={"limit": 3}, **settings)


def test_compare_draws_searches_of_unequal_length(tmp_path):
    settings = {"label": GAS_OPTIONS[1], "seeds": 2, "folds": 2, "search": ["pso", "random"], "budget": 300}
    result = compare_methods(GAS_TABLE, output=tmp_path / "c", patience=2, **settings)
    assert len({len(standing.best_loss) for standing in result.standings}) == 2
    for standing in result.standings:
        assert np.isfinite([standing.best_loss, standing.mean_loss]).all()
        assert (np.diff(standing.best_loss) <= 0).all()


def test_the_compare_command_takes_a_list_of_values():
    options = ["--coefficient", "c1=1,2", "--patience", "1", "--seeds", "1", "--folds", "2"]
    printed = train("compare", GAS_TABLE, *GAS_OPTIONS, *options).stdout
    assert printed.count("pso c1=1 ") == printed.count("pso c1=2 ") == 2 and "abc" not in printed
