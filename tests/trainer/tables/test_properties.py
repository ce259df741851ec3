"""The parsing that is ours, on generated and on damaged input."""

import csv
import io
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from edge.errors import UserError
from tests.trainer.tables.logs import START, lines, replayed
from tests.trainer.tables.test_logs import FORMS, HEADER, ROW
from trainer.tables import cells
from trainer.tables.files import headers
from trainer.tables.files.dialect import WIDE_GAP, Dialect
from trainer.tables.files.source import Row
from trainer.tables.notices import Notices
from trainer.tables.options import Purpose, ReadOptions
from trainer.tables.read import read_table
from trainer.tables.table import Column
from trainer.tables.time import stamps

DATES = {
    "%Y-%m-%d": "ymd",
    "%Y/%m/%d": "ymd",
    "%Y年%m月%d日": "ymd",
    "%d.%m.%Y": "dmy",
    "%d/%m/%y": "dmy",
    "%m/%d/%Y": "mdy",
    "%a %d %b %Y": "dmy",
    "%B %d, %Y": "mdy",
}
CLOCKS = [" %H:%M:%S", "T%H:%M:%S.%f", " %I:%M:%S %p", " %H.%M.%S", " %H:%M:%S,%f"]
MOMENTS = st.datetimes(datetime(1971, 1, 1), datetime(2068, 1, 1), timezones=st.just(UTC))


@given(
    st.lists(MOMENTS, min_size=1, max_size=4),
    st.sampled_from(list(DATES)),
    st.sampled_from(CLOCKS),
    st.sampled_from(["", "%z", " %z", " UTC%z"]),
    st.integers(-44, 52),
)
def test_any_moment_survives_its_spelling(moments, date, clock, zone, quarters):
    assume("%H." not in clock or "%b" not in date.lower())  # which needs --time-format
    moments = [moment if "%f" in clock else moment.replace(microsecond=0) for moment in moments]
    local = timezone(timedelta(minutes=15 * quarters if zone else 0))
    texts = pa.array([moment.astimezone(local).strftime(date + clock + zone) for moment in moments])
    found = stamps.parse_stamps(texts, DATES[date], None, lambda zone: None)
    assert found == pytest.approx([moment.timestamp() for moment in moments], rel=0, abs=1e-5)


@given(st.lists(st.tuples(*(st.integers(0, most) for most in (32, 13, 25, 61))), min_size=1, max_size=8))
@example([(31, 2, 10, 0), (29, 2, 0, 0), (1, 3, 0, 0)])
def test_the_quick_way_reads_the_same_times(parts):
    texts = pa.array(
        [f"{day:02}.{month:02}.2025 {hour:02}:{minute:02}" for day, month, hour, minute in parts]
    )
    quick, slow = (
        parse(texts, "%d.%m.%Y %H:%M") for parse in (stamps._parse_quickly, stamps.parse_with_format)
    )
    assert np.array_equal(quick, slow, equal_nan=True)


@given(st.lists(st.text("0123456789.,-+eE '", max_size=7), min_size=1, max_size=6), st.sampled_from(".,"))
def test_a_column_gives_the_numbers_of_its_cells(texts, mark):
    one_by_one = [cells.parse_number(text, mark) for text in texts]
    assert np.array_equal(cells.parse_numbers(pa.array(texts), mark), one_by_one, equal_nan=True)


@given(
    st.lists(st.sampled_from([*"0123456789:/.-+ TZ%年时", "2025", "24:00", "Jun", "PM", "UTC"]), max_size=16)
)
def test_any_text_is_a_time_or_none_or_a_plain_reason(pieces):
    try:
        [seconds] = stamps.parse_stamps(pa.array(["".join(pieces)]), None, None, lambda zone: None)
    except UserError as error:
        assert ";" in str(error)
    else:
        assert np.isnan(seconds) or abs(seconds) < 1e10


CELLS = st.one_of(
    st.sampled_from(["7", "-12", "0.25", "3,5", "1.000"]), st.text("019.,-e:#n/a ５", max_size=5)
)


@settings(max_examples=50)
@given(st.lists(CELLS, max_size=7))
def test_a_sample_is_what_each_of_its_cells_gives(texts):
    column = Column("a", "a", "", pa.array(texts, pa.string()))
    sample = [text for text in map(cells.tidy, texts) if not cells.NO_NUMBER.fullmatch(text)]
    numbers = list(filter(cells.NUMBER.match, sample))
    assert column.sample == sample
    assert column.holds_numbers == (not sample or 2 * len(numbers) > len(sample))


