import os
import random
import select

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firmware_bridge.device import driver_class
from firmware_bridge.readings import Quality
from tests.firmware_bridge.rig import connected


def module(model, port="port", **keys):
    return msgspec.convert({"driver": model, "port": port} | keys, driver_class(f"winsen-{model}"))


ZE03, ZE07, Z19 = module("ze03"), module("ze07-co"), module("mh-z19")
OLD_ZE03 = module("ze03", gas="o2", decimals=1)
METHANE = module("mh-441d", unit="%vol", scale=0.01)
MODULES = [ZE03, OLD_ZE03, ZE07, Z19, METHANE]


def framed(body):
    body = bytes.fromhex(body)
    return b"\xff" + body + bytes([-sum(body) % 256])


def decoded(device, *reads):
    finder = device.finder()
    return [device.decode(frame) for data in reads for frame in finder.feed(data)[0]]


@pytest.mark.parametrize(
    ("device", "vector", "frame"),
    [
        (Z19, "FF 86 02 20 00 00 00 00 58", {"co2": 544}),
        (Z19, "FF 86 02 60 47 00 00 00 D1", {"co2": 608}),
        (METHANE, "FF 86 02 60 47 00 00 00 D1", {"ch4": 6.08}),
        (module("mh-441d", unit="%LEL", scale=1), "FF 86 02 60 47 00 00 00 D1", {"ch4": Quality.OVER_RANGE}),
        (ZE07, "FF 04 03 01 00 25 13 88 38", {"co": 3.7}),
        (ZE07, "FF 86 00 20 00 00 00 20 3A", {"co": 3.2}),
        (ZE03, "FF 86 00 D1 05 01 00 00 A3", {"o2": 20.9}),
        (ZE03, "FF 86 00 89 04 00 00 00 ED", {"co": 137}),
    ],
)
def test_published_frames_split_at_each_byte_and_with_each_bit_flipped(device, vector, frame):
    raw = bytes.fromhex(vector)
    for cut in range(1, 9):
        assert [message.frame for message in decoded(device, raw[:cut], raw[cut:])] == [frame]
    for bit in range(72):
        assert decoded(device, (int.from_bytes(raw) ^ 1 << bit).to_bytes(9)) == []


@pytest.mark.parametrize(
    ("device", "body", "frame"),
    [
        (OLD_ZE03, "86 00 D1 00 00 00 00", {"o2": 20.9}),
        (ZE03, "86 00 76 04 00 00 00", {"co": 118}),
        (ZE03, "86 80 00 04 00 00 00", {"co": Quality.SENSOR_FAULT}),
        (ZE03, "86 00 D1 05 00 00 00", {"o2": Quality.INVALID}),
        (ZE07, "04 03 01 80 00 13 88", {"co": Quality.SENSOR_FAULT}),
        (ZE07, "04 03 01 07 D0 07 D0", {"co": Quality.OVER_RANGE}),
        (Z19, "86 00 00 00 00 00 00", {"co2": Quality.SENSOR_FAULT}),
        (Z19, "86 01 9A 47 00 3A 98", {"co2": Quality.WARMING}),
        (Z19, "86 27 11 47 00 00 00", {"co2": Quality.OVER_RANGE}),
        (METHANE, "86 FF FF 00 00 00 00", {"ch4": Quality.SENSOR_FAULT}),
    ],
)
def test_constructed_frames(device, body, frame):
    assert decoded(device, framed(body))[0].frame == frame


@pytest.mark.parametrize(
    ("device", "body", "trouble"),
    [
        (ZE03, "86 00 D1 00 00 00 00", "set `gas` and `decimals`"),
        (module("ze03", gas="co"), "86 00 D1 00 00 00 00", "set `gas` and `decimals`"),
        (OLD_ZE03, "86 00 D1 04 01 00 00", "measures co"),
        (OLD_ZE03, "86 00 D1 05 02 00 00", "gives 2 decimals"),
        (ZE03, "86 02 60 47 00 00 00", "gas 0x47"),
    ],
)
def test_a_ze03_never_guesses(device, body, trouble):
    [message] = decoded(device, framed(body))
    assert trouble in message.trouble
    assert set(message.frame.values()) == {Quality.OFFLINE}


def test_a_ze07_does_not_read_another_model():
    assert decoded(ZE07, framed("86 00 89 04 00 00 00"), framed("86 02 20 00 00 00 00")) == []


def test_the_methane_scale_must_be_stated():
    with pytest.raises(msgspec.ValidationError, match="scale"):
        module("mh-441d", unit="%vol")


@given(st.sampled_from(MODULES), st.binary(min_size=2, max_size=2), st.integers(0, 7), st.integers(0, 4))
def test_any_number_is_one_that_the_module_can_measure(device, count, code, decimals):
    for message in decoded(device, framed(f"86 {count.hex()} {code:02x} {decimals:02x} 00 00")):
        for field, reading in message.frame.items():
            assert isinstance(reading, Quality) or 0 <= reading <= device.fields()[field].top


@pytest.mark.parametrize("device", MODULES)
def test_noise_that_is_rich_in_headers_gives_nothing(device):
    noise = random.Random(0)
    assert not decoded(device, b"".join(b"\xff\x86" + noise.randbytes(30) for _ in range(3000)))


@pytest.mark.parametrize(
    ("model", "values"), [("ze03", {"co": 9}), ("ze07-co", {"co": 9}), ("mh-z19", {"co2": 900})]
)
def test_a_module_that_only_answers_is_read_and_is_sent_nothing_else(cable, model, values):
    device = module(model, str(cable.path), period_s=0.1)
    end, sent, frames = device.far_end(lambda: values), [], []
    for message in connected(device):
        frames += [message.frame] if message and message.frame else []
        if select.select([cable.far], [], [], 0)[0]:
            sent.append(os.read(cable.far, 9))
            os.write(cable.far, end.hear(sent[-1]))
        if len(sent) == 5:
            break
    assert frames[-1] == values
    self_calibration_off = {bytes.fromhex("FF 01 79 00 00 00 00 00 86")} if model == "mh-z19" else set()
    assert set(sent) == {bytes.fromhex("FF 01 86 00 00 00 00 00 79")} | self_calibration_off
