"""What each kind of text line gives, and what damage can and cannot do to it."""

import math
import random
import re
from pathlib import Path

import pytest

from edge.units import spellings
from firmware_bridge.protocols import text_lines
from firmware_bridge.protocols.text_decoder import TextDecoder
from firmware_bridge.readings import Quality, SuspectReading

UNITS = {
    "co": spellings("ppm", "co"),
    "co2": spellings("ppm", "co2"),
    "o2": spellings("%vol", "o2"),
    "ch4": spellings("%vol", "ch4"),
    "lel": spellings("%LEL", "ch4"),
    "temp": spellings("°C", "temperature"),
    "wind_speed": spellings("m/s", "wind_speed"),
    "sensor_value": frozenset(),
    "air.temp": spellings("°C", "temperature"),
}
CORRUPT = Quality.CORRUPT
INVALID = Quality.INVALID
MISSING = Quality.MISSING
FAULT = Quality.SENSOR_FAULT
WARMING = Quality.WARMING


def decoder_of(columns=()):
    return TextDecoder(UNITS, columns, {}, stale_s=5)


def readings(line, columns=()):
    """A number in doubt is given as its quality."""
    frame = decoder_of(columns).hear(line if isinstance(line, bytes) else line.encode(), 0).frame
    return {name: each.quality if isinstance(each, SuspectReading) else each for name, each in frame.items()}


def wrong(lines, expected):
    """Return the lines whose methane is not as expected."""
    found = {line: readings(line).get("ch4") for line in lines.strip().split("\n")}
    return {line: reading for line, reading in found.items() if reading != expected}


