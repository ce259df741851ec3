"""Each search in SEARCHES is tested here. A new one is held to the swarms' standard, unless it is listed apart."""

import textwrap
from functools import cache

import numpy as np
import pytest

from benchmarks.searches import REACH, median_best, penalized, rosenbrock, run, schwefel
from trainer.searches import SEARCHES, base, strategy
from trainer.searches.base import Plan
from trainer.searches.population import Population

SWARMS = [name for name in SEARCHES if name not in ("grid", "random")]
every_search = pytest.mark.parametrize("name", SEARCHES)
every_swarm = pytest.mark.parametrize("name", SWARMS)
SQUARE = [(0, 1)] * 2


def bowl(centre):
    return lambda points: np.sum((points - centre) ** 2, axis=1)


def visited(search):
    return np.concatenate([points for points, _ in search.rounds])


@cache
def result(name, function, dimensions):
    return median_best(name, function, dimensions, population=20, budget=2000, seeds=5)


@pytest.mark.parametrize(("function", "optimum"), [(rosenbrock, 1), (schwefel, 420.968746), (penalized, -1)])
def test_the_functions_are_zero_at_their_known_optima(function, optimum):
    at, beside = function(np.full((2, 5), optimum) + np.array([[0], [0.1]]))
    assert at == pytest.approx(0, abs=1e-9)
    assert beside > 1e-3


# Schwefel's second-best valley, at 118.4, lies far from its best, and holds any swarm that gathers early.
NEAR = {rosenbrock: 5, schwefel: 119, penalized: 0.01}
# These cannot follow a narrow valley, but must still land in this lowest share of the box.
COARSE = {"ga": 0.01, "grid": 0.002, "random": 0.002}


@every_search
@pytest.mark.parametrize("function", REACH)
def test_ends_near_the_known_optimum(name, function):
    limit = NEAR[function]
    if name in COARSE:
        sample = np.random.default_rng(1).uniform(-REACH[function], REACH[function], (50_000, 2))
        limit = np.quantile(function(sample), COARSE[name])
    assert result(name, function, 2) < limit


@every_swarm
@pytest.mark.parametrize(("function", "share"), [(rosenbrock, 0.01), (schwefel, 0.9), (penalized, 0.01)])
def test_beats_random_in_ten_dimensions(name, function, share):
    assert result(name, function, 10) < share * result("random", function, 10)


@every_search
@pytest.mark.parametrize(
    ("dimensions", "budget", "near"), [(1, 12, 0.05), (1, 36, 0.02), (2, 12, 0.17), (2, 36, 0.11)]
)
def test_a_small_budget_gets_near_the_bottom_of_a_bowl(name, dimensions, budget, near):
    centres = np.random.default_rng(99).uniform(0.1, 0.9, (21, dimensions))
    searches = [
        run(name, bowl(at), [(0, 1)] * dimensions, 6, budget, seed) for seed, at in enumerate(centres)
    ]
    assert np.median([search.best()[1] for search in searches]) < near**2


# A bee moves along one axis at a time, and a mutation flips one bit, so these need a far larger budget here.
@pytest.mark.parametrize("name", [name for name in SWARMS if name not in ("abc", "ga")])
def test_descends_in_hundreds_of_dimensions(name):
    loss = bowl(np.random.default_rng(99).random(300))
    found, chance = (run(each, loss, [(0, 1)] * 300, 10, 1500).best()[1] for each in (name, "random"))
    assert found < 0.8 * chance


@every_search
@pytest.mark.parametrize("population", [1, 2, 3, 7])
def test_spends_exactly_its_budget_inside_the_bounds(name, population):
    low, high = [-3, -0.1, 5], [-1, 0.2, 5]
    for budget in (1, 2, 5, 13, 101):
        search = run(name, bowl(9), list(zip(low, high, strict=True)), population, budget)
        points = visited(search)
        assert points.shape == (budget, 3)
        assert ((low <= points) & (points <= high)).all()
        assert all(len(losses) for _, losses in search.rounds)


