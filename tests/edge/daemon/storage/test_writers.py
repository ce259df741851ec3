from edge.daemon.storage.saved_state import AlarmsFile, SavedState
from edge.daemon.storage.writers import MAX_WAITING_EVENTS, JournalWriter, StateWriter
from edge.journal.reader import open_journal
from edge.journal.records import StoredEvent
from edge.monitor.memory import Memory
from tests.support import PATIENCE_S


def test_events_wait_for_a_disk_that_comes_back_and_losses_are_counted(tmp_path):
    folder = tmp_path / "state"
    folder.write_text("not a folder yet")
    state_writer = StateWriter(AlarmsFile(folder / "alarms.json"))
    journal_writer = JournalWriter(folder / "journal.db", state_writer, folder / "health.json")
    journal_writer.cap_bytes = 100_000_000
    state_writer.save(SavedState(1, Memory()))
    alarm = StoredEvent(0, 1e9, 0, "alarm", "ch4", "methane", "")
    journal_writer.record([alarm] * (MAX_WAITING_EVENTS + 7), None)
    for writer in (state_writer, journal_writer):
        writer.worker.start()
        writer.wait_until_saved(PATIENCE_S)
        assert writer.trouble()
    folder.unlink()
    for writer in (state_writer, journal_writer):
        writer.close(PATIENCE_S)
        assert not writer.trouble()
    assert "lost 7 events" in journal_writer.incidents[0][1]
    with open_journal(folder / "journal.db") as reader:
        assert reader.chain().last_seq == MAX_WAITING_EVENTS
