from dataclasses import replace

import pytest

from edge import calibration
from edge.config.gateway import load_gateway
from edge.config.setup import load_setup
from edge.errors import UserError
from edge.monitor.inputs import Plan, Readings
from edge.monitor.monitor import Monitor
from tests.monitors import ack, step
from tests.support import write_config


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
    step(monitor, 0, ch4=1.2)
    monitor.step(1, Plan(list(channels.values())))
    step(monitor, 1, ch4=1.2)
    assert monitor.step(1).alarm
    ack(monitor, 1)
    assert monitor.step(1).state == "warning"


@pytest.mark.parametrize(("gain", "raw"), [(0.7, 100), (1.4, 80)])
def test_raw_or_corrected_full_scale_is_over_range(tmp_path, gain, raw):
    channel = replace(load_gateway(write_config(tmp_path)).channels["ch4"], gain=gain)
    assert channel.checked(raw) == "over_range"