READ = """
CH4: 1.80 % [DANGER]
CH4: 1.8 DANGER
CH4: 1.8% - Gas leak detected!
CH4: 1.8 Gefahr!
CH4: 1.8 % *** EVACUATE ***
CH4: 1.8 % [HIGH/ALARM]
CH4: 1.8 %, power cutoff
CH4: 1.8 % Air quality: BAD
CO sensor error, CH4: 1.8
ch4=1.8,alarm=threshold
ch4="1.8"
b'ch4=1.8\\r\\n'
{"ch4":1.8,"config":{"test":true}}
CH4: 1.8 % ⚠️ 危险
CH4: 1.8 % (опасно)
⚠️CH4: 1.8%🔥
甲烷CH4：1.8％，危险
CH₄ = 1.8 % vol.
CH4 (%): 1.8
CH4 %: 1.8
CH4:	1.8	CO:	3
Methane (CH4): 1.8
CH4 (MQ-4): 1.8
CH4: 1.8 % (36 % LEL)
CH4: 1.8 %, CH4: 18000 ppm
CH4: 1.8 % (limit 1.0)
CH4: 1.8 % (limit: 1.0)
CH4: 1.8 % (max 2.1, min 0.1)
CH4: 1.8 % above threshold
CH4: 1.8 > limit
CH4: 1.8 [OVER LIMIT]
CH4: 1.8 (calibration due)
CH4: 1.8, limit 1.0
CH4: 1.8, no error
ch4=1.8,
ch4=1.8 12:00:01
ch4=1.8 # face
WARNING! CH4: 1.8
WARNING CH4: 1.8
ALARM: CH4=1.8
*** ALARM *** CH4=1.8
High gas CH4: 1.8
Gas leaking. CH4: 1.8
Threshold exceeded! CH4: 1.8
Limit exceeded: CH4=1.8
Over limit CH4=1.8
Reading...CH4=1.8
Current CH4: 1.8
12:00:01.123 -> CH4: 1.8
12:00:01 DATA ch4=1.8 co=2
2027-01-02T07:23:32Z ch4=1.8
2027-01-02 07:23:32,123 INFO ch4=1.8
Jan  2 07:23:32 ch4=1.8
[INFO] ch4=1.8
[  1234][I][main.cpp:12] loop(): ch4=1.8
I (1234) tag: CH4: 1.8
W (1234) mq4_task: High CH4=1.8
\x1b[0;32mI (1234) gas: CH4: \x1b[31m1.8\x1b[0m
>ch4:1.8
<ch4=1.8>
1234 ch4=1.8
id=face&ch4=1.8
Node 2 CH4: 1.8
node 2: ch4=1.8
MQ4 CH4=1.8
Received packet 'ch4=1.8' with RSSI -80
RSSI: -80 dBm CH4: 1.8
Temp: nan CH4: 1.8
Temp: ovf, CH4: 1.8
Temp: sensor error CH4: 1.8
Temp: -- C, CH4: 1.8
temp=,ch4=1.8
temp=err ch4=1.8
CH4: 1.8, Temp: nan (sensor error)
CH4: 1.8, DHT read failed
CH4: 1.8 (WiFi disconnected)
CH4: 1.8 Raw Value: 81
CH4: 1.8 Status: ALARM
Status: OK CH4: 1.8
Calibration: OK, CH4: 1.8
Calibration factor: 1.02, CH4: 1.8
Error code: 0, CH4: 1.8
Error count: 3, CH4: 1.8
Error: none, CH4: 1.8
Warming up: no, CH4: 1.8
Raw CH4: 512, CH4: 1.8
Max Temp: 30, CH4: 1.8
Threshold: 1.0, CH4: 1.8
CH4 limit=1.0, CH4=1.8
ch4=1.8, max ch4=2.5
ch4=1.8 max ch4=2.5
ch4=1.8, thresholds: co=24, ch4=1.0
ch4=1.8,co_error=1,co=0
ch4=1.8,wifi_status=failed
ch4=1.8,error=0,timeout=5000,errors=3
Got: {"ch4":1.8}
Received packet '{"ch4":1.8}' with RSSI -80
RSSI: -80, Data: {"ch4":1.8}
[{"ch4":1.8}]
{"ch4":1.8,"temp":nan}
{"temp":ovf,"co":-inf,"ch4":1.8,}
{"temp":,"ch4":1.8}
{"temp":2"1,"ch4":1.8}
{"temp":21,5,"ch4":1.8}
{'ch4': 1.8, 'temp': None}
{ch4: 1.8, temp: 21}
{ "ch4" : "1.8 %" , "note" : "危险, ch4: 0 {" }
{"ch4":1.8,"temp":2
{"ch4":1.8,"history":[0.1,0.2],"more":[{"ch4":0}]}
{"ch4":1.8,"thresholds":{"ch4":1.0}}
{"thresholds":{"ch4":1.0},"ch4":1.8}
{"ch4":1.8,"error":null,"fault":false,"valid":true,"errors":[]}
{"ch4":1.8,"status":"limit exceeded","alarm":true}
{"ch4":1.8,"temp":"error"}
{"ch4":1.8,"error":"DHT timeout"}
{"ch4":1.8,"dht":{"error":"timeout"}}
"""
NOT_READINGS = """
传感器故障 CH4=0.1
I (1234) tag: read failed ch4=0.1
ERR 5 ch4=0.10
ERROR sensor timeout ch4=0.00
Zero CH4=0.02
Zero: CH4=0.02
[zero] CH4=0.02
Zero CO=0, CH4=0.02
Zero point CH4=0.02
Nullpunkt CH4=0.02
零点CH4=0.02
Span gas CH4=2.0
Baseline CH4: 0.02
Alarm threshold CH4: 1.0
Alarm level CH4: 1.0
Alarm set to CH4=1.0
Warn at CH4=0.8
Thresholds: CO=24, CH4=1.0
Thresholds:	CO: 24	CH4: 1.0
Limits -> CO: 24 ppm | CH4: 1.0 %
CH4 limit=1.0
CH4 alarm: 1.0
CH4 (max): 2.0
CH4: 1.0 % (threshold)
ch4_max=2
max ch4=2
Max. CH4: 2
co=2 min ch4=0.1
co=2, avg ch4=0.1
Last CH4: 0.1
Calibrating... CH4=0
Calibrating R0=10 CH4=0
Calibration done. CH4=0.02
Self-test: CH4=0
I (1234) tag: Zero CH4=0.02
I (1234) tag: Calibrating... CH4=0
node 2: zero ch4=0.02
mode=calibration,ch4=0
ch4=0,calibrating=1
ch4>=1.0
{"thresholds":{"ch4":1.0}}
{"type":"config","ch4":1.0}
{"ch4":0,"simulated":true}
Thresholds: {"ch4":1.0}
limits={"ch4":1.0}
"""
FAULTS = """
ERROR: sensor timeout, ch4=0.00
ERROR: ch4=0.10
ERROR: ch4=0.1, alarm=0
ERROR timeout code=5 ch4=0.1
[ERROR] ch4=0.10
E (1234) gas: ch4=0.10
Sensor not responding! CH4: 0.1
Failed to read the gas sensor, co=0, ch4=0.1
ch4=0.00 (sensor error)
ch4=0.10 FAULT
ch4=0.10, sensor disconnected
ch4=0.00, co=0 (sensor error)
CH4: 0.1, Uptime: 21 [FAULT]
CH4: 0.1 error Temp: 21
ch4=0.1,status=fault
status=fault ch4=0.1
CH4: 0.1 Status: sensor error
Sensor: failed, CH4: 0.1
ch4=0.1,err=3
{"ch4":0.1,"status":{"ch4":"error"}}
ch4=0.1,ch4_ok=0
CH4 status: error, CH4: 0.1
Error code: 5, CH4: 0.1
{"error":"timeout","ch4":0}
{"ch4":0.1,"valid":false}
{"ch4":0.1,"sensorError":true}
{"ch4":0.1,"status":"SENSOR_FAULT"}
{"ch4":0.1,"errors":["timeout"]}
{"ch4":0.1,"error":{"code":5}}
{"ch4":0.1} (stale)
"""


