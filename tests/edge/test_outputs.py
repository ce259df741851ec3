import math
from contextlib import closing, nullcontext
from dataclasses import replace
from types import SimpleNamespace

import pytest

from edge import calibration
from edge.config.gateway import load_gateway
from edge.config.setup import load_setup
from edge.errors import UserError
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.inputs import Health, Inhibit, Plan, Readings, RelayTest
from edge.monitor.monitor import Monitor
from firmware_bridge.device import Member
from firmware_bridge.drivers.gpio import Gpio
from firmware_bridge.drivers.pcf8574 import Pcf8574
from firmware_bridge.relays import Relays
from firmware_bridge.simulated.i2c_bus import SimulatedBus
from tests.monitors import ack, plan_for, step
from tests.support import BAD, CHANNELS, SAFE, write_config

OUTPUTS = """
[devices.board]
driver = "pcf8574"
[outputs]
power = { device = "board", relay = 0, role = "trip", channels = ["ch4"] }
siren = { device = "board", relay = 1, role = "sounder" }
health = { device = "board", relay = 2, role = "fault" }
beat = { device = "board", relay = 3, role = "heartbeat" }
"""


def monitor_for(folder, **parts):
    return Monitor(plan_for(folder, rest=CHANNELS + OUTPUTS, **parts))


def energised(monitor, now, base=SAFE, **changes):
    return {name for name, on in step(monitor, now, base, **changes).outputs.items() if on} - {"beat"}


def test_each_role(tmp_path):
    monitor = monitor_for(tmp_path)
    assert energised(monitor, 0, {}) == set()
    assert energised(monitor, 1) == energised(monitor, 2, ch4=1.2) == {"power", "health"}
    assert energised(monitor, 3, co=math.nan) == {"power"}
    assert energised(monitor, 4, ch4=math.nan) == set()
    assert energised(monitor, 5, ch4=1.5) == {"siren", "health"}
    ack(monitor, 5)
    assert energised(monitor, 6, ch4=1.5) == {"health"}
    assert energised(monitor, 7, ch4=1.2, co=99) == {"siren", "health"}  # power waits until below 1.0
    assert energised(monitor, 8, ch4=0.9, co=99) == {"power", "siren", "health"}
    assert [monitor.step(now).outputs["beat"] for now in (9, 10, 11)] in (
        [True, False, True],
        [False, True, False],
    )


def test_after_a_restart_power_waits_for_air_below_the_warning(tmp_path):
    monitor = monitor_for(tmp_path)
    assert "power" not in energised(monitor, 0, {}) | energised(monitor, 1, ch4=1.2)
    assert "power" in energised(monitor, 2, ch4=0.9)


def test_a_lost_calibration_drops_the_trip(tmp_path):
    monitor = monitor_for(tmp_path)
    monitor.step(0, Health([Alert(Cause(Source.GATEWAY, "calibration"), "fault", "none", cuts=True)]))
    assert energised(monitor, 0) == set()


def test_the_models_alarm_trips_its_channels_and_a_full_disk_does_not(tmp_path, gas_model):
    monitor = monitor_for(tmp_path, top='limits = "none"', model=gas_model)
    monitor.step(0, Health([Alert(Cause(Source.GATEWAY, "journal"), "fault", "the disk is full")]))
    assert energised(monitor, 0) == {"power"} and energised(monitor, 1, BAD) == {"siren"}


def test_test_gas_on_an_inhibited_channel_trips_nothing_until_it_expires(tmp_path):
    monitor = monitor_for(tmp_path)
    monitor.step(0, Inhibit("ch4", 60))
    assert "power" in energised(monitor, 1, ch4=2.5) and "power" not in energised(monitor, 60, ch4=2.5)


def test_a_relay_test_is_bounded_and_never_energises_a_trip(tmp_path):
    monitor = monitor_for(tmp_path)
    for name in ("power", "siren"):
        monitor.step(0, RelayTest(name, 5))
    assert energised(monitor, 1) == {"siren", "health"} and energised(monitor, 5) == {"power", "health"}
    with pytest.raises(UserError, match="at most 60"):
        monitor.step(5, RelayTest("siren", 61))


def test_a_tested_trip_returns_only_below_the_warning(tmp_path):
    monitor = monitor_for(tmp_path)
    assert "power" in energised(monitor, 0) & energised(monitor, 1, ch4=1.2)
    monitor.step(1, RelayTest("power", 2))
    assert "power" not in energised(monitor, 2, ch4=1.2) | energised(monitor, 4, ch4=1.2)
    assert "power" in energised(monitor, 5)


def test_the_pcf8574_rewrites_lapses_and_releases():
    now = [0]
    board, relays = Pcf8574(driver="pcf8574", period_s=0), Relays([0, 2], clock=lambda: now[0])
    chip = board.chip(dict)
    with closing(board.poll(SimulatedBus(0x20, chip), Member(board, relays))) as messages:
        relays.want({0: True, 2: False})
        for _ in range(2):
            chip.pins = 0xFF  # a brown-out
            assert next(messages).switched and chip.pins == 0xFE
        now[0] = 4  # the deciding loop has hung
        assert next(messages).switched and chip.pins == 0xFF
        relays.want({0: True, 2: True})
        chip.read = lambda length: b"\xff"
        assert not next(messages).switched and chip.pins == 0xFA
    assert chip.pins == 0xFF


