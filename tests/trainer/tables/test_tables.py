"""Each form of a table gives the same dataset as the clean file, or a message that names the cause."""

import gzip
from datetime import UTC, datetime, time

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import UserError
from tests.support import GAS_TABLE
from trainer.tables import cells, read
from trainer.tables.files.headers import split_header
from trainer.tables.labelled import labelled_dataset
from trainer.tables.notices import Notices
from trainer.tables.options import Purpose, ReadOptions, Roles
from trainer.tables.read import read_table
from trainer.tables.time.reader import read_times

CLEAN = GAS_TABLE.read_text("utf-8")
HEADER, BODY = CLEAN.split("\n", 1)
CHINESE = "序号,硫化氢(%),Temperature（℃）,Wind speed(m/s),瓦斯(%),一氧化碳(%),氧气(%),Safety status\n" + BODY
POLISH = (
    "Lp;Siarkowodór (%);Temperature (°C);Wind speed (m/s);Metan (%);Tlenek węgla (%);Tlen (%);Safety status\n"
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def table_of(folder, content, name="table.csv", notices=None, purpose=None, **options):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    told = Notices(([] if notices is None else notices).append)
    return read_table([folder / name], ReadOptions(**options), purpose or Purpose(), told)


def dataset_of(folder, content, roles=None, **rest):
    roles = roles or Roles("Safety status")
    return labelled_dataset(table_of(folder, content, purpose=roles.purpose(), **rest), roles)


def same(a, b):
    return (a.inputs, a.labels, a.rows.tolist(), a.classes.tolist()) == (
        b.inputs,
        b.labels,
        b.rows.tolist(),
        b.classes.tolist(),
    )


FORMS = {
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": "\n".join(
        '"' + line.replace(";", '","') + '"' for line in EUROPEAN.splitlines()
    ),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "windows": CLEAN.encode("cp1252"),
    "gbk": CHINESE.encode("gbk"),
    "polish": (POLISH + EUROPEAN.split("\n", 1)[1]).encode("cp1250"),
    "aliases": CLEAN.replace("CH4 (%)", "Methane [vol%]").replace("O2 (%)", "O₂ %"),
    "titles": "Shaft 3, north\nExported,2024\n\n" + CLEAN,
    "units row": "Number,H2S,Temperature,Wind speed,CH4,CO,O2,Safety status\n,%,°C,m/s,%,%,%,-\n" + BODY,
    "units above": ",%,°C,m/s,%,%,%,\nNumber,H2S,Temperature,Wind speed,CH4,CO,O2,Safety status\n" + BODY,
    "header again after one row": CLEAN.replace("\n2,", f"\n{HEADER}\n2,"),
    "a summary": CLEAN + "Average,1,25,1,1,1,19,3\nMin,0,18,0,0,0,18,1\n\nMax.,1,30,3,1,1,20,5\n",
    "blank rows and columns": CLEAN.replace("\n", ",,\n \n") + ",,,,,,,,,\n",
    "spaces and case": HEADER.upper().replace(",", " , ") + "\n" + BODY.replace(",", " ,  "),
    "header again": CLEAN.replace("\n12,", f"\n{HEADER}\n12,"),
    "a total": CLEAN + "Average,0.0011,25,1.6,0.7,0.0015,19.5,3\n",
    "group names": "Site,Gases,,,,,,Result\n" + CLEAN,
    "concentration": CLEAN.replace("CH4 (%)", "瓦斯浓度(%)"),
    "old mac": CLEAN.replace("\n", "\r"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_clean_files_dataset(tmp_path, form):
    assert same(dataset_of(tmp_path, FORMS[form]), dataset_of(tmp_path, CLEAN))


def test_gzip(tmp_path):
    packed = gzip.compress(CLEAN.encode())
    assert same(dataset_of(tmp_path, packed, name="t.csv.GZ"), dataset_of(tmp_path, CLEAN))
    with pytest.raises(UserError, match="not a whole gzip"):
        table_of(tmp_path, packed[:-20], "t.csv.gz")


def test_a_workbook_with_a_title_and_percent_formats(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Shaft 3"],
        [],
        HEADER.split(","),
        *([*map(float, line.split(","))] for line in BODY.splitlines()),
    ):
        book.active.append(row)
    for cell in book.active["E"][3:]:
        cell.value, cell.number_format = cell.value / 100, "0.00%"
    book.save(tmp_path / "one.xlsx")
    assert same(
        dataset_of(tmp_path, (tmp_path / "one.xlsx").read_bytes(), name="t.xlsx"), dataset_of(tmp_path, CLEAN)
    )
    book.create_sheet("Notes").append(["checked"])
    book.save(tmp_path / "two.xlsx")
    with pytest.raises(UserError, match="--sheet"):
        table_of(tmp_path, (tmp_path / "two.xlsx").read_bytes(), "t.xlsx")
    assert (
        len(table_of(tmp_path, (tmp_path / "two.xlsx").read_bytes(), "t.xlsx", sheet="Sheet").row_numbers)
        == 20
    )


@pytest.mark.parametrize(
    ("header", "formats", "unit", "noticed"),
    [
        ("CO", ['0.00"%"'], "%vol", False),
        ("CO", [r"0.00\%"], "%vol", False),
        ("CO", ['0.0" ppm";-0.0" ppm"', "General"], "ppm", False),
        ("CO", ['0.0" %LEL"'], "%LEL", False),
        ("CO", ['0.0" checked"'], "", False),
        ("CO", ['0"%"', '0" ppm"'], "", True),
        ("CO (ppm)", ['0"%"'], "ppm", True),
    ],
)
def test_a_number_format_gives_the_unit(tmp_path, header, formats, unit, noticed):
    book, notices = openpyxl.Workbook(), []
    book.active.append(["x", header])
    for row, number_format in enumerate(formats, 2):
        book.active.append([1, 0.05])
        book.active.cell(row, 2).number_format = number_format
    book.save(tmp_path / "b.xlsx")
    table = table_of(tmp_path, (tmp_path / "b.xlsx").read_bytes(), "t.xlsx", notices)
    column = table.columns[1]
    assert (column.unit, table.numbers(column)[0], bool(notices)) == (unit, 0.05, noticed)


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ("low,1 high,2 min,1 max,2", 2),
        ("low,1 high,2 Median,1.5 Total,3", 2),
        ("low,1 high,2 max,3", 3),
        ("low,1 high,2 max,3 Total,6", 3),
        ("low,1 high,2 median,3", 3),
        ("low,1 max,2 max,2", 3),
        ("low,1 average,2 high,3 average,2", 4),
        ("min,1 max,2 min,1 max,2 Max,2", 4),
        ("1,1 1,2 max,3", 3),
    ],
)
def test_a_summary_is_told_from_a_category(tmp_path, rows, kept):
    notices = []
    table = table_of(tmp_path, "\n".join(["fan,x", *rows.split()]), notices=notices)
    assert (len(table.row_numbers), bool(notices)) == (kept, kept < len(rows.split()))


