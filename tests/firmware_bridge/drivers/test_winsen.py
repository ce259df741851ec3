import os
import random
import select

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from firmware_bridge.drivers.winsen import Conversation
from firmware_bridge.readings import Quality
from firmware_bridge.registry import driver_class
from firmware_bridge.simulated.winsen import QUESTION, RANGE_QUESTION
from tests.firmware_bridge.rig import connected, frame_of, simulator


def module(model, port="port", **keys):
    return msgspec.convert(
        {"driver": f"winsen-{model}", "port": port} | keys, driver_class(f"winsen-{model}")
    )


ZE03 = module("ze03")
ZE07 = module("ze07-co")
Z19 = module("mh-z19")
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
        assert [frame_of(message) for message in decoded(device, raw[:cut], raw[cut:])] == [frame]
    for bit in range(72):
        assert decoded(device, (int.from_bytes(raw) ^ 1 << bit).to_bytes(9)) == []


@pytest.mark.parametrize(
    ("device", "body", "frame"),
    [
        (OLD_ZE03, "86 00 D1 00 00 00 00", {"o2": 20.9}),
        (ZE03, "86 00 76 04 00 00 00", {"co": 118}),
        (ZE03, "86 80 00 04 00 00 00", {"co": Quality.SENSOR_FAULT}),
        (ZE03, "86 00 D1 05 00 00 00", {"o2": 20.9}),
        (ZE03, "86 08 2A 05 01 00 00", {"o2": Quality.INVALID}),
        (module("ze03", decimals=1), "86 00 19 2C 00 00 00", {"no2": 2.5}),
        (module("ze03", decimals=0), "86 00 19 2C 00 00 00", {"no2": 25}),
        (ZE07, "04 03 01 80 00 13 88", {"co": Quality.SENSOR_FAULT}),
        (ZE07, "04 03 01 07 D0 07 D0", {"co": Quality.OVER_RANGE}),
        (Z19, "86 00 00 00 00 00 00", {"co2": (Quality.SENSOR_FAULT, 0)}),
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
        (ZE03, "86 00 19 2C 00 00 00", "usually 1 for no2"),
        (module("ze03", decimals=1), "86 00 76 04 00 00 00", "gives 0 decimals"),
        (ZE03, "86 02 60 47 00 00 00", "gas 0x47"),
    ],
)
def test_a_ze03_never_guesses(device, body, trouble):
    [message] = decoded(device, framed(body))
    assert trouble in message.trouble
    assert set(frame_of(message).values()) == {Quality.OFFLINE}


def test_a_ze07_does_not_read_another_model():
    assert decoded(ZE07, framed("86 00 89 04 00 00 00"), framed("86 02 20 00 00 00 00")) == []


def test_the_methane_scale_must_be_stated():
    with pytest.raises(msgspec.ValidationError, match="scale"):
        module("mh-441d", unit="%vol")


def test_a_methane_scale_in_the_wrong_unit_is_refused():
    with pytest.raises(msgspec.ValidationError, match="far too low"):
        module("mh-441d", unit="%LEL", scale=0.05)


def readings(device, field, air, fitted=None, deaf_to=None):
    """Return what the driver makes of a simulated module, with one reading for each value of the air."""
    conversation = Conversation(device)
    found = []
    now = 0
    end = simulator(fitted or device, lambda: {field: air[len(found)]})
    while len(found) < len(air):
        request = conversation.request(now)
        now = now + 1
        reply = b"" if request == deaf_to else end.hear(request)
        found += [frame_of(message)[field] for message in conversation.hear(reply, now)]
    return found


@pytest.mark.parametrize("top", [1000, 2000, 3000, 5000, 10_000])
def test_an_mh_z19_that_tells_its_range_is_over_range_at_its_top(top):
    air = [600, 997, 997, top - 1, 20_000, 600]
    found = readings(Z19, "co2", air, fitted=module("mh-z19", full_scale=top))
    assert found[3:] == [Quality.OVER_RANGE, Quality.OVER_RANGE, 600]


