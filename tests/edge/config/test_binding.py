"""A model's inputs find their channels under any name of their quantity, and never by a guess."""

import unicodedata

import numpy as np
import pytest
from msgspec import structs

from edge.config.gateway import read_config
from edge.config.loaded import load_strictly
from edge.config.model import bind
from edge.errors import UserError
from edge.model.base import Model
from edge.model.card import Card, Input
from edge.quantities import ALIASES, QUANTITIES
from tests.support import export, saved, train, write_config


def decomposed(text):
    return unicodedata.normalize("NFD", text)


def channels(*names, unit="V", keys=""):
    lines = (
        f'"{name}" = {{ device = "node", field = "f{at}", unit = "{unit}", range = [0, 50]{keys} }}\n'
        for at, name in enumerate(names)
    )
    return "[channels]\n" + "".join(lines)


def sources(folder, inputs, rest, unit="V"):
    """Bind a model with inputs of these names, and return the channels that feed it."""
    config = read_config(write_config(folder, 'limits = "none"', "unread.lssvm", rest=rest))
    card = Card(tuple(Input(name, unit, 0, 1) for name in inputs), ("3", "4", "5"), ordered=True)
    return [
        name for feed in bind(Model(card, None), config.settings.model, config).feeds for name in feed.sources
    ]


def test_every_alias_binds_in_both_directions(tmp_path):
    for alias, quantity in ALIASES.items():
        unit = QUANTITIES[quantity].unit
        for wanted, channel in [(alias, quantity), (quantity, alias)]:
            assert sources(tmp_path, [wanted], channels(channel, "other", unit=unit), unit) == [channel]


@pytest.mark.parametrize(
    ("inputs", "unit", "names", "bound"),
    [
        (["ch4"], "%vol", ["ch4_roof", "ch4"], ["ch4"]),
        (["ch4_avg"], "%vol", ["o2", "methane"], ["methane"]),
        (["ch4"], "%vol", ["回风甲烷", "ch4_setpoint"], ["回风甲烷"]),
        (["1_甲烷", "ch4_roof"], "%vol", ["ch4", "ch4_roof"], ["ch4", "ch4_roof"]),
        (["温度"], "°C", ["motor_temperature", "AirTemp_C"], ["AirTemp_C"]),
        (["mm116"], "%CH4", ["head"], ["head"]),
        (["온도"], "V", [decomposed("온도")], [decomposed("온도")]),
    ],
)
def test_the_exact_name_comes_first_and_then_the_one_channel_of_the_quantity(
    tmp_path, inputs, unit, names, bound
):
    assert sources(tmp_path, inputs, channels(*names, unit=unit), unit) == bound


@pytest.mark.parametrize(
    ("inputs", "names", "message"),
    [
        (["温度"], ["temperature", "temp_2"], "may be the channel 'temperature' or 'temp_2'"),
        (["ch4"], ["methane", "甲烷"], "may be the channel 'methane' or '甲烷'"),
        (["ch4_avg", "ch4_max"], ["ch4"], "input 'ch4_avg': it may be the channel 'ch4'"),
        (["ch4_return"], ["ch4_intake"], "may be the channel 'ch4_intake'"),
        (["ch4", "ch4_roof"], ["ch4"], "there is no channel 'ch4_roof'"),
        (["motor_temperature"], ["temperature"], "there is no channel"),
        (["temperature"], ["motor_temperature"], "there is no channel"),
    ],
)
def test_a_choice_or_another_thing_is_refused_by_name(tmp_path, inputs, names, message):
    with pytest.raises(UserError, match=message):
        sources(tmp_path, inputs, channels(*names))


def test_a_channel_that_the_config_names_is_not_replaced_or_used_twice(tmp_path):
    rest = channels("temp_1", "temp_2")
    given = '[model.inputs]\ntemperature = "temp_2"\n'
    assert sources(tmp_path, ["温度", "temperature"], rest + given) == ["temp_1", "temp_2"]
    with pytest.raises(UserError, match="there is no channel 'temp_2'"):
        sources(tmp_path, ["temperature"], channels("temp_1") + given)