def test_skipped_rows_are_numbered(tmp_path):
    notices = []
    table_of(tmp_path, "x,y\n,%\n1,2\n3,4\n\n5,6\nx,y\n,%\n7,8\n\nMax,8\n", notices=notices)
    assert notices == [
        "skipped row 11, which sums up the others",
        "skipped 3 rows (5, 7, 8): blank, or the header again",
    ]


@pytest.mark.parametrize("row", ["0,2.5,-,-", "ERR,ERR,ERR,ERR", ",,ERR,", "0,brak,brak,brak", "-,-,-,-"])
@pytest.mark.parametrize("above", [0, 1])
def test_a_row_of_gaps_is_data_and_no_header(tmp_path, row, above):
    table = table_of(
        tmp_path, "\n".join(["time,1#甲烷(%),co,o2", *["9,0.2,1,20"] * above, row, *["9,0.2,1,20"] * 3])
    )
    assert ([column.name for column in table.columns], len(table.row_numbers)) == (
        ["time", "1_甲烷", "co", "o2"],
        4 + above,
    )


def test_copies_of_a_row_are_one_group(tmp_path):
    groups = dataset_of(tmp_path, CLEAN + BODY, ignore=("Number",)).groups
    assert groups[:20].tolist() == groups[20:].tolist() and len(set(groups)) == 20


def test_no_header_loses_no_row(tmp_path):
    data = dataset_of(tmp_path, BODY, Roles("column_8"))
    assert np.array_equal(data.rows, dataset_of(tmp_path, CLEAN).rows)


