"""Each way to keep a log gives the clean log's times and readings, or a message that names the cause."""

import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from edge.errors import UserError
from tests.trainer.tables.logs import CHANNELS, CLEAN, METHANE, MONOXIDE, START, lines, replayed

T = "{t:%Y-%m-%d %H:%M:%S}"
HEADER = "Time,CH4 (%),CO (ppm)\n"
ROW = T + ",{ch4},{co}"
PLAIN = HEADER + lines(ROW)
LABVIEW = """LabVIEW Measurement\t
Writer_Version\t2
Separator\tTab
X_Columns\t{columns}
Date\t2025/06/17
Time\t09:29:58.5
***End_of_Header***\t
\t
{segment}"""
SEGMENT = """Channels\t2\t\t
Samples\t3\t3\t
Date\t2025/06/17\t2025/06/17\t
Time\t09:3{minute}:00.0000000000000000000\t09:3{minute}:00.0000000000000000000\t
Y_Unit_Label\t%\tppm\t
Delta_X\t20.000000\t20.000000\t
***End_of_Header***\t\t\t
X_Value\tCH4\tCO\tComment
"""
LONG = lines(T + ",CH4,{ch4},%,Good\n" + T + ",CO,{co},ppm,Good")
FORMS = {
    "units in columns": "Time,CH4,Unit,CO,Unit\n" + lines(T + ",{ch4},vol-%,{co_vol},vol-%"),
    "units before": "Time,Unit,CH4,Unit.1,CO\n" + lines(T + ",%,{ch4},ppm,{co}"),
    "named units": "Time,CO,CH4,CH4 unit,CO_units\n" + lines(T + ",{co_vol},{ch4},%,%"),
    "unnamed units": "Time,CH4,,CO,\n" + lines(T + ",{ch4},Vol%,{co},ppm"),
    "units in cells": "Time,CH4,CO\n" + lines(T + ",{ch4} %,{co}ppm"),
    "a range that changes": "Time,CH4,CO\n"
    + lines(T + ",{ch4}%,{co} ppm", CLEAN[:4])
    + lines(T + ",{ch4}%,{co_vol} %", CLEAN[4:]),
    "a gas in the unit": "时间,甲烷(%CH4),一氧化碳(ppm)\n" + lines(ROW),
    "only the unit names the gas": "Time,Head 1 (%CH4),Head 2 (ppm CO)\n" + lines(ROW),
    "the channel's field": "Time,g1 (%),CO (ppm)\n" + lines(ROW),
    "historian's tags": "Time,LW1.CH4.PV [%],LW1.CO.PV [ppm]\n" + lines(ROW),
    "good qualities": "Time,CH4 (%),CH4 Quality,CO (ppm),CO status\n" + lines(T + ",{ch4},192,{co},Alarm"),
    "long": "Time,Tag,Value,Unit,Quality\n" + LONG,
    "long by tag": "Time,Tag,Value\n" + lines(T + ",CO (ppm),{co}") + lines(T + ",CH4 (%),{ch4}"),
    "long, newest first": "Time,Tag,Value,Unit,Quality\n" + "".join(LONG.splitlines(True)[::-1]),
    "long with units in cells": "Time,Sensor,Reading\n" + lines(T + ",CH4,{ch4} %\n" + T + ",CO,{co} ppm"),
    "long in Chinese": "测点名称,时间,监测值,单位,状态\n"
    + lines(f"甲烷,{T},{{ch4}},%CH4,正常\n一氧化碳,{T},{{co}},ppm,正常"),
    "toa5": '"TOA5","Drift 4"\n"TIMESTAMP","RECORD","CH4_Avg","CO_Max"\n"TS","RN","%","ppm"\n"","","Avg","Max"\n'
    + lines(f'"{T}",{{n}},{{ch4}},{{co}}'),
    "labview": LABVIEW.format(columns="One", segment=SEGMENT.format(minute=0)) + lines("{s}\t{ch4}\t{co}"),
    "labview with no times": LABVIEW.format(columns="No", segment=SEGMENT.format(minute=0))
    + lines("\t{ch4}\t{co}"),
    "labview in segments": LABVIEW.format(columns="One", segment=SEGMENT.format(minute=0))
    + lines("{s}\t{ch4}\t{co}", CLEAN[:3])
    + SEGMENT.format(minute=1)
    + lines("{s}\t{ch4}\t{co}", CLEAN[3:]),
    "aligned": "Date and time         CH4 (%)   CO (ppm)\n" + lines(T + "  {ch4:8}  {co:8}"),
    "aligned, decimal commas": "DATE  TIME  CH4(%)  CO(ppm)\n"
    + lines("{t:%Y-%m-%d}  {t:%H:%M:%S}  {ch4}  {co}").replace(".", ","),
    "single spaces": "date time CH4 (%) CO (ppm)\n" + lines(T + " {ch4} {co}"),
    "single spaces, one time": "time CH4(%) CO(ppm)\n" + lines(T + " {ch4} {co}"),
    "padded quotes": 'Time, "CH4 (%)", "CO (ppm)"\n' + lines(T + ', "{ch4}", "{co}"'),
    "date in parts": "YY,MM,DD,hh,mm,ss,CH4 (%),CO (ppm)\n" + lines("{t:%y,%m,%d,%H,%M,%S},{ch4},{co}"),
    "date in Chinese parts": "年,月,日,时,分,秒,CH4 (%),CO (ppm)\n"
    + lines("{t:%Y,%m,%d,%H,%M,%S},{ch4},{co}"),
    "parts and a clock": "Year,Month,Day,Time,CH4 (%),CO (ppm)\n" + lines("{t:%Y,%m,%d,%H:%M:%S},{ch4},{co}"),
    "a date and parts": "Date,Hour,Minute,Second,CH4 (%),CO (ppm)\n"
    + lines("{t:%d.%m.%Y,%H,%M,%S},{ch4},{co}"),
    "a restart": "Logger v2, boot 1\n"
    + HEADER
    + lines(ROW, CLEAN[:3])
    + "# card removed\nLogger v2, boot 2\n"
    + HEADER
    + lines(ROW, CLEAN[3:]),
    "zero bytes before a row": HEADER + lines(ROW, CLEAN[:3]) + "\0" * 5000 + lines(ROW, CLEAN[3:]),
    "zero bytes within rows": HEADER
    + lines(ROW, CLEAN[:3])
    + "2025-06-17 09:30:50,1.9,1\0\0\0:55,2.0,150\n"
    + lines(ROW, CLEAN[3:])
    + "\0" * 700,
    "cut short": PLAIN + "2025-06-17 09:32:00,0.",
    "cut short before a restart": HEADER
    + lines(ROW, CLEAN[:3])
    + "2025-06-17 09:3\n"
    + HEADER
    + lines(ROW, CLEAN[3:]),
    "a footer in the second column": "No,Time,CH4 (%),CO (ppm)\n"
    + lines("{n}," + ROW)
    + "Summary\n7,Min,0.25,4\n8,Max,2.1,160\n9,Avg.,0.9,52\n",
    "hobo": '"Plot Title: 7"\n"#","Date Time, GMT+00:00","CH4, % (LGR S/N: 7)","CO, ppm (LGR S/N: 7)"\n'
    + lines("{n},{t:%m/%d/%Y %I:%M:%S %p},{ch4},{co}"),
    "wincc": "VarName;TimeString;VarValue;Validity\n"
    + lines(f"CH4 [%];{T};{{ch4}};1\nCO [ppm];{T};{{co}};1")
    + "$RT_COUNT$;12;;\n",
    "from R": '"time" "ch4 (%)" "co_ppm"\n'
    + "".join(f'"{n}" {line}' for n, line in enumerate(lines(f'"{T}" {{ch4}} {{co}}').splitlines(True), 1)),
    "a few units": "No,Time,CH4,CO,Alarm,Out\nNO.,Clock,%,ppm,A12,B12\n"
    + lines("{n}," + T + ",+ {ch4},+ {co},L,L"),
    "the half of the day and the zone apart": "Time,Half,Zone,CH4 (%),CO (ppm)\n"
    + lines("{t:%Y-%m-%d} 05:{t:%M:%S},PM,+08:00,{ch4},{co}"),
    "a state that is no quality": "Time,CH4 (%),CO (ppm),State Code\n" + lines(ROW + ",21"),
    "utf-16": PLAIN.encode("utf-16"),
    "utf-16 with no mark": PLAIN.encode("utf-16-le"),
    "padded tags": "Time,Tag,Value,Unit,Quality\n"
    + LONG.replace("CH4,", "CH4\0\0,").replace("CO,", "CO\0\0\0,"),
    "strings of C": PLAIN.replace("\n", "\0\n"),
    "gzip": gzip.compress(PLAIN.encode()),
}


