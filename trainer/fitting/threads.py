"""One BLAS thread for each fit: it is quicker on small matrices, and the result never depends on the cores."""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)  # finding the libraries takes longer than a small fit


def one_thread() -> AbstractContextManager[object]:
    """Limit this process to one BLAS thread, at once. As a context manager, it undoes that on exit."""
    return _controller().limit(limits=1)
