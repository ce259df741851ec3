"""Passing over calm channels and outputs at rest changes nothing. FIREDAMP_HISTORIES sets how many are tried."""

import math
import os
from collections import Counter
from random import Random

import pytest

from edge import load_model
from edge.monitor.causes import FROZEN
from edge.monitor.inputs import RelayTest
from edge.monitor.plan.models import Feed, Grader
from edge.monitor.power.switching import Outputs
from edge.monitor.sensors import Sensor
from edge.units import Conversion
from tests.edge.monitor.random_histories import History
from tests.monitors import Gateway, plan_for, step
from tests.trainer.replay.simulated_logs import models_folder, notable_levels

HISTORIES = int(os.environ.get("FIREDAMP_HISTORIES", "14"))
STEPS = 400


def played(seed, folder):
    history = History(seed, folder)
    return [history.step() for _ in range(STEPS)]


def count_calls(patch, calls, kind, name):
    method = getattr(kind, name)

    def counted(*arguments):
        calls[name] += 1
        return method(*arguments)

    patch.setattr(kind, name, counted)


def test_the_shortcuts_give_what_the_long_way_gives(tmp_path_factory):
    models = models_folder(tmp_path_factory)
    quick_calls, long_calls = Counter(), Counter()
    frozen = 0
    for seed in range(HISTORIES):
        found = []
        for calls in (quick_calls, long_calls):
            with pytest.MonkeyPatch.context() as patch:
                count_calls(patch, calls, Sensor, "hear")
                count_calls(patch, calls, Outputs, "_decide_in_full")
                if calls is long_calls:
                    patch.setattr(Sensor, "calm_down", lambda *_: None)
                    patch.setattr(Outputs, "_may_rest", lambda *_: False)
                found.append(played(seed, models))
        for row, (quick, long) in enumerate(zip(*found, strict=True)):
            assert quick == long, f"seed {seed}, step {row}"
        frozen += sum(FROZEN in [cause.kind for cause in each.causes] for each, _ in found[0] if each)
    assert frozen > 100
    assert quick_calls["hear"] < 0.5 * long_calls["hear"]
    assert quick_calls["_decide_in_full"] < 0.9 * long_calls["_decide_in_full"]


def test_a_relay_test_in_calm_air_ends_on_time(tmp_path):
    gateway = Gateway(tmp_path)
    gateway.hear(0)
    assert "siren" in gateway.do(0, RelayTest("siren", 2))
    assert [step(gateway.monitor, now).outputs["siren"] for now in (1, 2)] == [True, False]


def test_the_heartbeat_stays_paused_in_calm_air_while_a_trip_is_not_read_back(tmp_path):
    monitor = Gateway(tmp_path).monitor
    assert [step(monitor, now).kept for now in range(4)] == [("beat",)] * 4


def test_the_suspects_are_those_of_a_ranking_of_every_channel(gas_model):
    random = Random(0)
    model = load_model(gas_model)
    inputs = model.card.inputs
    for _ in range(200):
        sources = [random.sample("abcdefghij", random.randint(1, 6)) for _ in inputs]
        feeds = [Feed(dict.fromkeys(names, Conversion())) for names in sources]
        grader = Grader(model, feeds, frozenset(), frozenset(), hold_s=0, latch=False)
        nearness = random.sample(range(100), len(inputs))  # to the dangerous end, in percent
        values = [
            each.low + (each.high - each.low) * (percent if each.danger == "high" else 100 - percent) / 100
            for each, percent in zip(inputs, nearness, strict=True)
        ]
        by_channel = {
            name: percent for names, percent in zip(sources, nearness, strict=True) for name in names
        }
        assert grader.suspects(values) == sorted(by_channel, key=by_channel.get, reverse=True)[:3]


@pytest.mark.parametrize("top", ['limits = "cn"', 'limits = "us"'])
def test_each_value_in_the_calm_range_is_good_and_breaks_no_limit(tmp_path, top):
    for channel in plan_for(tmp_path, top=top).channels:
        low, high = channel.calm_range()
        edges = [math.nextafter(low, math.inf), math.nextafter(high, -math.inf)]
        for value in [*edges, *(level for level in notable_levels(channel) if low < level < high)]:
            assert channel.checked(value) == value
            assert not any(limit.breached_by(value) for limit in channel.limits)
