"""Sensirion's SHT40, SHT41 and SHT45 on I²C. They keep no settings, so there is nothing to set up."""

from collections.abc import Iterator
from typing import ClassVar

from firmware_bridge.device import Attachment, Measurement, Message
from firmware_bridge.drivers.sensirion import SensirionDevice
from firmware_bridge.i2c_device import Bus
from firmware_bridge.protocols.sensirion import HUMIDITY, decode_words, humidity, temperature
from firmware_bridge.readings import Field, Frame, Quality

MEASURE = b"\xfd"
MEASURE_S = 0.01
FIELDS = {"temperature": Field("°C", 125), "humidity": HUMIDITY}


def decode(data: bytes) -> Frame:
    words = decode_words(data, 2)
    if not words:
        return dict.fromkeys(FIELDS, Quality.CORRUPT)
    return {
        "temperature": temperature(words[0], FIELDS["temperature"].top),
        "humidity": humidity(words[1], offset=-6, span=125),
    }


class Sht4x(SensirionDevice, kw_only=True):
    addresses: ClassVar = (0x44, 0x45, 0x46)

    address: int = 0x44

    def fields(self) -> dict[str, Field]:
        return FIELDS

    def measurements(self, bus: Bus, attachment: Attachment) -> Iterator[Message]:
        while True:
            data = self.ask(bus, MEASURE, 2, MEASURE_S)
            yield Measurement(decode(data), data)
