"""Adaptive PSO, from the spontaneous combustion paper.

The paper's text has lost its equations, so these are the standard forms of what it describes. Inertia falls
in a line over the budget, and is least for a particle that has just set the record. A particle is pulled to a
blend of this round's bests (the target domain) and the last round's (the source domain). The paper gives no
values for that blend, the constraint factor or the speed limit.
"""

import numpy as np

from trainer.searches.base import Plan, Steps
from trainer.searches.coefficients import Pull, Share, Step
from trainer.searches.population import first_population
from trainer.searches.pso import COGNITIVE, MAX_VELOCITY, SOCIAL


def apso(
    plan: Plan,
    *,
    max_inertia: Share = 0.9,
    min_inertia: Share = 0.2,
    c1: Pull = COGNITIVE,
    c2: Pull = SOCIAL,
    max_velocity: Step = MAX_VELOCITY,
    source: Share = 0.2,  # the weight of the last round's bests; this round's have the rest
    constraint: Step = 0.95,  # the share of its velocity that a particle travels; much less and it stalls
) -> Steps:
    """Run the adaptive swarm."""
    swarm = yield from first_population(plan)  # each particle's best
    position = swarm.points.copy()
    losses = swarm.losses.copy()
    velocity = plan.random.uniform(-max_velocity, max_velocity, position.shape)
    last_points = swarm.points.copy()
    last_best = swarm.best_point.copy()
    for progress in plan.progress():
        falling = max_inertia - (max_inertia - min_inertia) * progress
        inertia = np.where(losses <= swarm.losses.min(), min_inertia, falling)
        to_own_best = (1 - source) * swarm.points + source * last_points - position
        to_swarm_best = (1 - source) * swarm.best_point + source * last_best - position
        r1, r2 = plan.random.random((2, *position.shape))
        pull = c1 * r1 * to_own_best + c2 * r2 * to_swarm_best
        velocity = np.clip(inertia[:, None] * velocity + pull, -max_velocity, max_velocity)
        position = np.clip(position + constraint * velocity, 0, 1)
        last_points = swarm.points.copy()
        last_best = swarm.best_point.copy()
        losses = yield position
        swarm.keep_better(position, losses)
