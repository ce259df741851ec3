"""Several files are one log, for every command."""

import csv
import os
import pty
import subprocess
import sys
import termios
from random import Random

import pytest

from edge.errors import UserError
from tests.support import GAS_OPTIONS, GAS_TABLE, export, saved, train, write_config
from tests.trainer.tables.logs import CHANNELS, CLEAN, START, lines, replayed
from trainer.forecast.log import read_log
from trainer.tables.notices import Notices
from trainer.tables.options import Purpose, ReadOptions
from trainer.tables.read import read_table
from trainer.tables.table_file import TableFile

T = "{t:%Y-%m-%d %H:%M:%S}"
HEADER = "Time,CH4 (%),CO (ppm)\n"
ROW = T + ",{ch4},{co}"
FIRST, SECOND = CLEAN[:3], CLEAN[3:]
FOLDERS = {
    "named against their order": {"b.csv": HEADER + lines(ROW, FIRST), "a.csv": HEADER + lines(ROW, SECOND)},
    "in folders, among other files": {
        "2025/1.csv": HEADER + lines(ROW, FIRST),
        "2025/2.csv.1": HEADER + lines(ROW, SECOND),
        "2025/3.csv": HEADER,
        "2025/4.csv": "",
        "README.txt": "Logs of the return",
        ".hidden.csv": "x",
        "plan.png": b"\x89PNG",
    },
    "in two dialects and units": {
        "a.csv": HEADER + lines(ROW, FIRST),
        "b.txt": "CO (%);Czas;Metan (%)\n"
        + lines("{co_vol};{t:%d/%m/%Y %H:%M:%S};{ch4}", SECOND).replace(".", ","),
    },
    "overlapping": {"a.csv": HEADER + lines(ROW, CLEAN[:5]), "b.csv": HEADER + lines(ROW, CLEAN[2:])},
    "one for each sensor": {
        "ch4.csv": "Time,Battery (V),CH4 (%)\n" + lines(T + ",3.6,{ch4}"),
        "co 1.csv": "Time,Battery (V),CO (ppm)\n" + lines(T + ",3.1,{co}", FIRST),
        "co 2.csv": "Time,Battery (V),CO (ppm)\n" + lines(T + ",3.1,{co}", SECOND),
    },
    "named for their gases": {
        "CH4_2025-06-17.csv": "Time,Value (%)\n" + lines(T + ",{ch4}"),
        "CO.csv": "Time,Value,Unit\n" + lines(T + ",{co},ppm"),
    },
    "long, one for each tag": {
        "a.csv": "Time,Tag,Value\n" + lines(T + ",CH4 (%),{ch4}"),
        "b.csv": "Time,Tag,Value\n" + lines(T + ",CO (ppm),{co}"),
    },
    "long and overlapping": {
        "a.csv": "Time,Tag,Value\n" + lines(T + ",CH4 (%),{ch4}\n" + T + ",CO (ppm),{co}", CLEAN[:5]),
        "b.csv": "Time,Tag,Value\n" + lines(T + ",CH4 (%),{ch4}\n" + T + ",CO (ppm),{co}", CLEAN[2:]),
    },
    "dated by their names": {
        "gas_2025-06-17_a.csv": HEADER + lines("{t:%H:%M:%S},{ch4},{co}", FIRST),
        "gas_20250617_b.csv": HEADER + lines("{t:%H:%M:%S},{ch4},{co}", SECOND),
    },
}


@pytest.mark.parametrize("chunk", [60, 1 << 20])
@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_gives_the_clean_log(tmp_path, monkeypatch, folder, chunk):
    monkeypatch.setattr("trainer.tables.files.text.CHUNK_CHARACTERS", chunk)
    assert replayed(tmp_path, FOLDERS[folder]) == CLEAN


@pytest.mark.parametrize("seed", range(12))
def test_times_that_are_learnt_on_opening_are_those_of_a_second_look(tmp_path, monkeypatch, seed):
    random = Random(seed)
    forms = [
        ("Time", T),
        ("Time", "{t:%d/%m/%Y %H:%M:%S}"),
        ("Time", "{t:%H:%M:%S}"),
        ("time_s", "{s}"),
        ("Calibrated,Time", "2024-01-01 00:00," + T + "+08:00"),
    ]
    files = {}
    for day in random.sample(range(-9, 3), 3):
        header, time = random.choice(forms)
        rows = [(seconds + day * 86_400, ch4, co) for seconds, ch4, co in CLEAN]
        files[f"{day % 12}.csv"] = f"{header},CH4 (%),CO (ppm)\n" + lines(time + ",{ch4},{co}", rows)

    def outcome():
        notices = []
        try:
            return replayed(tmp_path, files, notices), notices
        except UserError as error:
            return str(error), notices

    learnt = outcome()
    monkeypatch.setattr(TableFile, "_learn_times", lambda file, first: None)
    assert learnt == outcome()


def test_files_with_no_times_follow_their_names(tmp_path):
    files = {f"log{number}.csv": f"CH4 (%),CO (ppm)\n0.2,{number}\n" for number in (10, 9, 11)}
    assert replayed(tmp_path, files, period=30) == [(0, 0.2, 9), (30, 0.2, 10), (60, 0.2, 11)]


def test_a_later_file_shows_which_is_the_day(tmp_path):
    files = {f"{day}.csv": f"{HEADER}{day:02}/06/2025 09:30,0.2,3\n" for day in (1, 2)}
    with pytest.raises(UserError, match="--date-order"):
        replayed(tmp_path, files)
    files["17.csv"] = f"{HEADER}17/06/2025 09:30,0.2,3\n"
    assert [(row[0] - START) / 86_400 for row in replayed(tmp_path, files)] == [-16, -15, 0]