@pytest.mark.parametrize("chunk", [40, 1 << 20])
@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_clean_log(tmp_path, monkeypatch, form, chunk):
    if chunk == 40:  # with the first block as long as the heading, and a footer in one piece
        chunk = {"a footer in the second column": 120, "labview in segments": 460}.get(form, 100)
    monkeypatch.setattr("trainer.tables.files.text.CHUNK_CHARACTERS", chunk)
    assert replayed(tmp_path, FORMS[form]) == CLEAN


def test_damage_is_reported_by_row(tmp_path):
    notices = []
    replayed(tmp_path, FORMS["zero bytes before a row"] + "2025-06-17 09:32:00,0.", notices)
    assert [notice[:27] for notice in notices] == ["skipped zero bytes in row 5", "skipped row 8: cut short"]


@pytest.mark.parametrize(
    ("header", "per_second"),
    [
        ("time_ms", 1000),
        ("TimeMs", 1000),
        ("millis", 1000),
        ("Elapsed [msec]", 1000),
        ("t (µs)", 1e6),
        ("timestamp_ns", 1e9),
        ("uptime_s", 1),
        ("Time (minutes)", 1 / 60),
        ("elapsed_hours", 1 / 3600),
        ("时间(毫秒)", 1000),
    ],
)
def test_a_times_unit_is_the_one_that_its_header_names(tmp_path, header, per_second):
    text = f"{header},CH4 (%),CO (ppm)\n" + "".join(f"{s * per_second!r},0.2,3\n" for s in (0, 20, 40))
    assert [row[0] for row in replayed(tmp_path, text)] == pytest.approx([0, 20, 40])


