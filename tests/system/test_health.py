"""Health through the installed commands: the daemon, `doctor` and replay."""

import json

import pytest

from edge import calibration, load_model
from edge.config.loaded import load_config, load_strictly
from edge.daemon import health
from edge.daemon.loop import DecidingLoop
from edge.daemon.storage import health_file
from edge.daemon.storage.storage import Storage
from edge.monitor.events import GasTest
from edge.monitor.inputs import Readings
from edge.monitor.memory import HealthMemory, SavedStillness
from tests.simulation.world import StandInPublisher
from tests.support import SAFE, feed, saved, train, write_config

DAY_S = 86_400


def is_frozen(verdict):
    return "frozen" in str(verdict["reasons"])


def is_heard(verdict):
    return verdict["channels"]["ch4"]["quality"] == "good"


def doctor(daemon):
    return " ".join(daemon.console("doctor").stdout.split())


def test_a_warning_outlives_a_kill_and_a_damaged_file_is_no_fault(tmp_path, cable, start_daemon):
    config = write_config(tmp_path)
    signature = load_strictly(config).config.channels["ch4"].signature
    (tmp_path / "state").mkdir()
    counts = HealthMemory({"ch4": SavedStillness(signature, 0.4, DAY_S - 1)})
    health_file.save(tmp_path / "state/health.json", counts)
    daemon = start_daemon(config)
    assert feed(daemon, cable, is_frozen, ch4=0.4)["state"] == "warning"
    daemon.kill()
    (tmp_path / "state/health.json").write_text('{"version": 1, "health": {"unseen": "x"}}')
    daemon = start_daemon(config)
    verdict = feed(daemon, cable, is_heard, ch4=0.4)
    assert verdict["state"] == "warning" and is_frozen(verdict)
    assert "FAIL sensor: ch4 seems frozen: it has read 0.4 %vol" in doctor(daemon)
    assert any("its counts start again" in event["text"] for event in daemon.events("setting"))
    feed(daemon, cable, "ok", ch4=0.41)


def test_doctor_shows_the_saved_gains_and_share_and_a_stop_saves_the_counts(
    tmp_path, cable, start_daemon, gas_model
):
    config = write_config(tmp_path, model=gas_model)
    channel = load_strictly(config).config.channels["ch4"]
    stored = {}
    for day, rise in enumerate([2, 1.9, 1.6]):
        new = calibration.passed(channel, 0, rise, GasTest(2, 0), 1.7e9 + day * DAY_S)
        stored = calibration.with_new(stored, "ch4", new)
    (tmp_path / "state").mkdir()
    calibration.save(tmp_path / "state/calibration.json", stored)
    path = tmp_path / "state/health.json"
    health_file.save(path, HealthMemory({}, load_model(gas_model).checksum, "1" * 89 + "0" * 30))

    daemon = start_daemon(config)
    for _ in range(2):
        feed(daemon, cable, lambda verdict: is_heard(verdict) and verdict["latency_ms"] is not None)
    text = doctor(daemon)
    assert "note gain: ch4 1.00, 1.05, 1.25; +25% since 2023-11-14." in text
    assert "note unseen air: the model has not seen 74% of the last 2 h of air." in text
    assert "edge-train pick" in text and daemon.until(is_heard, lambda: cable.send(SAFE))["state"] == "ok"
    daemon.process.terminate()
    daemon.process.wait()
    counts, _ = health_file.load(path)
    assert len(counts.unseen) == 120 and counts.still["ch4"].value == SAFE["ch4"]


def test_a_gateway_that_is_killed_every_few_hours_warns_and_writes_seldom(tmp_path, gas_model):
    """The loop has no threads here, and its time is passed in."""
    loaded = load_config(write_config(tmp_path, model=gas_model, device="stale_s = 200"), simulate=False)
    (tmp_path / "state").mkdir()
    hours, writes = 0.0, []

    def save(counts):
        writes.append(counts)
        health_file.save(tmp_path / "state/health.json", counts)

    while hours < 30:
        storage = Storage(loaded.config, simulate=False)
        storage.save_health = save
        loop = DecidingLoop(loaded, storage, StandInPublisher(lambda _: None), simulate=False)
        for loop.now in range(0, 3 * 3600, 120):
            if "frozen" in loop.decide(Readings(SAFE)).line():
                assert 24 <= hours + loop.now / 3600 < 25.5
                assert len(writes) <= 25.5 * 3600 / health.SAVE_EVERY_S + 10
                assert loop.facts.health.unseen_share == 0 and loop.facts.health.unseen_minutes > 700
                return
        hours += 3
    pytest.fail("there was no warning")


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\xff\x00",
        b"[]",
        b'{"version": 2}',
        b" " * 2000000,
        json.dumps(
            {"version": 1, "health": {"still": {"a": {"signature": "", "value": 1, "seconds": -1}}}}
        ).encode(),
    ],
    ids=len,
)
def test_a_bad_file_gives_empty_counts_and_says_so(tmp_path, content):
    path = tmp_path / "health.json"
    path.write_bytes(content)
    counts, problem = health_file.load(path)
    assert counts == HealthMemory() and str(path) in problem


def test_replay_names_a_frozen_sensor_and_the_unseen_share(tmp_path, gas_model):
    rows = ["time,ch4 (%),co (ppm),o2 (%),h2s (ppm),temperature (°C),wind_speed (m/s)"]
    for minute in range(3 * 1440):
        noise = minute % 2 / 100
        ch4 = 0.3 if minute < 1500 else 0.25 + noise
        h2s = 5 if minute < 3240 else 60
        rows.append(f"{60 * minute},{ch4},1,20.8,{h2s + noise},{21.5 + noise},{1.87 + noise}")
    result = train("replay", write_config(tmp_path, model=gas_model), saved(tmp_path, "\n".join(rows)))
    text = " ".join(result.stdout.split())
    assert "86400 s 1 h ch4 seems frozen: it has read 0.3 %vol for 1 d or more" in text
    assert "new to the model in 25.0% of 4,320 samples, and 75.0% in the last 1,440. Check" in text