def test_a_channel_that_one_file_lacks_is_not_sampled_there(tmp_path):
    files = {"a.csv": "Time,CH4 (%)\n" + lines(T + ",{ch4}", FIRST), "b.csv": HEADER + lines(ROW, SECOND)}
    assert [row[2] for row in replayed(tmp_path, files)] == [None, None, None, 160, 9, 5]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (
            HEADER + lines(T + ",0.1,{co}"),
            r"row 2 of a.csv and row 2 of b.csv give different readings of 'CH4",
        ),
        (HEADER + lines(T + ".5,{ch4},{co}"), "give the logs of one place only"),
        (HEADER + "2025-06-18 10:00,0.2\n2025-06-18 10:01,0.2,3\n", "b.csv: row 2 has 2 cells"),
        ("Time,CH4 face (%),CO (ppm)\n2025-06-18 10:00,1.8,3\n", r"'CH4 face \(%\)' in place of 'CH4"),
        ("Time,CH4 (%),CO\n2025-06-18 10:00,0.2,0.01\n", "--unit co=UNIT"),
    ],
)
def test_a_fault_in_a_later_file_is_named(tmp_path, second, message):
    with pytest.raises(UserError, match=message):
        replayed(tmp_path, {"a.csv": HEADER + lines(ROW), "b.csv": second})


def test_a_unit_does_not_lift_the_refusal_of_two_places(tmp_path):
    header = "Time,Face CH4 (%),CO (ppm)\n"
    files = {"a.csv": header + lines(T + ",0.1,{co}"), "b.csv": header + lines(ROW)}
    with pytest.raises(UserError, match="give the logs of one place only"):
        replayed(tmp_path, files, units={"ch4": "%"})


def test_a_notice_names_each_row_by_its_file(tmp_path):
    notices = []
    rows = [(time, ch4, "ERR" if co in (6, 9) else co) for time, ch4, co in CLEAN]
    files = {
        name: HEADER + "".join(f"{time},{ch4},{co}\n" for time, ch4, co in part)
        for name, part in (("a.csv", rows[:3]), ("b.csv", rows[3:]))
    }
    replayed(tmp_path, files, notices)
    assert notices == [
        "'CO (ppm)' has no usable value ('ERR') in 2 rows (3 of a.csv, 3 of b.csv): no good reading"
    ]


def test_a_log_that_is_far_out_of_order_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("trainer.tables.files.text.CHUNK_CHARACTERS", 60)
    monkeypatch.setattr("trainer.tables.time_order.MAX_ROWS", 3)
    with pytest.raises(UserError, match="export it in order of time"):
        replayed(tmp_path, "Time,Tag,Value\n" + lines(T + ",CO (ppm),{co}") + lines(T + ",CH4 (%),{ch4}"))


def test_a_forecast_has_a_channel_for_each_tag(tmp_path):
    text = "Time,Tag,Value\n" + lines(T + ",CO (ppm),{co}\n" + T + ".5,CH4 (%),{ch4}")

    def log_of(target):
        purpose = Purpose(as_log=True, names=(target,))
        return read_log(read_table([saved(tmp_path, text)], ReadOptions(), purpose, Notices()), target)

    log = log_of("methane")
    assert log.channels == (("ch4", "%vol"), ("co", "ppm")) and log.step_s() == 20
    assert log.values.tolist() == [[ch4, co] for _, ch4, co in CLEAN]
    with pytest.raises(UserError, match="no column 'Value'"):
        log_of("Value")


def test_export_and_predict_take_a_folder_and_the_long_form(tmp_path, gas_model):
    header, *rows = csv.reader(GAS_TABLE.read_text("utf-8").splitlines())
    (tmp_path / "parts").mkdir()
    for name, part in (("1.csv", rows[:7]), ("2.csv", rows[7:])):
        saved(tmp_path / "parts", "\n".join(map(",".join, [header, *part])), name)
    long = [
        f"{1_750_000_000 + 60 * number},{tag},{value},{row[-1]}"
        for number, row in enumerate(rows, 1)
        for tag, value in zip(header[1:-1], row[1:-1], strict=True)
    ]
    long_form = saved(tmp_path, "\n".join([f"Time,Tag,Value,{header[-1]}", *long]))
    expected = train("predict", gas_model, GAS_TABLE).stdout.splitlines()
    assert train("predict", gas_model, tmp_path / "parts").stdout.splitlines() == expected
    timed = train("predict", gas_model, long_form).stdout.splitlines()
    assert [line.rpartition(",")[0] for line in timed] == expected
    assert timed[:2] == ["class,status,time", f"{expected[1]},2025-06-15T15:07:40.000"]
    for table in (tmp_path / "parts", long_form):
        model = export(table, tmp_path / "again", *GAS_OPTIONS, "--split", "shuffle", "--folds", 2)
        assert train("predict", model, GAS_TABLE).stdout.splitlines() == expected


def test_a_long_replay_shows_its_progress_on_a_terminal_only(tmp_path):
    script = "import trainer.progress as p, trainer.cli as c; p.SHOWN_AFTER_S = 0; c.main()"
    logs = [saved(tmp_path, HEADER + lines(ROW, rows), f"{len(rows)}.csv") for rows in (CLEAN[:2], CLEAN[2:])]
    command = [sys.executable, "-c", script, "replay", write_config(tmp_path, rest=CHANNELS), *logs]
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    shown = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, check=True)
    assert b"reading:" in os.read(ours, 10_000) and b"6 rows" in shown.stdout
    os.close(ours)
    os.close(theirs)
    assert b"reading:" not in subprocess.run(command, capture_output=True, check=True).stderr