@pytest.mark.parametrize(
    ("header", "spelling"),
    [
        ("Time", "2025-06-17 17:30:00 UTC+08:00"),
        ("Time", "2025-06-17 17:30:00 GMT+8"),
        ("Time", "2025-06-17 04:30:00 (UTC-05:00)"),
        ("Time", "2025-06-17T15:00:00.000+0530"),
        ("Time", "17/06/2025 5:30:00 PM +08"),
        ("Time", "Tue Jun 17 2025 17:30:00 GMT+0800 (China Standard Time)"),
        ("Time", "Tue Jun 17 09:30:00 2025"),
        ("Time", "17-Jun-25 09:30:00.000"),
        ("Time", "20250617T093000Z"),
        ("Time", "2025-06-17_09-30-00"),
        ("Time (UTC+8)", "2025-06-17 17:30:00"),
        ("Time (UTC+8)", "2025-06-17T09:30:00Z"),
        ("Date Time GMT-04:00", "06/17/2025 05:30:00 AM"),
    ],
)
def test_a_time_becomes_utc(tmp_path, header, spelling):
    assert replayed(tmp_path, f"{header};CH4 (%);CO (ppm)\n{spelling};0.2;3\n")[0][0] == START


def test_one_column_may_change_its_spelling_and_never_its_order(tmp_path):
    stamps = ["12/06/2025 11:59:59 PM", "13/06/2025", "13/06/2025 12:00:01 AM", "01/07/2025 12:00:00.5 PM"]
    times = [row[0] for row in replayed(tmp_path, HEADER + "".join(f"{stamp},0.2,3\n" for stamp in stamps))]
    assert np.diff(times).tolist() == [1, 1, 18.5 * 86_400 - 0.5]


