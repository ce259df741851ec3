from contextlib import nullcontext

import pytest

from edge.daemon import release
from edge.errors import UserError
from firmware_bridge import i2c_device
from firmware_bridge.drivers.pcf8574 import Pcf8574
from firmware_bridge.simulated.i2c_bus import SimulatedBus
from firmware_bridge.simulated.pcf8574 import SimulatedPcf8574
from tests.support import CHANNELS, write_config

OUTPUTS = """
[devices.chip]
driver = "pcf8574"
period_s = 0.01
[devices.absent]
driver = "modbus"
port = "absent"
[outputs]
power = { device = "absent", relay = 0, role = "trip" }
siren = { device = "chip", relay = 1, role = "sounder" }
beat = { device = "chip", relay = 3, role = "heartbeat" }
"""


def test_a_heartbeat_gets_no_edge_while_a_trip_is_not_released(tmp_path, monkeypatch):
    chip = SimulatedPcf8574(Pcf8574(driver="pcf8574"), dict)
    chip.pins = 0b11110101
    monkeypatch.setattr(i2c_device, "open_bus", lambda number: nullcontext(SimulatedBus(0x20, chip)))
    monkeypatch.setattr(release, "RELEASE_FOR_S", 0.5)
    with pytest.raises(UserError, match="relay 0 of absent may still be energised"):
        release.release_lines(write_config(tmp_path, rest=CHANNELS + OUTPUTS))
    assert chip.pins == 0b11110111
