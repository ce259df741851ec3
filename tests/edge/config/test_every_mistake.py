"""One run of `check` tells all of a config's mistakes, and each of them once."""

from itertools import combinations

import pytest

from edge.daemon.check import check_lines
from edge.errors import MOST_MISTAKES, UserError
from tests.support import CHANNELS, run, write_config

REST = f"""{CHANNELS}
[devices.board]
driver = "pcf8574"
[derived]
rise = {{ formula = "rate", of = ["co"] }}
coward = {{ formula = "coward" }}
[outputs]
power = {{ device = "board", relay = 0, role = "trip", channels = ["ch4", "co", "rise"] }}
siren = {{ device = "board", relay = 1, role = "sounder" }}
[simulation]
values.co = 3
unplugged.node = [[1, 2]]
[mqtt]
url = "mqtt://127.0.0.1"
[modbus_server]
listen = "127.0.0.1:5020"
"""
# None of these hides another. Each is the text that it replaces, its own, and a part of its message.
APART = [
    ("hold_s = 0\nname", "hold_s = -1\nname", "hold_s: expected"),
    ('port = "port"', 'port = "port"\nbaud = "fast"', "devices.node.baud: expected"),
    ('"pcf8574"', '"pcf857"', "devices.board: there is no `driver`"),
    ("[0, 2000]", "[0, 2000], rnage = 1", "channels.co: unknown key 'rnage'"),
    ('unit = "ppm", range = [0, 2000]', "range = [0, 2000]", "channels.co: the key 'unit' is missing"),
    ("[0, 25]", "[0, 21]", "channels.o2: fresh air would be over-range"),
    ('h2s = { device = "node"', 'h2s = { device = "nod"', "channels.h2s: there is no device 'nod'"),
    ("relay = 1", "relay = 0", "outputs.siren: that relay is already power"),
    ("values.co", "values.c0", "simulation.values.c0: there is no such channel"),
    ('"mqtt://127.0.0.1"', '"http://127.0.0.1"', "mqtt: write the url"),
    ("listen =", "lisen =", "modbus_server: unknown key 'lisen'"),
    ('alarm = ["5"]', 'alarm = ["6"]', "model.alarm: the model has no label '6'"),
    ('"°C", range', '"K", limits = "none", range', "model input 'temperature'"),
    ('"m/s", range', '"Hz", limits = "none", range', "model input 'wind_speed'"),
]
# Many entries depend on each of these.
FAR_REACHING = [
    ('limits = "cn"', 'limit = "cn"', "unknown key 'limit'"),
    ('limits = "cn"', 'limits = "de"', "limits: unknown value"),
    ('limits = "cn"', "", "a gas needs a limit"),
    ('"face"', '"fcae"', "no place 'fcae'"),
    ('name = "north"', "name = 5", "name: expected"),
    ("[channels]", "[chanels]", "unknown key 'chanels'"),
    ("[devices.board]", "[devices.bord]", "there is no device 'board'"),
    ('"lines"', '"line"', "devices.node: there is no `driver`"),
    ('"%vol", range = [0, 100]', '"%vol", range = [100, 0]', "channels.ch4: write `range`"),
    ('ch4 = { device = "node", unit = "%vol"', 'ch4 = { device = "node", unit = 5', "channels.ch4.unit"),
    ("wind_speed = {", "anemometer = { lel = 5,", "channels.anemometer: `lel`"),
    ('formula = "rate"', 'formula = "rat"', "derived.rise.formula"),
    ('of = ["co"]', 'of = ["cx"]', "derived.rise: there is no channel 'cx'"),
    ("[outputs]", "[output]", "unknown key 'output'"),
]


@pytest.fixture
def config(tmp_path, gas_model):
    top = 'name = "north"\nlimits = "cn"\nplace = "face"'
    return write_config(tmp_path, top, model=gas_model, rest=REST)


def refusals(config, changes):
    text = config.read_text("utf-8")
    for old, new, _ in changes:
        assert old in text
        text = text.replace(old, new, 1)
    changed = config.with_name("changed.toml")
    changed.write_text(text, "utf-8")
    with pytest.raises(UserError) as caught:
        check_lines(changed)
    return caught.value.args


@pytest.mark.parametrize("change", [*APART, *FAR_REACHING], ids=lambda change: change[2])
def test_one_mistake_is_one_message(config, change):
    [message] = refusals(config, [change])
    assert change[2] in message


def test_mistakes_together_read_as_each_does_alone(config):
    alone = {change: refusals(config, [change])[0] for change in APART}
    for changes in [*combinations(APART, 2), APART]:
        found = refusals(config, changes)
        # A list of the known names is shorter where some are broken.
        assert sorted(each.split(";")[0] for each in found) == sorted(alone[c].split(";")[0] for c in changes)


def test_the_mistakes_of_one_channel_and_of_the_place_hide_none(config):
    ch4 = 'ch4 = { device = "node", unit = "%vol", range = [0, 100]'
    wrong = 'ch4 = { device = "nde", unit = "m/s", range = [5, 0], frozen_s = 0, hold = 1'
    found = refusals(config, [(ch4, wrong, ""), ('"face"', '"fase"', "")])
    parts = [
        "key 'hold'",
        "frozen_s: expected",
        "toml: place: the cn preset",
        "device 'nde'",
        "`range`",
        "m/s",
    ]
    assert len(found) == len(parts) and all(part in each for part, each in zip(parts, found, strict=True))


def test_the_command_prints_a_line_for_each_and_keeps_a_key_as_text(config):
    refusals(config, [*APART[:3], ("[channels]", '"a\\nb" = 1\n[channels]', "")])
    result = run("edge-daemon", "check", config.with_name("changed.toml"))
    lines = result.stderr.splitlines()
    assert result.returncode == 1 and len(lines) == 4
    assert all(line.startswith(f"Error: {config.parent}/changed.toml: ") for line in lines)


def test_a_file_of_nonsense_gets_a_short_list(config):
    nonsense = f"[0, 2000], latch = [{'1,' * 100_000}]"
    assert len(refusals(config, [("[0, 2000]", nonsense, "")])) == MOST_MISTAKES