def test_a_time_format_settles_what_is_not_recognised(tmp_path):
    text = "Stempel,CH4 (%),CO (ppm)\n" + lines("{t:%j/%Y %Hh%M'%S},{ch4},{co}")
    with pytest.raises(UserError, match="no time column"):
        replayed(tmp_path, text)
    assert replayed(tmp_path, text, time_format="%j/%Y %Hh%M'%S") == CLEAN
    in_two = "A,B,CH4 (%),CO (ppm)\n" + lines("{t:%d%m%y,%H%M%S},{ch4},{co}")
    assert replayed(tmp_path, in_two, time_format="%d%m%y %H%M%S") == CLEAN
    for wrong, message in (("%Y", "no column has times such as"), ("%Q", "write it as for strptime")):
        with pytest.raises(UserError, match=message):
            replayed(tmp_path, text, time_format=wrong)


def test_the_cure_for_an_unknown_zone_works(tmp_path):
    text = HEADER + lines(T + " CST,{ch4},{co}")
    with pytest.raises(UserError, match=r"the zone 'CST'.*--time-format '%Y-%m-%d %H:%M:%S CST'"):
        replayed(tmp_path, text)
    assert replayed(tmp_path, text, time_format="%Y-%m-%d %H:%M:%S CST") == CLEAN


@pytest.mark.parametrize(
    ("header", "marks", "options"),
    [
        ("CH4 Quality", "Good Bad Uncertain", {}),
        ("ch4_q", "192 24 216", {}),
        ("CH4 flag", "0 1 8", {}),
        ("CH4 valid", "True False 0", {}),
        ("甲烷状态", "正常 故障 标校", {}),
        ("CH4 status", "N E7 X", {"good": ("N",)}),
        ("CH4 Status Flag", "Alarm Low_flow Alarm_inhibited", {}),
        ("CH4 Fault", "0 1 True", {}),
    ],
)
def test_a_bad_quality_is_a_fault_that_keeps_its_number(tmp_path, header, marks, options):
    rows = [f"{time},{time + 1},3,{mark}\n" for time, mark in enumerate(marks.split())]
    found = replayed(tmp_path, f"Time,CH4 (%),CO (ppm),{header}\n" + "".join(rows), **options)
    assert found == [(0, 1, 3), (1, ("sensor_fault", 2), 3), (2, ("sensor_fault", 3), 3)]


def test_one_quality_for_the_row_holds_for_every_channel(tmp_path):
    text = "Time,CH4 (%),CO (ppm),Quality\n0,0.2,3,Good\n1,,3,Comm fail\n2,5,3,Over range\n"
    assert replayed(tmp_path, text)[1:] == [
        (1, "sensor_fault", ("sensor_fault", 3)),
        (2, ("over_range", 5), ("over_range", 3)),
    ]
    assert replayed(tmp_path, text, ignore=("Quality",))[2] == (2, 5, 3)


@pytest.mark.parametrize(
    ("header", "marks"),
    [
        ("Sensor Status", "OK OK Fault"),
        ("OPCQuality", "192 192 0"),
        ("Status", "0 0 8"),
        ("Mode", "Run1 Run2 Calibration"),
        ("设备状态", "正常 报警 断线"),
        ("IsGood", "True True False"),
    ],
)
def test_a_quality_of_the_row_has_many_names(tmp_path, header, marks):
    rows = [f"{time},0,3,{mark}\n" for time, mark in enumerate(marks.split())]
    found = replayed(tmp_path, f"Time,CH4 (%),CO (ppm),{header}\n" + "".join(rows))
    assert [row[1] for row in found] == [0, 0, ("sensor_fault", 0)]


def test_a_quality_may_be_a_tag(tmp_path):
    text = "Time,Tag,Value\n" + "0,CH4 (%),0\n0,CH4.Quality,Bad\n0,CO (ppm),3\n"
    assert replayed(tmp_path, text) == [(0, ("sensor_fault", 0), 3)]