@settings(max_examples=50)
@given(st.lists(st.lists(CELLS, min_size=1, max_size=3), min_size=1, max_size=4))
def test_rows_of_one_shape_have_their_values_in_the_same_places(rows):
    tidied = [list(map(cells.tidy, row)) for row in rows]
    places = [{at for at, cell in enumerate(row) if headers.VALUE.fullmatch(cell)} for row in tidied]
    width = max(sum(map(bool, row)) for row in tidied)
    assert headers._value_places([Row(1, row) for row in rows]) == (places, width)


@given(st.text('   1°\t\n"', max_size=20))
def test_the_quick_way_finds_the_same_wide_gaps(text):
    quick = Dialect("\t", spaces=WIDE_GAP)
    assert quick.plain(text) == replace(quick, spaces=" {2,}").plain(text)


LABELS = st.lists(st.sampled_from([*'ab ,;|\t"', ', "', '; "', '" "', "  "]), max_size=6).map(
    lambda pieces: "".join(pieces).strip() or "a\n b"
)


@settings(max_examples=60)
@given(
    st.lists(LABELS, min_size=1, max_size=4),
    st.sampled_from([",", ";", "\t", "|", ", ", "; ", " ", "   "]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC, csv.QUOTE_ALL]),
    st.integers(0, 2),
)
@example(['a, "b"'], ",", csv.QUOTE_MINIMAL, 2)
@example(['a, "b"', "c"], ", ", csv.QUOTE_ALL, 0)
@example(["very  high"], "   ", csv.QUOTE_MINIMAL, 1)
def test_cells_that_the_csv_module_wrote_read_back_exactly(tmp_path_factory, labels, between, quoting, place):
    def written(cell):
        text = io.StringIO()
        csv.writer(text, delimiter=between[0], quoting=quoting).writerow([cell])
        return text.getvalue().removesuffix("\r\n")

    columns = [["ch4", *range(len(labels))], ["co", *range(len(labels))]]
    columns.insert(place, ["label", *labels])
    if between[0] == " " and quoting == csv.QUOTE_MINIMAL:  # a bare comma may well be the separator
        assume(not set(",;|\t") & set("".join(labels)))
    path = tmp_path_factory.getbasetemp() / "labels.csv"
    path.write_text("".join(between.join(map(written, row)) + "\n" for row in zip(*columns, strict=True)))
    table = read_table([path], ReadOptions(), Purpose(), Notices())
    found = [[column.header, *column.texts()] for column in table.columns]
    assert found == [list(map(str, column)) for column in columns]


@pytest.mark.parametrize("between", [",", ", ", " ", "   "])
def test_a_stray_quote_swallows_no_rows(tmp_path, between):
    notes = ["x", "x", '"fan', "x", 'off"', "x", "x", "x"]
    rows = [["time", "ch4", "note"], *([str(20 * n), "0.5", note] for n, note in enumerate(notes))]
    with pytest.raises(UserError, match="a quote opens in row 4"):
        replayed(tmp_path, "".join(between.join(row) + "\n" for row in rows))


TEXTS = [text for text in FORMS.values() if isinstance(text, str)]
DAMAGE = st.sampled_from([*'\0\n\t ",;.:-%#(9e', "", "\n\n", "Time", "Bad", "ppm", "1e999", "Total"])


@settings(max_examples=150)
@given(st.sampled_from(TEXTS), st.lists(st.tuples(st.floats(0, 1), st.integers(0, 30), DAMAGE), max_size=4))
def test_a_damaged_log_gives_rows_or_a_plain_reason(tmp_path_factory, text, edits):
    for share, length, piece in edits:
        place = round(share * len(text))
        text = text[:place] + piece + text[place + length :]
    try:
        rows = replayed(tmp_path_factory.getbasetemp(), text)
    except UserError as error:
        assert ";" in str(error)  # the cause; the cure
    else:
        assert rows and all(np.isfinite(row[0]) for row in rows)


@settings(max_examples=25)
@given(st.randoms(use_true_random=True), st.integers(60, 400))
def test_the_long_form_in_any_order_gives_the_wide_log(tmp_path_factory, random, chunk):
    rows = [(START + 7 * row, random.randrange(500) / 100, random.randrange(90)) for row in range(20)]
    long = lines("{t:%Y-%m-%d %H:%M:%S},CH4 (%),{ch4}\n{t:%Y-%m-%d %H:%M:%S},CO (ppm),{co}", rows).splitlines(
        True
    )
    random.shuffle(long)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("trainer.tables.files.text.CHUNK_CHARACTERS", chunk)
        for text in (HEADER + lines(ROW, rows), "Time,Tag,Value\n" + "".join(long)):
            assert replayed(tmp_path_factory.getbasetemp(), text) == rows
