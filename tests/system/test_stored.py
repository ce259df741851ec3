"""What a release stored opens in every later one. Never remake a folder of tests/stored; add the next."""

import shutil
from pathlib import Path

import pytest

from edge.console.pin import Gate
from tests.support import GAS_TABLE, feed, predictions, write_config


@pytest.fixture(params=sorted(Path(__file__).parents[1].glob("stored/*")), ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("model", ["mine.lssvm", "mine.onnx"])
def test_a_stored_model_gives_its_answers(stored, model):
    labels = [line.rpartition(",")[2] for line in GAS_TABLE.read_text("utf-8").splitlines()[1:]]
    assert predictions(stored / model, GAS_TABLE) == [(label, "ok") for label in labels]


def test_a_stored_gateway_keeps_its_alarm_calibration_journal_and_pin(stored, cable, start_daemon):
    daemon = start_daemon(write_config(stored, model="mine.lssvm"))
    verdict = feed(daemon, cable, lambda verdict: not verdict["fault"], ch4=0.45)
    assert verdict["channels"]["ch4"]["value"] == 0.5
    assert verdict["alarm"] and "co went over its range" in verdict["reasons"][0]
    assert [event["kind"] for event in daemon.events("start", "stop")] == ["start", "stop", "start"]
    assert "chain whole" in daemon.console("doctor").stdout
    assert ",alarm,,0.25,over_range," in daemon.console("export", "readings", "9999d").stdout
    assert Gate(stored / "state", 0).log_in("2468", 0)
