"""edge-train pick: which rows it asks for, and the table that it writes."""

import csv
import io

import numpy as np
import pytest

from edge import load_model
from edge.journal.writer import Journal
from edge.model.choosing import most_typical
from tests.journals import Recorder
from tests.support import GAS_OPTIONS, GAS_TABLE, export, saved, train
from trainer import pick_rows

HEADER = "ch4 (%),co (ppm),temperature (°C)"


def picked(*arguments):
    result = train("pick", *arguments)
    assert result.exit_code == 0, result.output
    return list(csv.DictReader(io.StringIO(result.stdout)))


def numbers(rows):
    return [int(row["# row"]) for row in rows]


def quiet_air(count, seed=0):
    return np.random.default_rng(seed).normal([0.3, 4, 20], [0.03, 0.5, 2], (count, 3)).round(3)


def lines(rows):
    return [",".join(map(str, row)) for row in np.asarray(rows).tolist()]


def log(folder, rows, name="log.csv"):
    return saved(folder, "\n".join([HEADER, *lines(rows)]), name)


@pytest.mark.parametrize("with_model", [False, True])
def test_a_log_of_nearly_all_normal_air_gives_its_peaks(tmp_path, with_model):
    rows = quiet_air(50_000)
    rows[9000:9020, 0] = np.linspace(0.6, 2.5, 20)
    rows[30_000, 1] = 90
    options = []
    if with_model:
        first = [f"{line},{'ab'[index % 2]}" for index, line in enumerate(lines(quiet_air(30, seed=1)))]
        table = saved(tmp_path, "\n".join([HEADER + ",y", *first]))
        options = ["--model", export(table, tmp_path / "m", "--label", "y", "--gamma", 1, "--sigma2", 1)]
    found = picked(log(tmp_path, rows), *options)
    whys = {int(row["# row"]): row["# why"] for row in found}
    assert len(whys) == 20 and whys[9021] == "peak of ch4" and whys[30_002] == "peak of co"
    assert sum(9002 <= number < 9021 for number in whys) >= 2
    assert sum(float(row["ch4 (%vol)"]) < 0.45 for row in found) >= 8
    assert picked(tmp_path / "log.csv", *options) == found


def test_bad_readings_are_never_picked(tmp_path):
    rows = quiet_air(300).astype(object)
    bad = {
        10: (0, -200),
        20: (1, 65535),
        30: (2, -127),
        40: (0, "NaN"),
        50: (1, ""),
        60: (2, 1e38),
        70: (0, 250),
    }
    for index, (column, value) in bad.items():
        rows[index, column] = value
    result = pick_rows(log(tmp_path, rows), rows=300)
    assert set(range(2, 302)) - set(result.rows) == {index + 2 for index in bad}
    assert any("'co' has a value that is no reading in row 22" in notice for notice in result.notices)


@pytest.mark.parametrize("header", ["label", "Safety status"])
@pytest.mark.parametrize("grades", [(1, 2, 9), ("safe", "bad", "=1+1")])
def test_earlier_labels_do_not_steer_the_choice(tmp_path, header, grades):
    rows = quiet_air(200)
    cells = [f"{line},{grades[index % 2 + (index == 7)]}" for index, line in enumerate(lines(rows))]
    found = picked(saved(tmp_path, "\n".join([f"{HEADER},{header}", *cells])))
    assert numbers(found) == numbers(picked(log(tmp_path, rows)))
    assert {row["label"] for row in found} == {""}
    assert [name for name in found[0] if name[0] != "#"] == [
        "ch4 (%vol)",
        "co (ppm)",
        "temperature (°C)",
        "label",
    ]


def test_no_cell_runs_in_a_spreadsheet(tmp_path):
    cells = [f"{line},=HYPERLINK({index})" for index, line in enumerate(lines(quiet_air(9) - [0, 0, 30]))]
    found = picked(saved(tmp_path, "\n".join([HEADER + ",remark", *cells])))
    assert all(row["# remark"].startswith("'=") and float(row["temperature (°C)"]) < 0 for row in found)


def test_a_row_number_is_that_of_a_spreadsheet_in_its_own_file(tmp_path):
    one, two = lines(quiet_air(30)), lines(quiet_air(30, seed=1))
    texts = {"a.csv": ["Face 7, logger export", "", HEADER, *one[:9], "", *one[9:]], "b.csv": [HEADER, *two]}
    for name, text in texts.items():
        saved(tmp_path, "\n".join(text), name)
    found = picked(tmp_path, "--rows", 60)
    assert len(found) == 60
    for row in found:
        cells = texts[row["# file"]][int(row["# row"]) - 1].split(",")
        assert list(map(float, cells)) == list(map(float, list(row.values())[:3]))


def test_copies_are_picked_once(tmp_path):
    result = pick_rows(log(tmp_path, np.tile(quiet_air(3), (50, 1))))
    assert len(result.rows) == 3 and "only 3 good rows" in result.notices[-1]


def test_the_table_trains_and_updates_once_it_is_labelled(tmp_path, either_format, gas_model):
    levels = [line.split(",")[-1] for line in GAS_TABLE.read_text("utf-8").splitlines()]
    for options in ([], ["--model", either_format]):
        found = picked(GAS_TABLE, "--rows", 16, *options)
        filled = [row | {"label": levels[int(row["# row"]) - 1]} for row in found]
        table = saved(
            tmp_path, "\n".join(",".join(cells) for cells in [filled[0], *(row.values() for row in filled)])
        )
        own = export(table, tmp_path / "own", *GAS_OPTIONS, "--label", "label", "--folds", 2, "--budget", 6)
        assert load_model(own).channels == load_model(gas_model).channels
        assert train("update", gas_model, table, "--label", "label", "-o", tmp_path / "new").exit_code == 0


def test_a_journal_gives_its_peak_with_the_time(tmp_path):
    journal = Journal(tmp_path / "journal.db", 10**8)
    recorder = Recorder(journal)
    for seconds, value in ((2500, 0.2), (25, 1.7), (2500, 0.25)):
        recorder.run(seconds, value)
    journal.close()
    found = picked(journal.path)
    assert [row["ch4 (%vol)"] for row in found] == ["0.2", "1.7", "0.25"]
    assert (found[1]["# row"], found[1]["# time"]) == ("102", "2026-03-25T00:41:40.000")
    assert "give it alone" in train("pick", journal.path, GAS_TABLE).stderr


def test_a_file_that_may_hold_labels_is_never_replaced(tmp_path):
    output = tmp_path / "new" / "rows.csv"
    assert train("pick", GAS_TABLE, "-o", output).exit_code == 0
    assert output.read_text("utf-8-sig") == train("pick", GAS_TABLE).stdout
    output.write_text("my labels")
    assert "already there" in train("pick", GAS_TABLE, "-o", output).stderr
    assert output.read_text() == "my labels"


def test_each_cluster_gives_a_row():
    centres = np.repeat(10 * np.eye(4), [200, 50, 5, 1], axis=0)
    points = centres + np.random.default_rng(0).normal(0, 0.1, centres.shape)
    assert sorted(centres[most_typical(points, np.ones(len(points)), 4)].argmax(axis=1)) == [0, 1, 2, 3]
