import pytest

from edge.durations import duration_text, parse_duration
from edge.errors import UserError


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("15m", 900), ("3 MIN", 180), ("1.5h", 5400), ("7d", 604_800)]
)
def test_a_typed_unit_wins_over_the_default(text, seconds):
    assert parse_duration(text) == parse_duration(text, "h") == seconds


def test_a_bare_number_needs_a_default_unit():
    assert parse_duration("5", "min") == 300
    with pytest.raises(UserError, match="write it with its unit"):
        parse_duration("5")


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0.02, "0.02 s"), (59.96, "1 min"), (90, "1 min 30 s"), (3605, "1 h"), (93_700, "1 d 2 h")],
)
def test_a_length_is_written_in_its_two_largest_units(seconds, text):
    assert duration_text(seconds) == text
