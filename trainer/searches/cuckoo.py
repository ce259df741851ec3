"""Cuckoo search, by the three rules of the cuckoo paper.

The paper's text has lost its pseudocode and has no equations, so we follow the standard form: Lévy flights by
Mantegna's method, and new nests by a random walk along the difference of two others.
"""

from math import gamma, pi, sin

import numpy as np

from trainer.searches.base import Plan, Steps
from trainer.searches.population import Population, first_population

ABANDONED_SHARE = 0.25  # the share of nests abandoned in each generation
LEVY_EXPONENT = 1.5  # the Lévy exponent
STEP_SIZE = 0.5  # of the way to another nest, so that flights shorten as the nests gather
MANTEGNA_SIGMA = (
    gamma(1 + LEVY_EXPONENT)
    * sin(pi * LEVY_EXPONENT / 2)
    / (gamma((1 + LEVY_EXPONENT) / 2) * LEVY_EXPONENT * 2 ** ((LEVY_EXPONENT - 1) / 2))
) ** (1 / LEVY_EXPONENT)


def cuckoo(plan: Plan) -> Steps:
    nests = yield from first_population(plan)
    while True:
        yield from generation(plan, nests)


def generation_cost(plan: Plan) -> int:
    return plan.population + _abandoned(plan)


def generation(plan: Plan, nests: Population) -> Steps:
    """Lay an egg in every nest, then replace the worst nests."""
    layers = plan.random.permutation(plan.population)
    difference = nests.points[layers] - nests.points[nests.others(layers)]
    above, below = plan.random.standard_normal((2, *difference.shape))
    flights = MANTEGNA_SIGMA * above / np.maximum(np.abs(below), 1e-12) ** (1 / LEVY_EXPONENT)
    eggs = nests.moved(layers, STEP_SIZE * flights * difference)
    nests.keep_better(eggs, (yield eggs))

    count, ranking = _abandoned(plan), nests.ranking()
    best, worst = ranking[:count], ranking[-count:]
    some = plan.random.integers(plan.population, size=count)
    difference = nests.points[some] - nests.points[nests.others(some)]
    nests.points[worst] = nests.moved(best, plan.random.random((count, 1)) * difference)
    nests.losses[worst] = yield nests.points[worst]


def _abandoned(plan: Plan) -> int:
    return max(1, round(ABANDONED_SHARE * plan.population))