def test_a_wide_mh_z19_may_rest_at_a_narrow_ones_top():
    air = [2000] * 20 + [5000] * 20
    assert readings(Z19, "co2", air) == air
    assert readings(module("mh-z19", full_scale=10_000), "co2", air, deaf_to=RANGE_QUESTION) == air


@pytest.mark.parametrize(
    ("device", "field", "top"),
    [(Z19, "co2", 1999), (Z19, "co2", 5000), (METHANE, "ch4", 5), (ZE03, "h2s", 100), (ZE03, "no2", 20)],
)
def test_a_module_that_stops_at_a_usual_top_is_over_range_and_one_that_passes_it_is_not(device, field, top):
    stopping = readings(device, field, [top] * 10 + [top // 2], deaf_to=RANGE_QUESTION)
    assert stopping == [top] * 5 + [Quality.OVER_RANGE] * 5 + [top // 2]
    passing = [top] * 5 + [top + 2] + [top] * 10
    assert readings(device, field, passing, deaf_to=RANGE_QUESTION) == passing


def test_a_ze07s_own_full_scale_holds_for_its_answers_too():
    frames = framed("04 03 01 07 CF 07 D0") + framed("86 07 CF 00 00 07 CF")  # 199.9 of 200 ppm
    assert [frame_of(message) for message in Conversation(ZE07).hear(frames, 0)] == [
        {"co": Quality.OVER_RANGE}
    ] * 2


def test_after_a_silence_an_mh_z19_is_set_up_and_asked_for_its_range_again():
    conversation = Conversation(Z19)
    end = simulator(Z19, lambda: {"co2": 1500})
    sent = []
    for now in [*range(8), *range(20, 28)]:
        sent.append(conversation.request(now))
        list(conversation.hear(end.hear(sent[-1]), now))
    assert [request for request in sent if request != QUESTION] == [Z19.setting, RANGE_QUESTION] * 2


def test_a_range_above_the_stated_full_scale_is_refused():
    assert "above 5000" in module("mh-z19", full_scale=5000).channel_mistake("co2", "ppm", 0, 10_000)


@given(st.sampled_from(MODULES), st.binary(min_size=2, max_size=2), st.integers(0, 7), st.integers(0, 4))
def test_any_number_is_one_that_the_module_can_measure(device, count, code, decimals):
    for message in decoded(device, framed(f"86 {count.hex()} {code:02x} {decimals:02x} 00 00")):
        for field, reading in frame_of(message).items():
            assert not isinstance(reading, float) or 0 <= reading <= device.fields()[field].top


@pytest.mark.parametrize("device", MODULES)
def test_noise_that_is_rich_in_headers_gives_nothing(device):
    noise = random.Random(0)
    assert not decoded(device, b"".join(b"\xff\x86" + noise.randbytes(30) for _ in range(3000)))


@pytest.mark.parametrize(
    ("model", "values"), [("ze03", {"co": 9}), ("ze07-co", {"co": 9}), ("mh-z19", {"co2": 900})]
)
def test_a_module_that_only_answers_is_read_and_is_sent_nothing_else(cable, model, values):
    device = module(model, str(cable.path), period_s=0.1)
    end = simulator(device, lambda: values)
    sent = []
    frames = []
    for message in connected(device):
        frames += [frame_of(message)] if message and frame_of(message) else []
        if select.select([cable.far], [], [], 0)[0]:
            sent.append(os.read(cable.far, 9))
            os.write(cable.far, end.hear(sent[-1]))
        if len(sent) == 5:
            break
    assert frames[-1] == values
    self_calibration_off = {bytes.fromhex("FF 01 79 00 00 00 00 00 86")} if model == "mh-z19" else set()
    assert set(sent) == {bytes.fromhex("FF 01 86 00 00 00 00 00 79")} | self_calibration_off
