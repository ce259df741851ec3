"""Searches for the lowest loss in a box. They know nothing of SVMs. base.py says how to write one."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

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


def strategy(name: str) -> "Strategy":
    """Return the search method of this name, for a `Search` to run."""
    found: Strategy = resolve_name(SEARCHES[name])
    return found
