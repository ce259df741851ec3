"""The indices of spontaneous combustion and explosibility. Gases are in %vol, and None is 'not computable'."""

FRESH_O2 = 20.93
FRESH_CO2 = 0.04
O2_PER_N2 = 0.265
LEAST_DEFICIENCY = 0.2  # below this, one step of an oxygen sensor moves Graham's ratio severalfold
LEAST_CO2_RISE = 0.02

# Coward's triangle for methane, as (methane, oxygen).
LOWER = 5.0, 19.88
UPPER = 15.0, 17.79
NOSE = 5.9, 12.1
NOT_EXPLOSIVE, EXPLOSIVE_WITH_AIR, EXPLOSIVE = 0, 1, 2


def graham(co: float, o2: float, co2: float, ch4: float) -> float | None:
    """Return Graham's ratio: the CO, as a percentage of the oxygen that has been used up."""
    deficiency = O2_PER_N2 * (100 - o2 - co - co2 - ch4) - o2
    return 100 * co / deficiency if deficiency >= LEAST_DEFICIENCY else None


def co_co2(co: float, co2: float) -> float | None:
    """Return the rise in CO over the rise in CO₂, from fresh air."""
    co2_rise = co2 - FRESH_CO2
    return co / co2_rise if co2_rise >= LEAST_CO2_RISE else None


def co_make(co: float, airflow_m3_s: float) -> float:
    """Return the CO that the airflow carries, in litres a minute."""
    return co / 100 * airflow_m3_s * 60_000


def ratio(first: float, second: float, noise: float) -> float | None:
    """Return one gas over another, unless the second is below its noise."""
    return first / second if second >= noise else None


def at_noise_floor(formula: str, numerator: float, noise: float = 0.0) -> float:
    """Return the least that a quotient can be while its denominator is too small to measure."""
    least_denominators = {"graham": LEAST_DEFICIENCY / 100, "co_co2": LEAST_CO2_RISE, "ratio": noise}
    return numerator / least_denominators[formula]


def coward(ch4: float, o2: float) -> int:
    """Return the mixture's class in Coward's diagram.

    There is no test against the air line, so that an oxygen sensor which reads high hides nothing.
    """
    point = ch4, o2
    if LOWER[0] <= ch4 <= UPPER[0] and _side(LOWER, NOSE, point) >= 0 and _side(NOSE, UPPER, point) >= 0:
        return EXPLOSIVE
    # Mixing moves it straight towards fresh air. That crosses the triangle unless it passes below the nose.
    too_rich = ch4 > NOSE[0] and _side((0, FRESH_O2), NOSE, point) >= 0
    return EXPLOSIVE_WITH_AIR if too_rich else NOT_EXPLOSIVE


def _side(start: tuple[float, float], end: tuple[float, float], point: tuple[float, float]) -> float:
    """Return a number that is positive if the point is left of the way from `start` to `end`."""
    return (end[0] - start[0]) * (point[1] - start[1]) - (end[1] - start[1]) * (point[0] - start[0])
