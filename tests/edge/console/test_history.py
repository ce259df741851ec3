import csv
import os
import random
import signal
import sqlite3
import subprocess
import zlib
from contextlib import closing
from itertools import count

import pytest

from edge.console import dispatch
from edge.console.access import PinGuard
from edge.console.commands.export import Export
from edge.console.editor import Prompt
from edge.console.progress import Progress
from edge.console.session import Session
from edge.console.terminal import Terminal
from edge.errors import UserError
from edge.journal.records import EVERYTHING
from edge.journal.writer import Journal
from tests.journals import DAY, HOUR, Recorder
from tests.support import PATIENCE_S, installed, write_config


@pytest.fixture
def recorder(tmp_path):
    (tmp_path / "state").mkdir()
    with closing(Journal(tmp_path / "state" / "journal.db", 1 << 30)) as journal:
        yield Recorder(journal)


@pytest.fixture
def pipe():
    ends = os.pipe()
    yield ends
    for end in ends:
        os.close(end)


def session_on(terminal, folder):
    state = folder / "state"
    return Session(terminal, folder / "gateway.toml", state, PinGuard(state, 0), interactive=False)


@pytest.fixture
def console(tmp_path, capfd):
    def run(line):
        dispatch.run(session_on(Terminal(0, 1, 2), tmp_path), line.split())
        return capfd.readouterr()

    return run


def table(result):
    return list(csv.DictReader(result.out.splitlines()))


def test_an_hour_that_the_clock_showed_twice_is_exported_twice(recorder, console):
    recorder.run(2 * HOUR, value=0.1)
    recorder.clock -= HOUR
    recorder.run(600, value=0.3)
    recorder.note("ack", "heard")
    recorder.run(2 * HOUR, value=0.3)
    rows = table(console("export readings 2026-03-25 01:10 to 01:11"))
    assert [(row["time"][11:19], row["ch4 (%vol)"]) for row in rows] == [
        (time, value) for value in ("0.1", "0.3") for time in ("01:10:00", "01:10:25", "01:10:50")
    ]
    assert rows[3]["# actions"] == '{"commands":["ack"]}'
    assert [row["text"] for row in table(console("export events 2026-03-25T01:10 1m"))] == ["heard"]
    assert "01:10:00 ack: heard" in console("events 2026-03-25 01:10").out
    assert {row["max"] for row in table(console("export trends 2026-03-25 01:10 1m"))} == {"0.1", "0.3"}


def test_a_peak_of_one_reading_shows_in_any_history_that_holds_it(recorder, console):
    recorder.run(30 * HOUR)
    recorder.run(25, value=4.2)
    recorder.run(30 * HOUR)
    recorder.thin(200)
    for when in ("365d", "2026-03", "2026-03-26", "2026-03-26 06:00 1s", "since 2026-03-26"):
        shown = console(f"history ch4 {when}").out
        assert shown.count(" 4.2 ") == 1 and len(shown.splitlines()) <= 22
    assert "4.2" not in console("history 2026-03-25").out + console("history").out


def test_an_old_trend_from_1970_does_not_misdate_a_day(recorder, console, monkeypatch):
    monkeypatch.setattr("edge.journal.writer._until_a_gap", lambda summaries: summaries)
    recorder.start(0.0)
    recorder.run(100)
    recorder.clock = DAY
    recorder.run(100, value=4.2)
    recorder.run(2 * HOUR)
    recorder.thin(2)
    first_line = console("history 2026-03-25").out.splitlines()[2]
    assert first_line.startswith("03-25 00:07") and " 4.2 " in first_line


def test_a_channel_whose_unit_changed_has_a_table_for_each(recorder, console):
    recorder.run(HOUR)
    recorder.run(HOUR, value=2000, unit="ppm")
    recorder.thin(8)
    in_percent, in_ppm = console("history ch4 1d").out.split("ch4 (ppm) in ppm")
    assert "0.2" in in_percent and "2000" not in in_percent and "2000" in in_ppm


def test_a_channel_may_have_the_name_of_a_time(recorder, console):
    recorder.run(HOUR, name="to")
    assert console("history to 2026-03-25").out.startswith("to in %vol")


def test_a_name_stays_one_harmless_cell(recorder, console):
    recorder.run(200, name='=None,"a"', unit="None")
    assert {(row["channel"], row["unit"]) for row in table(console("export trends"))} == {
        ('\'=None,"a"', "None")
    }


def test_trends_and_readings_spell_a_number_as_python_does(recorder, console):
    values = [sign * 1.25 * 10.0**power for power in range(-8, 19) for sign in (1, -1)]
    for value in [*values, None]:
        recorder.start(recorder.clock)
        recorder.run(50, value)
    assert [row["max"] for row in table(console("export trends"))] == [*map(str, values), ""]
    assert [row["ch4 (%vol)"] for row in table(console("export readings"))][:-1] == list(map(str, values))


