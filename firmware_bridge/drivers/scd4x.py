"""Sensirion's SCD40 and SCD41 carbon dioxide sensors on I²C, which give a result every 5 s."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, ClassVar

from msgspec import Meta

from firmware_bridge.device import Attachment, Measurement, Message, Seconds
from firmware_bridge.drivers.sensirion import SensirionDevice
from firmware_bridge.i2c_device import Bus, when_answered
from firmware_bridge.protocols.sensirion import HUMIDITY, decode_words, encode_word, humidity, temperature
from firmware_bridge.readings import Field, Frame, Quality, within

START = b"\x21\xb1"
STOP = b"\x3f\x86"
IS_READY = b"\xe4\xb8"
READ = b"\xec\x05"
SET_SELF_CALIBRATION = b"\x24\x16"
GET_SELF_CALIBRATION = b"\x23\x13"
SET_PRESSURE = b"\xe0\x00"
READY_BITS = 0x07FF
STOP_S = 0.5
OVERDUE_S = 7
FIELDS = {"co2": Field("ppm", 40_000), "temperature": Field("°C", 60), "humidity": HUMIDITY}


def decode(data: bytes) -> Frame:
    words = decode_words(data, 3)
    if not words:
        return dict.fromkeys(FIELDS, Quality.CORRUPT)
    if words[0] == 0:  # the chip's mark for a sample that failed
        return dict.fromkeys(FIELDS, Quality.INVALID)
    return {
        "co2": within(float(words[0]), 0, FIELDS["co2"].top),
        "temperature": temperature(words[1], FIELDS["temperature"].top),
        "humidity": humidity(words[2]),
    }


class Scd4x(SensirionDevice, kw_only=True):
    addresses: ClassVar = (0x62,)

    address: int = 0x62
    stale_s: Annotated[float, Meta(ge=6, le=86_400)] = 15.0  # one result may be lost to a fresh set-up
    warmup_s: Seconds = 60.0
    pressure_hpa: Annotated[float, Meta(ge=700, le=1200)] = 1013

    def fields(self) -> dict[str, Field]:
        return FIELDS

    def measurements(self, bus: Bus, attachment: Attachment) -> Iterator[Message | None]:
        self._start(bus)
        result_at = time.monotonic()
        while True:
            status = self.ask(bus, IS_READY, 1)
            words = decode_words(status, 1)
            if words and words[0] & READY_BITS:
                data = self.ask(bus, READ, 3)
                result_at = time.monotonic()
                yield Measurement(decode(data), data)
            elif time.monotonic() - result_at > OVERDUE_S:
                # After a dip in its supply it still answers, but is idle with self-calibration on.
                raise OSError("it has stopped measuring")
            else:
                yield None if words else Measurement(dict.fromkeys(FIELDS, Quality.CORRUPT), status)

    def _start(self, bus: Bus) -> None:
        """Set the chip up, and start it. The settings stay in its RAM, since its EEPROM lasts only 2,000 writes."""
        with suppress(OSError):  # an idle chip may refuse; one left running takes no settings
            self.send(bus, STOP)
        time.sleep(STOP_S)
        when_answered(lambda: self.command(bus, SET_SELF_CALIBRATION + encode_word(0)))
        if decode_words(self.ask(bus, GET_SELF_CALIBRATION, 1), 1) != [0]:
            raise OSError("it did not confirm that self-calibration is off")
        self.command(bus, SET_PRESSURE + encode_word(round(self.pressure_hpa)))
        self.command(bus, START)
