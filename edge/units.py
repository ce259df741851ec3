"""Units, and conversion between them. An unknown unit is text that must match."""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from edge.errors import UserError
from edge.quantities import ALIASES, GASES, gas_named_in, known_quantity, mentions, quantity_name

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

DIGITS = 12
BLOCK = 8192  # values at a time, so that the work stays in the processor's cache
EXACT_POWERS_OF_TEN = [float(10**exponent) for exponent in range(23)]  # a float holds no higher one exactly

# In small letters and with no spaces.
SPELLINGS = {
    "%vol": "%vol %vol. vol% vol.% vol-% vol.-% %v/v v/v% %(v/v) %(vol) %v %byvolume %byvol %byvol. %volume"
    " volume% percentbyvolume %obj. %obj %об. %об об.% 体积% %体积 体积百分比",
    "%LEL": "%lel lel% lel %lfl %ueg ueg% %dgw %lie %нкпр",
    "ppm": "ppm ppmv ppm(v) ppm(v/v) vppm partspermillion μmol/mol µmol/mol umol/mol μmolmol-1 umolmol-1"
    " μl/l µl/l ul/l 10-6 10^-6 ×10-6 ×10^-6 x10-6 x10^-6",
    "ppb": "ppb ppbv nmol/mol nmolmol-1",
    "m/s": "m/s m/sec ms-1 m.s-1 m·s-1 ms^-1 meters/second metres/second meter/second metre/second"
    " meterspersecond metrespersecond 米/秒 米每秒 м/с",
    "ft/min": "ft/min fpm feet/minute feetperminute",
    "m3/s": "m3/s m^3/s m3/sec m3s-1 立方米/秒",
    "m3/min": "m3/min m^3/min 立方米/分 立方米/分钟",
    "m3/h": "m3/h m^3/h m3/hr m3h-1 立方米/时 立方米/小时",
    "cfm": "cfm ft3/min",
    "°C": "°c oc degc deg.c deg_c degreec degreesc c celsius degreescelsius 摄氏度 °с",
    "°F": "°f of degf deg.f deg_f degreef degreesf fahrenheit degreesfahrenheit 华氏度",
}
_BY_SPELLING = {spelling: unit for unit, spellings in SPELLINGS.items() for spelling in spellings.split()}
_GAS_WORDS = {alias.replace("_", ""): name for alias, name in ALIASES.items() if name in GASES}

# Each unit as (base unit, scale, offset).
_TO_BASE = {
    "ppm": ("%vol", 1e-4, 0.0),
    "ppb": ("%vol", 1e-7, 0.0),
    "ft/min": ("m/s", 0.00508, 0.0),
    "m3/min": ("m3/s", 1 / 60, 0.0),
    "m3/h": ("m3/s", 1 / 3600, 0.0),
    "cfm": ("m3/s", 0.3048**3 / 60, 0.0),
    "°F": ("°C", 5 / 9, -160 / 9),
}
CONCENTRATIONS = frozenset({"%vol", "%LEL", "ppm", "ppb"})


class NoConversion(UserError):
    """Two units do not measure the same thing."""


class Conversion(NamedTuple):
    """A change of unit, which is called with the value."""

    scale: float = 1.0
    offset: float = 0.0

    def __call__(self, value: float) -> float:
        """Convert a value, to 12 digits, so that 24 ppm is exactly 0.0024 %vol when held against a limit."""
        return float(f"{value * self.scale + self.offset:.{DIGITS}g}")

    def array(self, values: "NDArray[np.float64]") -> "NDArray[np.float64]":
        """Convert many values quickly, each to the very number that a call gives. NaN stays NaN."""
        import numpy as np  # the console starts without it

        with np.errstate(all="ignore"):
            converted = np.array(values, dtype=np.float64, order="C")
            flat = converted.reshape(-1)
            for start in range(0, flat.size, BLOCK):
                block = flat[start : start + BLOCK]
                block[:] = to_digits(block * self.scale + self.offset, DIGITS)
        return converted


