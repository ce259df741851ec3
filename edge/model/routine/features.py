"""The scaling and shaping of `edge.model.machine`, for one row."""

from typing import Any

import cython
from cython import Py_ssize_t, p_double
from cython.cimports.libc.math import copysign, fabs, log, sqrt

from edge.model.routine.arrays import Step, dot


@cython.final
@cython.cclass
class Features(Step):
    """Turns a held row into what the kernel compares."""

    scaled_count: Py_ssize_t
    count: Py_ssize_t
    source: p_double
    is_category: p_double
    code: p_double
    low: p_double
    span: p_double
    warp: p_double
    shift: p_double
    gains: p_double
    components: p_double  # [features, scaled inputs]

    def __init__(self, scaling: Any, shaping: Any) -> None:
        self.scaled_count = self.count = len(scaling.source)
        self.source = self.keep(scaling.source if scaling.is_category.any() else None)
        self.is_category = self.keep(scaling.is_category)
        self.code = self.keep(scaling.code)
        self.low = self.keep(scaling.low)
        self.span = self.keep(scaling.span)
        self.warp = self.keep(shaping.warp)
        self.shift = self.keep(shaping.shift)
        self.gains = self.keep(shaping.gains)
        if shaping.components is not None:
            self.count = shaping.components.shape[1]
            self.components = self.keep(shaping.components.T)

    @cython.cfunc
    @cython.exceptval(check=False)
    def of(self, held: p_double, scaled: p_double) -> p_double:
        """Return a held row's features. They are in `scaled`, which has room for both kinds."""
        size = self.scaled_count
        if self.source:
            for i in range(size):
                value = held[cython.cast(Py_ssize_t, self.source[i])]
                scaled[i] = (
                    value == self.code[i] if self.is_category[i] else (value - self.low[i]) / self.span[i]
                )
        else:
            for i in range(size):
                scaled[i] = (held[i] - self.low[i]) / self.span[i]
        if self.warp:
            for i in range(size):
                t = (scaled[i] - self.warp[i]) * self.warp[size + i]
                scaled[i] = copysign(log(fabs(t) + sqrt(t * t + 1)), t)  # asinh, in a third of the time
        if self.shift:
            for i in range(size):
                scaled[i] -= self.shift[i]
        if self.gains:
            for i in range(size):
                scaled[i] *= self.gains[i]
        if not self.components:
            return scaled
        for f in range(self.count):
            scaled[size + f] = dot(scaled, self.components + f * size, size)
        return scaled + size
