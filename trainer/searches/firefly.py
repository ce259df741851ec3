"""The firefly algorithm, after steps 2 and 3 of the firefly paper.

The paper's text has lost its equations and gives no absorption, so we follow the standard form: attraction is
β₀·exp(-γr²), and the random walk shrinks. Its own β₀, the sum of two fitnesses, would depend on the loss's
units. A firefly picks its guide among the brighter ones only, so that each has a move to score.
"""

from typing import Annotated

import numpy as np

from trainer.searches.base import Plan, Steps
from trainer.searches.coefficients import Allowed, Share, Step
from trainer.searches.population import first_population


def firefly(
    plan: Plan,
    *,
    attraction: Share = 1.0,  # β₀
    absorption: Annotated[float, Allowed(0, 100)] = 1.0,  # γ
    walk: Step = 0.25,  # of the box, at first
) -> Steps:
    """Run the fireflies."""
    swarm = yield from first_population(plan)
    last_walk = walk * plan.population / plan.budget  # a longer search can afford a finer finish
    for progress in plan.progress():
        ranking = swarm.ranking()
        brighter_count = ranking.argsort()  # for each firefly
        guides = ranking[plan.random.integers(np.maximum(brighter_count, 1))]  # the brightest is its own
        difference = swarm.points[guides] - swarm.points
        # The mean, since with a sum over hundreds of axes no firefly would attract another.
        r_squared = np.mean(difference**2, axis=1, keepdims=True)
        pull = attraction * np.exp(-absorption * r_squared)
        walk_size = walk ** (1 - progress) * last_walk**progress
        random_steps = walk_size * plan.random.uniform(-1, 1, difference.shape)
        points = swarm.moved(swarm.members, pull * difference + random_steps)
        losses = yield points
        swarm.keep_better(points, losses)
        dimmer = ranking[1:]  # only the brightest may refuse a move for the worse
        swarm.points[dimmer] = points[dimmer]
        swarm.losses[dimmer] = losses[dimmer]