def to_digits(values: "NDArray[np.float64]", digits: int) -> "NDArray[np.float64]":
    """Round to so many digits, as printing does. The few that arithmetic leaves in doubt are printed."""
    import numpy as np

    with np.errstate(all="ignore"):
        decimals = digits - 1 - np.floor(np.log10(np.abs(values)))
        power = np.take(EXACT_POWERS_OF_TEN, decimals.astype(np.intp), mode="clip")
        shifted = values * power
        whole = np.rint(shifted)
        is_tie = np.abs(shifted - whole) == 0.5  # which the shift's own rounding may have made
    size = np.abs(shifted)
    is_sure = (size >= 10 ** (digits - 1)) & (size < 10**digits) & ~is_tie
    rounded = np.where(is_sure, whole / power, values)
    unsure = ~is_sure & np.isfinite(values) & (values != 0)
    rounded[unsure] = [float(f"{value:.{digits}g}") for value in values[unsure].tolist()]
    return rounded


@lru_cache(maxsize=1024)
def usual_unit(text: str, quantity: str) -> str:
    """Return the usual spelling of a unit. For a gas, % means %vol.

    `quantity` is the name of what it measures. Raises UserError if the unit names another gas, as %CH4 does for co.
    """
    text = unicodedata.normalize("NFKC", text).strip()
    known = known_quantity(quantity) or gas_named_in(quantity)
    if text == "%" and known and known.is_gas:
        return "%vol"
    unit, gas = _read(text)
    if gas:
        _refuse_other_gas(text, gas, quantity)
    return unit


def gas_of_unit(text: str) -> str | None:
    """Return the usual name of the gas that a unit such as %CH4 or "ppm CO" names, or None."""
    _, gas = _read(unicodedata.normalize("NFKC", text))
    return gas


def _read(text: str) -> tuple[str, str | None]:
    """Return the usual spelling of a unit, or else the text as it is, and the gas that it names."""
    compact = text.replace(" ", "").replace("\N{MINUS SIGN}", "-").lower()
    if compact in _BY_SPELLING:
        return _BY_SPELLING[compact], None
    for word, gas in _GAS_WORDS.items():
        if word in compact:
            rest = re.sub(rf"\({word}\)|(of|_)?{word}", "", compact, count=1)
            unit = "%vol" if rest == "%" else _BY_SPELLING.get(rest)
            if unit in CONCENTRATIONS:
                return unit, gas
    if text.endswith("/h") and text.count("/h") == 1:  # a rate, as a derived channel gives it
        unit, _ = _read(text.removesuffix("/h"))
        return f"{unit}/h", None
    return text, None


def _refuse_other_gas(unit: str, gas: str, name: str) -> None:
    named = {quantity_name(name)} if known_quantity(name) else mentions(name).gases - {"no"}  # or a number
    if named and gas not in named:
        others = " or ".join(sorted(named))
        raise UserError(f"the unit '{unit}' is for {gas}, and not for {others}; fix the name or the unit")


@cache
def spellings(unit: str, quantity: str) -> frozenset[str]:
    """Return the ways to write a usual unit, in lower case and with no spaces."""
    found = {unit.replace(" ", "").lower(), *SPELLINGS.get(unit, "").split()}
    if usual_unit("%", quantity) == unit or found & {"%rh", "rh%"}:
        found.add("%")
    if unit in CONCENTRATIONS:
        words = [word for word, gas in _GAS_WORDS.items() if gas == quantity]
        for bare, word in product(list(found), words):
            found |= {bare + word, word + bare, bare.replace("%", f"%{word}")}
    return frozenset(found)


def conversion(
    source: str, target: str, *, source_lel: float | None = None, target_lel: float | None = None
) -> Conversion:
    """Return the conversion from `source` to `target`. A `lel` is the %vol that counts as 100 %LEL.

    A unit may have any spelling, since a model or a journal may hold one that was unknown when it was written.
    """
    mismatch = NoConversion(f"'{source}' does not convert to '{target}'")
    source, source_gas = _read(source)
    target, target_gas = _read(target)
    if source_gas and target_gas and source_gas != target_gas:
        raise mismatch
    if (source, source_lel) == (target, target_lel) or {source, target} == {"%", "%vol"}:
        return Conversion()
    source_base, source_scale, source_offset = _to_base(source, source_lel)
    target_base, target_scale, target_offset = _to_base(target, target_lel)
    if source_base != target_base:
        raise mismatch
    return Conversion(source_scale / target_scale, (source_offset - target_offset) / target_scale)


def _to_base(unit: str, lel: float | None) -> tuple[str, float, float]:
    if unit != "%LEL":
        return _TO_BASE.get(unit, (unit, 1.0, 0.0))
    if lel is None:
        raise UserError("%LEL needs its basis, `lel`: for methane, 5.0 %vol (US) or 4.4 %vol (Europe)")
    return "%vol", lel / 100, 0.0
