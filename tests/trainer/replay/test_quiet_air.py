"""Passing over quiet rows changes no result. FIREDAMP_LOGS sets how many simulated logs are tried."""

import math
import os
from collections import Counter

import numpy as np
import pytest
from msgspec import structs

from edge import load_model
from edge.config.loaded import load_strictly
from edge.model.trends import Role, Schedule
from edge.monitor.causes import FROZEN
from edge.monitor.checks import CHECKS
from edge.monitor.checks.base import Check
from edge.monitor.inputs import Inhibit, Readings
from edge.monitor.plan.grades import grade_rows
from edge.monitor.stretch import Incoming
from tests.monitors import monitor_for
from tests.support import SAFE, write_config
from tests.trainer.replay import simulated_logs
from tests.trainer.replay.simulated_logs import PERIODS_S, blocks, pick, random_config, random_log
from tests.trainer.replay.stories import STORIES
from trainer.replay import periods, run, summary
from trainer.replay.log import NOT_SAMPLED, Samples
from trainer.replay.player import Player
from trainer.report.timeline import render_timeline

LOGS = int(os.environ.get("FIREDAMP_LOGS", "20"))


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return simulated_logs.models_folder(tmp_path_factory)


def replayed(log, configs, **options):
    """Return the replay, and the steps of each row that a monitor saw."""
    seen = {}
    play = Player.play

    def noted(player, *row):
        steps = play(player, *row)
        seen.setdefault(player.rows, []).extend(steps)
        return steps

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Player, "play", noted)
        return run.replay(log, configs, traced=True, **options), seen


def lasting(step):
    """Return a step without what passing over does not keep: events, counts of errors, and the heartbeat."""
    verdict = step.verdict
    channels = {name: structs.replace(each, errors=0) for name, each in verdict.channels.items()}
    outputs = verdict.outputs | {"beat": None}
    return step._replace(
        verdict=structs.replace(verdict, events=(), channels=channels, outputs=outputs, kept=())
    )


def results(replay):
    """Return all that the summary and the page are made of, with no number rounded."""
    found = [summary.opening(replay), summary.assumptions(replay), summary.period_notices(replay)]
    found += summary.overview(replay, 10_000)
    for each in replay.runs:
        found += [each.totals.seconds, each.totals.gap_s, each.totals.episodes.top(), each.totals.frozen]
        found += [each.player.unseen_air(), each.player._monitor.health_memory()]
        for part in each.trace.slices.values():
            values = [channel.value for channel in part.last.verdict.channels.values()]
            found.append(vars(part) | {"last": (part.last.elapsed_s, part.last.verdict.state, values)})
    return found


def same_both_ways(times, samples, configs, cuts=(), records=None, with_page=False):
    """Assert that the quick way gives what the row-by-row way does. Return the verdicts that it passed over."""
    slow, all_steps = replayed(blocks(times, samples, len(configs), (), records), configs, row_by_row=True)
    quick, steps = replayed(blocks(times, samples, len(configs), cuts, records), configs)
    for row in steps:
        assert list(map(lasting, steps[row])) == list(map(lasting, all_steps[row])), f"row {row}"
    assert results(quick) == results(slow)
    if with_page:
        assert render_timeline("log", quick, [], "") == render_timeline("log", slow, [], "")
    assert len(all_steps) == len(times)
    return {row: all_steps[row][-1].verdict for row in all_steps.keys() - steps.keys()}


def compare(seed, folder, monkeypatch):
    """Replay one random log both ways, and return how many rows of each kind were passed over."""
    print(f"seed {seed}")
    random = np.random.default_rng(seed)
    period_s = pick(random, PERIODS_S)
    names = ["first.toml", "second.toml"][: pick(random, [1, 1, 2])]
    configs = [random_config(random, folder / name, period_s) for name in names]
    times, samples = random_log(random, configs[0].config, period_s)
    records = simulated_logs.random_records(random, times, samples) if random.random() < 0.15 else None
    cuts = np.unique(random.integers(1, len(times), pick(random, [0, 3, 30]))).tolist()
    monkeypatch.setattr(periods, "ROWS_AHEAD", pick(random, [40, 50_000]))
    monkeypatch.setattr("trainer.replay.trace.MOST_SLICES", pick(random, [8, 40]))
    monkeypatch.setattr("trainer.replay.totals.MOST_KEPT", pick(random, [3, 300]))
    monkeypatch.setattr(run, "FEWEST_AHEAD", pick(random, [8, 256]))
    monkeypatch.setattr(run, "MOST_PLAYED", pick(random, [1, 7]))

    rows = same_both_ways(times, samples, configs, cuts, records, with_page=seed % 50 == 0)

    passed = Counter(all=len(times))
    for row, verdict in rows.items():
        kinds = {
            "passed": True,
            verdict.state: True,
            "model": verdict.label,
            "forecast": verdict.forecast,
            "warns": verdict.forecast and verdict.forecast.warns,
            "frozen": any(cause.kind == FROZEN for cause in verdict.causes),
            "rate": "rise" in verdict.channels,
            "outputs": verdict.outputs,
            "against": len(configs) > 1,
            "journal": records,
            "slow": period_s > 5,
            "staggered": any(each.qualities[row - 1] == NOT_SAMPLED for each in samples.values()),
        }
        passed.update(kind for kind, holds in kinds.items() if holds)
    return passed


