"""Six simulated Modbus transmitters and a simulated relay unit, on one line with a real daemon."""

import os
import select
import threading
import time
from functools import partial

from edge.config.gateway import read_config
from firmware_bridge.simulated.modbus import SimulatedModbus
from tests.support import PATIENCE_S

RELAY_UNIT = 9
BAUD = 9600

UNIT = """
[devices.u{number}]
driver = "modbus"
port = "port"
baud = {baud}
unit_id = {number}
"""
TRANSMITTER = """
registers.ch4 = {{ address = 1, type = "uint16", scale = 0.01 }}

[channels.m{number}]
device = "u{number}"
field = "ch4"
quantity = "ch4"
unit = "%vol"
range = [0, 5]
"""
OUTPUTS = f"""
[outputs]
power = {{ device = "u{RELAY_UNIT}", relay = 0, role = "trip", channels = ["m6"] }}
"""


def _config_text():
    text = 'limits = "cn"\nplace = "face"\nhold_s = 0\n'
    for number in range(1, 7):
        text += UNIT.format(number=number, baud=BAUD) + TRANSMITTER.format(number=number)
    return text + UNIT.format(number=RELAY_UNIT, baud=BAUD) + OUTPUTS


class ModbusLine:
    """Unit 6 reads `methane`, and the trip follows it. The units in `silent` do not answer."""

    def __init__(self, folder, cable):
        self.config = folder / "gateway.toml"
        self.config.write_text(_config_text())
        self.methane = 0.25
        self.silent = {1, 2}
        self._cable = cable
        self._units = {
            device.unit_id: SimulatedModbus(device, partial(self._air_at, device.unit_id))
            for device in read_config(self.config).devices.values()
        }
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def close(self):
        self._done.set()
        self._thread.join()

    def wait_for_power(self, on):
        deadline = time.monotonic() + PATIENCE_S
        while self._units[RELAY_UNIT].coils.get(0) != on:
            assert time.monotonic() < deadline, f"the relay never became {on}"
            time.sleep(0.002)

    def _air_at(self, unit_id):
        return {"ch4": self.methane if unit_id == 6 else 0.25}

    def _serve(self):
        while not self._done.is_set():
            if select.select([self._cable.far], [], [], 0.05)[0]:
                request = os.read(self._cable.far, 256)
                time.sleep(len(request) * 11 / BAUD)  # a pseudo-terminal has no baud rate of its own
                reply = b"".join(
                    unit.hear(request) for number, unit in self._units.items() if number not in self.silent
                )
                time.sleep(0.01 + len(reply) * 11 / BAUD)
                os.write(self._cable.far, reply)
