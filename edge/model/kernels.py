"""The kernels."""

from typing import Literal

import numpy as np

from edge.model.card import Floats, Stored

KernelName = Literal["rbf", "linear", "poly", "sigmoid"]


class Kernel(Stored, frozen=True):
    """A kernel function. Calling it gives the matrix [rows, vectors]."""

    name: KernelName
    sigma2: float
    degree: int = 1

    def __call__(self, features: Floats, vectors: Floats) -> Floats:
        return self.of(self.compare(features, vectors))

    def compare(self, features: Floats, vectors: Floats) -> Floats:
        """Return the part that does not depend on σ², which a search computes once."""
        return squared_distances(features, vectors) if self.name == "rbf" else features @ vectors.T

    def of(self, compared: Floats) -> Floats:
        """Return the kernel matrix, from the result of `compare`."""
        if self.name == "rbf":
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
