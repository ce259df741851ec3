"""The probability of a verdict's class: where it is shown, and that it decides nothing."""

import json

import numpy as np
import pytest
from msgspec import structs

from edge import load_model
from edge.model.card import Confidence
from edge.monitor.inputs import Readings
from tests.cards import with_card
from tests.monitors import Gateway, monitor_for, step
from tests.support import BAD, SAFE, SIX_HEADERS, feed, saved, train, write_config

NAMES = [header.split()[0] for header in SIX_HEADERS.split(",")]


@pytest.fixture
def model_with(tmp_path, gas_model):
    """Return a function that writes the gas model with a slope for its probabilities, or with none."""

    def write(slope):
        confidence = None if slope is None else Confidence(slope, (0.0,) * 5)
        return with_card(gas_model, tmp_path / f"slope-{slope}.lssvm", confidence=confidence)

    return write


def simulated_airs(count):
    """Return airs from better than SAFE to worse than BAD. Now and then a reading is not a number."""
    random = np.random.default_rng(0)
    airs = []
    for share in 0.6 - 0.8 * np.cos(np.arange(count) / 10):
        air = {name: SAFE[name] + random.normal(share, 0.05) * (BAD[name] - SAFE[name]) for name in NAMES}
        airs.append({name: round(value, 3) for name, value in air.items()})
    for air in airs[7::23]:
        air["co"] = float("nan")
    return airs


def probability(path, air, label):
    model = load_model(path)
    in_percent = air | {"co": air["co"] / 10_000, "h2s": air["h2s"] / 10_000}
    row = [in_percent[name] for name in model.channels]
    return model.probabilities([row])[0, model.labels.index(label)]


def test_it_changes_no_state_and_no_output(tmp_path, model_with):
    def history(slope):
        gateway = Gateway(tmp_path, top='limits = "none"', model=model_with(slope), hold_s=3)
        verdicts = []
        for now, air in enumerate(simulated_airs(130)):
            gateway.do(now, Readings(air))
            verdicts.append(gateway.monitor.with_confidence(gateway.verdict))
        confidences = {verdict.confidence for verdict in verdicts} - {None}
        return (
            [structs.replace(verdict, confidence=None) for verdict in verdicts],
            gateway.events,
            confidences,
        )

    *plain, none = history(None)
    *doubtful, low = history(1e-6)
    *sure, high = history(1e6)
    assert plain == doubtful == sure
    assert (none, low, high) == (set(), {0.2}, {0.999})
    assert {verdict.state for verdict in plain[0]} == {"ok", "warning", "fault", "alarm"}
    assert {verdict.outputs["power"] for verdict in plain[0][10:]} == {True, False}


def test_a_failure_to_compute_it_leaves_the_verdict_whole(tmp_path, model_with, monkeypatch):
    monitor = monitor_for(tmp_path, model=model_with(3))
    verdict = step(monitor, 0)
    assert monitor.with_confidence(verdict).confidence
    monkeypatch.setattr("edge.model.base.probabilities_of", lambda *_: 1 / 0)
    assert monitor.with_confidence(verdict) == verdict


def test_replay_prints_each_configs_own_probability_of_its_class(tmp_path, model_with):
    airs = simulated_airs(60)
    rows = (",".join(map(str, [time, *air.values()])) for time, air in enumerate(airs))
    log = saved(tmp_path, "\n".join([f"time,{SIX_HEADERS}", *rows]))
    ours, theirs = model_with(3), model_with(1)
    against = write_config(tmp_path, model=theirs, hold_s=20).rename(tmp_path / "against.toml")
    printed = train("replay", write_config(tmp_path, model=ours), log, "--jsonl", "--against", against).stdout
    verdicts = list(map(json.loads, printed.splitlines()))

    for air, both in zip(airs, verdicts, strict=True):
        for model, verdict in ((ours, both), (theirs, both["against"])):
            if verdict and verdict["model_status"] == "ok":
                expected = probability(model, air, verdict["class"])
                assert verdict["confidence"] == pytest.approx(expected, abs=0.001)
            elif verdict:
                assert verdict["confidence"] is None
    assert {verdict["model_status"] for verdict in verdicts} == {"ok", "outside", "invalid"}
    assert any(verdict["against"] and verdict["against"]["confidence"] for verdict in verdicts)


def test_the_daemon_and_why_give_it_while_the_model_has_it(tmp_path, model_with, cable, start_daemon):
    model = model_with(3)
    daemon = start_daemon(write_config(tmp_path, model=model, device="stale_s = 600"))
    verdict = feed(daemon, cable, "ok")
    assert verdict["confidence"] == pytest.approx(probability(model, SAFE, verdict["class"]), abs=0.001)
    why = " ".join(daemon.console("why").stdout.split())
    assert f"class {verdict['class']} is {verdict['confidence']:.1%}. That is an estimate" in why

    daemon.console("model", "install", model_with(None))
    assert daemon.until(lambda verdict: verdict["confidence"] is None)["state"] == "ok"
    assert "confidence" not in daemon.console("why").stdout


@pytest.mark.parametrize(("slope", "expected"), [(None, "none"), (3, "estimated from held-out scores")])
def test_inspect_says_whether_there_are_probabilities(model_with, slope, expected):
    assert f"probabilities: {expected}" in " ".join(train("inspect", model_with(slope)).stdout.split())