def test_gpio_lines_start_and_end_released(monkeypatch):
    gpiod = pytest.importorskip("gpiod")
    board, relays, written, asked = Gpio(driver="gpio", chip="/dev/gpiochip977"), Relays([17]), [], []
    with pytest.raises(OSError, match="/dev/gpiochip977 refuses"):
        next(board.connect([Member(board, relays)]))
    request = nullcontext(SimpleNamespace(set_values=written.append))
    monkeypatch.setattr(
        gpiod, "request_lines", lambda path, config, consumer: asked.append(config) or request
    )
    relays.want({17: True})
    with closing(board.connect([Member(board, relays)])) as messages:
        next(messages)
    assert asked[0][17,].output_value == gpiod.line.Value.INACTIVE
    assert written == [{17: gpiod.line.Value.ACTIVE}, {17: gpiod.line.Value.INACTIVE}]


@pytest.mark.parametrize(
    ("zero", "at_span", "gas"), [(0.6, 2.6, 2), (0, 1, 2), (0, 4, 2), (0, 0, 2), (0, 0.5, 0.5)]
)
def test_an_implausible_calibration_is_refused(tmp_path, zero, at_span, gas):
    with pytest.raises(UserError, match=r"implausible|Use span gas from 1"):
        calibration.work_out(load_gateway(write_config(tmp_path)).channels["ch4"], zero, at_span, gas, 0)


def test_a_calibration_corrects_its_own_sensor_and_falls_due(tmp_path):
    channels = load_gateway(write_config(tmp_path)).channels
    found = calibration.work_out(channels["ch4"], 0.1, 1.7, 2, time=0)
    assert calibration.calibrated(channels["ch4"], {"ch4": found}).checked(1.3) == 1.5
    assert calibration.calibrated(channels["co"], {"co": found}).checked(1.3) == 1.3
    assert found.days_left(channels["ch4"], 15 * 86_400) == 0


@pytest.mark.parametrize(
    ("edits", "name", "applied"),
    [
        ({"node": "face"}, "ch4", True),
        ({'"port"': '"other"'}, "ch4", True),
        ({"ch4 = {": 'roof = { field = "ch4", quantity = "ch4",'}, "roof", True),
        ({"node": "face", '"port"': '"other"'}, "ch4", False),
    ],
)
def test_a_calibration_outlives_a_new_name_and_another_sensor_is_due(tmp_path, edits, name, applied):
    config = write_config(tmp_path)
    found = calibration.work_out(load_gateway(config).channels["ch4"], 0, 1.4, 2, time=0)
    (tmp_path / "state").mkdir()
    calibration.save(tmp_path / "state/calibration.json", {"ch4": found})
    before, text = load_setup(config, False), config.read_text("utf-8")
    for old, new in edits.items():
        text = text.replace(old, new)
    config.write_text(text, "utf-8")
    setup = load_setup(config, False)
    assert Monitor(setup.plan()).step(0, Readings({name: 1.2})).alarm == applied
    assert setup.overdue(0) == [name] * (not applied)
    assert ("the calibration of ch4 is removed" in [n.text for n in setup.events(before)]) or applied


def test_a_new_device_on_a_calibrated_ones_old_port_gets_no_correction(tmp_path):
    config = write_config(tmp_path)
    found = calibration.work_out(load_gateway(config).channels["ch4"], 0.1, 2.9, 2, time=0)
    calibration.save(tmp_path / "calibration.json", {"ch4": found})
    roof = 'roof = { device = "new", field = "ch4", quantity = "ch4", unit = "%vol", range = [0, 5] }'
    moved = config.read_text("utf-8").replace('"port"', '"other"')
    config.write_text(
        f'state_dir = "."\n{moved}{roof}\n[devices.new]\ndriver = "lines"\nport = "port"', "utf-8"
    )
    monitor = Monitor(load_setup(config, False).plan())
    channels = monitor.step(0, Readings({"ch4": 1.5, "roof": 1.8})).channels
    assert (channels["ch4"].value, channels["roof"].value) == (1.0, 1.8)


def test_an_alarm_that_a_lost_calibration_would_clear_waits_for_a_person(tmp_path):
    channels = load_gateway(write_config(tmp_path)).channels
    monitor = Monitor(Plan(list((channels | {"ch4": replace(channels["ch4"], gain=1.4)}).values())))
    energised(monitor, 0, ch4=1.2)
    monitor.step(1, Plan(list(channels.values())))
    energised(monitor, 1, ch4=1.2)
    assert monitor.step(1).alarm
    ack(monitor, 1)
    assert monitor.step(1).state == "warning"


@pytest.mark.parametrize(("gain", "raw"), [(0.7, 100), (1.4, 80)])
def test_raw_or_corrected_full_scale_is_over_range(tmp_path, gain, raw):
    channel = replace(load_gateway(write_config(tmp_path)).channels["ch4"], gain=gain)
    assert channel.checked(raw) == "over_range"
