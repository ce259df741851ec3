"""Six simulated Modbus transmitters and a simulated relay unit, on one line with a real daemon."""

import os
import select
import threading
import time

from edge.config.gateway import read_config
from firmware_bridge.simulated.modbus import SimulatedModbus
from tests.support import PATIENCE_S

RELAY_UNIT = 9
BAUD = 9600


class ModbusLine:
    def __init__(self, folder, cable):
        text = 'limits = "cn"\nplace = "face"\nhold_s = 0\n'
        for number in [*range(1, 7), RELAY_UNIT]:
            text += (
                f'[devices.u{number}]\ndriver = "modbus"\nport = "port"\nbaud = {BAUD}\nunit_id = {number}\n'
            )
            if number != RELAY_UNIT:
                text += 'registers.ch4 = { address = 1, type = "uint16", scale = 0.01 }\n'
                text += f'[channels.m{number}]\ndevice = "u{number}"\nfield = "ch4"\nquantity = "ch4"\n'
                text += 'unit = "%vol"\nrange = [0, 5]\n'
        text += f'[outputs]\npower = {{ device = "u{RELAY_UNIT}", relay = 0, role = "trip", channels = ["m6"] }}\n'
        self.config = folder / "gateway.toml"
        self.config.write_text(text)
        self.methane, self.silent, self._cable = 0.25, {1, 2}, cable
        self._units = {
            device.unit_id: SimulatedModbus(
                device, lambda n=device.unit_id: {"ch4": self.methane if n == 6 else 0.25}
            )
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
