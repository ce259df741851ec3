import itertools
from types import SimpleNamespace

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firmware_bridge.drivers import bmp280, fs3000, scd4x, sht3x, sht4x
from firmware_bridge.protocols.sensirion import encode_word
from firmware_bridge.readings import Quality
from firmware_bridge.registry import driver_class
from firmware_bridge.simulated import scd4x as simulated_scd4x
from firmware_bridge.simulated.bmp280 import SimulatedBmp280
from firmware_bridge.simulated.i2c_bus import no_acknowledge
from firmware_bridge.simulated.sht3x import SimulatedSht3x
from firmware_bridge.simulated.sht4x import SimulatedSht4x
from tests.firmware_bridge.rig import frame_of, on_bus, simulator

# From the data sheets. Sensirion misprints the first CRC, 33, as 7B.
SCD4X_REPLY = bytes.fromhex("01f433 6667a2 5eb93c")
BMP280_CALIBRATION = bytes.fromhex("706b 4367 18fc 7d8e 43d6 d00b 270b 8c00 f9ff 8c3c f8c6 7017")
BMP280_DATA = bytes.fromhex("655ac0 7eed00")
FS3000_REPLY = bytes.fromhex("cc 0199 0199")
SENSIRION = [(sht3x, SCD4X_REPLY[3:]), (sht4x, SCD4X_REPLY[3:]), (scd4x, SCD4X_REPLY)]


def words(*values):
    return b"".join(map(encode_word, values))


def fs3000_reply(count):
    body = count.to_bytes(2, "big") + bytes(2)
    return bytes([-sum(body) % 256]) + body


def device(driver, **keys):
    return msgspec.convert({"driver": driver, "period_s": 0} | keys, driver_class(driver))


def frames(chip):
    return (frame_of(message) for message in on_bus(chip) if message)


def slow_scd4x(interval_s=5, **keys):
    chip = simulator(device("scd4x", **keys), lambda: {"co2": 900})
    chip.interval_s = interval_s
    return chip


def record_writes(chip):
    written = []
    write = chip.write
    chip.write = lambda data: written.append(data.hex()) or write(data)
    return written


def qualities_or_in_range(frame, fields):
    assert frame.keys() == fields.keys()
    return all(isinstance(value, Quality) or -40 <= value < fields[name].top for name, value in frame.items())


@pytest.fixture
def clock(monkeypatch):
    """For the SCD4x and its driver: time passes only in their sleeps, and 0.05 s at each look at the clock."""
    clock = SimpleNamespace(now=0.0)
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    clock.monotonic = lambda: clock.sleep(0.05) or clock.now
    monkeypatch.setattr(scd4x, "time", clock)
    monkeypatch.setattr(simulated_scd4x, "time", clock)
    return clock


def test_sensirions_vectors():
    assert words(0xBEEF, 1).hex() == "beef920001b0"
    assert scd4x.decode(SCD4X_REPLY) == {"co2": 500, "temperature": 25, "humidity": 37}
    assert sht3x.decode(SCD4X_REPLY[3:]) == {"temperature": 25, "humidity": 37}
    assert sht4x.decode(SCD4X_REPLY[3:]) == {"temperature": 25, "humidity": 40.25}


@pytest.mark.parametrize(("driver", "reply"), SENSIRION)
def test_one_wrong_bit_or_a_cut_spoils_a_whole_sensirion_reply(driver, reply):
    flipped = [(int.from_bytes(reply) ^ 1 << bit).to_bytes(len(reply)) for bit in range(8 * len(reply))]
    for data in flipped + [reply[:length] for length in range(len(reply))]:
        assert set(driver.decode(data).values()) == {Quality.CORRUPT}


@pytest.mark.parametrize("driver", [sht3x, sht4x])
def test_a_clipped_temperature_is_no_number_and_saturated_air_is_one(driver):
    assert driver.decode(words(0xFFFF, 0xFFFF)) == {"temperature": Quality.OVER_RANGE, "humidity": 100}
    assert driver.decode(words(0, 0)) == {"temperature": Quality.UNDER_RANGE, "humidity": 0}