def test_what_is_missing_is_said_beside_the_data(recorder, console):
    recorder.run(3 * HOUR)
    recorder.thin(10)
    thinned = console("export 2026-03-25 00:00")
    assert not table(thinned) and "export trends has their peaks" in thinned.err
    empty = console("export trends 2026-04-01")
    assert not table(empty) and "first is dated 2026-03-25 00:00:00" in empty.err
    assert "from 2026-04-01 00:00:00 to 2026-04-02 00:00:00 UTC" in console("history 2026-04-01").out
    assert not console("export 10m").err


def test_readings_that_are_thinned_under_an_export_are_reported(recorder, tmp_path):
    recorder.run(3 * HOUR)
    session = session_on(Terminal(0, 1), tmp_path)
    with session.journal() as (journal, _):
        tables = Export(session, journal, EVERYTHING, Progress(session.terminal))
        lines = tables.readings()
        times = [next(lines), next(lines)][1:]
        recorder.thin(10)
        recorder.run(HOUR)
        times += lines
    assert times == sorted(set(times)) and times[-1].startswith("2026-03-25T02:58:45")
    assert "thinned during the export" in tables.notices[0]


@pytest.mark.parametrize(
    ("sink", "beside_output", "is_shown"),
    [("terminal", False, True), ("terminal", True, False), ("pipe", True, False), ("file", True, True)],
)
def test_progress_never_mixes_with_data(cable, tmp_path, stack, pipe, sink, beside_output, is_shown):
    file = stack.enter_context((tmp_path / "out.csv").open("w"))
    descriptor = {"terminal": cable.near, "pipe": pipe[1], "file": file.fileno()}[sink]
    terminal = Terminal(cable.near, descriptor, cable.near)
    progress = Progress(terminal, beside_output=beside_output, clock=count(0, 0.6).__next__)
    for _ in progress.count("ab", 2):
        progress.tick()
    progress.erase()
    os.write(cable.near, b"$")
    shown = b""
    while not shown.endswith(b"$"):
        shown += os.read(cable.far, 1000)
    line = b"Reading the journal: 50%. Ctrl-C stops it."
    back = b"\b" * len(line)
    assert shown == (line + back + b" " * len(line) + back + b"$" if is_shown else b"$")
    assert not (tmp_path / "out.csv").read_text()


def test_on_a_port_ctrl_c_stops_a_long_read_and_other_keys_wait(pipe):
    source, keys = pipe
    terminal = Terminal(source, 1, is_serial=True)
    progress = Progress(terminal, clock=count().__next__)
    os.write(keys, b"why\r")
    progress.tick()
    assert terminal.read_line(Prompt(), echo=False) == "why"
    os.write(keys, b"\x03")
    with pytest.raises(UserError, match="Stopped"):
        progress.tick()


def test_a_mistake_is_seen_when_the_output_is_redirected(cable, tmp_path):
    with (tmp_path / "out.csv").open("w") as file:
        terminal = Terminal(cable.near, file.fileno(), cable.near)
        assert not dispatch.run(session_on(terminal, tmp_path), ["export", "03/04/2026"])
    assert not (tmp_path / "out.csv").read_text() and b"several ways" in os.read(cable.far, 1000)


@pytest.mark.parametrize(("ending", "said"), [("closed pipe", b""), ("ctrl-c", b"Aborted!")])
def test_an_export_ends_cleanly(recorder, tmp_path, ending, said):
    recorder.run(48 * HOUR)
    command = [installed("edge-console"), "--config", write_config(tmp_path), "export"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"time,")
        if ending == "ctrl-c":
            process.send_signal(signal.SIGINT)
        else:
            process.stdout.close()
        assert process.wait(PATIENCE_S) == 1 and process.stderr.read().strip() == said


ODD = ["null", "-1", "0", "1e308", "-1e308", "1e999", "9" * 30, '"x"', "[]", "{}", "true"]
READS = [
    "history 9d",
    "history 2026-03-25",
    "export",
    "export 2026-03-25",
    "export trends",
    "export events 1h",
]


def test_an_edited_journal_is_read_or_refused_and_never_called_a_bug(recorder, console):
    recorder.run(1500)
    recorder.thin(1)
    chance = random.Random(0)

    def edited(text):
        cells = text.replace(":", ":,").split(",")
        numbers = [index for index, cell in enumerate(cells) if cell.replace(".", "").isdigit()]
        cells[chance.choice(numbers)] = chance.choice(ODD)
        return ",".join(cells).replace(":,", ":")

    def edited_rows(packed):
        return zlib.compress(f"[{edited(zlib.decompress(packed).decode()[1:])}".encode())

    edits = [("trends", "summary", edited), ("batches", "summary", edited), ("batches", "rows", edited_rows)]
    with closing(sqlite3.connect(recorder.journal.path, isolation_level=None)) as db:
        db.execute("PRAGMA synchronous = OFF")
        for name, column, edit in edits * 40:
            number, whole = chance.choice(db.execute(f"SELECT id, {column} FROM {name}").fetchall())
            update = f"UPDATE {name} SET {column} = ? WHERE id = {number}"
            db.execute(update, [changed := edit(whole)])
            for line in READS:
                assert "a bug" not in " ".join(console(line).out.split()), (line, changed)
            db.execute(update, [whole])
