"""Cuckoo search, by the three rules of the cuckoo paper.

The paper's text has lost its pseudocode and has no equations, so we follow the standard form: Lévy flights by
Mantegna's method, and new nests by a random walk along the difference of two others.
"""

from math import gamma, pi, sin

import numpy as np

from trainer.searches.base import Plan, Steps
from trainer.searches.population import Population, scattered

DISCOVERED = 0.25  # the share of nests abandoned in each generation
TAIL = 1.5  # the Lévy exponent
STRIDE = 0.5  # of the way to another nest, so that flights shorten as the nests gather
MANTEGNA = (
    gamma(1 + TAIL) * sin(pi * TAIL / 2) / (gamma((1 + TAIL) / 2) * TAIL * 2 ** ((TAIL - 1) / 2))
) ** (1 / TAIL)


def cuckoo(plan: Plan) -> Steps:
    nests = yield from scattered(plan)
    while True:
        yield from generation(plan, nests)


def generation_cost(plan: Plan) -> int:
    return plan.population + _abandoned(plan)


def generation(plan: Plan, nests: Population) -> Steps:
    """Lay an egg in every nest, then replace the worst nests."""
    layers = plan.random.permutation(plan.population)
    apart = nests.points[layers] - nests.points[nests.others(layers)]
    above, below = plan.random.standard_normal((2, *apart.shape))
    flights = MANTEGNA * above / np.maximum(np.abs(below), 1e-12) ** (1 / TAIL)
    eggs = nests.moved(layers, STRIDE * flights * apart)
    nests.keep_better(eggs, (yield eggs))

    count, ranking = _abandoned(plan), nests.ranking()
    best, worst = ranking[:count], ranking[-count:]
    some = plan.random.integers(plan.population, size=count)
    apart = nests.points[some] - nests.points[nests.others(some)]
    nests.points[worst] = nests.moved(best, plan.random.random((count, 1)) * apart)
    nests.losses[worst] = yield nests.points[worst]


def _abandoned(plan: Plan) -> int:
    return max(1, round(DISCOVERED * plan.population))
