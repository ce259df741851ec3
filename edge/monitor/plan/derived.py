"""Computing a derived channel from a stream of readings. The trainer and the gateway both run this code."""

import statistics
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

from edge import formulas
from edge.units import Conversion
from firmware_bridge.readings import Quality, Reading

RATE_SAMPLES = 60


class Derivation(NamedTuple):
    """How a derived channel is computed."""

    formula: str  # "rate", or a function of edge/formulas.py
    sources: tuple[tuple[str, Conversion], ...]  # each channel, and how it converts to the formula's unit
    constants: tuple[float, ...]  # what the formula takes after them
    unit: str

    @property
    def names(self) -> list[str]:
        return [name for name, _ in self.sources]

    def text(self) -> str:
        """Return it as a call. A model stores that, so a gateway can see that it computes the same thing."""
        arguments = [*self.names, *(f"{constant:g}" for constant in self.constants)]
        return f"{self.formula}({', '.join(arguments)})"


class Deriver:
    """Computes one derived channel, and keeps the history that a rate needs."""

    def __init__(self, derivation: Derivation) -> None:
        self.derivation = derivation
        self._samples: deque[tuple[float, float]] = deque()
        self._slope = 0.0
        self.least: float | None = None  # of a quotient that is not computable

    def step(self, now: float, good: Mapping[str, float]) -> Reading:
        """Return the channel's reading, given the good values of the other channels."""
        formula, sources, constants, _ = self.derivation
        if not all(name in good for name, _ in sources):
            return Quality.MISSING
        values = [good[name] * to.scale + to.offset for name, to in sources]
        if formula == "rate":
            value = self._rate(now, *values, *constants)
        else:
            value = getattr(formulas, formula)(*values, *constants)
            if value is None:
                self.least = formulas.at_noise_floor(formula, values[0], *constants)
        if value is None:
            return Quality.NOT_COMPUTABLE
        return round(float(f"{value:.9g}"), 12)

    def _rate(self, now: float, value: float, window_s: float) -> float | None:
        """Return the least-squares slope over the window, per hour. One noisy reading barely moves it."""
        samples = self._samples
        if not samples or now - samples[-1][0] >= window_s / RATE_SAMPLES:
            samples.append((now, value))
            while now - samples[0][0] > window_s:
                samples.popleft()
            if len(samples) > 1:
                times, values = zip(*samples, strict=True)
                self._slope = statistics.linear_regression(times, values).slope
        covered_s = samples[-1][0] - samples[0][0]
        return 3600 * self._slope if covered_s >= window_s / 2 else None
