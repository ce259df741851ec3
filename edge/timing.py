"""Timing calls on this machine, for the latency figures that users are shown."""

import statistics
import time
from collections.abc import Callable, Iterable
from itertools import repeat
from typing import TypeVar

T = TypeVar("T")
Clock = Callable[[], float]

MEDIAN_CALLS = 500
MEDIAN_LONGEST_S = 0.05


def call_times(
    work: Callable[[T], object], arguments: Iterable[T], longest_s: float, clock: Clock = time.perf_counter
) -> list[float]:
    """Call `work` with each argument, and return the seconds that each call took.

    It stops early once `longest_s` has passed.
    """
    times = []
    deadline = clock() + longest_s
    for argument in arguments:
        start = clock()
        work(argument)
        end = clock()
        times.append(end - start)
        if end > deadline:
            break
    return times


def median_call_s(work: Callable[[T], object], argument: T, clock: Clock = time.perf_counter) -> float:
    """Return the median seconds of one call, measured within a fraction of a second."""
    work(argument)  # the first call finds cold caches
    return statistics.median(call_times(work, repeat(argument, MEDIAN_CALLS), MEDIAN_LONGEST_S, clock))
