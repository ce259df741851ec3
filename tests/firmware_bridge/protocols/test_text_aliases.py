"""Field names that are not ASCII."""

import pytest

from edge.units import spellings
from firmware_bridge.drivers.lines import Lines
from firmware_bridge.protocols.text_decoder import TextDecoder
from firmware_bridge.readings import Quality, SuspectReading

METHANE = spellings("%vol", "ch4")
UNITS = {"上隅角瓦斯": METHANE, "瓦斯": METHANE, "1号_一氧化碳": spellings("ppm", "co"), "ściana": METHANE}


def decoded(line, units=UNITS, columns=()):
    """Decode a line three times, so that its remembered layout is tried too."""
    decoder = TextDecoder(units, columns, None, stale_s=5)
    first, _, last = (decoder.hear(line.encode(errors="surrogateescape"), now) for now in range(3))
    assert first == last
    return last


@pytest.mark.parametrize(
    ("line", "frame"),
    [
        ("上隅角瓦斯=1.8,瓦斯=0.2", {"上隅角瓦斯": 1.8, "瓦斯": 0.2}),
        ("警告！上隅角瓦斯：1.8％，1号 一氧化碳（ppm）：12", {"上隅角瓦斯": 1.8, "1号_一氧化碳": 12}),
        ('{"瓦斯": 1.8, "温度": 21}', {"瓦斯": 1.8}),
        ("ŚCIANA: 1.8 %", {"ściana": 1.8}),
        ("瓦斯=1.8 ppm", {"瓦斯": Quality.INVALID}),
        ("传感器故障, 瓦斯=0.1", {"瓦斯": SuspectReading(Quality.SENSOR_FAULT, 0.1)}),
        ("预热, 瓦斯=0", {"瓦斯": Quality.WARMING}),
        ("\udce8\udca7瓦斯=0.1", {"瓦斯": Quality.CORRUPT}),
    ],
)
def test_a_name_in_any_script_is_read(line, frame):
    assert decoded(line).frame == frame


@pytest.mark.parametrize(
    "line",
    [
        "回风瓦斯=0.1",
        "2号瓦斯=0.1",
        "2瓦斯=0.1",
        "上隅\udce8\udca7瓦斯=0.1",
        "瓦斯阈值=1.0",
        "零点瓦斯=0.02",
        "校准, 瓦斯=0",
        "21号 一氧化碳=0",
    ],
)
def test_a_longer_name_or_a_setting_is_not_taken_for_the_reading(line):
    assert decoded(line).frame == {}


def test_the_reason_names_the_field_and_not_its_alias():
    assert decoded("零点瓦斯=0.02").skipped == "瓦斯 is marked '零点'"


def test_bare_numbers_take_such_names():
    found = decoded("1.8,21", {"瓦斯": METHANE}, columns=("瓦斯", "温度"))
    assert (found.frame, found.others) == ({"瓦斯": 1.8}, {"温度": 21})


def test_a_name_that_no_line_can_have_is_refused():
    device = Lines(driver="lines", port="port")
    assert device.channel_mistake("上隅角瓦斯", "%vol", 0, 5) is None
    assert "cannot read the name" in device.channel_mistake("上隅角 瓦斯", "%vol", 0, 5)


def test_a_line_is_shown_as_text_unless_it_has_noise():
    device = Lines(driver="lines", port="port")
    assert device.raw_text("瓦斯=1.8".encode()) == "瓦斯=1.8"
    assert device.raw_text(b"\xff1") == "ff 31"
