"""Fitting what comes between min/max scaling and the kernel: a warp, a shift and components."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edge.errors import UserError
from edge.model.card import Floats, Input
from edge.model.machine import Scaling, Shaping
from trainer.recipe import Recipe

SHAPE_FROM_ROWS = 50  # fewer rows say too little about tails or widths
LONG_TAIL = 5.0  # standard deviations, as the middle 80 % of a column implies them
CENTRED = ("linear", "poly", "sigmoid")  # kernels that depend on where the origin is


def first_shaping(scaled: Floats, recipe: Recipe) -> Shaping:
    """Return the shaping that needs no fitted model: a warp, a shift and principal components, as wanted."""
    shaping = _warp(scaled) if recipe.shapes_inputs and len(scaled) >= SHAPE_FROM_ROWS else Shaping()
    if recipe.pca or (recipe.kernel in CENTRED and recipe.shapes_inputs):
        shaping = replace(shaping, shift=Shaping(shaping.warp)(scaled).mean(axis=0))
    if recipe.pca:
        if recipe.pca > scaled.shape[1]:
            raise UserError(f"--pca {recipe.pca} is more than the {scaled.shape[1]} inputs; ask for fewer")
        centred = shaping(scaled)
        _, axes = np.linalg.eigh(centred.T @ centred)  # from the least variance to the most
        shaping = replace(shaping, components=axes[:, ::-1][:, : recipe.pca])
    return shaping


def without_ignored(shaping: Shaping, inputs: Sequence[Input]) -> Shaping:
    """Return the shaping with a gain of 0 for each input that is ignored."""
    is_used = np.array([not channel.ignored for channel in inputs])
    if is_used.all():
        return shaping
    gains = is_used[Scaling(inputs).source].astype(float)
    return replace(shaping, gains=gains if shaping.gains is None else shaping.gains * gains)


def _warp(scaled: Floats) -> Shaping:
    """Return an asinh warp if a column has a long tail.

    With one far reading, min/max scaling alone would squeeze all the others into a corner.
    """
    low, middle, high = np.quantile(scaled, [0.1, 0.5, 0.9], axis=0)
    rate = 2.56 / np.where(high - low > 1e-9, high - low, 1)
    if np.max(np.maximum(middle, 1 - middle) * rate) < LONG_TAIL:
        return Shaping()
    bottom, top = np.arcsinh(-middle * rate), np.arcsinh((1 - middle) * rate)
    return Shaping(np.array([middle, rate]), bottom, 1 / (top - bottom))
