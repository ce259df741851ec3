"""The presets against a table that is copied from the rules' own text, and judged by the relays."""

import pytest

from edge.config.presets import load_preset
from tests.monitors import OUTPUTS, Gateway, plan_for

# Methane in %: the first reading that sounds, the first that cuts the power, and what it must fall below.
METHANE = """
us  face intake belt belt_air                           1.0    1.0    1.0   75.323(b)(1)
us  return                                              1.5    1.5    1.0   75.323(c)(2)
us  return_alternative                                  1.5    1.5    1.5   75.323(d)(2)
us  bleeder                                             2.001  2.001  2.0   75.323(e)
cn  face return_corner machine heading rock_heading     1.0    1.5    1.0   536
cn  return district_return tbm                          1.0    1.0    1.0   536
cn  intake                                              0.5    0.5    0.5   536
cn  belt_shaft                                          0.5    0.75   0.5   536
cn  pump_station                                        0.5    1.0    0.5   536
cn  bunker                                              1.5    1.5    1.5   536
cn  charging_chamber                                    0.5    0.5    0.5   541
cn  main_return                                         0.75   1.5    0.75  536
cn  chamber refuge                                      0.5    1.5    0.5   536
cn  main_intake belt                                    1.0    1.5    1.0   193
"""
# The last reading that does not sound, and the first that does.
OTHERS = """
us  face return bleeder                co           ppm     9.99    10      75.351(i)(2)
us  face return bleeder                co2          %vol    0.5     0.501   75.321(a)
us  face return bleeder                o2           %vol    19.5    19.49   75.321(a)
us  face return                        h2s          ppm     10      10.01   75.322
us  face return                        h2           %vol    0.8     0.801   75.321(b)
us  face return                        c2h2         %vol    0.4     0.401   75.321(b)
us  face                               air_speed    ft/min  60      59.9    75.326
us  belt                               air_speed    ft/min  50      49.9    75.350(a)(2)
us  belt_air                           air_speed    ft/min  100     99.9    75.350(b)(7)
us  belt_air                           air_speed    ft/min  1000    1001    75.350(b)(8)
us  intake return bleeder              air_speed    m/s     0.05    0       flow
cn  face heading                       co2          %vol    1.499   1.5     194
cn  return district_return             co2          %vol    1.499   1.5     192
cn  main_return                        co2          %vol    0.749   0.75    191
cn  intake                             co2          %vol    0.5     0.501   156
cn  face intake return                 o2           %vol    20      19.99   156
cn  face return main_return            co           ppm     23.99   24      541
cn  charging_chamber                   co           ppm     23.99   24      541
cn  belt                               co           ppm     9.99    10      541
cn  charging_chamber                   h2           %vol    0.499   0.5     541
cn  face return                        h2s          ppm     6.6     6.61    156
cn  face return                        no2          ppm     2.5     2.51    156
cn  face return                        so2          ppm     5       5.01    156
cn  face return                        nh3          ppm     40      40.1    156
cn  face heading belt district_return  air_speed    m/s     0.25    0.249   157
cn  rock_heading                       air_speed    m/s     0.15    0.149   157
cn  face heading rock_heading          air_speed    m/s     4       4.01    157
cn  belt intake return belt_shaft      air_speed    m/s     6       6.01    157
cn  main_intake main_return            air_speed    m/s     8       8.01    157
cn  main_intake main_return chamber    air_speed    m/s     0.05    0       flow
cn  face heading                       temperature  °C      30      30.1    712
cn  chamber                            temperature  °C      34      34.1    712
"""
TOPS = {"ppm": 500, "%vol": 25, "ft/min": 2000, "m/s": 20, "°C": 60}


def rows(table, columns):
    lines = map(str.split, table.strip().splitlines())
    return [(words[0], place, *words[-columns:]) for words in lines for place in words[1:-columns]]


class OneChannel(Gateway):
    def __init__(self, folder, preset, place, name="ch4", unit="%vol"):
        self._name = name
        channel = f'[channels]\n{name} = {{ device = "node", unit = "{unit}", range = [0, {TOPS[unit]}] }}'
        self._text = channel + OUTPUTS.replace("ch4", name)
        super().__init__(folder, top=f'limits = "{preset}"\n' + (f'place = "{place}"' if place else ""))

    def _plan(self, edits):
        return plan_for(self._folder, rest=self._text, **self._parts)

    def at(self, value):
        return self.hear(0, {self._name: float(value)}) - {"health"}


@pytest.mark.parametrize(("preset", "place", "sounds", "cuts", "restore", "clause"), rows(METHANE, 4))
def test_methane_sounds_cuts_and_restores_as_the_rule_says(
    tmp_path, preset, place, sounds, cuts, restore, clause
):
    gateway = OneChannel(tmp_path, preset, place)
    assert gateway.at(0.3) == gateway.at(float(sounds) - 0.001) == {"power"}
    assert "power" in gateway.at(float(cuts) - 0.001)
    assert "siren" in gateway.at(sounds) and clause in gateway.verdict.line()
    assert gateway.at(cuts) == {"siren"}
    assert "power" not in gateway.at(restore)
    assert gateway.at(0.95 * float(restore)) == {"power"}


@pytest.mark.parametrize(("preset", "place", "name", "unit", "quiet", "sounds", "clause"), rows(OTHERS, 5))
def test_each_other_quantity_sounds_as_the_rule_says(
    tmp_path, preset, place, name, unit, quiet, sounds, clause
):
    gateway = OneChannel(tmp_path, preset, place, name, unit)
    assert "siren" not in gateway.at(quiet)
    assert gateway.at(sounds) == {"siren"} and clause in gateway.verdict.line()


@pytest.mark.parametrize("preset", ["us", "cn"])
def test_the_table_has_every_place_and_no_place_is_the_strictest_of_them(tmp_path, preset):
    own = [row for row in rows(METHANE, 4) if row[0] == preset]
    assert sorted(row[1] for row in own) == sorted(load_preset(preset).places)
    gateway = OneChannel(tmp_path, preset, None)
    assert gateway.at(0.3) == {"power"} and gateway.at(min(float(row[3]) for row in own)) == {"siren"}


@pytest.mark.parametrize("preset", ["us", "cn"])
def test_every_rule_names_real_places_and_a_restore_level_that_is_one_of_its_limits(preset):
    loaded = load_preset(preset)
    for rule in (rule for table in loaded.quantities.values() for rule in table.rules):
        assert set(rule.places) <= set(loaded.places)
        assert rule.restore in (None, float((rule.warning or rule.alarm or rule.cutoff).split()[1]))


def test_heat_that_only_shortens_the_shift_keeps_no_power_off(tmp_path):
    gateway = OneChannel(tmp_path, "cn", "face", "temperature", "°C")
    assert [gateway.at(degrees) for degrees in (27, 31, 28)] == [{"power"}, {"siren"}, {"power"}]
    assert gateway.verdict.state == "warning"
