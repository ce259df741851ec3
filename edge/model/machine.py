"""The one inference form: scaled inputs, a kernel against the support vectors, α and b, then a class."""

from dataclasses import dataclass, field

import numpy as np

from edge.model.card import Floats
from edge.model.kernels import Kernel
from edge.model.rules import Rule

KERNEL_CELLS_PER_BLOCK = 1 << 18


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

    def scores(self, scaled: Floats) -> Floats:
        """Return the matrix [rows, scores]. It works in blocks, so that many rows take little memory."""
        step = 1 + KERNEL_CELLS_PER_BLOCK // len(self.vectors)
        scores = np.empty((len(scaled), len(self.bias)))
        for start in range(0, len(scaled), step):
            features = self.shaping(scaled[start : start + step])
            scores[start : start + step] = self.kernel(features, self.vectors) @ self.alpha
        return scores + self.bias