def test_an_input_in_a_unit_of_one_gas_takes_no_other(tmp_path):
    with pytest.raises(UserError, match="channel 'o2' measures o2"):
        sources(tmp_path, ["head"], channels("o2", unit="%vol") + '[model.inputs]\nhead = "o2"', "%CH4")


def test_a_stored_spelling_of_lel_takes_the_channels_basis(tmp_path):
    assert sources(tmp_path, ["ch4"], channels("ch4", unit="%UEG", keys=", lel = 4.4"), "%UEG") == ["ch4"]


def test_a_model_and_a_forecast_from_chinese_headers_run_on_english_channels(tmp_path):
    wave = np.sin(np.arange(300) / 8)
    rows = [f"{20 + 5 * x:.2f},{2 + np.cos(at / 5):.2f},{3 + round(x + 1)}" for at, x in enumerate(wave)]
    table = saved(tmp_path, "\n".join(["温度 (℃),风速 (米/秒),y", *rows]))
    model = export(table, tmp_path / "m", "--label", "y", "--levels", "3,4,5", "--budget", 4)
    options = ["--target", "温度", "--ignore", "y", "--period", "30s", "--horizon", "3min", "--budget", 4]
    assert train("forecast", table, *options, "--max-vectors", 20, "-o", tmp_path / "f").exit_code == 0
    rest = """
        [forecast]
        path = "f.lssvm"
        [channels]
        air_speed = { device = "node", unit = "m/s", range = [0, 20] }
        temperature = { device = "node", unit = "°C", range = [-20, 60] }
    """
    loaded = load_strictly(write_config(tmp_path, model=model, rest=rest))
    assert loaded.grader.sources == {"温度": ("temperature",), "风速": ("air_speed",)}
    assert [list(feed.sources) for feed in loaded.forecaster.feeds] == [["temperature"], ["air_speed"]]


@pytest.mark.parametrize(("in_model", "in_config"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_labels_and_categories_are_the_same_in_either_form(tmp_path, in_model, in_config):
    seam, label = (unicodedata.normalize(in_model, text) for text in ("Pokład Ś", "pożar"))
    wanted = Input("seam", "", 0, 1, categories=("A", seam))
    assert [wanted.code_of(unicodedata.normalize(in_config, text)) for text in (seam, seam.upper())] == [1, 1]
    rest = channels("ch4") + f'[model.inputs]\nseam = {{ constant = "{seam}" }}'
    path = write_config(
        tmp_path, 'limits = "none"', "unread.lssvm", rest=unicodedata.normalize(in_config, rest)
    )
    config = read_config(path)
    settings = structs.replace(
        config.settings.model, warning=[], alarm=[unicodedata.normalize(in_config, label)]
    )
    grader = bind(Model(Card((wanted,), ("ok", label), ordered=True), None), settings, config)
    assert (grader.alarm, grader.feeds[0].constant) == ({label}, 1)


def test_a_channels_name_is_the_same_in_either_form(tmp_path):
    name = "prędkość"
    uses = f"""
        [derived]
        rise = {{ formula = "rate", of = ["{name}"] }}
        [simulation.values]
        "{name}" = 1
        [devices.board]
        driver = "pcf8574"
        [outputs]
        siren = {{ device = "board", relay = 1, role = "sounder", channels = ["{name}"] }}
        [model.inputs]
        speed = "{name}"
    """
    for rest in (decomposed(channels(name)) + uses, channels(name) + decomposed(uses)):
        assert sources(tmp_path, ["speed"], rest) == [name]
    with pytest.raises(UserError, match="two channels have this name"):
        sources(tmp_path, ["speed"], channels(name, decomposed(name)))