@pytest.mark.parametrize(
    ("text", "options", "values"),
    [
        ('a,b\n"1,234.5",1\n"2,000",2\n', {}, [1234.5, 2000]),
        ("a;b\n1.234,5;1\n2.000;2\n", {}, [1234.5, 2000]),
        ("a;b\n1 234;1\n12\u00a0000;2\n", {}, [1234, 12000]),
        ("a;b\n1,234;0,5\n2,000;2\n", {}, [1.234, 2]),
        ("a;b\n1,234;1\n2,000;2\n", {"decimal": "."}, [1234, 2000]),
        ("a,b\n2e-06 %,1\n0.5 %,2\n", {}, [2e-06, 0.5]),
        ("PAR1\n0.2 %\n0.5 %\n0.3 %\n", {}, [0.2, 0.5, 0.3]),
        ("a,b\n1.234,1\n−２,2\n", {}, [1.234, -2]),
    ],
)
def test_numbers(tmp_path, text, options, values):
    table = table_of(tmp_path, text, **options)
    assert table.numbers(table.columns[0]).tolist() == values


@pytest.mark.parametrize(
    "text", ["a;b\n1,234;1\n2,000;2\n", "a;b\n1.234;1\n2.000;2\n", 'a,b\n"1,234",1\n"2,000",2\n']
)
def test_an_ambiguous_number_is_not_guessed(tmp_path, text):
    table = table_of(tmp_path, text)
    with pytest.raises(UserError, match=r"row 2: .* --decimal"):
        table.numbers(table.columns[0])


@given(st.floats(-1e9, 1e9), st.sampled_from(",. '"), st.booleans())
def test_any_number_survives_its_separators(value, group, comma):
    mark = "," if comma else "."
    text = f"{value:_.2f}".replace(".", mark).replace("_", "" if group == mark else group)
    assert cells.parse_number(text, None) == round(value, 2)


@given(st.lists(st.sampled_from([*'a1.,;\t"\n- %(', "CH4", "\x00", "é", "2024-01-02", "1e999"]), max_size=60))
def test_any_text_gives_a_dataset_or_a_plain_reason(tmp_path_factory, pieces):
    try:
        table = table_of(tmp_path_factory.getbasetemp(), "".join(pieces))
        data = labelled_dataset(table, Roles(table.columns[-1].header))
    except UserError as error:
        assert ";" in str(error)  # the cause; the cure
    else:
        assert np.isfinite(data.rows).all()


@pytest.mark.parametrize(
    ("header", "parts"), [("CO ppm", ("CO", "ppm")), ("CH4%", ("CH4", "%")), ("T (a) [K]", ("T (a)", "K"))]
)
def test_headers(header, parts):
    assert split_header(header) == parts


SPELLINGS = """
2024-03-25T18:05:00Z
2024-03-25 19:05+01:00
25/03/2024 18:05
3/25/2024 6:05 PM
25.03.2024 18:05:00
2024/3/25 18:05
2024年3月25日 18:05
2024/3/25 下午 6:05:00
25 Mar 2024 18:05
Mon 25/03/2024 18:05
25.03.2024 r. 18:05
2024年3月25日 18时05分
March 25, 2024 6:05 pm
"""
MOMENT = datetime(2024, 3, 25, 18, 5, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        *(("when", cell) for cell in SPELLINGS.strip().splitlines()),
        ("Date;Time", "25/03/2004;18.05.00".replace("2004", "2024")),
        ("Hora;Fecha", "18:05;2024-03-25"),
        ("timestamp", "1711389900"),
        ("timestamp", "1711389900000"),
        ("time", "20240325180500"),
        ("date;time", "20240325;18:05"),
    ],
)
def test_times(tmp_path, header, cell):
    assert read_times(table_of(tmp_path, f"{header};x\n{cell};1.5\n{cell};2.5\n")).tolist() == [MOMENT] * 2


@pytest.mark.parametrize("cell", ["-1", "-9999", "0001-01-01 00:00", "9999-12-31 00:00"])
def test_a_loggers_mark_for_no_time_is_unreadable(tmp_path, cell):
    times = read_times(table_of(tmp_path, f"time;x\n2024-03-25 18:05;1\n{cell};2\n2024-03-25 18:05;3\n"))
    assert np.array_equal(times, [MOMENT, np.nan, MOMENT], equal_nan=True)


