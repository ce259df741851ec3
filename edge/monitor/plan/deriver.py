"""Computing a derived channel from a stream of readings. The trainer and the gateway both run this code."""

from collections.abc import Mapping
from itertools import repeat

import numpy as np

from edge import formulas
from edge.model.card import Floats
from edge.monitor.plan.derived import Derivation
from edge.monitor.plan.rate import Number, Rate
from edge.units import to_digits
from firmware_bridge.readings import Quality, Reading

DIGITS = 9  # a value is rounded, so that float error cannot put it on the wrong side of a limit
DECIMALS = 12


class Deriver:
    """Computes one derived channel, and keeps the history that a rate needs."""

    def __init__(self, derivation: Derivation) -> None:
        self.derivation = derivation
        self.names = derivation.names
        self._rate = Rate(*derivation.constants) if derivation.formula == "rate" else None
        self.least: float | None = None  # of a quotient that is not computable

    def step(self, now: float, good: Mapping[str, float]) -> Reading:
        """Return the channel's reading, given the good values of the other channels."""
        formula, _, constants, _ = self.derivation
        try:
            values = self._arguments(good)
        except KeyError:
            return Quality.MISSING
        if self._rate:
            value = self._rate.step(now, *values)
        else:
            value = getattr(formulas, formula)(*values, *constants)
            if value is None:
                self.least = formulas.at_noise_floor(formula, values[0], *constants)
        if value is None:
            return Quality.NOT_COMPUTABLE
        return _rounded(value)

    def look_ahead(self, now: Floats, good: Mapping[str, Floats]) -> Floats:
        """Return what `step` gives in each row of a stretch with good sources, with NaN for not computable."""
        columns = self._arguments(good)
        if self._rate:
            return _all_rounded(self._rate.look_ahead(now, *columns))
        formula = getattr(formulas, self.derivation.formula)
        arguments = [column.tolist() for column in columns]
        values = map(formula, *arguments, *map(repeat, self.derivation.constants))
        return _all_rounded(np.array(list(values), np.float64))

    def pass_over(self, now: Floats, good: Mapping[str, Floats]) -> None:
        """Take quiet rows into the history."""
        if self._rate and all(name in good for name in self.names):
            self._rate.pass_over(now, *self._arguments(good))

    def _arguments(self, good: Mapping[str, Number]) -> list[Number]:
        return [good[name] * to.scale + to.offset for name, to in self.derivation.sources]


def _rounded(value: float) -> float:
    return round(float(f"{value:.{DIGITS}g}"), DECIMALS)


def _all_rounded(values: Floats) -> Floats:
    """Return exactly what `_rounded` gives for each value."""
    rounded = to_digits(values, DIGITS)
    has_more_decimals = (np.abs(rounded) < 10.0 ** (DIGITS - 1 - DECIMALS)) & (rounded != 0)
    rounded[has_more_decimals] = [_rounded(value) for value in values[has_more_decimals].tolist()]
    return rounded
