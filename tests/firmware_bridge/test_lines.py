import math
import os
import re
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.units import spellings
from firmware_bridge.device import Member
from firmware_bridge.drivers.lines import Lines, LineSplitter
from firmware_bridge.protocols import text_lines
from firmware_bridge.protocols.text_lines import decode_line
from firmware_bridge.readings import Quality
from firmware_bridge.relays import Relays
from firmware_bridge.serial_port import open_port
from tests.firmware_bridge.rig import connected
from tests.support import feed, write_config


@pytest.mark.parametrize(
    ("line", "frame"),
    [
        (b"ch4=0.25,co=2,o2=20.8", {"ch4": 0.25, "co": 2, "o2": 20.8}),
        (b" CH4 = 2.5e-1 ; co=-1 ", {"ch4": 0.25, "co": -1}),
        (b"ch4=1,8,co=2", {"ch4": Quality.CORRUPT, "co": 2}),
        (b"ch4=1_0,co=,o2=inf", {"ch4": Quality.CORRUPT, "co": Quality.MISSING, "o2": math.inf}),
        (b"ch4=2,ch4=0", {"ch4": Quality.CORRUPT}),
        (b"ch4=0.\xff5", {"ch4": Quality.CORRUPT}),
        (b"ch4=1ch4=0.2", {"ch4": Quality.CORRUPT}),
        (b"\xe3o2=0.04,co=1", {"o2": Quality.CORRUPT, "co": 1}),
        (b"node ready", {}),
    ],
)
def test_decoding(line, frame):
    assert decode_line(line) == frame


UNITS = {
    "co": spellings("ppm", "co"),
    "ch4": spellings("%vol", "ch4"),
    "lel": spellings("%LEL", "ch4"),
    "temp": spellings("°C", "temperature"),
    "wind_speed": spellings("m/s", "wind_speed"),
}
CORRUPT, INVALID = Quality.CORRUPT, Quality.INVALID


@pytest.mark.parametrize(
    ("line", "frame"),
    [
        ("Sensor Value: 81.00", {"sensor_value": 81}),
        ("Sensor Value = 81", {"sensor_value": 81}),
        ("CO:12 Wind Speed:1.5", {"co": 12, "wind_speed": 1.5}),
        ("CO: 12\tRaw Value: 81 | CH4: 1", {"co": 12, "raw_value": 81, "ch4": 1}),
        ("12:00:01 DATA ch4=1 co=2", {"ch4": 1, "co": 2}),
        ("Alarm limit CO: 50", {"alarm_limit_co": 50}),
        (
            "CO: 12 ppm CH4: 0.5 % Temp: 21*C Wind Speed: 2m/s",
            {"co": 12, "ch4": 0.5, "temp": 21, "wind_speed": 2},
        ),
        ("Wind Speed: 2 m/s Temp: 21 °C CO: 1", {"wind_speed": 2, "temp": 21, "co": 1}),
        ("LEL: 5 % LEL CO (ppm): 3", {"lel": 5, "co": 3}),
        ("co=12 ppm ch4=1", {"co": 12, "ch4": 1}),
        ("Temp: ovf CO: 2", {"temp": CORRUPT, "co": 2}),
        ("CH4: 1,8 %", {"ch4": CORRUPT}),
        ("CH4: 1 8", {"ch4": CORRUPT}),
        ("CH4: error", {"ch4": CORRUPT}),
        ("CO: 0.01 %", {"co": INVALID}),
        ("CO [ppb]: 3", {"co": INVALID}),
        ("LEL: 2 %", {"lel": INVALID}),
        ("CH4: 5 % LEL CO: 1", {"ch4": INVALID, "co": 1}),
        ("CO: 12 mg/m3 CH4: 1", {"co": INVALID, "ch4": 1}),
        ("CO: 12 grains CH4: 1", {"co": INVALID, "grains_ch4": 1}),
        ("MQ135 warming up!", {}),
        ('{"CO": 12, "ch4": "0.5 %", "air": {"Wind Speed": 2}}', {"co": 12, "ch4": 0.5, "air.wind_speed": 2}),
        ('{"co": null, "ch4": false, "o2": [1]}', {"co": Quality.MISSING, "ch4": CORRUPT, "o2": CORRUPT}),
        ('{"co": 90, "co": 0}', {"co": CORRUPT}),
        ('{"co": 12, "unit": "ppb"}', {"co": INVALID, "unit": CORRUPT}),
        ('{"co": 12, "ch4": 0.', {}),
        pytest.param('{"a":' * 5000, {}, id="deep"),
    ],
)
def test_what_sketches_print(line, frame):
    assert decode_line(line.encode(), UNITS) == frame


