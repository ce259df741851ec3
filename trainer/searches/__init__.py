"""Searches for the lowest loss in a box. They know nothing of SVMs. base.py says how to write one."""

from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, get_type_hints

from trainer.searches.coefficients import Allowed

if TYPE_CHECKING:
    from trainer.searches.base import Strategy

# Each is imported when it is used, so that a command can list them without loading numpy.
SEARCHES = {
    "pso": "trainer.searches.pso:pso",
    "abc": "trainer.searches.abc:abc",
    "ga": "trainer.searches.ga:ga",
    "apso": "trainer.searches.apso:apso",
    "firefly": "trainer.searches.firefly:firefly",
    "cuckoo": "trainer.searches.cuckoo:cuckoo",
    "cs-pso": "trainer.searches.cs_pso:cs_pso",
    "grid": "trainer.searches.grid:grid",
    "random": "trainer.searches.random:random",
}


def strategy(name: str, /, **coefficients: float) -> "Strategy":
    """Return the search method of this name, for a `Search` to run. A coefficient left out has its default."""
    return partial(resolve_name(SEARCHES[name]), **coefficients)


def coefficients_of(name: str) -> dict[str, Allowed]:
    """Return the coefficients that the search of this name takes, and the values that each may have."""
    hints = get_type_hints(resolve_name(SEARCHES[name]), include_extras=True)
    return {key: hint.__metadata__[0] for key, hint in hints.items() if key not in ("plan", "return")}
