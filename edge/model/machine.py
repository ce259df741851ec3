"""The one inference form: scaled inputs, a kernel against the support vectors, α and b, then a class."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from edge.model.card import Floats, Input, Stored
from edge.model.rules import Rule

KernelName = Literal["rbf", "laplacian", "monotone", "linear", "poly", "sigmoid"]
FADING = ("rbf", "laplacian", "monotone")  # each is exp(-distance / σ²), with a distance of its own

KERNEL_CELLS_PER_BLOCK = 1 << 18
GAPS_PER_BLOCK = 1 << 16


class Scaling:
    """Turns raw values into scaled inputs: each from 0 to 1 over its range, and a category as one-hot."""

    def __init__(self, inputs: Sequence[Input]) -> None:
        widths = [len(each.categories) or 1 for each in inputs]
        self.source = np.repeat(np.arange(len(inputs)), widths)  # the input behind each feature
        self.is_category = np.array([bool(each.categories) for each in inputs])[self.source]
        self.code = np.concatenate([each.codes() or [0.0] for each in inputs])
        self.low = np.array([each.low for each in inputs], dtype=float)[self.source]
        self.span = np.array([each.high - each.low or 1 for each in inputs], dtype=float)[self.source]

    def __call__(self, rows: Floats) -> Floats:
        values = rows[:, self.source]
        return np.where(self.is_category, values == self.code, (values - self.low) / self.span)


class Kernel(Stored, frozen=True):
    """A kernel function. Calling it gives the matrix [rows, vectors]."""

    name: KernelName
    sigma2: float
    degree: int = 1

    def __call__(self, features: Floats, vectors: Floats, directions: Floats | None = None) -> Floats:
        return self.of(self.compare(features, vectors, directions))

    def compare(self, features: Floats, vectors: Floats, directions: Floats | None = None) -> Floats:
        """Return the part that does not depend on σ², which a search computes once."""
        if self.name == "rbf":
            return squared_distances(features, vectors)
        if self.name in FADING:
            return _summed_gaps(features, vectors, directions)
        return features @ vectors.T

    def of(self, compared: Floats) -> Floats:
        """Return the kernel matrix, from the result of `compare`."""
        if self.name in FADING:
            exponents = compared * (-1 / self.sigma2)
            return np.exp(exponents, out=exponents)
        scaled = compared / self.sigma2
        if self.name == "poly":
            return (scaled + 1) ** self.degree
        return np.tanh(scaled) if self.name == "sigmoid" else scaled


def squared_distances(a: Floats, b: Floats) -> Floats:
    """Return the squared distance from each row of `a` to each row of `b`."""
    distances = a @ (-2 * b.T)
    distances += np.square(a).sum(axis=1)[:, None]
    distances += np.square(b).sum(axis=1)
    return np.maximum(distances, 0, out=distances)


def gap_bounds(directions: Floats) -> tuple[Floats, Floats]:
    """Return the least and the most that a feature minus a vector's counts as, in a one-sided distance.

    With the direction 1 only a feature below the vector's counts, so the kernel never falls as it rises.
    With -1 only one above does, and with 0 both do.
    """
    return np.where(directions < 0, 0, -np.inf), np.where(directions > 0, 0, np.inf)


def _summed_gaps(features: Floats, vectors: Floats, directions: Floats | None) -> Floats:
    """Return the sum of the gaps between each row and vector; with directions, of their one-sided squares."""
    by_feature = np.ascontiguousarray(vectors.T)  # numpy is quickest along a long last axis
    bounds = None if directions is None else gap_bounds(np.ascontiguousarray(directions.T))
    ones = np.ones(len(by_feature))
    sums = np.empty((len(features), len(vectors)))
    step = 1 + GAPS_PER_BLOCK // vectors.size
    for start in range(0, len(features), step):
        gaps = features[start : start + step, :, None] - by_feature
        if bounds:
            np.maximum(gaps, bounds[0], out=gaps)
            np.minimum(gaps, bounds[1], out=gaps)
            np.square(gaps, out=gaps)
        else:
            np.abs(gaps, out=gaps)
        sums[start : start + step] = ones @ gaps
    return sums


@dataclass(frozen=True)
class Shaping:
    """What is done to the scaled inputs before the kernel. Each step is optional."""

    warp: Floats | None = None  # [2, inputs]: asinh((x - warp[0]) * warp[1]) shortens long tails
    shift: Floats | None = None  # [inputs]: subtracted
    gains: Floats | None = None  # [inputs]: gives each its own kernel width
    components: Floats | None = None  # [inputs, features]: principal components

    def __call__(self, scaled: Floats) -> Floats:
        if self.warp is not None:
            scaled = np.arcsinh((scaled - self.warp[0]) * self.warp[1])
        if self.shift is not None:
            scaled = scaled - self.shift
        if self.gains is not None:
            scaled = scaled * self.gains
        return scaled if self.components is None else scaled @ self.components


@dataclass(frozen=True)
class Machine:
    """A trained kernel machine: all that turns scaled inputs into scores, and scores into a class."""

    kernel: Kernel
    rule: Rule
    vectors: Floats  # [vectors, features]
    alpha: Floats  # [vectors, scores]
    bias: Floats  # [scores]
    shaping: Shaping = field(default_factory=Shaping)
    # These two are the monotone kernel's.
    directions: Floats | None = None  # [vectors, features], as in `gap_bounds`
    linear: Floats | None = None  # [features, scores]: a straight slope, added to the scores

    def arrays(self) -> dict[str, Floats]:
        """Return every array that it has, its shaping's too, by its name in a file."""
        parts = vars(self) | vars(self.shaping)
        return {name: part for name, part in parts.items() if isinstance(part, np.ndarray)}

    def scores(self, scaled: Floats) -> Floats:
        """Return the matrix [rows, scores]. It works in blocks, so that many rows take little memory."""
        step = 1 + KERNEL_CELLS_PER_BLOCK // len(self.vectors)
        scores = np.empty((len(scaled), len(self.bias)))
        for start in range(0, len(scaled), step):
            block = slice(start, start + step)
            features = self.shaping(scaled[block])
            scores[block] = self.kernel(features, self.vectors, self.directions) @ self.alpha
            if self.linear is not None:
                scores[block] += features @ self.linear
        return scores + self.bias
