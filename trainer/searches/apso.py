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
TARGET, SOURCE = 0.8, 0.2
CONSTRAINT = 0.95  # the share of its speed that a particle travels; much less and the swarm stalls


def apso(plan: Plan) -> Steps:
    best = yield from first_population(plan)
    position, losses = best.points.copy(), best.losses.copy()
    velocity = plan.random.uniform(-MAX_VELOCITY, MAX_VELOCITY, position.shape)
    earlier, earlier_leader = best.points.copy(), best.best_point.copy()
    for progress in plan.progress():
        falling = MAX_INERTIA - (MAX_INERTIA - MIN_INERTIA) * progress
        inertia = np.where(losses <= best.losses.min(), MIN_INERTIA, falling)
        to_own = TARGET * best.points + SOURCE * earlier - position
        to_leader = TARGET * best.best_point + SOURCE * earlier_leader - position
        own, swarm = plan.random.random((2, *position.shape))
        pull = COGNITIVE * own * to_own + SOCIAL * swarm * to_leader
        velocity = np.clip(inertia[:, None] * velocity + pull, -MAX_VELOCITY, MAX_VELOCITY)
        position = np.clip(position + CONSTRAINT * velocity, 0, 1)
        earlier, earlier_leader = best.points.copy(), best.best_point.copy()
        losses = yield position
        best.keep_better(position, losses)