@pytest.mark.parametrize(
    ("line", "readings"),
    [
        (b"0.25, 12", [0.25, 12]),
        (b"0.25 %\t12 ppm", [0.25, 12]),
        (b"0.25,", [0.25, Quality.MISSING]),
        (b"1,8;12", [CORRUPT, 12]),
        (b"1,8,12", [CORRUPT, CORRUPT]),
        (b"12", [CORRUPT, CORRUPT]),
        (b"ch4,co", []),
        (b"2 sensors found", []),
    ],
)
def test_bare_numbers(line, readings):
    assert decode_line(line, UNITS, ["ch4", "co"]) == dict(zip(["ch4", "co"], readings, strict=False))


@given(st.lists(st.sampled_from([*'{}":=,; \t(%)/*1.-e', "co", "ch4", "ppm", "nan", "°"])).map("".join))
def test_any_text_decodes(text):
    for reading in decode_line(text.encode(), UNITS, ["ch4", "co"]).values():
        assert isinstance(reading, float | Quality)


@given(
    st.sampled_from(["co: 1{}", "co=1{}", "co: 1{} ch4: 2", "co=1{} ch4=2", "co: 1{} Wind Speed: 2"]),
    st.from_regex(r" ?[a-z%*][a-z%/]{0,5}", fullmatch=True).filter(lambda unit: "ppm" not in unit),
)
def test_a_foreign_unit_never_gives_a_number(form, unit):
    assert isinstance(decode_line(form.format(unit).encode(), UNITS)["co"], Quality)


def test_banners_are_errors_only_when_nothing_else_comes(cable):
    def heard(stale_s):
        device = Lines(driver="lines", port=str(cable.path), stale_s=stale_s)
        with closing(device.connect([Member(device, Relays(), units=UNITS)])) as messages:
            next(messages)
            os.write(cable.far, b"\0\r\nHeater warming up!\r\n\r\nVersion: 2\r\nCO: 3.00 ppm\r\n")
            return next(filter(None, messages))

    assert heard(stale_s=600).frame == {"co": 3}
    assert heard(stale_s=1e-9).raw == b"Heater warming up!"


def test_the_daemon_checks_a_printed_unit_against_the_channel(tmp_path, cable, start_daemon):
    daemon = start_daemon(write_config(tmp_path))
    feed(daemon, cable, "ok", co="2 ppm")
    feed(daemon, cable, "fault", co="2 %")


def quiet_splitter():
    splitter = LineSplitter()
    splitter.feed(b"")
    return splitter


@given(st.binary(max_size=200), st.integers(0, 200))
def test_lines_do_not_depend_on_where_the_reads_fall(data, cut):
    data = b"a" + data + b"\r\nch4=1\n"
    splitter = quiet_splitter()
    in_two = splitter.feed(data[: cut + 1]) + splitter.feed(data[cut + 1 :])
    assert in_two == quiet_splitter().feed(data)
    assert [decode_line(line) for line in in_two][-1] == {"ch4": 1}


def test_a_port_that_opens_in_mid_line_drops_that_line():
    assert LineSplitter().feed(b"o2=0.04\nco2=0.04\n") == [None, b"co2=0.04"]


def test_an_endless_line_is_dropped_whole():
    splitter = quiet_splitter()
    for _ in range(10):
        assert splitter.feed(b"ch4=0," * 1000) == []
    assert splitter.feed(b"co=0\nco=1\n") == [None, b"co=1"]


def test_a_line_that_stalls_is_dropped_with_its_tail():
    splitter = quiet_splitter()
    splitter.feed(b"ch4=1,c")
    assert [line for _ in range(10) for line in splitter.feed(b"")] == [None]
    assert splitter.feed(b"o2=0.04\nch4=2\n") == [None, b"ch4=2"]


def test_reading_a_real_port_until_it_is_unplugged(cable):
    frames = connected(Lines(driver="lines", port=str(cable.path)))
    assert next(frames) is None
    os.write(cable.far, b"ch4=0.5\r\n")
    assert next(filter(None, frames)).frame == {"ch4": 0.5}
    cable.unplug()
    with pytest.raises(OSError, match="port was lost"):
        list(frames)


def test_a_second_program_is_refused_by_name(cable):
    with open_port(str(cable.path), 9600, 0), pytest.raises(OSError, match="port is in use by another"):
        next(connected(Lines(driver="lines", port=str(cable.path))))


def test_no_pattern_has_the_possessive_group_that_debians_python_gets_wrong():
    patterns = [value.pattern for value in vars(text_lines).values() if isinstance(value, re.Pattern)]
    assert patterns and not any(re.search(r"\)([?*+]|\{[\d,]+\})\+", pattern) for pattern in patterns)
