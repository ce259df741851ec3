"""The numpy scores against maths written the slow way."""

import math

import numpy as np
import pytest

from tests.edge.model.random_models import KERNELS, random_model


def slow_features(model, row):
    features = []
    for value, each in zip(row, model.card.inputs, strict=True):
        features += [value == code for code in each.codes()] or [(value - each.low) / (each.high - each.low)]
    shaping = model.machine.shaping
    for i in range(len(features)):
        if shaping.warp is not None:
            features[i] = math.asinh((features[i] - shaping.warp[0, i]) * shaping.warp[1, i])
        if shaping.shift is not None:
            features[i] -= shaping.shift[i]
        if shaping.gains is not None:
            features[i] *= shaping.gains[i]
    features = np.array(features, dtype=float)
    return features if shaping.components is None else features @ shaping.components


def slow_kernel(machine, features, index):
    kernel, vector = machine.kernel, machine.vectors[index]
    gaps = features - vector
    if kernel.name == "monotone":
        gaps = gaps[gaps * machine.directions[index] <= 0]
    if kernel.name in ("rbf", "monotone"):
        return math.exp(-sum(gap**2 for gap in gaps) / kernel.sigma2)
    if kernel.name == "laplacian":
        return math.exp(-sum(abs(gap) for gap in gaps) / kernel.sigma2)
    product = sum(features * vector) / kernel.sigma2
    return {"linear": product, "poly": (product + 1) ** kernel.degree, "sigmoid": math.tanh(product)}[
        kernel.name
    ]


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("seed", range(8))
def test_scores_agree_with_slow_maths(kernel, seed):
    model, rows = random_model(kernel, "highest", seed)
    machine = model.machine
    for row, scores in zip(rows[:3], model.scores(rows), strict=False):
        features = slow_features(model, row)
        kernels = [slow_kernel(machine, features, index) for index in range(len(machine.vectors))]
        slope = 0 if machine.linear is None else features @ machine.linear
        assert np.allclose(scores, kernels @ machine.alpha + machine.bias + slope, rtol=1e-9, atol=1e-9)