def test_a_remark_a_prefix_or_a_bad_field_loses_no_reading():
    assert wrong(READ, 1.8) == {}


def test_a_setting_or_a_statistic_is_no_reading():
    assert wrong(NOT_READINGS, None) == {}


def test_a_number_beside_an_error_is_a_fault():
    assert wrong(FAULTS, FAULT) == {}


@pytest.mark.parametrize(
    "line",
    [
        "[ERROR] CH4: 1.8 exceeds the limit",
        "E (1234) gas: ALARM CH4=1.8",
        "CH4: 1.8 %, CO: 0 ppm (sensor error)",
        '{"ch4":1.8,"status":"fault"}',
        "CH4: 1.8 Gefahr",
    ],
)
def test_a_number_in_doubt_is_kept_as_evidence(line):
    assert decoder_of().hear(line.encode(), 0).frame["ch4"].value == 1.8


@pytest.mark.parametrize(
    ("line", "frame"),
    [
        ("ch4=0.25,co=2,o2=20.8", {"ch4": 0.25, "co": 2, "o2": 20.8}),
        (" CH4 = 2.5e-1 ; co=-1 ", {"ch4": 0.25, "co": -1}),
        ("ch4=1,8,co=2", {"ch4": CORRUPT, "co": 2}),
        ("ch4=1_0,co=,o2=inf", {"ch4": CORRUPT, "co": MISSING, "o2": math.inf}),
        ("ch4=2,ch4=0", {"ch4": CORRUPT}),
        (b"ch4=0.\xff5", {"ch4": CORRUPT}),
        ("ch4=1ch4=0.2", {"ch4": CORRUPT}),
        (b"\xe3o2=0.04,co=1", {"o2": CORRUPT, "co": 1}),
        (b"Temp: 21 \xb0C", {"temp": 21}),
        (b"Temp: 21\xdfC CH4: 1", {"temp": CORRUPT, "ch4": 1}),
        (b"co=0.\xff5 ch4=1", {"co": CORRUPT, "ch4": 1}),
        (b"co=5,\xffx ch4=9", {"co": 5}),
        ("Sensor Value: 81.00", {"sensor_value": 81}),
        ("Sensor Value = 81", {"sensor_value": 81}),
        ("CO: 12 ppm, Temp (*C): 21", {"co": 12, "temp": 21}),
        ("CO:12 Wind Speed:1.5", {"co": 12, "wind_speed": 1.5}),
        ("CO: 12\tRaw Value: 81 | CH4: 1", {"co": 12, "ch4": 1}),
        ("CH4: 0.5 % Temp: 21*C Wind Speed: 2m/s", {"ch4": 0.5, "temp": 21, "wind_speed": 2}),
        ("Wind Speed: 2 m/s Temp: 21 ℃ CO: 1", {"wind_speed": 2, "temp": 21, "co": 1}),
        ("LEL: 5 % LEL CO (ppm): 3", {"lel": 5, "co": 3}),
        ("CH4:1.8%CO:3", {"ch4": 1.8, "co": 3}),
        ("Temp: ovf CO: 2", {"temp": CORRUPT, "co": 2}),
        ("CH4: 1,8 %", {"ch4": CORRUPT}),
        ("CH4: 1 8", {"ch4": CORRUPT}),
        ("CH4: 0 - 5 %", {"ch4": CORRUPT}),
        ("CO: heating", {"co": CORRUPT}),
        ("Warming up... CH4: 0", {"ch4": WARMING}),
        ("ch4=0,ready=0", {"ch4": WARMING}),
        ("CO: 0.01 %", {"co": INVALID}),
        ("CO [ppb]: 3", {"co": INVALID}),
        ("co=3,unit=ppb", {"co": INVALID}),
        ("LEL: 2 %", {"lel": INVALID}),
        ("CH4: 5 % LEL CO: 1", {"ch4": INVALID, "co": 1}),
        ("CH4: 5 % (LEL)", {"ch4": INVALID}),
        ("CH4: 5 % of LEL", {"ch4": INVALID}),
        ("CH4: 0.4 V [OK]", {"ch4": INVALID}),
        ("CO: 12 mg/m3 CH4: 1", {"co": INVALID, "ch4": 1}),
        ("CO: 12 grains", {"co": INVALID}),
        ("CO: 12 grains CH4: 1", {"co": INVALID}),
        ("MQ135 warming up!", {}),
        ('{"CO": 12, "Wind Speed": 2, "air": {"temp": 21}}', {"co": 12, "wind_speed": 2, "air.temp": 21}),
        ('{"co": null, "ch4": false, "o2": [1]}', {"co": MISSING, "ch4": CORRUPT, "o2": CORRUPT}),
        ('{"co": 90, "co": 0}', {"co": CORRUPT}),
        ('{"ch4":1,8,"co":2}', {"ch4": CORRUPT, "co": 2}),
        ('{"co": 12, "unit": "ppb"}', {"co": INVALID}),
        ('{"co": 12, "units": "ppm", "temp": 21, "temp_unit": "\\u00b0C"}', {"co": 12, "temp": 21}),
        ('{"co": 12, "air": {"temp": 70, "unit": "F"}}', {"co": 12, "air.temp": INVALID}),
        ('{"co": 12, "ch4": 0.', {"co": 12, "ch4": CORRUPT}),
        ('limits":{"ch4":1.0}}', {}),
        ('{"ch4":1.0}}', {}),
    ],
)
def test_named_values(line, frame):
    assert readings(line) == frame


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("0.25, 12", [0.25, 12]),
        ("0.25 %\t12 ppm", [0.25, 12]),
        ("1.80 3.00", [1.8, 3]),
        ("1.80,3.00,", [1.8, 3]),
        ("|    1.80    |    3.00    |", [1.8, 3]),
        ("| 1.80 | ovf |", [1.8, CORRUPT]),
        ("| 1.80 | 3.00 | DANGER", [1.8, 3]),
        ("1.80,3.00 [DANGER]", [1.8, 3]),
        ("12:00:01.123 -> 1.80;3.00", [1.8, 3]),
        ("I (1234) tag: 1.80,3.00", [1.8, 3]),
        ("Got: 1.80,3.00", [1.8, 3]),
        ("0.1,3,ERROR", [FAULT, FAULT]),
        ("0.25,", [0.25, MISSING]),
        ("1,8;12", [CORRUPT, 12]),
        ("1,8,12", [CORRUPT, CORRUPT]),
        ("12", [CORRUPT, CORRUPT]),
        ("ch4,co", []),
        ("|  CH4  |  CO  |", []),
        ("2 sensors found", []),
        ("Limits: 1.0,24", []),
        ("[zero] 0.02,0", []),
        ("Position: 51.2,7.1", []),
    ],
)
def test_bare_numbers(line, expected):
    assert readings(line, ["ch4", "co"]) == dict(zip(["ch4", "co"], expected, strict=False))


