"""Sensirion's SHT30, SHT31 and SHT35 on I²C, in single-shot mode."""

from collections.abc import Iterator
from typing import ClassVar

from firmware_bridge.device import Attachment, Measurement, Message
from firmware_bridge.drivers.sensirion import SensirionDevice
from firmware_bridge.i2c_device import Bus, when_answered
from firmware_bridge.protocols.sensirion import HUMIDITY, decode_words, humidity, temperature
from firmware_bridge.readings import Field, Frame, Quality

STOP_PERIODIC = b"\x30\x93"
RESET = b"\x30\xa2"
STATUS = b"\xf3\x2d"
MEASURE = b"\x24\x00"
MEASURE_S = 0.016
HEATER_ON = 1 << 13
FIELDS = {"temperature": Field("°C", 125), "humidity": HUMIDITY}


def decode(data: bytes) -> Frame:
    words = decode_words(data, 2)
    if not words:
        return dict.fromkeys(FIELDS, Quality.CORRUPT)
    return {"temperature": temperature(words[0], FIELDS["temperature"].top), "humidity": humidity(words[1])}


class Sht3x(SensirionDevice, kw_only=True):
    addresses: ClassVar = (0x44, 0x45)

    address: int = 0x44

    def fields(self) -> dict[str, Field]:
        return FIELDS

    def measurements(self, bus: Bus, attachment: Attachment) -> Iterator[Message]:
        # Another program may have left it measuring, or heating.
        self.command(bus, STOP_PERIODIC)
        when_answered(lambda: self.command(bus, RESET))
        # An SHT4x has the same address and no status, and would take MEASURE for a heater command.
        status = decode_words(when_answered(lambda: self.ask(bus, STATUS, 1)), 1)
        if not status or status[0] & HEATER_ON:
            raise OSError("its status is not that of a freshly reset SHT3x")
        while True:
            data = self.ask(bus, MEASURE, 2, MEASURE_S)
            yield Measurement(decode(data), data)