def test_a_workbooks_separate_date_and_time(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Date", "Time", "x"], [datetime(2024, 3, 25), time(18, 5), 1]):
        book.active.append(row)
    book.save(tmp_path / "b.xlsx")
    assert read_times(table_of(tmp_path, (tmp_path / "b.xlsx").read_bytes(), "t.xlsx")).tolist() == [MOMENT]


@pytest.mark.parametrize(
    ("header", "first", "second", "step"),
    [
        ("Date;Time", "2024-03-25;180500", "2024-03-26;5", 21_305),
        ("Date;Sample time", "2024-03-25;180500", "2024-03-25;180600", 60),
        ("Date;Time", "2024-03-25;1805", "2024-03-25;1900", 3300),
        ("Date;Time", "25.03.2024;18,05", "25.03.2024;19,00", 3300),
        ("Date;Time", "2024-03-25 00:00:00;0.753472", "2024-03-26 00:00:00;0", 21_300),
        ("Date;Time", "45376;0.753472", "45377;0", 21_300),
        ("Date;Time (min)", "2024-03-25;1085", "2024-03-26;0", 21_300),
        ("Date;Time", "2024-03-25;18:05", "2024-03-25;24:00", 21_300),
        ("Time (d)", "45376.75347222222", "45377", 21_300),
    ],
)
def test_a_date_and_its_time_of_day(tmp_path, header, first, second, step):
    table = table_of(tmp_path, f"{header};x\n{first};1\n{second};2\n")
    assert read_times(table).tolist() == [MOMENT, MOMENT + step]


def test_an_hour_is_a_time_only_beside_a_date(tmp_path):
    times = read_times(table_of(tmp_path, "Date,Hour,x\n2024-03-25,18,1\n2024-03-25,24,2\n"))
    assert times.tolist() == [MOMENT - 300, MOMENT + 21_300]
    assert read_times(table_of(tmp_path, "Hour,x\n18,1\n24,2\n")) is None


@pytest.mark.parametrize(
    "cells", ["1 2", "10.50 11.00", "10.10 10.20", "10.75 11.25", "10000 10001", "1060 1061"]
)
def test_an_unclear_time_of_day_is_refused_until_it_has_a_unit(tmp_path, cells):
    text = "Date,Time,x\n" + "".join(f"2024-03-25,{cell},1\n" for cell in cells.split())
    with pytest.raises(UserError, match=r"'Time' has numbers such as .* --unit time=h"):
        read_times(table_of(tmp_path, text))
    assert np.ptp(read_times(table_of(tmp_path, text, units={"time": "s"}))) > 0


@pytest.mark.parametrize(
    ("header", "row", "chosen"),
    [
        ("Last calibration,Fecha", "2024-01-0{0} 08:00,2024-03-25 18:0{0}", "'Fecha'"),
        ("Shift start,Logged", "2024-03-25 06:00,2024-03-25 18:0{}", "'Logged'"),
        ("Date,Logged", "2024-03-25,2024-03-25 18:0{}", "'Logged'"),
        ("Calibrated,Date,Time", "2024-01-01,2024-03-25,18:0{}", "'Date' and 'Time'"),
        ("Date,Shift start,Time", "2024-03-25,06:00,18:0{}", "'Date' and 'Time'"),
        ("Date,Time", "2024-03-25,17113899{:02}", "'Time'"),
    ],
)
def test_the_choice_among_time_columns_is_stated(tmp_path, header, row, chosen):
    notices = []
    text = f"{header},x\n{row.format(5)},1\n{row.format(6)},2\n"
    assert read_times(table_of(tmp_path, text, notices=notices))[0] == pytest.approx(MOMENT, abs=5)
    assert notices[0].startswith(f"the time is taken from {chosen}, and not from")


def test_day_and_month_are_never_guessed(tmp_path):
    text = "when,x\n01/02/2024,1\n02/02/2024,2\n"
    with pytest.raises(UserError, match="--date-order"):
        read_times(table_of(tmp_path, text))
    assert [np.ptp(read_times(table_of(tmp_path, text, date_order=o))) / 86_400 for o in ("dmy", "mdy")] == [
        1,
        31,
    ]


@pytest.mark.parametrize("cell", ["", "N/A", "#DIV/0!", "<0.01", "about 1", "-200", "-3650"])
def test_a_row_with_no_usable_value_is_left_out_and_named(tmp_path, cell):
    notices = []
    data = dataset_of(tmp_path, CLEAN.replace(",0.57,", f",{cell},"), notices=notices, missing=("-200",))
    assert len(data.rows) == 19 and 4 not in data.row_numbers
    assert any("CH4" in notice and "row 4" in notice and cell in notice for notice in notices)


def test_doubtful_columns_are_named(tmp_path):
    lines = [f"{line},grade {line[-1]}" for line in BODY.replace(",23.8,", ",2380,").splitlines()]
    notices = []
    dataset_of(tmp_path, "\n".join([HEADER.replace("CO (%)", "CO") + ",Remark", *lines]), notices=notices)
    for expected in ("'temperature' reaches 2380", "'remark' predicts the label by itself", "--unit co=UNIT"):
        assert any(expected in notice for notice in notices)


@pytest.mark.parametrize(
    ("headers", "cells", "inputs"),
    [
        ("Status", "Normal Warning Danger", "status"),
        ("Quality", "High Medium Low", "quality"),
        ("Q", "190 192 201", "q"),
        ("Unit", "C F C", "unit"),
        ("Seam", "1A 2V 3W", "seam"),
        ("Type,Value", "bolt,1.5 mesh,2 bolt,4", "type value"),
        ("Hour,Min,Max", "1,2,3 5,1,8 7,4,6", "min max"),
        ("Hour,mm", "1,0.5 5,80 7,4", "mm"),
    ],
)
def test_an_ordinary_column_stays_an_input_whatever_its_name(tmp_path, headers, cells, inputs):
    rows = [
        f"2024-03-{13 + row},{row * 7 % 12 / 8},{cell},{row % 2}"
        for row, cell in enumerate(cells.split() * 4)
    ]
    data = dataset_of(tmp_path, "\n".join([f"Date,x,{headers},y", *rows]), Roles("y"))
    assert ([each.name for each in data.inputs], len(data.rows)) == (["x", *inputs.split()], 12)


def test_a_counter_and_a_bad_reading_are_left_out(tmp_path):
    rows = [f"{7 * row % 23},{row / 9},{'Bad' if row == 3 else 'Good'},{row % 2}" for row in range(12)]
    data = dataset_of(tmp_path, "\n".join(["SampleNumber,CH4 (%),CH4 quality,y", *rows]), Roles("y"))
    assert (
        [each.name for each in data.inputs] == ["ch4"] and 5 not in data.row_numbers and len(data.rows) == 11
    )


def test_decomposed_letters_are_the_same_category(tmp_path):
    places = ["\u015aciana", "S\u0301ciana", "Chodnik"] * 3
    text = "Place,y\n" + "".join(f"{place},{place[0] == 'C'}\n" for place in places)
    assert dataset_of(tmp_path, text, Roles("y")).inputs[0].categories == ("Chodnik", "\u015aciana")


def test_labels_stay_text_but_case_does_not_split_a_class(tmp_path):
    labels = ["01", "1.10", "None", "none", "None", "1.1"]
    text = "x,y\n" + "".join(f"{index / 7},{label}\n" for index, label in enumerate(labels))
    assert dataset_of(tmp_path, text, Roles("y")).labels == ("01", "1.1", "1.10", "None")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("x,y\n", "no rows"),
        ("x,y\n1,a\n2.5,b\n", "at least 4"),
        ("x,y\n" + "1,a\n1,b\n" * 3, "no column is left"),
        ("x,y\n" + "1,a\n2.5,a\n" * 3, "add rows of another class"),
        ('x,y\n1,a\n2,"b\n3,a\n4,b\n', "a quote opens in row 3"),
        ("CH4,x,y\n" + "high,1,a\nlow,2.5,b\n" * 3, "is a gas"),
        ("x,y\n1,a\n1,5,b\n", "row 3 has 3 cells"),
        ("CH4,Methane,y\n" + "1,1,a\n2.5,2,b\n" * 3, "name the same channel"),
        ("x,y\n" + "1,a\n,b\n,b\n" * 4, "fill in 'x'"),
        ("x,y\n" + "".join(f"{i % 7},{i / 3}\n" for i in range(5000)), "a measurement and not a class"),
        ("x," * 2001 + "y\n", "at most 2,000 columns"),
        ("x,y\n" + "".join(f"{(-1) ** i}e308,{i % 2}\n" for i in range(6)), "too large"),
    ],
    ids=lambda value: value[:16],
)
def test_a_degenerate_table_gets_a_plain_reason(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        dataset_of(tmp_path, text, Roles("y"))


def test_too_many_rows_are_refused_before_parsing(tmp_path, monkeypatch):
    monkeypatch.setattr(read, "MAX_ROWS", 1000)
    with pytest.raises(UserError, match="at most 1,000 rows"):
        table_of(tmp_path, "1,2\n" * 2000)
