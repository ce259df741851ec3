"""A baseline: independent uniform points."""

from trainer.searches.base import Plan, Steps


def random(plan: Plan) -> Steps:
    """Try random points."""
    while True:
        yield plan.random.random((plan.population, plan.dimensions))
