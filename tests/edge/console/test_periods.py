import math
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.console.display import span_text
from edge.console.periods import begins_a_period, parse_period
from edge.errors import UserError
from edge.journal.records import Last, Span


def seconds(text):
    return datetime.fromisoformat(f"2026-{text}Z").timestamp()


NOW = seconds("03-27 10:30")


def parsed(text):
    return parse_period(text.split(), NOW)


@pytest.mark.parametrize(
    ("text", "length_s"), [("8h", 28_800), ("8 H", 28_800), ("90", 5400), ("1.5d", 129_600)]
)
def test_a_length_counts_back_from_the_newest_reading(text, length_s):
    assert parsed(text) == Last(length_s)


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("2026-03-25", "03-25 00:00", "03-26 00:00"),
        ("2026/3/5", "03-05 00:00", "03-06 00:00"),
        ("2026-02", "02-01 00:00", "03-01 00:00"),
        ("2026-03-25 14:00", "03-25 14:00", "03-25 15:00"),
        ("2026-03-25T14:00:30.250Z 90s", "03-25 14:00:30.25", "03-25 14:02:00.25"),
        ("2026-03-25T14:00+08:00 for 2 h", "03-25 06:00", "03-25 08:00"),
        ("2026-03-25T22:00-0500", "03-26 03:00", "03-26 04:00"),
        ("2026-03-25 7d", "03-25 00:00", "04-01 00:00"),
        ("2026-03-25 2026-03-26", "03-25 00:00", "03-27 00:00"),
        ("2026-03-25..2026-03-25", "03-25 00:00", "03-26 00:00"),
        ("FROM 2026-03-25 6:00 TO 2026-03-26 6:00 UTC", "03-25 06:00", "03-26 06:00"),
        ("2026-03-25 14:00 16:00", "03-25 14:00", "03-25 16:00"),
        ("2026-03-25 22:00 - 06:00", "03-25 22:00", "03-26 06:00"),
        ("2026-03-25 16:00 to 24:00", "03-25 16:00", "03-26 00:00"),
        ("2026-03-25 to 06:00", "03-25 00:00", "03-25 06:00"),
        ("today", "03-27 00:00", "03-28 00:00"),
        ("Yesterday 14:00 8h", "03-26 14:00", "03-26 22:00"),
        ("09:00", "03-27 09:00", "03-27 10:00"),
        ("22:00 to 06:00", "03-26 22:00", "03-27 06:00"),
        ("since 06:00", "03-27 06:00", None),
        ("yesterday to now", "03-26 00:00", None),
        ("until 2026-03-25", None, "03-26 00:00"),
    ],
)
def test_dates_and_times(text, start, end):
    expected = Span(seconds(start) if start else -math.inf, seconds(end) if end else math.inf)
    assert parsed(text) == parse_period([text], NOW) == expected
    assert begins_a_period(text)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("03/04/2026", "several ways; write the year, month and day"),
        ("3.4.26", "several ways"),
        ("03-25 14:00", "several ways"),
        ("20260325", "several ways"),
        ("2026-02-30", "not in the calendar"),
        ("2026-03-25 25:00", "hour must be"),
        ("9999-12-31", "not in the calendar"),
        ("2026-03-25 14", "with its unit"),
        ("2026-03-25 2:00 pm", "'pm' is not"),
        ("2026-03-25 06:00-14:00", "write 06:00 to 14:00"),
        ("2026-03-26 to 2026-03-24", "earlier time first"),
        ("2026-03-25 0s", "does not end after"),
        ("2026-03-25 to", "is missing"),
        ("today to today 9:00 8h", "'8h' is too much"),
        ("8h ch4", "must come last"),
        ("8x", "not a length of time"),
    ],
)
def test_a_doubtful_time_is_refused_with_its_cure(text, why):
    with pytest.raises(UserError, match=why) as refusal:
        parsed(text)
    assert ("calendar" in str(refusal.value)) == (why in ("not in the calendar", "hour must be"))


@given(
    st.datetimes(datetime(1970, 1, 1), datetime(2200, 1, 1), timezones=st.just(UTC)),
    st.integers(1, 86_399),
    st.sampled_from(["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M:%S.000Z", "%Y/%m/%d %X UTC"]),
)
def test_every_way_to_write_a_span_gives_that_span(start, length_s, form):
    start = start.replace(microsecond=0)
    end = start + timedelta(seconds=length_s)
    span = Span(start.timestamp(), end.timestamp())
    for ending in (
        f"{end:{form}}",
        f"to {end:{form}}",
        f"to {end:%H:%M:%S}",
        f"{length_s}s",
        f"for {length_s} s",
    ):
        assert parsed(f"{start:{form}} {ending}") == span
    assert parsed(span_text(span)) == span


WORDS = [
    "from",
    "to",
    "for",
    "now",
    "today",
    "2026-03-25",
    "0001-01-01",
    "9999-12",
    "24:00",
    "0:00+14",
    "9999999d",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(WORDS) | st.text("0123456789-:/.+Tzh ²٣", max_size=12), max_size=5))
def test_any_words_give_a_period_that_can_be_shown_or_a_clear_error(words):
    with suppress(UserError):
        period = parse_period(words, NOW)
        assert isinstance(period, Last) or (period.start < period.end and span_text(period))
