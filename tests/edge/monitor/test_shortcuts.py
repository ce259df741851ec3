"""Passing over calm channels and outputs at rest changes nothing. FIREDAMP_HISTORIES sets how many are tried."""

import math
import os
from collections import Counter

import pytest

from edge.monitor.power.switching import Outputs
from edge.monitor.sensors import Sensor
from tests.edge.monitor.random_histories import History
from tests.monitors import plan_for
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
        for step, (quick, long) in enumerate(zip(*found, strict=True)):
            assert quick == long, f"seed {seed}, step {step}"
    assert quick_calls["hear"] < 0.5 * long_calls["hear"]
    assert quick_calls["_decide_in_full"] < 0.9 * long_calls["_decide_in_full"]


@pytest.mark.parametrize("top", ['limits = "cn"', 'limits = "us"'])
def test_each_value_in_the_calm_range_is_good_and_breaks_no_limit(tmp_path, top):
    for channel in plan_for(tmp_path, top=top).channels:
        low, high = channel.calm_range()
        edges = [math.nextafter(low, math.inf), math.nextafter(high, -math.inf)]
        for value in [*edges, *(level for level in notable_levels(channel) if low < level < high)]:
            assert channel.checked(value) == value
            assert not any(limit.breached_by(value) for limit in channel.limits)