@pytest.mark.parametrize("chunk", [30, 1 << 20])
def test_the_mark_in_a_qualitys_tag_stands_until_the_next(tmp_path, monkeypatch, chunk):
    monkeypatch.setattr("trainer.tables.files.text.CHUNK_CHARACTERS", chunk)
    rows = [f"{time},CH4 (%),0\n{time},CO (ppm),3\n" for time in range(0, 100, 10)]
    rows[2] += "25,CH4.Quality,Bad\n"
    rows[7] += "75,CH4.Quality,Good\n"
    found = replayed(tmp_path, "Time,Tag,Value\n" + "".join(rows))
    assert [row[0] for row in found if row[1] == ("sensor_fault", 0)] == [30, 40, 50, 60, 70]


def test_an_empty_quality_is_good_only_where_good_rows_have_no_mark(tmp_path):
    for marks, expected in (("Good,Good,,Good", ("sensor_fault", 0)), (",Bad,,", 0)):
        rows = [f"{time},0,3,{mark}\n" for time, mark in enumerate(marks.split(","))]
        assert replayed(tmp_path, "Time,CH4 (%),CO (ppm),Quality\n" + "".join(rows))[2][1] == expected


def test_a_cell_that_is_no_plain_number_keeps_its_danger(tmp_path):
    text = HEADER + "0,OVER,3\n1,1.8*,3\n2,0.2,3\n3,0.2,3\n4,0.2,3\n"
    assert [row[1] for row in replayed(tmp_path, text)[:2]] == ["over_range", ("missing", 1.8)]


def test_a_number_that_is_cut_short_is_no_reading(tmp_path):
    text = "Time,CO (ppm),CH4 (%)\n" + "".join(f"{time},3,1.8{time % 3}\n" for time in range(25))
    assert [len(replayed(tmp_path, text + "25,3," + end)) for end in ("", "1", "1.", "1.8", "1.81")] == [
        25
    ] * 4 + [26]


def test_the_option_gives_the_unit_of_a_column_that_is_found_by_quantity(tmp_path):
    text = "Time,CH4 (%),Face CO (ppm)\n" + lines(T + ",{ch4},{co_vol}")
    assert replayed(tmp_path, text, units={"co": "%"}) == CLEAN


@pytest.mark.parametrize("heading", ["Time,CH4 LEL (%),CO (ppm)\n", "Time,CH4 %,CO\n,LEL,ppm\n"])
def test_a_share_of_the_lower_explosive_limit_needs_its_basis(tmp_path, heading):
    with pytest.raises(UserError, match="--lel 5"):
        replayed(tmp_path, heading + "0,25,3\n1,25,3\n")
    assert replayed(tmp_path, heading + "0,25,3\n1,25,3\n", lel=4.4)[0] == (0, 1.1, 3)


@pytest.mark.parametrize(
    ("header", "cells", "step"),
    [
        ("Time (mm:ss)", "59:40 60:00 60:20", 20),
        ("Time", "23:00:00 24:30:00 26:00:00", 5400),
        ("Time", "135920 135940 140000", 20),
    ],
)
def test_a_time_with_no_date(tmp_path, header, cells, step):
    text = f"{header},CH4 (%),CO (ppm)\n" + "".join(f"{cell},0.2,3\n" for cell in cells.split())
    assert np.diff([row[0] for row in replayed(tmp_path, text)]).tolist() == [step, step]


def test_a_second_head_that_appears_late_is_not_mixed_in(tmp_path, monkeypatch):
    monkeypatch.setattr("trainer.tables.files.text.CHUNK_CHARACTERS", 200)
    rows = [f"{time},{'B' if time > 60 and time % 2 else 'A'},0.2,3\n" for time in range(100)]
    with pytest.raises(UserError, match="'Head' shows several sensors"):
        replayed(tmp_path, "Time,Head,CH4 (%),CO (ppm)\n" + "".join(rows))


def test_a_unit_that_does_not_convert_is_no_reading(tmp_path):
    text = "Time,CH4 (%),CO,Unit\n0,0.2,3,ppm\n1,0.2,4,ppm\n2,0.2,150,mg/m3\n3,0.2,0.01,%\n4,0.2,7,\n"
    assert [row[2] for row in replayed(tmp_path, text)] == [3, 4, "missing", 100, "missing"]


