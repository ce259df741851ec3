"""Units, and conversion between them. An unknown unit is text that must match."""

import unicodedata
from typing import TYPE_CHECKING, NamedTuple

from edge.errors import UserError
from edge.quantities import gas_named_in, known_quantity

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

DIGITS = 12
BLOCK = 8192  # values at a time, so that the work stays in the processor's cache
EXACT_POWERS_OF_TEN = [float(10**exponent) for exponent in range(23)]  # a float holds no higher one exactly

SPELLINGS = {
    "%vol": "%vol vol% vol.% vol-% vol.-% %v/v %v %obj.",
    "%LEL": "%lel lel% lel",
    "ppm": "ppm ppmv",
    "ppb": "ppb",
    "m/s": "m/s m/sec",
    "ft/min": "ft/min fpm",
    "m3/s": "m3/s",
    "m3/min": "m3/min",
    "cfm": "cfm",
    "°C": "°c oc degc c celsius",
    "°F": "°f of degf",
}
_BY_SPELLING = {spelling: unit for unit, spellings in SPELLINGS.items() for spelling in spellings.split()}

# Each unit as (base unit, scale, offset).
_TO_BASE = {
    "ppm": ("%vol", 1e-4, 0.0),
    "ppb": ("%vol", 1e-7, 0.0),
    "ft/min": ("m/s", 0.00508, 0.0),
    "m3/min": ("m3/s", 1 / 60, 0.0),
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
                block[:] = _rounded(block * self.scale + self.offset)
        return converted


def _rounded(values: "NDArray[np.float64]") -> "NDArray[np.float64]":
    """Round to `DIGITS` digits, as printing does. The few that arithmetic leaves in doubt are printed."""
    import numpy as np

    decimals = DIGITS - 1 - np.floor(np.log10(np.abs(values)))
    power = np.take(EXACT_POWERS_OF_TEN, decimals.astype(np.intp), mode="clip")
    shifted = values * power
    digits = np.rint(shifted)
    size = np.abs(shifted)
    is_tie = np.abs(shifted - digits) == 0.5  # which the shift's own rounding may have made
    is_sure = (size >= 10 ** (DIGITS - 1)) & (size < 10**DIGITS) & ~is_tie
    rounded = np.where(is_sure, digits / power, values)
    unsure = ~is_sure & np.isfinite(values) & (values != 0)
    unchanged = Conversion()
    rounded[unsure] = [unchanged(value) for value in values[unsure].tolist()]
    return rounded


def usual_unit(text: str, quantity: str) -> str:
    """Return the usual spelling of a unit. For a gas, % means %vol."""
    text = unicodedata.normalize("NFKC", text).strip()
    known = known_quantity(quantity) or gas_named_in(quantity)
    if text == "%" and known and known.is_gas:
        return "%vol"
    return _BY_SPELLING.get(text.replace(" ", "").lower(), text)


def spellings(unit: str, quantity: str) -> frozenset[str]:
    """Return the ways to write a usual unit, in lower case and with no spaces."""
    found = {unit.replace(" ", "").lower(), *SPELLINGS.get(unit, "").split()}
    if usual_unit("%", quantity) == unit or found & {"%rh", "rh%"}:
        found.add("%")
    return frozenset(found)


def conversion(
    source: str, target: str, *, source_lel: float | None = None, target_lel: float | None = None
) -> Conversion:
    """Return the conversion from `source` to `target`. A `lel` is the %vol that counts as 100 %LEL."""
    if (source, source_lel) == (target, target_lel) or {source, target} == {"%", "%vol"}:
        return Conversion()
    source_base, source_scale, source_offset = _to_base(source, source_lel)
    target_base, target_scale, target_offset = _to_base(target, target_lel)
    if source_base != target_base:
        raise NoConversion(f"'{source}' does not convert to '{target}'")
    return Conversion(source_scale / target_scale, (source_offset - target_offset) / target_scale)


def _to_base(unit: str, lel: float | None) -> tuple[str, float, float]:
    if unit != "%LEL":
        return _TO_BASE.get(unit, (unit, 1.0, 0.0))
    if lel is None:
        raise UserError("%LEL needs its basis, `lel`: for methane, 5.0 %vol (US) or 4.4 %vol (Europe)")
    return "%vol", lel / 100, 0.0