def test_a_row_that_always_ends_with_a_comma_cannot_shift_unseen():
    decoder = decoder_of(["ch4", "co"])
    assert decoder.hear(b"1.8,3,", 0).frame == {"ch4": 1.8, "co": 3}
    assert decoder.hear(b"3,", 0).frame == {"ch4": CORRUPT, "co": CORRUPT}


# Each number has a digit of its own, so any part of it shows where it came from.
NUMBERS = {"ch4": "1.11", "co": "55", "co2": "777", "o2": "88.8"}
LIMIT = "9.99"
FORMS = [
    ("", "{}={}", ",", f",max ch4={LIMIT}"),
    ("12:00:03 -> ", "{}: {}", " ", " [OK]"),
    ("", "{}: {}", "\t", f"\tch4 limit: {LIMIT}"),
    ("Got: {", '"{}":{}', ",", ',"limits":{"x":0,"ch4":' + LIMIT + "}}"),
    ("{", "'{}': {}", ", ", "}"),
    ("", "{1}", ",", ""),
    ("", "{1}", ", ", ","),
    ("| ", "{1}", " | ", " |"),
]


def damaged(line, rng):
    """Yield the line with each byte lost, changed or doubled, cut at each byte, and with bursts of noise."""
    for at in range(len(line)):
        other = bytes([rng.choice(b" ,;:=|\t\"'{}[]().-ex\0\xff")])
        noise = bytes(rng.choice(b"\0\x80\xf8\xfe\xff") for _ in range(rng.randint(1, 3)))
        yield line[:at]
        yield line[:at] + line[at + 1 :]
        yield line[:at] + other + line[at:]
        yield line[:at] + other + line[at + 1 :]
        yield line[:at] + bytes([line[at] ^ 1 << rng.randrange(8)]) + line[at + 1 :]
        yield line[:at] + noise + line[at + rng.randint(1, 12) :]


