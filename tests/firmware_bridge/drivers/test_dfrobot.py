import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firmware_bridge import i2c_device
from firmware_bridge.drivers import dfrobot_i2c
from firmware_bridge.drivers.dfrobot import Conversation, Dfrobot
from firmware_bridge.protocols.dfrobot_frames import CORRUPT, FIELDS, READ, STOP_UPLOADS, decode, is_reply
from firmware_bridge.readings import Quality
from tests.firmware_bridge.rig import frame_of, on_bus, simulator

# DFRobot publishes no reading, so these follow the layout in its library.
OXYGEN = bytes.fromhex("ff 86 00d1 05 01 0000 a3")
MH_Z19_REPLY = bytes.fromhex("ff 86 0260 47 00 0000 d1")  # from Winsen's manual


def sealed(body):
    return b"\xff" + body + bytes([-sum(body) % 256])


def rounds(conversation, board, count):
    messages = []
    for _ in range(count):
        messages += conversation.hear(board.speak() + board.hear(conversation.request()))
    return messages


@pytest.fixture
def on_i2c(monkeypatch):
    monkeypatch.setattr(dfrobot_i2c, "REPLY_S", 0)
    chip = simulator(dfrobot_i2c.DfrobotI2c(driver="dfrobot-i2c", period_s=0), lambda: {"co": 12})
    return chip, on_bus(chip)


def test_the_makers_vectors():
    assert bytes.fromhex("ff 01 78 04 00 00 00 00 83") == STOP_UPLOADS
    assert bytes.fromhex("ff 01 86 00 00 00 00 00 79") == READ
    assert is_reply(bytes.fromhex("ff 78 01 00 00 00 00 00 87"))


@pytest.mark.parametrize(
    ("data", "frame"),
    [
        (OXYGEN.hex(), {"o2": 20.9}),
        ("ff 86 0076 04 00 0000 00", {"co": 118}),  # a checksum of zero
        ("ff 86 0000 04 00 0000 76", {"co": 0}),
        ("ff 86 007b 03 02 0000 fa", {"h2s": 1.23}),
        ("ff 88 000c 04 00 01f4 67", {"co": 12}),  # byte 7 left out of the checksum
        ("ff 88 000c 04 00 01f4 73", {"co": 12}),  # and counted
        ("ff 86 03e8 04 00 0000 8b", {"co": Quality.OVER_RANGE}),
        ("ff 86 000c 04 03 0000 67", dict.fromkeys(FIELDS, Quality.INVALID)),
        (MH_Z19_REPLY.hex(), dict.fromkeys(FIELDS, Quality.INVALID)),
        ("00" * 9, CORRUPT),
        ("ff" * 9, CORRUPT),
        (READ.hex(), CORRUPT),
        ("ff 78 01 00 00 00 00 00 87", CORRUPT),
    ],
)
def test_frames(data, frame):
    assert decode(bytes.fromhex(data)) == frame


def test_one_wrong_bit_never_changes_a_reading():
    for bit in range(72):
        assert decode((int.from_bytes(OXYGEN) ^ 1 << bit).to_bytes(9)) in (CORRUPT, {"o2": 20.9})


REPLIES = st.binary(max_size=12) | st.binary(min_size=6, max_size=6).map(lambda rest: sealed(b"\x86" + rest))


@given(REPLIES)
def test_the_decoder_takes_any_bytes(data):
    assert all(isinstance(v, Quality) or 0 <= v < FIELDS[gas].top for gas, v in decode(data).items())


@given(st.lists(REPLIES))
def test_no_reply_draws_a_calibration_command(replies):
    conversation = Conversation()
    for reply in replies:
        assert conversation.request() in (READ, STOP_UPLOADS)
        list(conversation.hear(reply))


def test_another_makers_module_is_only_asked_for_readings():
    conversation = Conversation()
    for _ in range(4):
        assert conversation.request() == READ
        list(conversation.hear(MH_Z19_REPLY))


@pytest.mark.parametrize("cut", range(1, 9))
def test_a_split_frame_is_read_once(cut):
    conversation = Conversation()
    messages = [*conversation.hear(OXYGEN[:cut]), *conversation.hear(OXYGEN[cut:])]
    assert [frame_of(message) for message in messages] == [{"o2": 20.9}]


def test_a_failed_checksum_on_the_serial_line_is_corrupt():
    assert [frame_of(message) for message in Conversation().hear(OXYGEN[:8] + b"\0")] == [CORRUPT]


def test_a_serial_board_that_uploads_again_has_rebooted():
    conversation = Conversation()
    board = simulator(Dfrobot(driver="dfrobot", port="port"), lambda: {"co": 12})
    assert not any(message.rebooted for message in rounds(conversation, board, 5))
    board.uploading = True
    assert sum(message.rebooted for message in rounds(conversation, board, 5)) == 1
    assert not board.uploading


def test_an_i2c_board_that_uploads_again_has_rebooted(on_i2c):
    chip, messages = on_i2c
    assert frame_of(next(messages)) == {"co": 12}
    chip.board.uploading = True
    assert next(messages).rebooted
    assert frame_of(next(messages)) == {"co": 12}


def test_a_slow_i2c_board_is_waited_for(on_i2c):
    chip, messages = on_i2c
    read = chip.read
    looks = itertools.count(1)
    chip.read = lambda length: bytes(length) if next(looks) % 5 else read(length)
    assert [frame_of(next(messages)) for _ in range(2)] == [{"co": 12}] * 2


def test_a_bus_stuck_at_zero_ends_as_offline(on_i2c, monkeypatch):
    monkeypatch.setattr(i2c_device, "READY_WITHIN_S", 0)
    chip, messages = on_i2c
    next(messages)
    chip.read = bytes
    assert [frame_of(next(messages)) for _ in range(2)] == [CORRUPT, {}]
    with pytest.raises(OSError, match="not a DFRobot"):
        next(messages)
