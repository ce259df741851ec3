import math
import random
import sqlite3
from contextlib import closing

import pytest

from edge.journal import search, writer
from edge.journal.reader import open_journal
from edge.journal.records import EVERYTHING, Last, Span
from edge.journal.search import find_events, find_ids
from edge.journal.writer import Journal
from tests.journals import DAY, HOUR, Recorder


@pytest.fixture
def recorder(tmp_path):
    with closing(Journal(tmp_path / "journal.db", 1 << 30)) as journal:
        yield Recorder(journal)


def summaries_of(reader, period):
    return [summary for ids in find_ids(reader, period) for summary in reader.summaries(ids)]


def peak(summaries):
    return max(summary.channels["ch4"].high for summary in summaries)


def live_with_a_wild_clock(recorder, chance):
    for _ in range(14):
        recorder.run(chance.choice([50, 600, HOUR, 5 * HOUR]))
        match chance.randrange(5):
            case 0:
                recorder.start(0.0)
            case 1:
                recorder.start(recorder.clock + chance.choice([1, 30, HOUR]))
            case 2:
                recorder.clock = DAY + chance.randrange(24 * HOUR)
            case 3:
                recorder.clock += chance.choice([6 * HOUR, -HOUR, 1.5])
            case 4:  # a step that is soon undone leaves no trace in the times around it
                step_s = chance.choice([6 * HOUR, -HOUR, 400 * 24 * HOUR])
                recorder.clock += step_s
                recorder.run(200)
                recorder.clock -= step_s