def test_every_result_is_that_of_the_row_by_row_way(models, monkeypatch):
    passed = sum((compare(seed, models, monkeypatch) for seed in range(LOGS)), Counter())
    kinds = "ok warning fault alarm model forecast warns frozen rate outputs against journal slow staggered".split()
    assert passed["passed"] > passed["all"] / 3 and min(passed[kind] for kind in kinds) > 10, passed


@pytest.mark.parametrize("name", STORIES)
def test_rare_turns_give_the_results_of_the_row_by_row_way(models, monkeypatch, name):
    monkeypatch.setattr("trainer.replay.trace.MOST_SLICES", 8)
    monkeypatch.setattr("trainer.replay.totals.MOST_KEPT", 2)
    monkeypatch.setattr(run, "MOST_PLAYED", 1)
    times, samples, configs, records = STORIES[name].made_in(models)
    assert len(same_both_ways(times, samples, configs, records=records)) >= 15


def steady_log(rows, **changes):
    """Return a log at 1 Hz of noisy air, with some channels replaced."""
    random = np.random.default_rng(0)
    values = {name: random.normal(value, value / 300, rows) for name, value in SAFE.items()} | changes
    samples = {name: Samples(each, np.isnan(each).astype(np.uint8)) for name, each in values.items()}
    return blocks(np.arange(float(rows)), samples, 1)


@pytest.mark.parametrize(
    ("changes", "state"),
    [
        ({}, "ok"),
        ({"temperature": np.linspace(27, 28, 20_000)}, "warning"),
        ({"ch4": np.linspace(3, 4, 20_000)}, "alarm"),
        ({"co": np.full(20_000, math.nan)}, "fault"),
        ({"co": np.linspace(-900, -800, 20_000).round()}, "fault"),
    ],
)
def test_the_monitor_sees_few_rows_of_a_steady_state(tmp_path, models, changes, state):
    config = load_strictly(write_config(tmp_path, model=models / "gas.lssvm", hold_s=5))
    result, seen = replayed(steady_log(20_000, **changes), [config])
    assert len(seen) < 100 and result.runs[0].totals.seconds[state] == 19_999


@pytest.mark.parametrize("steps_s", [[1], [0.1, 0.3], [0, 0.3, 0.3, 0.3, 3.4], [1.9, 2, 2.2]])
def test_a_forecast_takes_the_same_samples_from_many_rows_as_from_each(steps_s):
    times = np.random.default_rng(0).choice(steps_s, 500).cumsum().astype(float)
    single, many = Schedule(2), Schedule(2)
    assert single.role(0) is many.role(0)
    sampled = np.concatenate([many.take_regular(part) for part in np.split(times, 20)])
    assert sampled.tolist() == [single.role(now) is Role.SAMPLE for now in times]


def test_no_row_is_quiet_during_an_inhibit(tmp_path):
    monitor = monitor_for(tmp_path)
    incoming = {
        name: Incoming(np.full(9, value, float), np.zeros(9, np.uint8)) for name, value in SAFE.items()
    }
    monitor.step(0, Readings(SAFE))
    assert monitor.look_ahead(np.arange(9.0), incoming).rows == 9
    monitor.step(0, Inhibit("co", 5))
    assert monitor.look_ahead(np.arange(9.0), incoming).rows == 0


def test_a_check_that_says_nothing_of_quiet_rows_sees_them_all(tmp_path, monkeypatch):
    moments = []

    class Watchful(Check):
        name = "watchful check"

        def examine(self, snapshot):
            moments.append(snapshot.now)
            yield from ()

    monkeypatch.setattr("edge.monitor.monitor.CHECKS", [*CHECKS, Watchful])
    run.replay(steady_log(300), [load_strictly(write_config(tmp_path))])
    assert moments == list(range(300))


@pytest.mark.parametrize("name", ["smooth.lssvm", "smooth.onnx"])
def test_a_row_that_rounding_could_put_in_either_class_is_left_to_the_monitor(models, name):
    model = load_model(models / name)
    low, high = 0.9, 1.9
    while (middle := (low + high) / 2) not in (low, high):
        low, high = (low, middle) if model.classify([middle, 2.7]).label == "5" else (middle, high)
    rows = np.array([[low - 1e-3, 2.7], [low, 2.7], [high, 2.7], [high + 1e-3, 2.7]])
    assert grade_rows(model, rows).sure.tolist() == [True, False, False, True]
