"""Adaptive PSO, from the spontaneous combustion paper.

The paper's text has lost its equations, so these are the standard forms of what it describes. Inertia falls
in a line over the budget, and is least for a particle that has just set the record. A particle is pulled to a
blend of this round's bests (the target domain) and the last round's (the source domain). The paper gives no
values for that blend, the constraint factor or the speed limit.
"""

import numpy as np

from trainer.searches.base import Plan, Steps
from trainer.searches.population import scattered
from trainer.searches.pso import OWN_PULL, SWARM_PULL, TOP_SPEED

MOST_INERTIA, LEAST_INERTIA = 0.9, 0.2
TARGET, SOURCE = 0.8, 0.2
CONSTRAINT = 0.95  # the share of its speed that a particle travels; much less and the swarm stalls


def apso(plan: Plan) -> Steps:
    best = yield from scattered(plan)
    position, losses = best.points.copy(), best.losses.copy()
    speed = plan.random.uniform(-TOP_SPEED, TOP_SPEED, position.shape)
    earlier, earlier_leader = best.points.copy(), best.leader.copy()
    for progress in plan.progress():
        falling = MOST_INERTIA - (MOST_INERTIA - LEAST_INERTIA) * progress
        inertia = np.where(losses <= best.losses.min(), LEAST_INERTIA, falling)
        to_own = TARGET * best.points + SOURCE * earlier - position
        to_leader = TARGET * best.leader + SOURCE * earlier_leader - position
        own, swarm = plan.random.random((2, *position.shape))
        pull = OWN_PULL * own * to_own + SWARM_PULL * swarm * to_leader
        speed = np.clip(inertia[:, None] * speed + pull, -TOP_SPEED, TOP_SPEED)
        position = np.clip(position + CONSTRAINT * speed, 0, 1)
        earlier, earlier_leader = best.points.copy(), best.leader.copy()
        losses = yield position
        best.keep_better(position, losses)
