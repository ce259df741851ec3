"""A candidate's tally, and what a broken or slow one may cost. Time is passed in."""

import random
from dataclasses import replace
from types import SimpleNamespace

import pytest

from edge.config.loaded import load_strictly
from edge.daemon import shadow as shadow_module
from edge.daemon.shadow import MAX_CREDIT_S, SAVE_EVERY_S, TIME_SHARE, ShadowRun
from edge.monitor.checks.model import ALARM
from edge.monitor.inputs import Readings
from edge.monitor.monitor import Monitor
from tests.support import BAD, SAFE, write_config


class Trial:
    def __init__(self, folder, live, candidate, hold_s=3):
        first, second = (
            load_strictly(write_config(folder, top='limits = "none"', model=each, hold_s=hold_s))
            for each in (live, candidate)
        )
        self.loaded = replace(first, candidate=second.grader)
        self.monitor, self.as_if_live = Monitor(first.plan()), Monitor(second.plan())
        self.events = []
        self.run = ShadowRun(folder / "shadow.json", self.events.append)
        self.run.follow(self.loaded)

    def hear(self, now, air=None):
        verdict = self.monitor.step(now, *([Readings(air)] if air else []))
        return verdict, self.run.grade(self.monitor, now, 0.0)

    @property
    def tally(self):
        return self.run.report().tally


def wandering_air(seed, steps):
    chance = random.Random(seed)
    share = 0.0
    for _ in range(steps):
        share = chance.uniform(0, 1.6) if chance.random() < 0.2 else share
        air = {name: SAFE[name] + share * (BAD[name] - SAFE[name]) for name in SAFE}
        air["ch4"] *= chance.choice([1, 1, 3])
        yield air | {"co": float("nan")} if chance.random() < 0.05 else air


def model_alarms(verdict):
    return sum(event.kind == "alarm" and event.data.cause == ALARM for event in verdict.events)


@pytest.mark.parametrize("seed", range(4))
def test_the_tally_is_what_the_candidate_would_have_done_if_live(tmp_path, gas_model, mild_model, seed):
    trial = Trial(tmp_path, *([gas_model, mild_model] if seed % 2 else [mild_model, gas_model]))
    alone = Monitor(trial.loaded.plan())
    alarms = live_alarms = compared = other_classes = 0
    for now, air in enumerate(wandering_air(seed, 400)):
        if now == 200:
            trial.run.follow(trial.loaded)  # as a reload does
        verdict, grade = trial.hear(now, air)
        assert verdict == alone.step(now, Readings(air))
        expected = trial.as_if_live.step(now, Readings(air))
        assert (grade.label, grade.model_status) == (expected.label, expected.model_status)
        alarms += model_alarms(expected)
        live_alarms += model_alarms(verdict)
        compared += verdict.label is not None
        other_classes += verdict.label != expected.label
    tally = trial.tally
    assert (tally.alarms, tally.live_alarms, tally.compared) == (alarms, live_alarms, compared)
    assert alarms > 3 and tally.differed >= other_classes > 10


def test_milder_is_counted_one_way_and_each_reading_once(tmp_path, gas_model, mild_model):
    for live, candidate, milder in ((gas_model, mild_model, 1), (mild_model, gas_model, 0)):
        trial = Trial(tmp_path, live, candidate)
        for now, air in enumerate([SAFE, BAD, None, None]):
            trial.hear(now / 10, air)
        assert (trial.tally.compared, trial.tally.differed, trial.tally.milder) == (2, 1, milder)


def test_the_same_model_shares_every_alarm(tmp_path, gas_model):
    trial = Trial(tmp_path, gas_model, gas_model)
    for now, air in enumerate(wandering_air(7, 300)):
        trial.hear(now, air)
    tally = trial.tally
    assert tally.alarms == tally.shared_alarms == tally.live_alarms == tally.caught_alarms > 3
    assert tally.differed == 0


def test_a_candidate_that_fails_is_stopped_once(tmp_path, gas_model, mild_model):
    trial = Trial(tmp_path, gas_model, mild_model)
    trial.loaded.candidate.model = SimpleNamespace(classify=lambda _: 1 / 0)
    for now in range(3):
        verdict, grade = trial.hear(now, SAFE)
        assert (verdict.state, grade) == ("ok", None)
    assert [event.kind for event in trial.events] == ["model"]
    assert "division by zero" in trial.run.report().trouble


def slow_clock(monkeypatch, step_s):
    ticks = iter(range(10**6))
    monkeypatch.setattr(shadow_module, "time", SimpleNamespace(thread_time=lambda: next(ticks) * step_s))


def test_a_slow_candidate_gets_only_its_share_of_the_time(tmp_path, gas_model, monkeypatch):
    trial = Trial(tmp_path, gas_model, gas_model)
    slow_clock(monkeypatch, 0.04)
    runs = sum(trial.hear(tenths / 10, SAFE)[1] is not None for tenths in range(600))
    assert runs * 0.04 == pytest.approx(60 * TIME_SHARE + MAX_CREDIT_S, abs=0.05)
    assert not trial.run.report().trouble


def test_a_candidate_past_the_budget_is_stopped(tmp_path, gas_model, monkeypatch):
    trial = Trial(tmp_path, gas_model, gas_model)
    slow_clock(monkeypatch, 0.06)
    assert sum(trial.hear(now, SAFE)[1] is not None for now in range(9)) == 3
    assert "the budget is 50 ms" in trial.run.report().trouble


def test_the_tally_outlives_a_kill_but_not_another_model(tmp_path, gas_model, mild_model):
    trial = Trial(tmp_path, gas_model, mild_model)
    trial.hear(SAVE_EVERY_S, BAD)
    trial.run._writer.join()
    assert Trial(tmp_path, gas_model, mild_model).tally == trial.tally
    assert trial.tally.milder == 1
    assert Trial(tmp_path, mild_model, mild_model).tally.compared == 0