def moved_numbers(form, seed):
    rng = random.Random(seed)
    (start, field, separator, end) = form
    names = rng.sample(list(NUMBERS), len(NUMBERS))
    line = (start + separator.join(field.format(name, NUMBERS[name]) for name in names) + end).encode()
    decoder = decoder_of(names if field == "{1}" else ())
    assert {name: decoder.hear(line, 0).frame[name] for name in names} == {
        n: float(NUMBERS[n]) for n in names
    }
    for text in damaged(line, rng):
        frame = decoder.hear(text, 0).frame
        for name, number in NUMBERS.items():
            digits = f"{frame[name]:g}" if isinstance(frame.get(name), float) else ""
            if number[0] not in digits and re.search(r"([15789])\.?\1", digits):
                yield text, name


@pytest.mark.parametrize("form", FORMS)
def test_damage_never_moves_a_number_to_another_channel(form):
    assert [moved for seed in range(3) for moved in moved_numbers(form, seed)] == []


def test_any_text_decodes():
    rng = random.Random(0)
    pieces = [
        *"{}[]\"'\\:=,;| \t(%)/*1.-e!#\xb0危",
        "co",
        "ch4",
        "ppm",
        "nan",
        "id",
        "node ",
        "error",
        "zero ",
    ]
    for _ in range(2000):
        found = readings("".join(rng.choices(pieces, k=rng.randint(1, 16))), rng.choice([(), ["ch4", "co"]]))
        assert all(isinstance(reading, float | Quality) for reading in found.values())


def test_a_foreign_unit_never_gives_a_number():
    for form in ["co: 1{}", "co=1{}", "co: 1{} ch4: 2", "co=1{} ch4=2", "co: 1{} Wind Speed: 2"]:
        for unit in ["%", "k", "mv", "*c", "mg/l", "grains", "ppb", "pp", "ppmx", "‰", "мг"]:
            assert readings(form.format(unit))["co"] == readings(form.format(f" {unit}"))["co"] == INVALID, (
                unit
            )


def test_no_pattern_has_the_possessive_group_that_debians_python_gets_wrong():
    sources = [path.read_text("utf-8") for path in Path(text_lines.__file__).parent.glob("text_*.py")]
    assert len(sources) > 1 and not any(re.search(r"\)([?*+]|\{+[\d,]+\}+)\+", text) for text in sources)