@pytest.mark.parametrize("driver", ["sht3x", "sht4x", "scd4x"])
def test_a_slow_sensirion_chip_is_waited_for(clock, driver):
    chip = simulator(device(driver))
    read = chip.read
    write = chip.write
    busy = []

    def when_idle(transfer, argument):
        if busy:
            raise busy.pop()
        return transfer(argument)

    def slow_write(data):
        when_idle(write, data)
        if data.hex() in ("3093", "30a2", "2400", "fd", "3f86", "ec05"):  # stops, a reset and results
            busy.extend(no_acknowledge() for _ in range(4))

    chip.read = lambda length: when_idle(read, length)
    chip.write = slow_write
    assert next(frames(chip))["temperature"] == 21.5


@pytest.mark.parametrize(("ppm", "quality"), [(0, Quality.INVALID), (40_000, Quality.OVER_RANGE)])
def test_the_ends_of_the_co2_scale_are_no_number(ppm, quality):
    assert scd4x.decode(words(ppm, 0x6667, 0x5EB9))["co2"] == quality


@pytest.mark.parametrize("driver", [sht3x, sht4x, scd4x])
@given(st.binary(max_size=12) | st.lists(st.integers(0, 0xFFFF), max_size=4).map(lambda some: words(*some)))
def test_sensirion_decoders_take_any_bytes(driver, data):
    assert qualities_or_in_range(driver.decode(data), driver.FIELDS)


def test_an_sht3x_left_heating_is_reset():
    chip = simulator(device("sht3x"))
    chip.heating = chip.periodic = True
    assert next(frames(chip)) == {"temperature": 21.5, "humidity": 60}
    assert not chip.heating


@pytest.mark.parametrize(("driver", "kind"), [("sht3x", SimulatedSht4x), ("sht4x", SimulatedSht3x)])
def test_the_other_sht_gives_no_reading(driver, kind):
    chip = kind(device(driver), dict)
    written = record_writes(chip)
    with pytest.raises(OSError, match="0x44 does not answer"):
        assert not any(frames(chip))
    assert "2400" not in written


def test_an_scd4x_left_running_loses_its_self_calibration_and_keeps_its_eeprom(clock):
    chip = slow_scd4x(pressure_hpa=1080)
    chip.measuring = True
    written = record_writes(chip)
    assert next(frames(chip))["co2"] == 900
    assert (chip.self_calibration, chip.pressure_hpa) == (0, 1080)
    assert {command[:4] for command in written} == {"3f86", "2416", "2313", "e000", "21b1", "e4b8", "ec05"}


def test_an_scd4x_that_silently_reset_is_set_up_again(clock):
    chip = slow_scd4x()
    heard = frames(chip)
    assert all(next(heard) for _ in range(3))
    chip.reset()
    assert next(heard) == {}
    assert (next(heard)["co2"], chip.self_calibration) == (900, 0)


def test_an_scd4x_that_never_has_a_result_is_a_fault(clock):
    with pytest.raises(OSError, match="stopped measuring"):
        assert not any(frames(slow_scd4x(interval_s=1e6)))


def test_boschs_vector():
    assert bmp280.decode(BMP280_CALIBRATION, BMP280_DATA) == {"pressure": 1006.53, "temperature": 25.08}


@pytest.mark.parametrize(
    ("data", "pressure"),
    [
        ("800000 800000", Quality.CORRUPT),
        ("000000 000000", Quality.CORRUPT),
        ("ffffff ffffff", Quality.CORRUPT),
        ("500000 7eed00", Quality.OVER_RANGE),
        ("d00000 7eed00", Quality.UNDER_RANGE),
        ("655ac0 f00000", Quality.INVALID),
        ("655ac0 800000", pytest.approx(1008.7, abs=0.5)),  # one reset value alone is a real 26.5 °C
    ],
)
def test_bmp280_edges(data, pressure):
    assert bmp280.decode(BMP280_CALIBRATION, bytes.fromhex(data))["pressure"] == pressure


