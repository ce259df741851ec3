"""What a start finds in the state folder, and whether that can be trusted."""

from contextlib import suppress
from pathlib import Path

from msgspec import structs

from edge.daemon.storage.saved_state import AlarmsFile, SavedState
from edge.errors import UserError
from edge.journal.reader import open_journal
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.memory import Memory, SavedAlert

UNTRUSTED_STATE = Cause(Source.GATEWAY, "saved_state")
EMPTY_STATE = SavedState(0, Memory())

EnergisedRelays = list[tuple[str, int]]  # each is a board's signature, and a relay's number


def restore(file: AlarmsFile, spare: SavedState | None, journal: Path) -> tuple[SavedState, EnergisedRelays]:
    """Return the newest state, and the relays that the journal has as energised.

    If the file may have missed an alarm, the state has a fault that locks every trip.
    """
    journal_serial, energised = _read_journal(journal)
    found, problem = _read_alarms(file, has_run_before=spare is not None or journal.exists())
    newest = max(found, spare or EMPTY_STATE, key=lambda state: state.serial)
    last_serial = max(newest.serial, journal_serial)
    if not problem and (found.serial < last_serial or file.is_marked_unsaved()):
        problem = "are older than the last run's"
    memory = newest.memory
    if problem:
        memory = _with_fault(memory, f"the saved alarms in {file.path.name} {problem}; check the air")
    return SavedState(last_serial, memory, newest.boards), energised


def _with_fault(memory: Memory, reason: str) -> Memory:
    others = [saved for saved in memory.alerts if saved.alert.cause != UNTRUSTED_STATE]
    fault = SavedAlert(Alert(UNTRUSTED_STATE, "fault", reason, latching=True, cuts=True))
    return structs.replace(memory, alerts=[*others, fault])


def _read_alarms(file: AlarmsFile, has_run_before: bool) -> tuple[SavedState, str]:
    """Return the file's state, or else an empty state and what is wrong with the saved alarms."""
    try:
        if found := file.read():
            return found, ""
        problem = file.problem
    except (FileNotFoundError, NotADirectoryError):
        if not has_run_before:  # the file is always written before the journal is made
            return EMPTY_STATE, ""
        return EMPTY_STATE, "are missing"
    except OSError as error:
        problem = str(error.strerror)
    file.keep_as_evidence()
    return EMPTY_STATE, f"could not be read ({problem})"


def _read_journal(journal: Path) -> tuple[int, EnergisedRelays]:
    """Return the newest serial and the energised relays that the journal knows of, as far as it can be read."""
    serial = 0
    energised = []
    with suppress(UserError, OSError), open_journal(journal) as reader:
        serial = reader.state_serial()
        energised = reader.energised()
    return serial, energised
