"""Particle swarm optimisation: equations 12 and 13 of the gas monitoring paper.

The paper limits the speed without saying to what, so the limit is the usual fifth of the box.
"""

import numpy as np

from trainer.searches.base import Plan, Steps
from trainer.searches.population import Population, first_population

INERTIA, COGNITIVE, SOCIAL = 0.6, 2.0, 2.0
MAX_VELOCITY = 0.2  # of the box, in one step


def pso(plan: Plan) -> Steps:
    yield from fly(plan, (yield from first_population(plan)), COGNITIVE, SOCIAL)


def fly(plan: Plan, best: Population, own_pull: float, swarm_pull: float) -> Steps:
    """Start from points that are already scored. `best` then holds each particle's best."""
    position = best.points.copy()
    velocity = plan.random.uniform(-MAX_VELOCITY, MAX_VELOCITY, position.shape)
    while True:
        own, swarm = plan.random.random((2, *position.shape))
        pull = own_pull * own * (best.points - position) + swarm_pull * swarm * (best.best_point - position)
        velocity = np.clip(INERTIA * velocity + pull, -MAX_VELOCITY, MAX_VELOCITY)
        position = np.clip(position + velocity, 0, 1)
        best.keep_better(position, (yield position))
