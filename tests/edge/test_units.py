import math

import numpy as np
import pytest

from edge.errors import UserError
from edge.units import SPELLINGS, Conversion, NoConversion, conversion, gas_of_unit, spellings, usual_unit


@pytest.mark.parametrize(
    ("usual", "gas", "written"),
    [
        ("%vol", "ch4", "%CH4|% CH4|CH4 %|vol% CH4|Vol. % CH₄|% CH4 by volume|%v/v (CH4)|% of methane|%甲烷"),
        ("%vol", "o2", "%O2|% O₂"),
        ("%vol", "co2", "% CO2"),
        ("ppm", "co", "ppm CO|×10⁻⁶CO|ppm_CO"),
        ("ppm", "no2", "ppm NO2"),
        ("%LEL", "ch4", "%LEL CH4|% UEG CH4"),
        ("%vol", None, "% by volume|%VOL|Vol.-%|v/v%|体积%|% obj.|％ｖｏｌ|% об."),
        ("%LEL", None, "%UEG|%DGW|% LIE"),
        ("ppm", None, "10-6|×10⁻⁶|µmol/mol|μL/L|umol mol-1"),
        ("°C", None, "Deg C|℃|degrees C"),
        ("°F", None, "deg F|℉"),
        ("m/s", None, "米/秒|m s-1|m·s⁻¹|meters/second"),
        ("m3/h", None, "m³/h"),
        ("%vol/h", None, "%CH4/h"),
    ],
)
def test_a_unit_as_instruments_print_it(usual, gas, written):
    for text in written.split("|"):
        assert (usual_unit(text, ""), gas_of_unit(text)) == (usual, gas), text


@pytest.mark.parametrize(
    "text", ["CO", "No", "%RH", "%", "mg/m3 CO", "km/h", "%CH4 CO", "count", "ms", "/h", ""]
)
def test_any_other_unit_stays_as_it_is(text):
    assert (usual_unit(text, ""), gas_of_unit(text)) == (text, None)


@pytest.mark.parametrize("name", ["co", "CO return", "temperature", "co_o2"])
def test_a_unit_of_another_gas_is_refused(name):
    with pytest.raises(UserError, match="'%CH4' is for ch4, and not for"):
        usual_unit("%CH4", name)


def test_stored_spellings_convert_but_not_between_gases():
    assert conversion("ppm", "%CH4")(24) == 0.0024
    assert conversion("m3/h", "m3/min")(120) == 2
    with pytest.raises(NoConversion, match="'ppm CO' does not convert to '%CH4'"):
        conversion("ppm CO", "%CH4")


def test_a_text_line_may_print_only_spellings_of_the_channels_own_unit_and_gas():
    for unit in SPELLINGS:
        assert {usual_unit(text, "co") for text in spellings(unit, "co")} == {unit}
    assert "%ch4" in spellings("%vol", "ch4") - spellings("%vol", "co")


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
