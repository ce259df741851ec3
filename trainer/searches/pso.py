"""Particle swarm optimisation: equations 12 and 13 of the gas monitoring paper.

The paper limits the speed without saying to what, so the limit is the usual fifth of the box.
"""

import numpy as np

from trainer.searches.base import Plan, Steps
from trainer.searches.coefficients import Pull, Share, Step
from trainer.searches.population import Population, first_population

INERTIA = 0.6
COGNITIVE = 2.0  # c₁, the pull to a particle's own best
SOCIAL = 2.0  # c₂, the pull to the swarm's best
MAX_VELOCITY = 0.2  # of the box, in one step


def pso(
    plan: Plan,
    *,
    inertia: Share = INERTIA,
    c1: Pull = COGNITIVE,
    c2: Pull = SOCIAL,
    max_velocity: Step = MAX_VELOCITY,
) -> Steps:
    """Run the swarm."""
    swarm = yield from first_population(plan)
    yield from fly(plan, swarm, inertia, c1, c2, max_velocity)


def fly(plan: Plan, swarm: Population, inertia: float, c1: float, c2: float, max_velocity: float) -> Steps:
    """Run PSO from points that are already scored. `swarm` then holds each particle's best."""
    position = swarm.points.copy()
    velocity = plan.random.uniform(-max_velocity, max_velocity, position.shape)
    while True:
        r1, r2 = plan.random.random((2, *position.shape))
        pull = c1 * r1 * (swarm.points - position) + c2 * r2 * (swarm.best_point - position)
        velocity = np.clip(inertia * velocity + pull, -max_velocity, max_velocity)
        position = np.clip(position + velocity, 0, 1)
        losses = yield position
        swarm.keep_better(position, losses)
