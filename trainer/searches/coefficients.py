"""The kinds of coefficient that a strategy may take as keywords, each with the range that a user may set."""

from typing import Annotated, NamedTuple


class Allowed(NamedTuple):
    """The values that a coefficient may have, with both ends."""

    low: float
    high: float
    whole: bool = False

    def includes(self, value: float) -> bool:
        return self.low <= value <= self.high and (not self.whole or value == int(value))

    def describe(self) -> str:
        return f"a {'whole ' if self.whole else ''}number from {self.low:g} to {self.high:g}"


Share = Annotated[float, Allowed(0, 1)]  # or a probability
Step = Annotated[float, Allowed(0.001, 1)]  # a share of a distance; at 0, nothing would move
Pull = Annotated[float, Allowed(0, 4)]  # with a stronger one, a swarm only swings from side to side
Count = Annotated[float, Allowed(1, 10_000, whole=True)]