def test_the_unit_in_the_rows_wins_over_the_option(tmp_path):
    assert replayed(tmp_path, FORMS["units in columns"], units={"co": "ppm"}) == CLEAN


def test_channels_on_rows_of_their_own_are_not_missing(tmp_path):
    rows = replayed(tmp_path, HEADER + lines(T + ",{ch4},\n" + T + ".5,,{co}"))
    assert rows[:3] == [(START, 0.25, None), (START + 0.5, None, 4), (START + 20, 0.7, None)]


def test_an_empty_cell_among_full_rows_is_missing(tmp_path):
    assert replayed(tmp_path, PLAIN.replace(",130", ","))[2] == (START + 40, 1.65, "missing")


def test_an_empty_value_of_a_tag_is_missing_and_a_second_one_is_kept(tmp_path):
    text = "Time,Tag,Value\n0,CH4 (%),0.2\n0,CO (ppm),\n0,CH4 (%),3.1\n5,CO (ppm),4\n"
    assert replayed(tmp_path, text) == [(0, 0.2, "missing"), (0, 3.1, None), (5, None, 4)]


@pytest.mark.parametrize(
    "text",
    [
        "Time,Location,Gas,Value,Unit\n"
        + lines("\n".join([T + ",Return,CH4,{ch4},%", T + ",Intake,CH4,0.1,%", T + ",Return,CO,{co},ppm"])),
        "Time,Detector,CH4 (%),CO (ppm)\n" + lines(T + ",Return,{ch4},{co}\n" + T + ",Intake,0.1,1"),
        "Time,Wyrobisko,CH4 (%),CO (ppm)\n" + lines(T + ",Return,{ch4},{co}\n" + T + ",Intake,0.1,1"),
    ],
)
def test_two_places_in_one_log_are_never_mixed(tmp_path, text):
    with pytest.raises(UserError, match=r"may be 'Return CH4.*'Intake CH4.* --column ch4=HEADER"):
        replayed(tmp_path, text)
    assert replayed(tmp_path, text, columns={"ch4": "Return CH4", "co": "Return CO"}) == CLEAN
    by_place = CHANNELS.replace("ch4 =", "ch4_return =").replace("co =", "co_return =")
    assert replayed(tmp_path, text, channels=by_place) == CLEAN


def test_columns_are_named_by_the_user(tmp_path):
    text = "When,Punkt,Messung\n" + lines("{s},A7,{ch4}\n{s},B2,{co_vol}")
    columns = {"time": "When", "tag": "Punkt", "value": "Messung", "ch4": "A7", "co": "B2"}
    rows = replayed(tmp_path, text, columns=columns, units={"ch4": "%", "B2": "%"})
    assert rows == [(time - START, *readings) for time, *readings in CLEAN]


def test_a_period_stands_in_for_times_and_hides_no_gap(tmp_path):
    assert replayed(tmp_path, "CH4 (%),CO (ppm)\n0.2,3\n0.3,4\n", period=30) == [(0, 0.2, 3), (30, 0.3, 4)]
    assert replayed(tmp_path, HEADER + lines("{t:%Y-%m-%d %H:%M},{ch4},{co}"), period=20) == CLEAN
    with_a_gap = [*CLEAN, (START + 900, 0.2, 3)]
    assert replayed(tmp_path, HEADER + lines(ROW, with_a_gap), period=20) == with_a_gap


def test_an_even_first_column_with_no_name_is_the_time(tmp_path):
    text = "".join(f"{row / 10:.2E}\t0.2\t3\n" for row in range(8))
    rows = replayed(
        tmp_path, text, columns={"ch4": "column_2", "co": "column_3"}, units={"ch4": "%", "co": "ppm"}
    )
    assert rows[3] == (0.3, 0.2, 3)


def as_parquet(**columns):
    file = io.BytesIO()
    parquet.write_table(pa.table(columns), file, row_group_size=4)
    return file.getvalue()


