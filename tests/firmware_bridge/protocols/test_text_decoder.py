"""Whose a text line is."""

import random

import pytest

from edge.monitor.inputs import Readings
from edge.units import spellings
from firmware_bridge.drivers.lines import Lines
from firmware_bridge.protocols.text_decoder import TextDecoder
from firmware_bridge.protocols.text_senders import sender_name, sender_text
from firmware_bridge.readings import Quality, SuspectReading
from tests.firmware_bridge.protocols.test_text_lines import damaged
from tests.firmware_bridge.rig import simulator
from tests.monitors import monitor_for
from tests.support import SAFE

UNITS = {"ch4": spellings("%vol", "ch4"), "co": spellings("ppm", "co")}
CORRUPT = Quality.CORRUPT


def listener(match=None, columns=(), units=UNITS):
    device = Lines(driver="lines", port="port", match=match)
    return TextDecoder(units, columns, None if match is None else device.sender(), stale_s=5)


def heard(text, match=None, period_s=0.01, **options):
    """Return each methane reading with its sender."""
    ear = listener(match, **options)
    lines = text.encode("latin-1").split(b"\n")
    found = [ear.hear(line, at * period_s) for at, line in enumerate(lines)]
    return [
        (each.frame["ch4"], each.sender or sender_text(each.heading)) for each in found if "ch4" in each.frame
    ]


# A form, its key, and two senders.
FORMS = [
    ('{"id":"@","ch4":$}', "id", "face", "intake"),
    ('Got: {"ch4":$,"nodeId":@}', "nodeid", 2, 21),
    ('{"meta":{"device":"@"},"ch4":$}', "meta.device", "north face", "north"),
    ('From node @: {"ch4":$}', "node", 2, 3),
    ("id=@,ch4=$", "id", "face", "intake"),
    ("DATA id=@ ch4=$", "id", "face", "intake"),
    ("ch4=$,sensor=@", "sensor", 1, 2),
    ("Node: @, CH4: $", "node", 2, 3),
    ("Node ID: @ CH4: $", "node_id", "a1", "a2"),
    ("Location: @ | CH4: $ %", "location", "north face", "intake"),
    ("node @: ch4=$", "node", 2, 3),
    ("node @: ch4=$", "node", "face", "intake"),
    ("[Node@] CH4: $", "node", 2, 3),
    ("Sensor @ CH4: $", "sensor", 1, 2),
    ("[@] ch4=$", "id", "face", "intake"),
    ("12:00:01 [INFO] [@] ch4=$", "id", "face", "intake"),
    ("[@] ch4=$", "id", 2, 3),
    ("ch4=$ from node @", "node", 2, 3),
    ("id=@,ch4=$", "id", "high", "low"),
    ("@: ch4=$", "id", "face", "intake"),
    ("@,ch4=$", "id", "face", "intake"),
    ("mac=@,ch4=$", "mac", "aa-bb-cc-00-11-22", "aa-bb-cc-00-11-23"),
    ("Node: @\nRSSI: -80\nCH4: $", "node", 2, 3),
    ("--- Node @ ---\nCO: 3\nCH4: $", "node", 2, 3),
    ("Received from: @\nMessage ID: 17\nMessage: ch4=$", "from", 2, 3),
    ("[@]\nCH4: $", "id", "face", "intake"),
]


def printed(form, sender, number):
    return form.replace("@", str(sender)).replace("$", str(number))


@pytest.mark.parametrize(("form", "key", "ours", "other"), FORMS)
def test_senders_are_told_apart(form, key, ours, other):
    text = "\n".join([printed(form, ours, 1.8), printed(form, other, 0.1)] * 2)
    assert heard(text) == [(1.8, f"{key}={sender_name(str(ours))}"), (0.1, f"{key}={other}")] * 2
    assert heard(text, {key: ours}) == [(1.8, "")] * 2
    assert heard(text, {key: other}) == [(0.1, "")] * 2
    assert heard(text, {}) == [(1.8, ""), (0.1, "")] * 2


@pytest.mark.parametrize(
    ("line", "match"),
    [
        ("Room: Face, CH4: 1.8", {"Room": "FACE"}),
        ('{"k":"02","ch4":1.8}', {"k": 2}),
        ("room 7: ch4=1.8", {"room": 7}),
        ("from=0x0A,ch4=1.8", {"from": 10}),
        ("face ch4=1.8", {"id": "face"}),
        ("[face] ch4=1.8", {"node": "face"}),
        ("[1234] [207] ch4=1.8", {"node": 207}),
        ("MAC: AA:BB:CC:00:11:22, CH4: 1.8", {"mac": "aa:bb:cc:00:11:22"}),
        ("node=2,id=8812,ch4=1.8", {"node": 2}),
        ("site=a,node=2,ch4=1.8", {"node": 2, "site": "a"}),
        ("id=test,ch4=1.8", {"id": "test"}),
    ],
)
def test_match_takes_any_key_and_any_spelling(line, match):
    assert heard(line, match) == [(1.8, "")]
    assert heard(line, dict.fromkeys(match, "other")) == heard("ch4=1.8", match) == []


