import random

from hypothesis import given
from hypothesis import strategies as st

from firmware_bridge.protocols.ff_frames import FrameFinder, command, has_checksum

FRAME = bytes.fromhex("FF 86 02 20 00 00 00 00 58")
HOLDS_FF = bytes.fromhex("FF 86 01 FF 00 00 00 00 7A")


def finder():
    return FrameFinder(lambda frame: frame[1] == 0x86 and has_checksum(frame))


def test_commands_match_the_manuals():
    assert command(0x86) == bytes.fromhex("FF 01 86 00 00 00 00 00 79")
    assert command(0x78, 4) == bytes.fromhex("FF 01 78 04 00 00 00 00 83")


def test_the_tail_of_a_frame_does_not_hide_the_next():
    assert finder().feed(HOLDS_FF[2:] + HOLDS_FF + FRAME) == ([HOLDS_FF, FRAME], HOLDS_FF[2:])


def test_a_cut_frame_is_not_completed_after_a_silence():
    frames = finder()
    assert [frames.feed(data)[0] for data in (FRAME[:4], b"", FRAME[4:], FRAME)] == [[], [], [], [FRAME]]


def test_a_lone_frame_amid_noise_is_not_believed():
    noise = random.Random(0).randbytes(500)
    frames = finder()
    assert frames.feed((noise + FRAME) * 20)[0] == []
    assert frames.feed(FRAME)[0] == [FRAME]


@given(st.lists(st.binary(min_size=1, max_size=12) | st.sampled_from([FRAME, HOLDS_FF, b"\xff\x86"])))
def test_frames_do_not_depend_on_where_the_reads_fall(pieces):
    stream = b"".join(pieces) + FRAME * 3
    bytewise = finder()
    frames, discarded = finder().feed(stream)
    assert [frame for byte in stream for frame in bytewise.feed(bytes([byte]))[0]] == frames
    assert frames[-1] == FRAME
    assert 9 * len(frames) + len(discarded) == len(stream)
