import pytest

from edge.quantities import ALIASES, quantity_in


@pytest.mark.parametrize(
    ("quantity", "names"),
    [
        ("ch4", "CH4_Avg|LW1.CH4.PV|CH4Return|1#甲烷|回风甲烷浓度|Methane level|CH₄ roof|methane2|ＣＨ４"),
        ("ch4", "CH4 No. 2|ch4_no_1|CH4SensorNo2|Methane (CH4)|CH4 [%]"),
        ("co", "CO(GT)|co_belt|Belt CO|回风一氧化碳|Carbon monoxide, return"),
        ("co2", "CO2_Avg|二氧化碳浓度"),
        ("o2", "O2.PV|工作面氧气"),
        ("no", "NO|NO_Avg|NO (ppm)|nitric oxide 2"),
        ("no2", "NO2(GT)|no2_return"),
        ("temperature", "AirTemp_C|Temp_C_Avg|LW1.TEMP.PV|温度|环境温度|1#温度"),
        ("air_speed", "WindSpeed_Avg|回风巷风速|Prędkość powietrza 2"),
        (None, "No.|No|NO.|NO 1|Sample No|SERIAL_NO|no_data|SampleNo|Note"),
        (None, "count|coal|Record|Cost|co1|co_2|PT08.S1(CO)|PT08.S4(NO2)|NOx(GT)|氮氧化物|臭氧|"),
        (None, "CH4_Status|CH4 alarm|co_make|co_co2|ch4_temp|瓦斯压力|甲烷报警值"),
        (None, "motor_temperature|gearbox temp|PTemp_C|WindDir|wind_direction|电机温度"),
    ],
)
def test_the_quantity_that_a_longer_name_is_a_reading_of(quantity, names):
    names = names.split("|")
    assert {name: quantity_in(name) for name in names} == dict.fromkeys(names, quantity)


def test_every_alias_is_its_own_quantity():
    assert {alias: quantity_in(alias) for alias in ALIASES} == ALIASES
