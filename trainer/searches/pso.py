"""Particle swarm optimisation: equations 12 and 13 of the gas monitoring paper.

The paper limits the speed without saying to what, so the limit is the usual fifth of the box.
"""

import numpy as np

from trainer.searches.base import Plan, Steps
from trainer.searches.population import Population, scattered

INERTIA, OWN_PULL, SWARM_PULL = 0.6, 2.0, 2.0
TOP_SPEED = 0.2  # of the box, in one step


def pso(plan: Plan) -> Steps:
    yield from fly(plan, (yield from scattered(plan)), OWN_PULL, SWARM_PULL)


def fly(plan: Plan, best: Population, own_pull: float, swarm_pull: float) -> Steps:
    """Start from points that are already scored. `best` then holds each particle's best."""
    position = best.points.copy()
    speed = plan.random.uniform(-TOP_SPEED, TOP_SPEED, position.shape)
    while True:
        own, swarm = plan.random.random((2, *position.shape))
        pull = own_pull * own * (best.points - position) + swarm_pull * swarm * (best.leader - position)
        speed = np.clip(INERTIA * speed + pull, -TOP_SPEED, TOP_SPEED)
        position = np.clip(position + speed, 0, 1)
        best.keep_better(position, (yield position))
