import random
import sqlite3
from contextlib import closing

import pytest

from edge.journal.batch import JournalBatcher
from edge.journal.reader import open_journal
from edge.journal.records import StoredEvent, Summary
from edge.journal.trends import merge_summaries
from edge.journal.writer import Journal
from edge.monitor.inputs import Readings
from tests.monitors import monitor_for
from tests.support import SAFE

CAP = 1_000_000


def events(count, text="methane"):
    return [StoredEvent(0, 1e9 + index / 3, index, "alarm", "ch4", text, "") for index in range(count)]


def record(folder, journal, moments):
    """Write the verdicts of a real monitor. Each moment is (uptime, the clock, methane)."""
    monitor = monitor_for(folder)
    batcher = JournalBatcher()
    for now, clock, ch4 in moments:
        new, batch = batcher.note(now, monitor.step(now, Readings(SAFE | {"ch4": ch4}), time=clock))
        journal.write(new, [batch] if batch else [])


@pytest.fixture
def journal(tmp_path):
    with closing(Journal(tmp_path / "journal.db", CAP)) as journal:
        yield journal


@pytest.mark.parametrize(
    ("edit", "broken"),
    [
        ("SELECT 1", None),
        ("UPDATE events SET text = 'fine' WHERE seq = 3", 3),
        ("UPDATE events SET time = time + 1 WHERE seq = 5", 5),
        ("UPDATE events SET data = NULL WHERE seq = 2", 2),
        ("UPDATE events SET data = '{\"peak\":1}' WHERE seq = 4", 4),
        ("DELETE FROM events WHERE seq = 1", 1),
        ("DELETE FROM events WHERE seq = 5", 5),
    ],
)
def test_an_edit_shows(journal, edit, broken):
    journal.write(events(5, "甲烷"), [])
    with closing(sqlite3.connect(journal.path)) as db, db:
        db.execute(edit)
    with open_journal(journal.path) as reader:
        assert reader.first_break() == broken


def test_thinning_keeps_peaks_and_readings_go_before_events(tmp_path, journal):
    record(tmp_path, journal, ((now, 1e9 + now, 1.7 if now == 70 else 0.2) for now in range(0, 3000, 10)))
    with open_journal(journal.path) as reader:
        before = list(reader.events())
        while any(reader.rows()) and journal.make_room() and not reader.chain().dropped_seconds:
            trend = merge_summaries([summary for _, summary in reader.recent_summaries(1e9)]).channels["ch4"]
            assert (trend.low, trend.high, trend.count) == (0.2, 1.7, 298)
        assert reader.chain().dropped_seconds > 0 and list(reader.events()) == before


def test_the_cap_holds_and_the_chain_survives_it(tmp_path, journal):
    for _ in range(60):
        journal.write(events(100, "x" * 300), [])
        while journal.is_over_cap():
            assert journal.make_room()
        assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= CAP
    with open_journal(journal.path) as reader:
        kept = [event.seq for event in reader.events()]
        assert kept == list(range(reader.chain().dropped_events + 1, 6001)) and kept[0] > 1
        assert reader.first_break() is None


@pytest.mark.parametrize("life_s", [3, 10, 45, 300])
def test_a_crash_loses_at_most_half_of_a_run_and_at_most_50_s(tmp_path, journal, life_s):
    record(tmp_path, journal, ((second, 1e9 + second, 0.25) for second in range(life_s)))
    with open_journal(journal.path) as reader:
        stored = sum(len(list(batch)) for _, batch in reader.rows())
    assert life_s - stored <= min(life_s / 2, 50)


def test_the_cap_holds_while_large_batches_are_thinned(tmp_path):
    noise = random.Random(0)
    with closing(Journal(tmp_path / "journal.db", 2 * CAP)) as journal:
        for start in range(0, 3000, 50):
            journal.write([], [(Summary(1e9 + start, start, 50, "ok", {}), noise.randbytes(70_000))])
            while journal.is_over_cap():
                assert journal.make_room()
            assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 2 * CAP


def test_a_clock_step_is_logged_and_changes_no_order(tmp_path, journal):
    offsets = [0] * 100 + [6 * 3600] * 100 + [5 * 3600] * 200
    record(tmp_path, journal, ((now, 1e9 + now + offset, 0.2) for now, offset in enumerate(offsets)))
    with open_journal(journal.path) as reader:
        assert [event.text for event in reader.events()] == [
            f"the clock stepped by {s} s" for s in ("+21600", "-3600")
        ]
        rows = [row for _, batch in reader.rows() for row in batch]
    assert [(row.uptime_s, row.time) for row in rows] == [
        (now, 1e9 + now + offsets[now]) for now in range(350)
    ]


def test_a_newer_journal_is_left_alone(tmp_path, journal):
    with closing(sqlite3.connect(journal.path)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(sqlite3.OperationalError, match="newer"):
        Journal(journal.path, CAP)
