"""A line whose layout is known reads just as the whole grammar reads it."""

import random
import re
from unittest.mock import patch

import pytest

from firmware_bridge.protocols.text_layouts import MOST_LAYOUTS, LineReader
from firmware_bridge.readings import Quality
from tests.firmware_bridge.protocols.test_text_lines import UNITS, damaged

PLAIN = [
    b"ch4=1.8,co=-3,o2=20",
    b'{"ch4":1.8, "co": 3,"air":{"temp":2}}',
    "CH4: 0.25 %  CO: 2 ppm | Wind Speed: 1.5 m/s, Temp: 21.5°C".encode(),
    b"[face] ch4=1 (limit 1.0)",
    b"seq=17,ch4=1.8,rssi=-80",
]
ROWS = [b"1.8,3,-80", b"> 1.8 3 -80", b"1.8; 3 ppm; 7;", b"1.8,3,", b"Node 2: 1.8,3,0"]
COLUMNS = ("ch4", "co", "rssi")
# In each of these, what a number means depends on the number, or on more than its first digits.
TRICKY = [
    b"ch4=1.8,err=0",
    b"ch4=1.8,ok=1",
    b"node 2: node=2,ch4=1.8",
    b"ch4=1.8,unit=1",
    b"node=2,ch4=1.8",
    b"ch4=0e3,co=1. %",
    b"ch4=1 sensor error",
    b"12:00:03 co=+1,ch4=1,ch4=2",
]
NUMBERS = [b"0", b"0.0", b"1", b"-1", b"02", b"12", b"0.625", b"1999.5", b"3."]


def meaning(line):
    return line.frame, line.others, line.sender, line.skipped, line.setting, line.troubles, line.is_damaged


def renumbered(text, rng):
    return re.sub(rb"(?<![a-zA-Z0-9])[0-9]+(\.[0-9]+)?", lambda _: rng.choice(NUMBERS), text)


def reader_for(line):
    return LineReader(UNITS, COLUMNS if line in ROWS else (), {})


@pytest.mark.parametrize("line", PLAIN + TRICKY + ROWS)
def test_a_known_layout_agrees_with_the_grammar(line):
    rng = random.Random(0)
    reader = reader_for(line)
    for text in [*[line] * 20, *damaged(line, rng)]:
        reader.read(text)
        reader.read(text)
        for other in (text, renumbered(text, rng), renumbered(text, rng)):
            assert meaning(reader.read(other)) == meaning(reader.read_in_full(other)), (text, other)


def full_reads(reader, lines):
    with patch.object(reader, "read_in_full", wraps=reader.read_in_full) as read_in_full:
        for line in lines:
            reader.read(line)
    return read_in_full.call_count


@pytest.mark.parametrize("line", PLAIN + ROWS[:3])
def test_the_grammar_is_spared_a_line_that_comes_again(line):
    reader = reader_for(line)
    full_reads(reader, [line] * 2)
    assert full_reads(reader, [line] * 5) == 0


def test_talk_that_always_changes_is_read_once_and_is_not_kept_for_ever():
    reader = LineReader(UNITS, (), {})
    counted = [b"[%d] ch4=1.8" % count for count in range(2 * MOST_LAYOUTS)]
    assert full_reads(reader, counted * 2) == 2 * len(counted)


def test_a_short_row_is_judged_afresh_once_rows_are_seen_to_end_with_a_separator():
    reader = LineReader(UNITS, COLUMNS, {})
    rows = [b"1.8,3,"] * 3 + [b"1.8,3,-80,", b"1.8,3,"]
    assert [reader.read(row).frame["co"] for row in rows] == [3, 3, 3, 3, Quality.CORRUPT]


def test_an_earlier_frame_does_not_change():
    reader = LineReader(UNITS, (), {})
    frames = [reader.read(b"ch4=%d" % number).frame for number in range(5)]
    assert frames == [{"ch4": number} for number in range(5)]
