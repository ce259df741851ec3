import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firmware_bridge.protocols.node_frames import NodeFrameFinder
from firmware_bridge.protocols.node_sequence import Fresh, NodeSequence, Stamp
from firmware_bridge.readings import Quality
from firmware_bridge.simulated.node import node_frame

FRAME = node_frame(1, 7, 2, [(1, 0.7), (2, 0)])
REBOOT = Fresh(rebooted=True)


def found(*reads):
    finder = NodeFrameFinder()
    return [frame for data in reads for frame in finder.feed(data)[0]]


def test_a_frame_split_at_each_byte_and_with_each_bit_flipped():
    for cut in range(1, len(FRAME)):
        assert found(FRAME[:cut], FRAME[cut:]) == [(1, 7, 2, [0.7, Quality.WARMING], FRAME)]
    for bit in range(8 * len(FRAME)):
        damaged = (int.from_bytes(FRAME) ^ 1 << bit).to_bytes(len(FRAME))
        assert [frame.raw for frame in found(damaged, FRAME)] == [FRAME]


def test_only_a_good_finite_value_is_a_number():
    [frame] = found(node_frame(1, 0, 0, [(1, math.nan), (1, math.inf), *((s, 0) for s in (0, 3, 4, 5, 99))]))
    assert (
        frame.readings == "invalid invalid missing sensor_fault under_range over_range sensor_fault".split()
    )


@given(st.lists(st.binary(min_size=1) | st.integers(1, len(FRAME)).map(lambda end: FRAME[:end])))
def test_every_whole_frame_is_found_amid_noise_and_no_other(pieces):
    stream = b"".join(pieces) + FRAME
    assert [frame.raw for frame in found(stream)] == [FRAME] * stream.count(FRAME)
    assert found(*(bytes([byte]) for byte in stream)) == found(stream)


@pytest.mark.parametrize(
    ("stamps", "verdicts"),
    [
        ([(1, 5), (1, 6), (1, 9)], [Fresh(), Fresh(2)]),
        ([(1, 2**32 - 2), (1, 2**32 - 1), (1, 1)], [Fresh(), Fresh(1)]),
        ([(1, 5), (1, 7), (1, 6), (1, 7), (1, 8)], [Fresh(1), None, None, Fresh()]),
        ([(1, 5), (2, 0), (1, 6), (2, 1)], [REBOOT, None, Fresh()]),
        ([(1, 5), (1, 6)] * 20, [Fresh()] + [None] * 38),
        ([(1, 900), *((1, n) for n in range(7))], [None] * 5 + [REBOOT, Fresh()]),
    ],
    ids=["gap", "wrap", "late", "reboot", "replayed", "spare board"],
)
def test_which_frames_are_fresh(stamps, verdicts):
    sequence = NodeSequence(stale_s=5)
    assert [sequence.accept(Stamp(*stamp), now) for now, stamp in enumerate(stamps)] == [None, *verdicts]
