"""The gas monitoring paper's genetic algorithm: binary genes, roulette selection, one-point crossover.

Its mutation is one-point too: a child that mutates has one bit flipped. The paper does not say who survives,
and we keep the best of parents and children.
"""

import numpy as np
from numpy.typing import NDArray

from edge.model.card import Floats
from trainer.searches.base import Plan, Steps
from trainer.searches.coefficients import Share
from trainer.searches.population import Population

BITS = 20  # for each axis
BIT_VALUES = 1 << np.arange(BITS)[::-1]
LARGEST_CODE = 2**BITS - 1

Genes = NDArray[np.bool_]  # a row of bits for each member


def ga(plan: Plan, *, crossover: Share = 0.8, mutation: Share = 0.1) -> Steps:
    """Run the genetic algorithm."""
    points = _decode(_encode(plan.latin_hypercube(plan.population)))
    losses = yield points
    parents = Population(plan, points, losses)
    while True:
        mothers = _encode(parents.points[parents.roulette(plan.population)])
        fathers = _encode(parents.points[parents.roulette(plan.population)])
        children = _decode(_breed(plan, mothers, fathers, crossover, mutation))
        children_losses = yield children
        points = np.concatenate([children, parents.points])
        losses = np.concatenate([children_losses, parents.losses])
        fittest = losses.argsort(kind="stable")[: plan.population]
        parents = Population(plan, points[fittest], losses[fittest])


def _breed(plan: Plan, mothers: Genes, fathers: Genes, crossover: float, mutation: float) -> Genes:
    count, length = mothers.shape
    crossed = plan.random.random((count, 1)) < crossover
    past_cut = np.arange(length) >= plan.random.integers(1, length, (count, 1))
    children = np.where(crossed & past_cut, fathers, mothers)
    # A parent's loss is already known, so its clone mutates for certain.
    is_clone = (children == mothers).all(axis=1) | (children == fathers).all(axis=1)
    mutants = np.flatnonzero(is_clone | (plan.random.random(count) < mutation))
    children[mutants, plan.random.integers(length, size=len(mutants))] ^= True
    return children


def _encode(points: Floats) -> Genes:
    codes = np.rint(points * LARGEST_CODE).astype(int)
    bits = (codes[..., None] & BIT_VALUES) > 0
    return bits.reshape(len(points), -1)


def _decode(genes: Genes) -> Floats:
    return genes.reshape(len(genes), -1, BITS) @ BIT_VALUES / LARGEST_CODE
