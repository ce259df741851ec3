import pytest

from edge.config.gateway import read_config
from edge.config.model import load_grader
from edge.daemon.check import check_lines
from edge.errors import UserError
from tests.support import CHANNELS, write_config


def limits_of(folder, top, keys, name="ch4"):
    config = write_config(folder, top, rest=f'[channels]\n{name} = {{ device = "node", {keys} }}')
    return [f"{limit.level} {limit.text('')}" for limit in read_config(config).channels[name].limits]


METHANE = 'unit = "%", range = [0, 5]'


@pytest.mark.parametrize(
    ("top", "name", "keys", "limits"),
    [
        ('limits = "us"', "ch4", METHANE, ["alarm >= 1"]),
        ('limits = "cn"', "ch4", METHANE, ["alarm >= 0.5"]),
        (
            'limits = "cn"\nplace = "face"',
            "ch4",
            METHANE + ', place = "main_return"',
            ["alarm >= 0.75", "cutoff >= 1.5"],
        ),
        ('limits = "us"\nplace = "bleeder"', "methane", METHANE, ["alarm > 2"]),
        (
            'limits = "us"',
            "ch4",
            'unit = "%LEL", lel = 5, range = [0, 100]',
            ["alarm >= 20"],
        ),
        ('limits = "us"', "co", 'unit = "ppm", range = [0, 50]', ["warning >= 5", "alarm >= 10"]),
        (
            'limits = "us"\nambient = 3',
            "co",
            'unit = "%", range = [0, 1]',
            ["warning >= 0.0008", "alarm >= 0.0013"],
        ),
        ('limits = "cn"\nambient = 3', "co", 'unit = "%", range = [0, 1]', ["alarm >= 0.001"]),
        ('limits = "us"\nplace = "face"', "wind_speed", 'unit = "m/s", range = [0, 9]', ["alarm < 0.3048"]),
        (
            'limits = "us"',
            "ch4",
            METHANE + ', limits = { warning = ">= 0.8" }',
            ["warning >= 0.8", "alarm >= 1"],
        ),
        ('limits = "us"', "ch4", METHANE + ", limits = { alarm = 0.9 }", ["alarm >= 0.9"]),
        ('limits = "us"', "ch4", METHANE + ', limits = "none"', []),
        (
            'limits = "cn"\nplace = "intake"',
            "wind",
            'unit = "m/s", range = [0, 9]',
            ["alarm > 6", "alarm < 0.25"],
        ),
        ("", "ch4", 'unit = "V", range = [0, 5], limits = { alarm = "> 2" }', ["alarm > 2"]),
    ],
)
def test_limits_in_force(tmp_path, top, name, keys, limits):
    assert limits_of(tmp_path, top, keys, name) == limits


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("place", "plaec", "unknown key 'plaec'; did you mean 'place'"),
        ('"face"', '"fcae"', "no place 'fcae'"),
        ('"cn"', '"de"', "limits: unknown value 'de'"),
        ('limits = "cn"', "", "channels.ch4: a gas needs a limit"),
        ("[0, 2000]", "[0, 2000], rnage = 1", "channels.co: unknown key 'rnage'"),
        ("[0, 2000]", "[0, 20]", "channels.co: the alarm limit >= 24 ppm .* is beyond"),
        ("[0, 2000]", "[0, nan]", "channels.co.range"),
        ("[0, 2000]", '[0, 2000], limits = { warning = "> 30" }', "lies behind another limit"),
        ("[0, 2000]", '[0, 2000], limits = { alarm = "< 30" }', "no reading that is safe"),
        ("[0, 2000]", '[0, 2000], quantity = "cobalt"', "has none for 'cobalt'"),
        ('"ppm", range = [0, 2000]', '"V", range = [0, 5]', "channels.co: 'ppm' does not convert to 'V'"),
        ('"%vol", range = [0, 100]', '"%LEL", range = [0, 100]', "channels.ch4: %LEL needs its basis"),
        ("[0, 25]", "[0, 21]", "fresh air would be over-range"),
        ("[0, 2000]", '[0, 2000], field = "ch4"', "'ch4' is already ch4"),
        ("[0, 20]", '[0, 20], quantity = "air speeed"', "did you mean 'air_speed'"),
        (
            "[channels]",
            '[channels]\nco_belt = { device = "node", unit = "mV", range = [0, 9] }',
            "give the channel its own limit",
        ),
        ('"ppm", range = [0, 2000]', '"V", range = [0, 5], limits = { alarm = "< 1" }', "its dangerous side"),
        ('"lines"\nport = "port"', '"ads1115"\ninputs.ch4 = { pin = 0 }', "gives 'ch4' in V"),
        (
            '"lines"\nport = "port"',
            '"ads1115"\ninputs.ch4 = { pin = 0, shunt_ohms = 99, span = [0, 5] }',
            "above 5",
        ),
        ('"lines"', '"line"', "devices.node: .* did you mean 'lines'"),
        ('port = "port"', 'port = "port"\nbaud = "fast"', "devices.node.baud: expected a whole number"),
        ('port = "port"', "port = port", "line 11"),
        ("[channels]", '[devices.b]\ndriver = "lines"\nport = "./port"\n[channels]', "taken by devices.node"),
        ('alarm = ["5"]', "", "model: the key 'alarm' is missing"),
        ('alarm = ["5"]', 'alarm = ["6"]', "model.alarm: the model has no label '6'"),
        ('alarm = ["5"]', 'alarm = ["1"]', "a more severe level would raise less"),
        (
            "temperature = {",
            'heat = { limits = "none",',
            "model input 'temperature': there is no channel 'temperature'",
        ),
        (
            '"°C", range',
            '"K", limits = "none", range',
            "takes it in '°C', and channel 'temperature' is in 'K'",
        ),
        ("[channels]", '[model.inputs]\nch4 = "co"\n[channels]', "channel 'co' measures co"),
        ("[channels]", "[model.inputs]\nch4 = { constant = 9 }\n[channels]", "knows only"),
    ],
)
def test_a_mistake_names_the_file_and_the_place(tmp_path, gas_model, old, new, message):
    config = write_config(tmp_path, model=gas_model)
    config.write_text(config.read_text("utf-8").replace(old, new, 1), "utf-8")
    with pytest.raises(UserError, match=f"gateway.toml: .*{message}"):
        load_grader(read_config(config))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_saved_by_notepad_loads(tmp_path, encoding):
    config = write_config(tmp_path)
    clean = check_lines(config)
    config.write_text(config.read_text("utf-8"), encoding, newline="\r\n")
    assert check_lines(config) == clean


def test_check_prints_each_limit_with_its_clause(tmp_path):
    lines = check_lines(write_config(tmp_path, 'limits = "us"\nplace = "return"', rest=CHANNELS))
    assert ["ch4", "alarm", ">=", "1.5", "%vol", "30", "CFR", "75.323(c)(2);", "return"] in map(
        str.split, lines
    )
