"""Cuckoo search, then PSO from its nests, with the cuckoo paper's c₁ and c₂.

The paper gives neither the inertia nor the moment of the handover. We use plain PSO's inertia, and give
each stage half of what the first nests leave of the budget.
"""

from trainer.searches.base import Plan, Steps
from trainer.searches.cuckoo import generation, generation_cost
from trainer.searches.population import first_population
from trainer.searches.pso import fly

COGNITIVE = 1.5  # c₁
SOCIAL = 1.7  # c₂


def cs_pso(plan: Plan) -> Steps:
    nests = yield from first_population(plan)
    cuckoo_budget = (plan.budget - plan.population) / 2
    for _ in range(round(cuckoo_budget / generation_cost(plan))):
        yield from generation(plan, nests)
    yield from fly(plan, nests, COGNITIVE, SOCIAL)