@pytest.mark.parametrize(
    "line",
    [
        "12:00:01.123 -> [INFO] ch4=1.8",
        "Sat Jan  2 07:23:32 2027 ch4=1.8",
        "[123456] ch4=1.8",
        "[  12.345] ch4=1.8",
        "Reading 17: CH4: 1.8",
        "Gas leak in the tunnel! CH4: 1.8",
        "Message ID: 17, CH4: 1.8",
        "packet_id=17,seq=3,ch4=1.8",
        "Gas sensor: 512, CH4: 1.8",
        "Sensor: OK, CH4: 1.8",
        "Sensor: 0.41, CH4: 1.8",
        "[WiFi] connected\nSensor ready\nCH4: 1.8",
    ],
)
def test_a_time_or_a_count_is_no_sender(line):
    assert heard(line) == [(1.8, "")]


def test_a_key_that_a_channel_reads_is_no_sender():
    assert heard("Sensor: 81, CH4: 1.8", units=UNITS | {"sensor": frozenset()}) == [(1.8, "")]


def test_a_column_or_a_heading_names_the_sender_of_bare_numbers():
    assert heard("2,1.8\n3,0.1", {"node": 2}, columns=["node", "ch4"]) == [(1.8, "")]
    assert heard("Node 2: 1.8,3\nNode 3: 0.1,3", columns=["ch4", "co"]) == [(1.8, "node=2"), (0.1, "node=3")]


@pytest.mark.parametrize(
    "line",
    ["ch4=0.1", "d=intake,ch4=0.1", "id=int\xffke,ch4=0.1", "id=,ch4=0.1", "id=face,co=1id=intake,ch4=0.1"],
)
def test_a_line_that_lost_its_sender_is_corrupt(line):
    _, (reading, sender) = heard(f"id=face,ch4=1.8\n{line}")
    assert reading in (CORRUPT, SuspectReading(CORRUPT, 0.1)) and sender == "id=face"
    assert (0.1, "") not in heard(f"id=face,ch4=1.8\n{line}", {"id": "face"})


def test_a_damaged_name_is_never_the_first_sender():
    assert heard("id=f\xffce,ch4=0.1\nid=face,ch4=1.8") == [(1.8, "id=face")]


def states(monitor, text, period_s=0.01):
    """The monitor's state after each reading, from a port that has just been opened."""
    ear = listener()
    found = []
    for at, line in enumerate(text.encode().split(b"\n")):
        if (each := ear.hear(line, at * period_s)).frame:
            readings = Readings(SAFE | each.frame, sender=each.sender, heading=each.heading)
            found.append(monitor.step(0, readings).state)
    return found


def test_a_banner_among_the_readings_is_no_change_of_sender(tmp_path):
    text = "CH4: 0.3\nSensor 1 ready\nSensor 2 ready\nMAC: a1\nCH4: 0.3\nCH4: 0.3"
    assert states(monitor_for(tmp_path), text) == ["ok"] * 3
    assert states(monitor_for(tmp_path), "Device ID: a1\nCH4: 0.3\nCH4: 0.3", period_s=1) == ["ok"] * 2


def test_another_heading_clears_no_alarm_after_a_replug_or_a_restart(tmp_path):
    monitor = monitor_for(tmp_path)
    assert states(monitor, "Node: 2\nCH4: 1.8") == ["alarm"]
    for each in (monitor_for(tmp_path, monitor.memory()), monitor):
        assert states(each, "Node: 3\nCH4: 0.3\n" * 3) == ["alarm"] * 3


def test_a_cry_of_alarm_needs_no_sender():
    assert heard("id=face,ch4=0.1\nWARNING! CH4: 1.8")[-1] == (SuspectReading(CORRUPT, 1.8), "id=face")


def test_a_heading_covers_one_set_of_lines_that_come_together():
    assert heard("Node: 2\nCH4: 1.8\nCH4: 0.1", {"node": 2}) == [(1.8, "")]
    assert heard("Node: 2\n\xff\xfede: 3\nCH4: 0.1", {"node": 2}) == []
    assert heard("Node: 2\nCH4: 0.1", {"node": 2}, period_s=1) == []
    assert heard("Thresholds:\nCO: 24\nCH4: 1.0\nCH4: 1.8") == [(1.8, "")]
    assert heard("Sensor error!\nCH4: 0.0\nCH4: 1.8") == [(Quality.SENSOR_FAULT, ""), (1.8, "")]
    assert heard("CH4 sensor error\nCH4: 0.0") == [(Quality.SENSOR_FAULT, "")]
    assert heard("Failed to read from DHT sensor!\nUpload failed\nCH4: 1.8") == [(1.8, "")]


@pytest.mark.parametrize("form", ['{"id":"@","ch4":$}', "id=@,ch4=$", "[@] ch4=$", "Node: @\nCH4: $"])
def test_damage_never_gives_one_sender_the_number_of_another(form):
    key = "node" if "Node" in form else "id"
    both = f"{printed(form, 'face', 1.11)}\n{printed(form, 'intake', 8.88)}".encode()
    for text in damaged(both, random.Random(0)):
        found = heard(f"{printed(form, 'face', 1.11)}\n{text.decode('latin-1')}", {key: "face"})
        assert (8.88, "") not in found, text


@pytest.mark.parametrize("columns", [(), ("ch4", "co"), ("id", "ch4")])
def test_a_simulated_node_names_the_sender_that_is_matched(columns):
    node = Lines(driver="lines", port="port", columns=columns, match={"id": "face"})
    text = simulator(node, lambda: {"ch4": 0.25, "co": 2}).speak().decode().replace("\r", "")
    assert heard(text, {"id": "face"}, columns=columns) == [(0.25, "")]
