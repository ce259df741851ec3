import math
import sys

import pytest

from edge.model.card import Card, Input
from edge.model.zones import zones_of

LOWEST = -sys.float_info.max
UNKNOWN, DANGEROUS, INVALID = 3, 4, 5  # the ranks, with three labels


def above(value):
    return math.nextafter(value, math.inf)


@pytest.mark.parametrize(
    ("options", "edges", "ranks"),
    [
        ({}, [-1, above(5)], [UNKNOWN, 0, UNKNOWN]),
        ({"ignored": True}, [], [0]),
        ({"danger": "high", "at_least": ((3, 1),)}, [3, above(5)], [0, 1, DANGEROUS]),
        ({"danger": "low", "at_least": ((1, 2), (3, 1))}, [-1, above(1), above(3)], [DANGEROUS, 2, 1, 0]),
        ({"categories": ("0", "4")}, [0, above(0), 4, above(4)], [UNKNOWN, 0, UNKNOWN, 0, UNKNOWN]),
    ],
)
def test_the_zones_of_an_input_lie_between_two_invalid_ones(options, edges, ranks):
    channel = Input("c0", "", 0, 4, **options)
    zones = zones_of(Card((channel,), ("a", "b", "c"), True), channel)
    assert zones == ([LOWEST, *edges, math.inf], [INVALID, *ranks, INVALID])
