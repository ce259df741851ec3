"""The share of air that the model has not seen."""

import numpy as np
import pytest

from edge import load_model
from edge.model.novelty import Novelty
from edge.monitor.inputs import Inhibit, Readings
from edge.monitor.memory import WINDOW_SAMPLES
from edge.monitor.monitor import Monitor
from tests.monitors import plan_for
from tests.support import GAS_OPTIONS, GAS_TABLE, SAFE, export, simulated_table

OUTSIDE = SAFE | {"h2s": 60}


def array_rows(random, count, drift=0.0):
    """Return a simulated array's six answers to two gases, and each row's gas. `drift` weakens every other sensor."""
    gases = random.integers(2, size=count)
    patterns = np.array([[1, 0.8, 0.6, 0.4, 0.3, 0.2], [0.2, 0.4, 0.5, 0.7, 0.9, 1]])
    rows = patterns[gases] * random.uniform(1, 3, (count, 1)) + random.normal(0, 0.01, (count, 6))
    return (rows * [1, 1 - drift, 1, 1 - drift, 1, 1 - drift]).round(4), gases


@pytest.mark.parametrize(("rows", "vectors"), [(60, 60), (400, 32), (400, 400)])
def test_drift_within_the_range_is_unseen_and_new_rows_of_the_old_air_are_not(tmp_path, rows, vectors):
    random = np.random.default_rng(0)
    table = simulated_table(tmp_path, *array_rows(random, rows))
    options = "--label", "y", "--gamma", 100, "--sigma2", 1, "--max-vectors", vectors
    model = load_model(export(table, tmp_path / "array", *options))
    novelty = Novelty(model)
    (same, _), (drifted, _) = array_rows(random, 500), array_rows(random, 500, drift=0.25)
    assert not model.classify_rows(drifted)[1].any()
    assert novelty.unseen(same).mean() < 0.25 and novelty.unseen(drifted).mean() > 0.5


def hear(monitor, moments, air):
    for now in moments:
        monitor.step(now, Readings(air))
        monitor.sample_air()
    return monitor.unseen_air.recent()


def test_one_sample_a_minute_counts_for_a_day(tmp_path, either_format):
    monitor = Monitor(plan_for(tmp_path, model=either_format))
    assert hear(monitor, range(0, 600, 2), OUTSIDE) == (10, 10)
    assert hear(monitor, range(600, 1200, 2), SAFE | {"h2s": 0, "o2": 22}) == (20, 10)  # the harmless side
    assert hear(monitor, range(1200, 60 * (WINDOW_SAMPLES + 4), 60), SAFE) == (WINDOW_SAMPLES, 6)


def test_test_gas_and_bad_readings_are_no_samples(tmp_path, gas_model):
    monitor = Monitor(plan_for(tmp_path, model=gas_model))
    monitor.step(0, Inhibit("h2s", 200))
    assert hear(monitor, [0, 60, 120], OUTSIDE) == (0, 0)
    assert hear(monitor, [240], SAFE | {"co": float("nan")}) == (0, 0)
    assert hear(monitor, [241], SAFE) == (1, 0)


def test_it_outlives_a_reload_and_a_restart_but_not_its_model(tmp_path, gas_model):
    plan = plan_for(tmp_path, model=gas_model)
    other = plan_for(tmp_path, model=export(GAS_TABLE, tmp_path / "other", *GAS_OPTIONS, "--gamma", 10))
    monitor = Monitor(plan)
    hear(monitor, [0, 60], OUTSIDE)
    monitor.step(61, plan)
    health = monitor.health_memory()
    assert hear(Monitor(plan, health=health), [0], SAFE) == (3, 2)
    assert hear(Monitor(other, health=health), [0], SAFE) == (1, 0)
    monitor.step(62, other)
    assert hear(monitor, [63], SAFE) == (1, 0)
