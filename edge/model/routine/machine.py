"""The kernels and scores of `edge.model.machine`, for one row."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, double, p_double
from cython.cimports.libc.math import copysign, fabs

from edge.model.routine.arrays import Step, dot

# Support vectors go in blocks of this many, whose sums stay in the processor's registers.
# Each `double[32]` below must have the same number, since Cython takes no name there.
LANES = cython.declare(cython.const[Py_ssize_t], 32)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def expm1(x: double) -> double:
    """Return exp(x) - 1 to within 1e-15, for x ≤ 0. A call to the C library would stop vector instructions."""
    t = (x if x > -40.0 else -40.0) * (1 / 64.0)
    e = 1 / 720.0 + t * (1 / 5040.0 + t * (1 / 40320.0 + t * (1 / 362880.0)))  # Taylor's series
    e = t * (1 + t * (1 / 2.0 + t * (1 / 6.0 + t * (1 / 24.0 + t * (1 / 120.0 + t * e)))))
    for _ in range(6):
        e *= e + 2  # as if t were doubled
    return e


@cython.cfunc
def filled(matrix: Any) -> Any:
    """Return a matrix [vectors, columns] with rows of zeros that fill its last block."""
    return np.pad(matrix, [(0, LANES - 1 - (len(matrix) - 1) % LANES), (0, 0)])


@cython.cfunc
def in_blocks(matrix: Any) -> Any:
    """Return a matrix [vectors, features] as [blocks, features, LANES]."""
    return filled(matrix).reshape(-1, LANES, matrix.shape[1]).transpose(0, 2, 1)


@cython.final
@cython.cclass
class Machine(Step):
    """The kernel against the support vectors, α and b."""

    is_rbf: cython.bint
    is_laplacian: cython.bint
    is_poly: cython.bint
    is_sigmoid: cython.bint
    rate: double  # 1 / σ²
    degree: Py_ssize_t
    vector_count: Py_ssize_t  # with those that fill the last block
    feature_count: Py_ssize_t
    score_count: Py_ssize_t
    vectors: p_double  # in blocks, and so are the directions
    directions: p_double
    alpha: p_double  # [scores, vectors]
    linear: p_double  # [scores, features]
    bias: p_double

    def __init__(self, machine: Any) -> None:
        name = machine.kernel.name
        self.is_rbf, self.is_laplacian = name == "rbf", name == "laplacian"
        self.is_poly, self.is_sigmoid = name == "poly", name == "sigmoid"
        self.rate = 1 / machine.kernel.sigma2
        self.degree = machine.kernel.degree
        self.feature_count = machine.vectors.shape[1]
        self.score_count = len(machine.bias)
        self.bias = self.keep(machine.bias)
        if name == "linear":  # its vectors add up to one slope
            self.linear = self.keep(machine.alpha.T @ machine.vectors * self.rate)
            return
        alpha = filled(machine.alpha)
        self.vector_count, self.alpha = len(alpha), self.keep(alpha.T)
        self.vectors = self.keep(in_blocks(machine.vectors))
        if name == "monotone":
            self.directions = self.keep(in_blocks(machine.directions))
            self.linear = self.keep(machine.linear.T)

    @cython.cfunc
    @cython.exceptval(check=False)
    def score(self, features: p_double, scores: p_double, kernels: p_double) -> cython.void:
        """Write the scores. `kernels` has room for a number for each vector."""
        count, size = self.vector_count, self.feature_count
        for block in range(count // LANES):
            self.compare(features, block * LANES * size, kernels + block * LANES)
        self.to_kernels(kernels)
        for s in range(self.score_count):
            scores[s] = self.bias[s] + dot(kernels, self.alpha + s * count, count)
            if self.linear:
                scores[s] += dot(features, self.linear + s * size, size)

    @cython.cfunc
    @cython.exceptval(check=False)
    def compare(self, features: p_double, start: Py_ssize_t, compared: p_double) -> cython.void:
        """Write the distance to each vector of the block at `start`, or the product with it."""
        size = self.feature_count
        vectors = self.vectors + start
        sums = cython.declare(double[32])  # apart from `compared`, which would have to be stored at each step
        for v in range(LANES):
            sums[v] = 0
        if self.is_rbf:
            for f in range(size):
                for v in range(LANES):
                    gap = features[f] - vectors[f * LANES + v]
                    sums[v] += gap * gap
        elif self.is_laplacian:
            for f in range(size):
                for v in range(LANES):
                    sums[v] += fabs(features[f] - vectors[f * LANES + v])
        elif self.directions:
            directions = self.directions + start
            for f in range(size):
                for v in range(LANES):
                    gap = features[f] - vectors[f * LANES + v]
                    gap = 0.0 if gap * directions[f * LANES + v] > 0 else gap
                    sums[v] += gap * gap
        else:
            for f in range(size):
                for v in range(LANES):
                    sums[v] += features[f] * vectors[f * LANES + v]
        for v in range(LANES):
            compared[v] = sums[v]

    @cython.cfunc
    @cython.exceptval(check=False)
    def to_kernels(self, sums: p_double) -> cython.void:
        """Turn what `compare` wrote into the kernels."""
        count, rate = self.vector_count, self.rate
        if self.is_poly:
            for block in range(count // LANES):
                self.to_powers(sums + block * LANES)
        elif self.is_sigmoid:
            for v in range(count):
                e = expm1(-2 * rate * fabs(sums[v]))
                sums[v] = copysign(e / (e + 2), sums[v])  # tanh
        else:
            for v in range(count):
                sums[v] = 1 + expm1(-rate * sums[v])

    @cython.cfunc
    @cython.exceptval(check=False)
    def to_powers(self, sums: p_double) -> cython.void:
        bases = cython.declare(double[32])
        for v in range(LANES):
            bases[v] = sums[v] = sums[v] * self.rate + 1
        for _ in range(self.degree - 1):
            for v in range(LANES):
                sums[v] *= bases[v]
