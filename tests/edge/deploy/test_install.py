"""A candidate in shadow, its promotion and the way back, through the real daemon and console."""

import shutil
import time

import pytest

from edge import load_model
from edge.deploy import install
from edge.model.summary import short_checksum
from tests.support import BAD, feed, saved, write_config

NO_LIMITS = 'limits = "none"'  # so that only a model can alarm


@pytest.fixture
def gateway(tmp_path, cable, start_daemon):
    def start(live):
        shutil.copy(live, tmp_path / "mine.lssvm")
        daemon = start_daemon(write_config(tmp_path, top=NO_LIMITS, model="mine.lssvm"))
        feed(daemon, cable, "ok")
        return daemon

    return start


def checksum(path):
    return short_checksum(load_model(path))


def told(daemon, *command):
    result = daemon.console(*command)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_a_candidate_that_would_alarm_moves_nothing(gateway, cable, gas_model, mild_model, start_daemon):
    daemon = gateway(mild_model)
    assert feed(daemon, cable, "ok")["shadow"] is None
    told(daemon, "model", "shadow", gas_model)
    verdict = feed(daemon, cable, lambda verdict: verdict["shadow"] and verdict["shadow"]["alarm"], **BAD)
    assert verdict["shadow"] == {"class": "5", "model_status": "ok", "alarm": True}
    assert (verdict["class"], verdict["alarm"]) == ("4", False)
    feed(daemon, cable, "ok")
    assert not daemon.events("alarm")

    daemon.process.terminate()
    daemon.process.wait()
    again = start_daemon(daemon.config)
    feed(again, cable, lambda verdict: verdict["shadow"])
    shown = told(again, "model")
    assert f"Candidate {checksum(gas_model)}" in shown
    assert "would have raised: 1, and 1 of them alone" in shown and "alone: the model grades" in shown

    told(again, "model", "shadow", "off")
    feed(again, cable, lambda verdict: verdict["shadow"] is None)
    assert "Candidate" not in told(again, "model")
    assert any("would have raised: 1" in event["text"] for event in again.events("model"))


def test_promote_makes_it_live_and_rollback_undoes_that(tmp_path, gateway, cable, gas_model, mild_model):
    daemon = gateway(gas_model)
    assert "There is no candidate" in daemon.console("model", "promote").stdout
    told(daemon, "model", "shadow", mild_model)
    assert feed(daemon, cable, lambda verdict: verdict["alarm"] and verdict["shadow"], **BAD)
    assert "that it missed: 1 of 1" in told(daemon, "model")
    feed(daemon, cable, "ok")

    told(daemon, "model", "promote")
    verdict = feed(daemon, cable, lambda verdict: verdict["class"] == "4", **BAD)
    assert verdict["shadow"] is None and not verdict["alarm"]
    assert not (tmp_path / "state" / "candidate-model").exists()

    told(daemon, "rollback")
    feed(daemon, cable, "alarm", **BAD)
    assert (tmp_path / "mine.lssvm").read_bytes() == gas_model.read_bytes()
    assert (tmp_path / "state" / "previous-model").read_bytes() == mild_model.read_bytes()
    assert not (tmp_path / "state" / "outgoing-model").exists()


@pytest.mark.parametrize("while_stopped", [False, True])
def test_a_milder_model_does_not_clear_the_alarm_that_stands(
    gateway, cable, gas_model, mild_model, start_daemon, while_stopped
):
    daemon = gateway(gas_model)
    told(daemon, "model", "shadow", mild_model)
    feed(daemon, cable, "alarm", **BAD)
    if while_stopped:
        daemon.process.terminate()
        daemon.process.wait()
    told(daemon, "model", "promote")
    if while_stopped:
        daemon = start_daemon(daemon.config)
    first = feed(daemon, cable, lambda verdict: verdict["class"] == "4", **BAD)
    assert feed(daemon, cable, lambda verdict: verdict["seq"] > first["seq"] + 3, **BAD)["alarm"]
    told(daemon, "ack")
    feed(daemon, cable, "warning", **BAD)


def test_a_damaged_candidate_is_no_fault(tmp_path, gateway, cable, gas_model):
    (tmp_path / "state").mkdir()
    (tmp_path / "state" / "candidate-model").write_bytes(gas_model.read_bytes()[:-9])
    (tmp_path / "state" / "shadow.json").write_text("{")
    daemon = gateway(gas_model)
    assert "the candidate is not running" in told(daemon, "model")
    assert "note candidate: the candidate is not running" in daemon.console("doctor").stdout
    assert daemon.console("model", "promote").returncode == 1
    told(daemon, "reload")
    assert feed(daemon, cable, "alarm", **BAD)["shadow"] is None


def test_a_refused_candidate_leaves_the_one_before(tmp_path, gateway, gas_model, mild_model):
    daemon = gateway(gas_model)
    told(daemon, "model", "shadow", mild_model)
    assert daemon.console("model", "shadow", saved(tmp_path, "no model")).returncode == 1
    daemon.config.write_text(daemon.config.read_text("utf-8").replace('["3", "4"]', '["4"]'), "utf-8")
    assert "reload first" in daemon.console("model", "shadow", gas_model).stdout
    assert checksum(mild_model) in told(daemon, "model")


def test_a_wait_for_the_processor_is_not_held_against_a_model(tmp_path, gas_model, monkeypatch):
    config = write_config(tmp_path, top=f"{NO_LIMITS}\nlatency_budget_ms = 5", model="mine.lssvm")
    waiting = load_model(gas_model)
    waiting.classify = lambda _: time.sleep(0.006)
    monkeypatch.setattr(install, "decode_model", lambda _: waiting)
    assert "Installed" in install.install(config, gas_model.read_bytes(), "live", "test")[0]
