import pytest
from hypothesis import given
from hypothesis import strategies as st

from firmware_bridge.protocols.modbus_map import FORMATS, Register, Status, read_groups
from firmware_bridge.readings import Quality


def register(type, address=0, **keys):
    return Register(address=address, type=type, **keys)


@pytest.mark.parametrize(
    ("described", "words", "reading"),
    [
        (register("float32", order="CDAB"), [0xD47A, 0x43E8], 465.66),  # Vaisala's example
        (register("float32", order="ABCD"), [0xD47A, 0x43E8], Quality.CORRUPT),
        (register("float32", order="CDAB"), [0x3FA0, 0], Quality.CORRUPT),
        (register("float32", order="DCBA"), [0, 0xA03F], 1.25),
        (register("float32", order="BADC"), [0xC07F, 0], Quality.INVALID),
        (register("int16"), [0xFFEC], -20),
        (register("uint16", scale=0.01), [0xFFFE], Quality.OVER_RANGE),
        (register("uint16", scale=0.1, offset=-40), [0x0079], -27.9),
        (register("int32", order="ABCD"), [1, 0], 65536),
        (register("int16", warming_values=[-1]), [0xFFFF], Quality.WARMING),
    ],
)
def test_decoding(described, words, reading):
    assert described.decode(words) == reading


@given(st.sampled_from(list(FORMATS)), st.lists(st.integers(0, 0xFFFF), min_size=2, max_size=2))
def test_any_words_give_a_finite_number_or_a_quality(type, words):
    described = register(type, order="CDAB" if "32" in type else None)
    reading = described.decode(words[: described.size()])
    assert isinstance(reading, Quality) or abs(reading) < 2**32


def test_neighbours_are_one_request_and_a_status_speaks_for_its_fields():
    registers = {"a": register("uint16", 5), "b": register("uint16", 6), "c": register("uint16", 9)}
    near, far = read_groups(registers, [Status(address=0, warming_bits=[3], ok_values=[0], fields=["b"])])
    assert (near.blocks(), far.blocks()) == ([(3, 5, 2), (3, 0, 1)], [(3, 9, 1)])
    for word, quality in ((8, Quality.WARMING), (1, Quality.SENSOR_FAULT)):
        assert near.decode({(3, 0): word, (3, 5): 7, (3, 6): 0}) == {"a": 7, "b": quality}