@every_search
def test_the_seed_decides_the_points(name):
    first, again, other = (visited(run(name, bowl(0.3), SQUARE, 6, 40, seed)) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@every_search
def test_seldom_scores_a_point_twice(name):
    # A particle may go there and back at top speed, and two children may flip the same bit.
    assert len(np.unique(visited(run(name, bowl(0.3), SQUARE, 6, 60)), axis=0)) >= (
        57 if name == "ga" else 59
    )


@every_search
@pytest.mark.parametrize("failure", [np.inf, np.nan])
def test_finds_a_negative_minimum_beside_failures(name, failure):
    def loss(points):
        return np.where(points[:, 0] > 0.5, failure, 10 * bowl(0.3)(points) - 5)

    point, lowest = run(name, loss, SQUARE, 20, 600).best()
    assert point == pytest.approx([0.3, 0.3], abs=0.07)
    assert lowest == loss(point[None])[0]


@every_search
@pytest.mark.parametrize("level", [0, -1, np.inf])
def test_a_flat_loss_gives_finite_points(name, level):
    search = run(name, lambda points: np.full(len(points), level), SQUARE, 2, 150)
    assert np.isfinite(visited(search)).all()


def test_roulette_follows_the_papers_fitness():
    plan = Plan(1, 4, 4, np.random.default_rng(0))
    drawn = Population(plan, plan.latin_hypercube(4), np.array([-1.5, 0, 1, np.inf])).roulette(20_000)
    assert np.bincount(drawn, minlength=4) / 20_000 == pytest.approx([2.5 / 4, 1 / 4, 0.5 / 4, 0], abs=0.01)


def test_ga_has_twenty_bits_a_parameter():
    codes = visited(run("ga", bowl(3e5), [(0, 2**20 - 1)] * 2, 6, 36))
    assert codes == pytest.approx(codes.round(), abs=1e-6)


def test_ga_mutates_one_point():
    method = strategy("ga", crossover=0, mutation=1)
    search = base.Search(method, [(0, 2**20 - 1)] * 2, population=30, budget=60, seed=0)
    search.minimise(np.sum)
    parents, children = (points.round().astype(int) for points, _ in search.rounds)
    for child in children:
        assert min(sum(code.bit_count() for code in (child ^ parent).tolist()) for parent in parents) == 1


def test_the_best_point_needs_no_kept_rounds():
    settings = {"population": 6, "budget": 50, "seed": 0}
    kept, dropped = (base.Search(strategy("abc"), SQUARE, keep_rounds=on, **settings) for on in (True, False))
    assert np.array_equal(kept.minimise(np.sum), dropped.minimise(np.sum)) and not dropped.rounds
    assert dropped.best()[1] == visited(kept).sum(axis=1).min()


def test_cs_pso_is_cuckoo_until_half_way():
    hybrid, cuckoo = (visited(run(name, bowl(0.3), SQUARE, 6, 38)) for name in ("cs-pso", "cuckoo"))
    assert (hybrid == cuckoo).all(axis=1).tolist() == [True] * 22 + [False] * 16


def test_grid_fills_its_budget_with_cell_centres():
    points = visited(run("grid", bowl(0), [(0, 8), (0, 6)], 5, 12))
    assert sorted(points.round(9).tolist()) == [[x, y] for x in (1, 3, 5, 7) for y in (1, 3, 5)]


def test_grid_splits_only_the_axes_that_it_can_afford():
    points = visited(run("grid", bowl(0), [(0, 1)] * 1000, 6, 32))
    assert len(np.unique(points[:, :5], axis=0)) == 32
    assert (points[:, 5:] == 0.5).all()


def test_the_example_for_newcomers_is_a_working_search():
    [example] = [part for part in base.__doc__.split("\n\n") if "def climb" in part]
    names = vars(base).copy()
    exec(textwrap.dedent(example), names)
    search = base.Search(names["climb"], SQUARE, population=6, budget=100, seed=0)
    assert search.minimise(lambda point: np.sum((point - 0.3) ** 2)) == pytest.approx([0.3, 0.3], abs=0.05)
