"""Cuckoo search, by the three rules of the cuckoo paper.

The paper's text has lost its pseudocode and has no equations, so we follow the standard form: Lévy flights by
Mantegna's method, and new nests by a random walk along the difference of two others.
"""

from math import gamma, pi, sin

import numpy as np

from trainer.searches.base import Plan, Steps
from trainer.searches.coefficients import Share, Step
from trainer.searches.population import Population, first_population

ABANDONED_SHARE = 0.25  # of the nests, in each generation
STEP_SIZE = 0.5  # of the way to another nest, so that flights shorten as the nests gather
BETA = 1.5  # the Lévy exponent
MANTEGNA_SIGMA = (
    gamma(1 + BETA) * sin(pi * BETA / 2) / (gamma((1 + BETA) / 2) * BETA * 2 ** ((BETA - 1) / 2))
) ** (1 / BETA)


def cuckoo(plan: Plan, *, abandoned: Share = ABANDONED_SHARE, step: Step = STEP_SIZE) -> Steps:
    """Run cuckoo search."""
    nests = yield from first_population(plan)
    while True:
        yield from generation(plan, nests, abandoned, step)


def generation_cost(plan: Plan, abandoned: float) -> int:
    """Return how many points one generation scores."""
    return plan.population + _abandoned_count(plan, abandoned)


def generation(plan: Plan, nests: Population, abandoned: float, step: float) -> Steps:
    """Lay an egg in every nest, then replace the worst nests."""
    parents = plan.random.permutation(plan.population)
    difference = nests.points[parents] - nests.points[nests.others(parents)]
    u, v = plan.random.standard_normal((2, *difference.shape))
    flights = MANTEGNA_SIGMA * u / np.maximum(np.abs(v), 1e-12) ** (1 / BETA)
    eggs = nests.moved(parents, step * flights * difference)
    losses = yield eggs
    nests.keep_better(eggs, losses)

    count = _abandoned_count(plan, abandoned)
    ranking = nests.ranking()
    best, worst = ranking[:count], ranking[-count:]
    drawn = plan.random.integers(plan.population, size=count)
    difference = nests.points[drawn] - nests.points[nests.others(drawn)]
    nests.points[worst] = nests.moved(best, plan.random.random((count, 1)) * difference)
    nests.losses[worst] = yield nests.points[worst]


def _abandoned_count(plan: Plan, share: float) -> int:
    return max(1, round(share * plan.population))
