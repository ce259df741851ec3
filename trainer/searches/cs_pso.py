"""Cuckoo search, then PSO from its nests, with the cuckoo paper's c₁ and c₂.

The paper gives neither the inertia nor the moment of the handover. We use plain PSO's inertia, and give
each stage half of what the first nests leave of the budget.
"""

from trainer.searches.base import Plan, Steps
from trainer.searches.coefficients import Pull, Share, Step
from trainer.searches.cuckoo import ABANDONED_SHARE, STEP_SIZE, generation, generation_cost
from trainer.searches.population import first_population
from trainer.searches.pso import INERTIA, MAX_VELOCITY, fly


def cs_pso(
    plan: Plan,
    *,
    abandoned: Share = ABANDONED_SHARE,
    step: Step = STEP_SIZE,
    inertia: Share = INERTIA,
    c1: Pull = 1.5,
    c2: Pull = 1.7,
    max_velocity: Step = MAX_VELOCITY,
) -> Steps:
    """Run cuckoo search, and then PSO from its nests."""
    nests = yield from first_population(plan)
    cuckoo_budget = (plan.budget - plan.population) / 2
    for _ in range(round(cuckoo_budget / generation_cost(plan, abandoned))):
        yield from generation(plan, nests, abandoned, step)
    yield from fly(plan, nests, inertia, c1, c2, max_velocity)
