"""The firefly algorithm, after steps 2 and 3 of the firefly paper.

The paper's text has lost its equations and gives no absorption, so we follow the standard form: attraction is
β₀·exp(-γr²), and the random walk shrinks. Its own β₀, the sum of two fitnesses, would depend on the loss's
units. A firefly picks its guide among the brighter ones only, so that each has a move to score.
"""

import numpy as np

from trainer.searches.base import Plan, Steps
from trainer.searches.population import first_population

ATTRACTION, ABSORPTION = 1.0, 1.0
FIRST_WALK = 0.25  # of the box


def firefly(plan: Plan) -> Steps:
    swarm = yield from first_population(plan)
    last_walk = FIRST_WALK * plan.population / plan.budget  # a longer search can afford a finer finish
    for progress in plan.progress():
        ranking = swarm.ranking()
        guides = ranking[plan.random.integers(np.maximum(ranking.argsort(), 1))]  # the brightest is its own
        difference = swarm.points[guides] - swarm.points
        # The mean, since a sum over hundreds of axes would put every light out of sight.
        attraction = ATTRACTION * np.exp(-ABSORPTION * np.mean(difference**2, axis=1, keepdims=True))
        walk = (
            FIRST_WALK ** (1 - progress) * last_walk**progress * plan.random.uniform(-1, 1, difference.shape)
        )
        points = swarm.moved(swarm.members, attraction * difference + walk)
        losses = yield points
        swarm.keep_better(points, losses)
        dimmer = ranking[1:]  # only the brightest may refuse a move for the worse
        swarm.points[dimmer], swarm.losses[dimmer] = points[dimmer], losses[dimmer]
