import math

import numpy as np
import pytest

from edge.units import Conversion, conversion


@pytest.mark.parametrize(
    "convert",
    [
        Conversion(),
        conversion("ppm", "%vol"),
        conversion("%vol", "ppb"),
        conversion("°F", "°C"),
        conversion("cfm", "m3/s"),
    ],
)
def test_an_array_converts_to_the_very_numbers_that_single_values_do(convert):
    chance = np.random.default_rng(0)
    powers = 10.0 ** np.arange(-30, 30)
    ties = (chance.integers(10**11, 10**12, 5000) + 0.5) / 10.0 ** chance.integers(0, 20, 5000)
    values = np.concatenate(
        [
            chance.uniform(-100, 2000, 5000).round(2),
            chance.normal(size=5000) * chance.choice(powers, 5000),
            np.frombuffer(chance.bytes(8 * 5000)),
            *(np.nextafter(edges, towards) for edges in (powers, ties) for towards in (0, edges, math.inf)),
            [0, -0.0, 24, 32, math.nan, math.inf, -math.inf, 5e-324, 1.7e308],
        ]
    )
    one_by_one = [convert(value) for value in values.tolist()]
    assert list(map(repr, convert.array(values).tolist())) == list(map(repr, one_by_one))


def test_an_array_keeps_its_shape_and_is_not_changed():
    values = np.array([[24, math.nan]])
    np.testing.assert_array_equal(conversion("ppm", "%vol").array(values), [[0.0024, math.nan]])
    assert values[0, 0] == 24
    assert Conversion().array(np.array([])).size == 0
