import math
from dataclasses import replace

import pytest

from edge.config.loaded import load_strictly
from edge.errors import UserError
from edge.monitor.inputs import Plan, Readings
from edge.monitor.monitor import Monitor
from tests.monitors import ack, plan_for
from tests.support import CHANNELS, SAFE
from trainer.pipeline.reader import TableReader
from trainer.tables.options import Purpose, ReadOptions

DERIVED = """co2 = { device = "node", unit = "ppm", range = [0, 50000] }
[derived]
graham = { formula = "graham", limits = { alarm = "> 1" } }
make = { formula = "co_make", area_m2 = 10 }
carbon = { formula = "co_co2" }
sour = { formula = "ratio", of = ["h2s", "co"] }
rise = { formula = "rate", of = ["co"], window_s = 60 }
coward = { formula = "coward" }
"""
FRESH = SAFE | {"co2": 400, "o2": 20.85}


def monitor_for(folder, derived=DERIVED):
    return Monitor(plan_for(folder, top='limits = "none"', rest=CHANNELS + derived))


def step(monitor, now, **changes):
    return monitor.step(now, Readings(FRESH | changes))


def test_a_peak_in_a_frame_with_only_the_quick_checks_raises_the_derived_limit(tmp_path):
    monitor = monitor_for(tmp_path)
    assert step(monitor, 0, o2=19.5).state == "ok"
    assert monitor.quick_step(0, Readings({"co": FRESH["co"]})) is None
    events = monitor.quick_step(1, Readings({"co": 900})).events
    assert [(event.kind, event.channels) for event in events] == [("alarm", ("graham",))]


def test_a_derived_alarm_clears_only_on_new_readings_of_every_source(tmp_path):
    monitor = monitor_for(tmp_path)
    assert step(monitor, 0, o2=19.5, co=900).alarm
    assert monitor.step(1, Readings({"co": 2})).alarm
    assert not step(monitor, 2, o2=19.5).alarm


@pytest.mark.parametrize(("gain", "rise"), [(1, 0), (1.25, None)])
def test_a_reload_keeps_a_rate_unless_its_calibration_changed(tmp_path, gain, rise):
    monitor = monitor_for(tmp_path)
    for now in range(60):
        step(monitor, now)
    channels = load_strictly(tmp_path / "gateway.toml").config.channels
    plan = Plan(list((channels | {"co": replace(channels["co"], gain=gain)}).values()))
    assert monitor.step(60, plan, Readings(FRESH)).channels["rise"].value == rise


def test_noise_is_not_computable_and_no_fault(tmp_path):
    verdict = step(monitor_for(tmp_path), 0, co=0.2)
    assert verdict.state == "ok" and verdict.channels["make"].value == pytest.approx(0.06 * 0.2 * 18.7)
    assert {verdict.channels[name].quality for name in ("graham", "carbon", "sour", "rise")} == {
        "not_computable"
    }


def test_a_derived_alarm_is_held_by_a_fault_and_needs_a_person_in_fresh_air(tmp_path):
    monitor = monitor_for(tmp_path)
    assert step(monitor, 0, co=200, o2=20).channels["graham"].alarm
    assert step(monitor, 1, o2=math.nan).channels["graham"].fault and ack(monitor, 1) == []
    assert step(monitor, 2).state == "alarm" and ack(monitor, 2)
    assert step(monitor, 3, ch4=9, o2=19).channels["coward"].alarm


def test_an_ack_cannot_release_an_index_that_may_still_be_past_its_limit(tmp_path):
    monitor = monitor_for(tmp_path, DERIVED.replace("60 }", '60, limits = { alarm = "> 10" } }'))
    for now in range(40):
        step(monitor, now, co=200 + now, o2=20)
    restarted = Monitor(load_strictly(tmp_path / "gateway.toml").plan(), monitor.memory())
    channels = step(restarted, 0, co=300).channels
    assert ack(restarted, 0) == []
    assert all(channels[name].alarm and channels[name].value is None for name in ("graham", "rise"))


def test_a_warning_of_ones_own_leaves_cowards_alarm(tmp_path):
    monitor = monitor_for(tmp_path, DERIVED.replace('"coward" }', '"coward", limits = { warning = 1.0 } }'))
    assert step(monitor, 0, ch4=9, o2=19).channels["coward"].alarm


def test_the_trainer_and_the_gateway_compute_the_same(tmp_path):
    monitor, rows = (
        monitor_for(tmp_path),
        [{"co": 2 + now / 10, "o2": 20 - now / 500, "co2": 900} for now in range(100)],
    )
    live = [step(monitor, now, **row).channels for now, row in enumerate(rows)]
    lines = (f"{now},{r['co'] / 1e4},{r['o2']},0.09,0.25,5,1.87\n" for now, r in enumerate(rows))
    (tmp_path / "t.csv").write_text(
        "time,CO (%),O2 (%),CO2 (%),CH4 (%),H2S (ppm),Wind speed (m/s)\n" + "".join(lines)
    )
    with TableReader(ReadOptions(derived=tmp_path / "gateway.toml"), None).open(
        [tmp_path / "t.csv"], Purpose()
    ) as table:
        for name in ("graham", "make", "carbon", "sour", "coward"):
            assert table.numbers(table.find(name)).tolist() == pytest.approx(
                [each[name].value for each in live]
            )
        assert table.numbers(table.find("rise"))[-1] * 1e4 == pytest.approx(live[-1]["rise"].value) == 360


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('["h2s", "co"]', '["h2s", "c0"]', "no channel 'c0'"),
        ('["h2s", "co"]', '["h2s", "temperature"]', "needed in %vol"),
        ("area_m2 = 10", "window_s = 10", "is for the formula rate"),
        (", area_m2 = 10", "", "it needs airflow"),
        (', of = ["co"]', "", "say which with `of"),
        ('"coward" }', '"coward", limits = { alarm = ">= 3" } }', "would not reach this limit"),
        ('"co_co2"', '"co_co2", of = ["co2", "co"]', "'co2' is not co"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, message):
    with pytest.raises(UserError, match=f"derived.*{message}"):
        monitor_for(tmp_path, DERIVED.replace(old, new))