@given(st.just(BMP280_CALIBRATION) | st.binary(min_size=24, max_size=24), st.binary(min_size=6, max_size=6))
def test_the_bmp280_decoder_takes_any_bytes(calibration, data):
    assert qualities_or_in_range(bmp280.decode(calibration, data), bmp280.FIELDS)


@pytest.mark.parametrize("mishap", ["reset", "noise"])
def test_a_bmp280_mishap_spoils_one_reading(mishap):
    class Unlucky(SimulatedBmp280):
        def read(self, length):
            data = super().read(length)
            if self.pointer == bmp280.DATA and mishaps:
                if mishaps.pop() == "reset":
                    self.reset()
                else:
                    return bytes([data[0] ^ 8]) + data[1:]
            return data

    mishaps = [mishap]
    heard = frames(Unlucky(device("bmp280"), dict))
    assert [next(heard)["pressure"] for _ in range(2)] == [Quality.CORRUPT, 1013]


def test_a_slow_bmp280_is_waited_for():
    class Slow(SimulatedBmp280):
        def write(self, data):
            super().write(data)
            if len(data) == 2:
                self.looks = itertools.count()

        def read(self, length):
            if self.pointer == bmp280.STATUS:
                self.registers[bmp280.STATUS] = 0x08 * (next(self.looks) < 5)
            return super().read(length)

    assert next(frames(Slow(device("bmp280"), dict)))["pressure"] == 1013


def test_another_chip_at_the_bmp280s_address_is_not_written_to():
    chip = simulator(device("bmp280"))
    written = record_writes(chip)
    chip.registers[0xD0] = 0x60
    with pytest.raises(OSError, match="its id is 0x60"):
        assert not any(frames(chip))
    assert set(written) == {"d0"}


@pytest.mark.parametrize(
    ("reply", "slow", "fast"),
    [
        (FS3000_REPLY, 0, 0),
        (bytes.fromhex("66 0199 0000"), 0, 0),
        (fs3000_reply(380), 0, 0),
        (fs3000_reply(573), 0, 0),  # still air, and the chip's tolerance
        (fs3000_reply(600), 0.404, 0),
        (fs3000_reply(915), 1.07, 1.275),
        (fs3000_reply(0xF000 | 915), 1.07, 1.275),
        (fs3000_reply(3563), 6.961, 13),
        (fs3000_reply(3686), Quality.OVER_RANGE, Quality.OVER_RANGE),
        (fs3000_reply(100), Quality.SENSOR_FAULT, Quality.SENSOR_FAULT),
        (bytes(5), Quality.CORRUPT, Quality.CORRUPT),
        (bytes.fromhex("cc 0599 0199"), Quality.CORRUPT, Quality.CORRUPT),
    ],
)
def test_fs3000_curves(reply, slow, fast):
    assert [fs3000.decode(reply, variant) for variant in (1005, 1015)] == [slow, fast]


@given(st.binary(max_size=7) | st.integers(0, 0xFFFF).map(fs3000_reply), st.sampled_from([1005, 1015]))
def test_the_fs3000_decoder_takes_any_bytes(data, variant):
    reading = fs3000.decode(data, variant)
    assert isinstance(reading, Quality) or 0 <= reading < fs3000.SPEEDS[variant][-1]


def test_one_lucky_fs3000_reply_is_not_airflow():
    chip = simulator(device("fs3000", variant=1005))
    replies = [b"noise", fs3000_reply(2066), fs3000_reply(2066), b"noise"]
    chip.read = lambda length: replies.pop(0)
    heard = frames(chip)
    assert [next(heard)["air_speed"] for _ in range(2)] == [Quality.CORRUPT] * 2


def test_the_fs3000s_variant_must_be_stated():
    with pytest.raises(msgspec.ValidationError, match="variant"):
        device("fs3000")