def test_parquet(tmp_path):
    times = pa.array([int(row[0]) for row in CLEAN], pa.timestamp("s", "+08:00"))
    columns = {
        "at": times,
        "CH4 (%)": pa.array(METHANE, pa.float32()),
        "CO (ppm)": MONOXIDE,
        "more": [[1]] * 6,
    }
    assert replayed(tmp_path, as_parquet(**columns)) == CLEAN
    tags = pa.array(["CH4 (%)"] * 6 + ["CO (ppm)"] * 6).dictionary_encode()
    long = as_parquet(time=pa.concat_arrays([times, times]), tag=tags, value=METHANE + MONOXIDE)
    assert replayed(tmp_path, long) == CLEAN
    with pytest.raises(UserError, match="not a whole Parquet file"):
        replayed(tmp_path, long[:-30])


def test_arff(tmp_path):
    head = "% made up\n@relation air\n@attribute time numeric\n@attribute 'CH4 (%)' real\n@attribute co real\n@data\n"
    assert replayed(tmp_path, head + "0,0.2,3\n1,?,4\n", units={"co": "ppm"}) == [
        (0, 0.2, 3),
        (1, "missing", 4),
    ]


def workbook_with_an_empty_fill():
    book, saved, changed = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    book.active.append(["Time", "CH4 (%)"])
    book.save(saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(changed, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"<fill><patternFill /></fill>", b"<fill/>"))
    return changed.getvalue()


def zipped(name, text):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(name, text)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), r"old Excel workbook \(\.xls\)"),
        ("+1 1:0.25 2:4\n-1 1:1.6 3:130\n", "libsvm"),
        (zipped("mimetype", "application/vnd.oasis.opendocument.spreadsheet"), r"\.ods"),
        (zipped("log.csv", PLAIN), "ZIP archive; unpack it"),
        ("@relation air\n@attribute time numeric\n@data\n", "no rows"),
        (HEADER + "0,0.2,3\n1e300,0.2,3\n", "cannot be read in row 3"),
        (as_parquet(time=["0", "x" * 140_000], ch4=[0.2, 0.2]), "cannot be read"),
        (as_parquet(time=[0], note=pa.array([b"\xff"]).view(pa.string())), "not a whole Parquet file"),
        ('{"time": 0, "ch4": 0.2}\n', "JSON"),
        (workbook_with_an_empty_fill(), "save it again"),
        ("Time,CH4,CO\n" + lines(ROW), "--unit ch4=UNIT --unit co=UNIT"),
        ("Time,Tag,Value\n0,ch4,0.2\n0,co,3\n", "--unit ch4=UNIT --unit co=UNIT"),
        (HEADER.replace("(ppm)", "(%CH4)") + lines(ROW), "is for ch4, and not for co"),
        (HEADER + lines(T + ",{ch4},{co_vol} %"), "in ppm by its header, and in %vol by its rows"),
        ("Time (ticks),CH4 (%),CO (ppm)\n0,0.2,3\n50,0.2,3\n", "counts time in 'ticks'"),
        (
            HEADER + "2025-02-28 10:00,0.2,3\n2025-02-30 10:00,0.2,3\n",
            r"\('2025-02-30 10:00'\) cannot be read in row 3",
        ),
        ("Time,CH4_Min (%),CO (ppm)\n" + lines(ROW), "--column ch4=HEADER"),
        ("Time,CH4 setpoint (%),CO (ppm)\n" + lines(ROW), "no column 'ch4'"),
        (PLAIN + "Time,CO (ppm),CH4 (%)\n" + lines(ROW), "row 8 has other names or units"),
        ("Time,CH3 (%),CH4 (%),CO (ppm)\n0,1.8,0.1,3\n", "a logger's fourth input"),
        ("Time,CH4 (%),,CO (ppm)\n,Min,Max,\n0,0.1,1.8,3\n1,0.1,1.8,3\n", "second row of names"),
        (
            "CH4 time,CH4 (%),CO time,CO (ppm)\n" + lines(T + ",{ch4},2025-06-18 {t:%H:%M:%S},{co}"),
            "give different channels their own times",
        ),
        (PLAIN.replace(",1.65,", ",1,65,"), "row 4 has 4 cells, not 3"),
        (PLAIN.replace(",1.65,", ","), "row 4 has 2 cells, not 3"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_log_is_refused_by_its_cause(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        replayed(tmp_path, content)
