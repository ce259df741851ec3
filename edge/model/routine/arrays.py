"""numpy arrays, as the pointers that the loops run along."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t, double, p_double
from cython.cimports.cpython.buffer import (
    PyBUF_C_CONTIGUOUS,
    PyBUF_STRIDES,
    PyBuffer_Release,
    PyObject_GetBuffer,
)
from cython.cimports.libc.string import memcpy


@cython.cfunc
def start_of(array: Any, size: Py_ssize_t) -> p_double:
    """Return where a contiguous array of `size` 8-byte numbers starts. The caller keeps the array alive."""
    view = cython.declare(cython.Py_buffer)
    PyObject_GetBuffer(array, cython.address(view), PyBUF_C_CONTIGUOUS)
    start, length = cython.cast(p_double, view.buf), view.len
    PyBuffer_Release(cython.address(view))
    if length != 8 * size:
        raise ValueError("an array does not have the size that the model needs")
    return start


@cython.cfunc
def copy_row(array: Any, row: p_double, size: Py_ssize_t) -> cython.bint:
    """Copy an array of float64 if it is one row of that size, and say whether it was."""
    view = cython.declare(cython.Py_buffer)
    PyObject_GetBuffer(array, cython.address(view), PyBUF_STRIDES)
    fits = view.ndim == 1 and view.shape[0] == size
    if fits:
        start, stride = cython.cast(cython.p_char, view.buf), view.strides[0]
        for i in range(size):
            memcpy(row + i, start + i * stride, cython.sizeof(double))
    PyBuffer_Release(cython.address(view))
    return fits


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def dot(a: p_double, b: p_double, size: Py_ssize_t) -> double:
    total = 0.0
    for i in range(size):
        total += a[i] * b[i]
    return total


@cython.cclass
class Step:
    """A step of the routine, which owns copies of its arrays."""

    copies: Any

    def __cinit__(self) -> None:
        self.copies = []

    @cython.cfunc
    def keep(self, values: Any) -> p_double:
        """Copy an array to the start of a cache line, as floats, and return where it is. None gives NULL."""
        if values is None:
            return cython.NULL
        values = np.asarray(values, dtype=float)
        memory = np.empty(values.size + 8)
        copy = memory[-memory.ctypes.data % 64 // 8 :][: values.size]
        copy[:] = values.ravel()
        self.copies.append(copy)
        return start_of(copy, values.size)
