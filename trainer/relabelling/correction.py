"""Adding vectors to a machine, so that its scores come to lie in their bands and change little elsewhere."""

from dataclasses import replace

import numpy as np

from edge.model.card import Floats
from edge.model.machine import Kernel, Machine, Shaping
from trainer.relabelling.bands import Bands, solve_bands

MOST_VECTORS = 512  # an update takes no model past this, and adds nothing to the size of a larger one
ROUNDING = 1e-9  # of the largest eigenvalue
BIAS_SCALE = 3.0  # a shift of every score is the likeliest effect of drift, so it is penalised less
NO_BOUND = -1000.0
NARROW = 0.05  # σ² for a monotone machine that has used no vector yet


def feature_scores(machine: Machine, features: Floats) -> Floats:
    """Return the scores of rows that are already scaled and shaped, as the machine's vectors are."""
    return replace(machine, shaping=Shaping()).scores(features)


def corrected(machine: Machine, centres: Floats, bands: Bands) -> Machine:
    """Return the machine with the centres as more vectors. Its own α stay as they are."""
    kernel = machine.kernel(centres, centres)
    # In these coordinates |β|² is the usual penalty. The sigmoid's matrix may have eigenvalues below 0.
    values, axes = np.linalg.eigh(kernel)
    sizes = np.abs(values) * np.abs(np.diag(kernel)).mean()
    kept = sizes > ROUNDING * sizes.max()
    whitening = axes[:, kept] / np.sqrt(sizes[kept])
    design = machine.kernel(bands.features, centres) @ whitening
    present = feature_scores(machine, bands.features)
    by_score = zip((bands.low - present).T, (bands.high - present).T, strict=True)
    alpha = whitening @ np.transpose([solve_bands(design, *ends, bands.weights) for ends in by_score])
    return replace(
        machine, vectors=np.vstack([machine.vectors, centres]), alpha=np.vstack([machine.alpha, alpha])
    )


def corrected_with_signs(machine: Machine, centres: Floats, bands: Bands, sides: Floats) -> Machine:
    """Return a monotone machine with two one-sided kernels at each centre, and with every term weighed again.

    No term may change its sign, so the proof still holds.
    """
    assert machine.directions is not None and machine.linear is not None
    kernel = machine.kernel if machine.alpha.any() else Kernel("monotone", NARROW)
    new_signs = np.repeat([1.0, -1.0], len(centres))
    vectors = np.vstack([machine.vectors, centres, centres])
    directions = np.vstack([machine.directions, np.outer(new_signs, sides)])
    signs = np.r_[np.sign(machine.alpha[:, 0]), new_signs]
    sizes = np.r_[np.abs(machine.alpha[:, 0]), np.zeros(len(new_signs))]
    turns = np.where(sides == 0, 1, sides)
    slopes = machine.linear[:, 0] * turns
    middle = centres.mean(axis=0)

    design = np.c_[
        kernel(bands.features, vectors, directions) * signs,
        (bands.features - middle) * turns,
        np.full(len(bands.features), BIAS_SCALE),
    ]
    least = np.r_[-sizes, np.where(sides == 0, NO_BOUND, -slopes), NO_BOUND]
    present = feature_scores(machine, bands.features)
    changes = solve_bands(
        design, (bands.low - present)[:, 0], (bands.high - present)[:, 0], bands.weights, least
    )
    size_changes, slope_changes, shift = np.split(changes, [len(vectors), -1])

    alpha = signs * (sizes + size_changes)
    kept = np.flatnonzero(alpha) if alpha.any() else [0]  # a machine needs at least one vector
    return replace(
        machine,
        kernel=kernel,
        vectors=vectors[kept],
        alpha=alpha[kept, None],
        directions=directions[kept],
        linear=(turns * (slopes + slope_changes))[:, None],
        bias=machine.bias + BIAS_SCALE * shift - middle @ (turns * slope_changes),
    )


def with_room(machine: Machine, centres: int) -> Machine:
    """Return the machine without the vectors that it needs least, if so many centres would make it too large."""
    count = len(machine.vectors)
    added = centres if machine.directions is None else 2 * centres
    surplus = count + added - max(count, MOST_VECTORS)
    if surplus <= 0:
        return machine
    if machine.directions is not None:  # the correction weighs the others again
        kept = np.sort(np.argsort(np.abs(machine.alpha[:, 0]))[surplus:])
        return replace(
            machine,
            vectors=machine.vectors[kept],
            alpha=machine.alpha[kept],
            directions=machine.directions[kept],
        )
    return _without_least_needed(machine, surplus)


def _without_least_needed(machine: Machine, surplus: int) -> Machine:
    """Drop vectors one at a time. The others' α make up for each, by least squares on the scores at the vectors."""
    kernel = machine.kernel(machine.vectors, machine.vectors)
    gram = kernel @ kernel
    gram.flat[:: len(gram) + 1] += ROUNDING * np.trace(gram) / len(gram)
    inverse = np.linalg.inv(gram)
    alpha = machine.alpha.copy()
    is_kept = np.ones(len(alpha), dtype=bool)
    for _ in range(surplus):
        left = np.flatnonzero(is_kept)
        gone = left[np.argmin(np.square(alpha[left]).sum(axis=1) / inverse[left, left])]
        shares = inverse[:, gone] / inverse[gone, gone]
        alpha -= np.outer(shares, alpha[gone])
        inverse -= np.outer(shares, inverse[gone])
        is_kept[gone] = False
    return replace(machine, vectors=machine.vectors[is_kept], alpha=alpha[is_kept])
