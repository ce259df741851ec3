import pytest

from firmware_bridge import i2c_device
from firmware_bridge.drivers.ads1115 import Ads1115, Pin
from firmware_bridge.readings import Quality
from firmware_bridge.simulated.ads1115 import SimulatedAds1115
from tests.firmware_bridge.rig import connected, frame_of, on_bus, simulator

LOOP = Pin(pin=0, shunt_ohms=150, span=(0, 100))
CHIP = Ads1115(driver="ads1115", period_s=0, inputs={"h2s": LOOP, "volts": Pin(pin=3)})


def test_config_words_are_the_data_sheets():
    assert [Pin(pin=pin).config_word() for pin in range(4)] == [0xC383, 0xD383, 0xE383, 0xF383]


@pytest.mark.parametrize(
    ("counts", "reading"),
    [
        (0, Quality.SENSOR_FAULT),
        (-1, Quality.SENSOR_FAULT),
        (4320, Quality.SENSOR_FAULT),  # 3.6 mA
        (4440, Quality.UNDER_RANGE),
        (4560, -1.25),  # 3.8 mA
        (4800, 0),
        (0x3840, 50),
        (24000, 100),
        (24900, Quality.OVER_RANGE),
        (25200, Quality.OVER_RANGE),  # 21 mA
        (26400, Quality.OVER_RANGE),  # 22 mA
        (0x7FFF, Quality.SENSOR_FAULT),
    ],
)
def test_loop_bands(counts, reading):
    assert LOOP.decode(counts.to_bytes(2, "big", signed=True)) == reading


def test_a_voltage_with_a_live_zero_shows_a_broken_wire_and_a_warm_up():
    pin = Pin(pin=0, signal=(0.4, 2), span=(0, 5), warming=(0.3, 0.32))
    assert [pin.reading(volts) for volts in (0, 0.31, 1.2)] == [Quality.SENSOR_FAULT, Quality.WARMING, 2.5]


def test_a_transmitter_can_be_said_to_signal_faults_with_21_ma():
    assert Pin(pin=0, shunt_ohms=150, span=(0, 5), fault=(3.62, 20.9)).reading(3.15) == Quality.SENSOR_FAULT


def test_a_falling_signal_is_over_range_at_its_low_end():
    pin = Pin(pin=0, shunt_ohms=100, span=(5, 0))
    assert [pin.reading(volts) for volts in (0.37, 2.1)] == [Quality.OVER_RANGE, Quality.UNDER_RANGE]


class Slow(SimulatedAds1115):
    """It is busy for so many looks at its config. Till then it ignores a start, and keeps its last result."""

    def __init__(self, looks):
        super().__init__(CHIP, dict)
        self._looks = looks
        self._left = 0
        self._last = b""

    def pin_volts(self):
        return {0: 1.8, 3: 0.5}

    def write(self, data):
        if len(data) == 3 and self._left:
            data = bytes([data[0], data[1] & 0x7F, data[2]])
        elif len(data) == 3 and data[1] & 0x80:
            self.pointer = 0
            self._left = self._looks
            self._last = super().read(2)
        super().write(data)

    def read(self, length):
        data = super().read(length)
        if self._left and self.pointer == 1:
            self._left -= 1
            return bytes([data[0] & 0x7F, data[1]])
        return self._last if self._left else data


@pytest.mark.parametrize("left_converting", [False, True])
def test_a_slow_chip_is_waited_for(left_converting):
    chip = Slow(looks=10)
    if left_converting:
        chip.write(b"\x01\xf3\x83")  # another pin
    assert next(on_bus(chip)).frame == {
        "h2s": 50,
        "volts": 0.5,
    }


def test_a_conversion_that_never_ends_is_a_fault(monkeypatch):
    monkeypatch.setattr(i2c_device, "READY_WITHIN_S", 0)
    with pytest.raises(OSError, match="does not end"):
        assert not any(frame_of(m) for m in on_bus(Slow(10**6)))


def test_a_clipped_voltage_is_no_reading():
    assert Pin(pin=0).decode(b"\x7f\xff") == Quality.OVER_RANGE


def test_a_shunt_too_large_for_the_range_is_refused():
    with pytest.raises(ValueError, match="smaller shunt"):
        Pin(pin=0, shunt_ohms=250, span=(0, 1))


def test_a_chip_that_resets_in_mid_conversion_gives_no_reading():
    class Resetting(SimulatedAds1115):
        def read(self, length):
            if self.pointer == 0:
                self.reset()
            return super().read(length)

    message = next(on_bus(Resetting(CHIP, lambda: {"h2s": 50})))
    assert set(frame_of(message).values()) == {Quality.CORRUPT}


def test_one_glitch_is_counted_and_many_are_a_fault():
    refusals = [True] + [False] * 24 + [True] * 40
    messages = on_bus(simulator(CHIP, lambda: {"h2s": 50, "volts": 0.5}), lambda: not refusals.pop(0))
    assert [frame_of(next(messages)) for _ in range(3)] == [{}, {"h2s": 50, "volts": 0.5}, {}]
    with pytest.raises(OSError, match=r"0x48 does not answer \(\[Errno 121"):
        next(messages)


def test_an_absent_bus_is_named():
    with pytest.raises(OSError, match="/dev/i2c-977 is absent"):
        next(connected(Ads1115(driver="ads1115", bus=977, inputs={"h2s": LOOP})))
