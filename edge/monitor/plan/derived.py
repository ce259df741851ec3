"""What a derived channel is computed from."""

from typing import NamedTuple

from edge.units import Conversion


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
