"""What releases stored while %CH4 and "ppm CO" were unknown units. Never remake a folder of stored/.

Each gateway was calibrated, and was stopped while both of its channels were in alarm.
"""

import shutil
from pathlib import Path

import pytest

from edge.config.gateway import read_config
from edge.config.loaded import load_config
from tests.support import feed, predictions, saved, train, write_config


@pytest.fixture(params=sorted(Path(__file__).parent.glob("stored/*")), ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)


def test_the_alarms_stand_until_good_air_and_the_calibrations_apply(stored, cable, start_daemon):
    daemon = start_daemon(stored / "gateway.toml")
    assert daemon.until(lambda verdict: True)["alarm"]
    verdict = feed(daemon, cable, lambda verdict: not verdict["fault"], ch4="0.45%CH4", head=3)
    readings = {name: (each["value"], each["unit"]) for name, each in verdict["channels"].items()}
    assert readings == {"ch4": (0.5, "%vol"), "head": (2, "ppm")}
    assert (verdict["state"], verdict["class"]) == ("ok", "1")
    assert daemon.console("export", "readings", "9999d").stdout.partition("\n")[0].count("ch4") == 1


def test_a_limit_that_the_unit_brings_latches_no_alarm(stored, cable, start_daemon):
    config = stored / "gateway.toml"
    config.write_text(config.read_text("utf-8").replace('"none"', '"us"\nplace = "return"'), "utf-8")
    verdict = feed(start_daemon(config), cable, lambda verdict: not verdict["fault"], ch4=0.45, head=3)
    assert verdict["state"] == "ok"


def test_a_calibration_outlives_a_change_to_the_usual_spelling(stored):
    config = stored / "gateway.toml"
    config.write_text(config.read_text("utf-8").replace("%CH4", "%vol"), "utf-8")
    assert [channel.gain for channel in load_config(config, False).plan().channels] == [1.25, 1]


def test_the_model_reads_a_table_in_any_spelling(stored):
    table = saved(stored, "CH4 (ppm),Head (ppm CO)\n5000,3\n28000,3\n")
    assert predictions(stored / "mine.lssvm", table) == [("1", "ok"), ("5", "ok")]


def test_the_journal_replays(stored):
    result = train("replay", stored / "gateway.toml", stored / "state/journal.db", "--jsonl")
    assert result.exit_code == 0 and "ch4 1.75 %vol" in result.stdout


@pytest.mark.parametrize(
    ("name", "unit", "signature"),
    [
        ("ch4", "%", "64e948d4d63d78b4"),
        ("co_2", "%", "5f72b4e58c8627b6"),
        ("ch4_no_1", "%", "690505cc0934a765"),
        ("ch4", "Vol.-%", "64e948d4d63d78b4"),
        ("ch4", "% by volume", "3233d1c453e2aa3c"),
        ("co", "×10⁻⁶", "1adbd8a2195f767b"),
        ("temp", "Deg C", "f2cbe40e9e87ef37"),
        ("wind", "m s-1", "fe5ad5589d1bbe14"),
        ("airflow", "m³/h", "d5c2e63dd410e91c"),
    ],
)
def test_a_sensor_keeps_the_signature_that_was_saved(tmp_path, name, unit, signature):
    rest = f'[channels]\n{name} = {{ device = "node", unit = "{unit}", range = [0, 5] }}'
    config = read_config(write_config(tmp_path, 'limits = "none"', rest=rest))
    assert config.channels[name].signature == signature
