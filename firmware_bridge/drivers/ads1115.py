"""The TI ADS1115 converter on I²C (datasheet SBAS444), in single-shot mode."""

import time
from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from firmware_bridge.device import Attachment, Measurement, Message
from firmware_bridge.i2c_device import Bus, I2cDevice, when_ready
from firmware_bridge.protocols.analog import AnalogInput
from firmware_bridge.readings import Field, Frame, Quality, Reading

CONVERSION = 0x00
CONFIG = 0x01
START = 0x8000  # reads back as 1 once the chip is idle again
SINGLE_SHOT_128_SPS = 0x0183  # and the comparator off
RANGES_V = (6.144, 4.096, 2.048, 1.024, 0.512, 0.256)
CONVERSION_S = 0.009  # by the data sheet: 1/128 s, 10 % tolerance and the wake-up
CLIPPED = {0x7FFF: Quality.OVER_RANGE, -0x8000: Quality.UNDER_RANGE}


class Pin(AnalogInput, kw_only=True):
    """The config keys of one input."""

    pin: Literal[0, 1, 2, 3]
    range_v: float = 4.096

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.range_v not in RANGES_V:
            raise ValueError(f"`range_v` must be one of {', '.join(map(str, RANGES_V))}")
        needed = self.signal[1] * self.volts_per_signal if self.signal else 0
        if needed > self.range_v:
            raise ValueError(f"full scale is {needed:g} V; use a smaller shunt or a larger `range_v`")

    def config_word(self) -> int:
        """Return the value of CONFIG that starts a conversion of this pin."""
        return START | (4 + self.pin) << 12 | RANGES_V.index(self.range_v) << 9 | SINGLE_SHOT_128_SPS

    def decode(self, data: bytes) -> Reading:
        """Return the reading for the two bytes at CONVERSION."""
        code = int.from_bytes(data, "big", signed=True)
        reading = self.reading(code * self.range_v / 32768)
        return reading if isinstance(reading, Quality) else CLIPPED.get(code, reading)


class Ads1115(I2cDevice, kw_only=True):
    addresses: ClassVar = range(0x48, 0x4C)

    address: int = 0x48
    inputs: Annotated[dict[str, Pin], Meta(min_length=1)]

    def __post_init__(self) -> None:
        super().__post_init__()
        self.inputs = {field.lower(): pin for field, pin in self.inputs.items()}
        if len({pin.pin for pin in self.inputs.values()}) < len(self.inputs):
            raise ValueError("two inputs name the same pin; give each its own")

    def fields(self) -> dict[str, Field]:
        return {
            name: Field(None, max(pin.span)) if pin.span else Field("V", pin.range_v)
            for name, pin in self.inputs.items()
        }

    def measurements(self, bus: Bus, attachment: Attachment) -> Iterator[Message]:
        while True:
            frame: Frame = {}
            raw = b""
            for field, pin in self.inputs.items():
                frame[field], data = self._convert(bus, pin)
                raw += data
            yield Measurement(frame, raw)

    def _convert(self, bus: Bus, pin: Pin) -> tuple[Reading, bytes]:
        config = pin.config_word()
        # A busy chip ignores a start, and would then give the last pin's result for this one.
        if not self._config(bus) & START and self._settle(bus, config) != config:
            return Quality.CORRUPT, b""
        before = self._settle(bus, config)
        data = bytes(bus.read_i2c_block_data(self.address, CONVERSION, 2))
        # The chip has no checksum. Its config shows a reset or a stuck bus.
        if before == self._config(bus) == config:
            return pin.decode(data), data
        return Quality.CORRUPT, data

    def _settle(self, bus: Bus, config: int) -> int:
        """Write the config, and return it as it reads once the chip is idle or has lost it."""
        bus.write_i2c_block_data(self.address, CONFIG, list(config.to_bytes(2, "big")))
        time.sleep(CONVERSION_S)
        busy = config & ~START
        found = when_ready(lambda: self._config(bus), lambda word: word != busy)
        if found == busy:
            raise OSError("its conversion does not end")
        return found

    def _config(self, bus: Bus) -> int:
        return int.from_bytes(bus.read_i2c_block_data(self.address, CONFIG, 2), "big")
