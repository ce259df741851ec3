import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.console.screen import data_in_ascii, in_ascii, in_utf8, narrow_table, wrap
from edge.text import columns, width

TEXT = st.text(max_size=300) | st.text("瓦斯 ab\x1b\u202e\u0301", max_size=300)


@pytest.mark.parametrize("spell", [in_utf8, in_ascii])
@given(text=TEXT)
def test_any_text_fits_and_none_is_lost(spell, text):
    lines = wrap(spell(text))
    assert all(width(line) < 80 and line.isprintable() for line in lines)
    assert "".join(lines).replace(" ", "") == spell(text).replace(" ", "")


@given(TEXT)
def test_an_old_terminal_gets_only_ascii(text):
    assert all(each.isascii() and each.isprintable() for each in (in_ascii(text), data_in_ascii(text)))


def test_a_person_gets_latin_letters_and_a_program_gets_codes():
    assert in_ascii("瓦斯 Wałbrzych 21 °C") == "WaSi Walbrzych 21 degC"
    assert data_in_ascii("瓦 (°C),m³") == "\\u74e6 (degC),m3"


def test_columns_line_up_in_either_spelling():
    rows = [["上隅角", "1"], ["e\u0301\x07", "2"], ["ch4", "3"]]
    assert columns(rows) == ["上隅角  1", "e\u0301\\x07   2", "ch4     3"]
    assert columns(rows, in_ascii) == ["ShangYuJiao  1", "e\\x07        2", "ch4          3"]


def test_a_name_that_would_break_its_table_gets_a_line_of_its_own():
    rows = [["no.", "channel", "value"], ["1", "瓦" * 36, "0.4"], ["2", "co", "3"]]
    assert narrow_table(rows, in_utf8) == [
        "no.  channel  value",
        "1    " + "瓦" * 36,
        "              0.4",
        "2    co       3",
    ]
