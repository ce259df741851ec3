"""Adaptive PSO, from the spontaneous combustion paper.

The paper's text has lost its equations, so these are the standard forms of what it describes. Inertia falls
in a line over the budget, and is least for a particle that has just set the record. A particle is pulled to a
blend of this round's bests (the target domain) and the last round's (the source domain). The paper gives no
values for that blend, the constraint factor or the speed limit.
"""

import numpy as np

from trainer.searches.base import Plan, Steps
from trainer.searches.population import first_population
from trainer.searches.pso import COGNITIVE, MAX_VELOCITY, SOCIAL

MAX_INERTIA, MIN_INERTIA = 0.9, 0.2
TARGET = 0.8  # the weight of this round's bests
SOURCE = 0.2  # and of the last round's
CONSTRAINT = 0.95  # the share of its velocity that a particle travels; much less and the swarm stalls


def apso(plan: Plan) -> Steps:
    swarm = yield from first_population(plan)  # each particle's best
    position = swarm.points.copy()
    losses = swarm.losses.copy()
    velocity = plan.random.uniform(-MAX_VELOCITY, MAX_VELOCITY, position.shape)
    last_points = swarm.points.copy()
    last_best = swarm.best_point.copy()
    for progress in plan.progress():
        falling = MAX_INERTIA - (MAX_INERTIA - MIN_INERTIA) * progress
        inertia = np.where(losses <= swarm.losses.min(), MIN_INERTIA, falling)
        to_own_best = TARGET * swarm.points + SOURCE * last_points - position
        to_swarm_best = TARGET * swarm.best_point + SOURCE * last_best - position
        r1, r2 = plan.random.random((2, *position.shape))
        pull = COGNITIVE * r1 * to_own_best + SOCIAL * r2 * to_swarm_best
        velocity = np.clip(inertia[:, None] * velocity + pull, -MAX_VELOCITY, MAX_VELOCITY)
        position = np.clip(position + CONSTRAINT * velocity, 0, 1)
        last_points = swarm.points.copy()
        last_best = swarm.best_point.copy()
        losses = yield position
        swarm.keep_better(position, losses)
