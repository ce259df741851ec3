"""The Bosch BMP280 barometer on I²C, in forced mode."""

import struct
import time
from collections.abc import Iterator
from typing import ClassVar

from firmware_bridge.device import Attachment, Measurement, Message
from firmware_bridge.i2c_device import Bus, I2cDevice, when_answered, when_ready
from firmware_bridge.readings import Field, Frame, Quality, within

CALIBRATION = 0x88
IDENTITY = 0xD0
RESET = 0xE0
STATUS = 0xF3
CONTROL = 0xF4
DATA = 0xF7
BMP280 = b"\x58"
RESET_KEY = 0xB6
OVERSAMPLING = 0x54  # temperature twice, pressure 16 times
FORCED = 0x01
BUSY_BITS = 0x09
RESET_S = 0.005
CONVERSION_S = 0.05
NO_DATA = b"\x80\x00\x00" * 2  # which would decode to a believable 26 °C and 820 hPa
FIELDS = {"pressure": Field("hPa", 1100), "temperature": Field("°C", 85)}
CORRUPT: Frame = dict.fromkeys(FIELDS, Quality.CORRUPT)


def decode(calibration: bytes, data: bytes) -> Frame:
    """Decode the 24 bytes at CALIBRATION and the 6 at DATA. The short names are the data sheet's."""
    if data == NO_DATA or len(set(data)) == 1 or len(set(calibration)) == 1:
        return CORRUPT
    t1, t2, t3, p1, p2, p3, p4, p5, p6, p7, p8, p9 = struct.unpack("<HhhHhhhhhhhh", calibration)
    raw_pressure, raw_temperature = (int.from_bytes(part, "big") >> 4 for part in (data[:3], data[3:]))

    rise = raw_temperature / 2**17 - t1 / 2**13
    fine_temperature = 8 * rise * t2 + rise**2 * t3
    warmth = fine_temperature / 2 - 64_000
    offset = 2**16 * p4 + warmth * p5 / 2 + warmth**2 * p6 / 2**17
    sensitivity = p1 * (1 + (p2 * warmth + p3 * warmth**2 / 2**19) / 2**34)
    if sensitivity <= 0:
        return CORRUPT
    linear = 6250 * (2**20 - raw_pressure - offset / 4096) / sensitivity
    pascals = linear + (p9 * linear**2 / 2**31 + p8 * linear / 2**15 + p7) / 16

    temperature = within(round(fine_temperature / 5120, 2), -40, FIELDS["temperature"].top)
    pressure = within(round(pascals / 100, 2), 300, FIELDS["pressure"].top)
    # The pressure is corrected by the temperature, so it is no better than that.
    return {
        "pressure": Quality.INVALID if isinstance(temperature, Quality) else pressure,
        "temperature": temperature,
    }


class Bmp280(I2cDevice, kw_only=True):
    addresses: ClassVar = (0x76, 0x77)

    address: int = 0x76

    def fields(self) -> dict[str, Field]:
        return FIELDS

    def measurements(self, bus: Bus, attachment: Attachment) -> Iterator[Message]:
        # Before any write, since a DFRobot gas board may have this address.
        identity = self._read(bus, IDENTITY, 1)
        if identity != BMP280:
            raise OSError(f"its id is 0x{identity.hex()}, and a BMP280's is 0x{BMP280.hex()}")
        bus.write_i2c_block_data(self.address, RESET, [RESET_KEY])  # it may be left running, or filtering
        time.sleep(RESET_S)
        when_answered(lambda: self._wait(bus))
        while True:
            bus.write_i2c_block_data(self.address, CONTROL, [OVERSAMPLING | FORCED])
            time.sleep(CONVERSION_S)
            self._wait(bus)
            # The chip has no checksum. Reading twice shows noise, and CONTROL shows a reset or a stuck bus.
            result = self._result(bus)
            calibration, data, finished = result
            trusted = finished and result == self._result(bus)
            yield Measurement(decode(calibration, data) if trusted else CORRUPT, data)

    def _wait(self, bus: Bus) -> None:
        when_ready(lambda: self._read(bus, STATUS, 1)[0], lambda status: not status & BUSY_BITS)

    def _result(self, bus: Bus) -> tuple[bytes, bytes, bool]:
        calibration = self._read(bus, CALIBRATION, 24)
        data = self._read(bus, DATA, 6)
        status, control = self._read(bus, STATUS, 2)
        finished = not status & BUSY_BITS and control & ~FORCED == OVERSAMPLING
        return calibration, data, finished

    def _read(self, bus: Bus, register: int, length: int) -> bytes:
        return bytes(bus.read_i2c_block_data(self.address, register, length))
