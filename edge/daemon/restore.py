"""What a start finds of the last run, and whether that can be trusted."""

from contextlib import suppress
from pathlib import Path

from msgspec import structs

from edge.daemon.saved_state import SavedState, StateFile
from edge.errors import UserError
from edge.journal.reader import open_journal
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.memory import Memory, SavedAlert

DOUBT = Cause(Source.GATEWAY, "saved_state")
FIRST = SavedState(0, Memory())


def restore(file: StateFile, spare: SavedState | None, journal: Path) -> SavedState:
    """Return the newest state. If the file may have missed an alarm, it has a fault that locks every trip."""
    found, doubt = _read(file, has_run_before=spare is not None or journal.exists())
    newest = max(found, spare or FIRST, key=lambda state: state.serial)
    last_serial = max(newest.serial, _serial_in(journal))
    if not doubt and (found.serial < last_serial or file.is_marked_unsaved()):
        doubt = "are older than the last run's"
    alerts = newest.memory.alerts
    if doubt:
        reason = f"the saved alarms in {file.path.name} {doubt}; check the air"
        fault = SavedAlert(Alert(DOUBT, "fault", reason, latching=True, cuts=True))
        alerts = [*(each for each in alerts if each.alert.cause != DOUBT), fault]
    return SavedState(last_serial, structs.replace(newest.memory, alerts=alerts), newest.boards)


def _read(file: StateFile, has_run_before: bool) -> tuple[SavedState, str]:
    try:
        if found := file.read():
            return found, ""
    except (FileNotFoundError, NotADirectoryError):
        if not has_run_before:  # the file is always written before the journal is made
            return FIRST, ""
    except OSError:
        pass
    file.keep_as_evidence()
    return FIRST, "could not be read"


def _serial_in(journal: Path) -> int:
    with suppress(UserError, OSError), open_journal(journal) as reader:
        return reader.state_serial()
    return 0