@pytest.mark.parametrize("seed", range(16))
def test_a_search_finds_what_reading_everything_would(recorder, seed, monkeypatch):
    if seed == 0:
        monkeypatch.setattr(search, "MOST_JUMPS", 3)
    chance = random.Random(seed)
    live_with_a_wild_clock(recorder, chance)
    with open_journal(recorder.journal.path) as reader:
        recorder.thin(len(reader.stored_ids()) // 25)
        everything = summaries_of(reader, EVERYTHING)
        starts = [event.time for event in reader.events()] + [
            chance.choice(everything).time for _ in range(20)
        ]
        for start in starts:
            start += chance.choice([0, -30, 10])
            end = start + chance.choice([1, 60, HOUR, 30 * HOUR])
            expected = [each for each in everything if each.time < end and each.time + each.seconds > start]
            found = summaries_of(reader, Span(start, end))
            assert found == expected


def test_a_length_takes_just_enough_of_the_newest_summaries(recorder):
    live_with_a_wild_clock(recorder, random.Random(0))
    recorder.run(30 * HOUR)
    recorder.thin(120)
    with open_journal(recorder.journal.path) as reader:
        everything = summaries_of(reader, EVERYTHING)
        for seconds in (1, HOUR, 49_999, 50_000, 50_001, 31 * HOUR):
            found = summaries_of(reader, Last(seconds))
            lengths = [summary.seconds for summary in found]
            assert found == everything[-len(found) :] and sum(lengths[1:]) < seconds <= sum(lengths)
        assert summaries_of(reader, Last(1e9)) == everything


def test_a_huge_gap_in_the_ids_of_an_edited_journal_is_crossed(recorder):
    recorder.run(HOUR)
    with closing(sqlite3.connect(recorder.journal.path)) as db, db:
        db.execute("UPDATE batches SET id = id + (1 << 60) WHERE id > 10")
    with open_journal(recorder.journal.path) as reader:
        assert len(summaries_of(reader, Last(2 * HOUR))) == 72
        assert [summary.time - DAY for summary in summaries_of(reader, Span(DAY + 490, DAY + 510))] == [
            450,
            500,
        ]


def test_a_run_between_two_starts_at_1970_is_found(recorder):
    recorder.start(0.0)
    recorder.run(2 * HOUR)
    recorder.start(DAY)
    recorder.run(200, value=3)
    recorder.start(0.0)
    recorder.run(20 * HOUR)
    with open_journal(recorder.journal.path) as reader:
        assert peak(summaries_of(reader, Span(DAY, DAY + HOUR))) == 3


@pytest.mark.parametrize("period", [Last(HOUR), Span(DAY + 12 * HOUR, DAY + 13 * HOUR)])
def test_an_hour_takes_few_more_queries_out_of_a_week_than_out_of_a_day(recorder, period):
    def queries():
        pages = []
        with open_journal(recorder.journal.path, lambda: pages.append(1)) as reader:
            assert 72 <= len(summaries_of(reader, period)) <= 73
        return len(pages)

    recorder.run(24 * HOUR)
    in_a_day = queries()
    recorder.clock += 6 * HOUR
    recorder.run(6 * 24 * HOUR)
    assert queries() <= in_a_day + 20


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize("restarts", [False, True])
def test_a_thinned_peak_is_found_on_its_own_day(recorder, monkeypatch, is_old, restarts):
    if is_old:  # such a writer thinned across a gap
        monkeypatch.setattr(writer, "_until_a_gap", lambda summaries: summaries)
    recorder.run(200)
    later = DAY + 72 * HOUR
    recorder.clock = later
    if restarts:
        recorder.start(later)
    recorder.run(50, value=4.2)
    recorder.run(HOUR)
    recorder.thin(4)
    with open_journal(recorder.journal.path) as reader:
        found = summaries_of(reader, Span(later, later + 60))
        assert peak(found) == 4.2 and found[0].time == (DAY if is_old else later)
        assert not summaries_of(reader, Span(later - HOUR, later - 600))


def test_no_peak_is_lost_when_the_daemon_thins_ahead_of_a_reader(recorder):
    for number in range(1500):
        recorder.run(50, value=number)
    with open_journal(recorder.journal.path) as reader:
        [ids] = find_ids(reader, EVERYTHING)
        before = list(reader.summaries(ids))
        summaries = reader.summaries(ids)
        found = [next(summaries)]
        recorder.thin(100)
        found += summaries
    assert len(found) < len(before) and found[-1] == before[-1]
    for summary in before:
        holders = [each for each in found if each.time <= summary.time < each.time + each.seconds]
        assert peak(holders) >= peak([summary])


def test_a_stalled_reader_lets_the_log_be_emptied(recorder):
    recorder.run(20 * HOUR)
    with open_journal(recorder.journal.path) as reader:
        stalled = [reader.summaries(reader.stored_ids()), reader.rows(), reader.events_in()]
        assert all(next(each) for each in stalled)
        recorder.run(HOUR)
        with closing(sqlite3.connect(recorder.journal.path, timeout=0)) as db:
            assert db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone() == (0, 0, 0)


@pytest.mark.parametrize("step_s", [0, 6 * HOUR, -HOUR / 2, DAY])
def test_the_last_hours_events_outlive_a_clock_step(recorder, step_s):
    recorder.note("alarm", "old")
    recorder.run(2 * HOUR)
    recorder.note("alarm", "before")
    recorder.run(600)
    recorder.clock += step_s
    recorder.note("alarm", "after")
    recorder.run(600)
    with open_journal(recorder.journal.path) as reader:

        def alarms(period):
            return [
                event.text for event in find_events(reader, period, recorder.clock) if event.kind == "alarm"
            ]

        assert alarms(Last(HOUR)) == ["before", "after"]
        assert alarms(Span(DAY, DAY + 2 * HOUR)) == (["old", "after"] if step_s < 0 else ["old"])
        assert alarms(Span(DAY, math.inf)) == alarms(EVERYTHING) == ["old", "before", "after"]


def test_events_are_searched_across_many_pages(recorder, monkeypatch):
    monkeypatch.setattr("edge.journal.reader.EVENTS_SEARCHED_AT_ONCE", 3)
    for number in range(40):
        recorder.note("ack" if number % 10 == 9 else "alarm", str(number))
        recorder.run(25)
    with open_journal(recorder.journal.path) as reader:
        assert list(reader.events_in()) == list(reader.events())
        assert [event.text for event in reader.events_in(Span(DAY + 250), ["ack"])] == ["19", "29", "39"]
