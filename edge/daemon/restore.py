"""What a start finds of the last run, and whether that can be trusted."""

from contextlib import suppress
from pathlib import Path

from msgspec import structs

from edge.daemon.saved_state import AlarmsFile, SavedState
from edge.errors import UserError
from edge.journal.reader import open_journal
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.memory import Memory, SavedAlert

DOUBT = Cause(Source.GATEWAY, "saved_state")
Places = list[tuple[str, int]]
FIRST = SavedState(0, Memory())


def restore(file: AlarmsFile, spare: SavedState | None, journal: Path) -> tuple[SavedState, Places]:
    """Return the newest state, and the relays that the journal has as energised.

    If the file may have missed an alarm, the state has a fault that locks every trip.
    """
    journal_serial, energised = _look_in(journal)
    found, doubt = _read(file, has_run_before=spare is not None or journal.exists())
    newest = max(found, spare or FIRST, key=lambda state: state.serial)
    last_serial = max(newest.serial, journal_serial)
    if not doubt and (found.serial < last_serial or file.is_marked_unsaved()):
        doubt = "are older than the last run's"
    alerts = newest.memory.alerts
    if doubt:
        reason = f"the saved alarms in {file.path.name} {doubt}; check the air"
        fault = SavedAlert(Alert(DOUBT, "fault", reason, latching=True, cuts=True))
        alerts = [*(each for each in alerts if each.alert.cause != DOUBT), fault]
    return SavedState(last_serial, structs.replace(newest.memory, alerts=alerts), newest.boards), energised


def _read(file: AlarmsFile, has_run_before: bool) -> tuple[SavedState, str]:
    try:
        if found := file.read():
            return found, ""
        problem = file.problem
    except (FileNotFoundError, NotADirectoryError):
        if not has_run_before:  # the file is always written before the journal is made
            return FIRST, ""
        return FIRST, "are missing"
    except OSError as error:
        problem = str(error.strerror)
    file.keep_as_evidence()
    return FIRST, f"could not be read ({problem})"


def _look_in(journal: Path) -> tuple[int, Places]:
    serial, energised = 0, []
    with suppress(UserError, OSError), open_journal(journal) as reader:
        serial = reader.state_serial()
        energised = reader.energised()
    return serial, energised
