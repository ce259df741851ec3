"""`edge-daemon release`: letting every relay go when no daemon is running."""

import os
from contextlib import suppress
from pathlib import Path

from edge.config.document import state_dir_of
from edge.config.gateway import build_device, read_config
from edge.control import DeviceReport
from edge.daemon.lines import RELEASE_FOR_S, DeviceState, LineWorker
from edge.daemon.storage.saved_state import AlarmsFile, SavedBoard, SavedState, SpareState, boards_of
from edge.daemon.storage.state_dir import claim
from edge.errors import UserError
from edge.state import StateFolder
from firmware_bridge.device import Attachment, Device
from firmware_bridge.relays import Relays, Wish


def release_lines(config: Path) -> list[str]:
    """Release the relays of the last run and of the config, and say so. Raises UserError if one is not confirmed."""
    boards = _boards(config)
    stuck = _release(config, boards, heartbeats=Wish.KEEP)
    if not stuck:
        # Any edge of a heartbeat closes its watchdog relay, so it is moved only when every trip is released.
        stuck = _release(config, [board for board in boards if board.heartbeats], heartbeats=Wish.RELEASE)
    if stuck:
        raise UserError(f"{config}: {', '.join(stuck)} may still be energised; check the board and its cable")
    if not boards:
        return ["There are no relays."]
    names = dict.fromkeys(board.name for board in boards)
    return [f"The relays of {name} are released, and read back." for name in names]


def _release(config: Path, boards: list[SavedBoard], heartbeats: Wish) -> list[str]:
    """Release the boards' relays, and return those that were not read back as released."""
    lines: dict[str, dict[str, DeviceState]] = {}  # by line, and then by location
    stuck = []
    for board in boards:
        device = _device(board, config.parent)
        if device is None:
            stuck.append(f"the relays of {board.name}")
            continue
        states = lines.setdefault(device.line(), {})
        location = device.location()
        if location not in states:  # the last run and the config may both have it
            report = DeviceReport(board.name, device.driver, location)
            states[location] = DeviceState(Attachment(device, Relays()), {}, report)
        relays = states[location].attachment.relays
        wishes = relays.wishes() | dict.fromkeys(board.relays, Wish.RELEASE)
        for relay in board.heartbeats:
            wishes.setdefault(relay, heartbeats)
        relays.want(wishes, board.heartbeats)
    readers = [_start_releasing(list(states.values())) for states in lines.values()]
    for reader in readers:
        reader.worker.join(RELEASE_FOR_S + 1)
    for reader in readers:
        stuck += [f"relay {relay} of {state.report.name}" for state, relay in reader.unreleased()]
    return stuck


def _start_releasing(states: list[DeviceState]) -> LineWorker:
    """Start a reader that ends as soon as its line's relays are read back as they are wanted."""
    reader = LineWorker(states, states[0].attachment.device.open, post=lambda _: None)
    reader.stop(states, RELEASE_FOR_S)
    reader.worker.start()
    return reader


def _device(board: SavedBoard, folder: Path) -> Device | None:
    """Build a saved board's device. Return None if it makes no sense here, so that the others are still released."""
    with suppress(ValueError):
        device = build_device(board.name, board.settings, folder)
        if all(0 <= relay < device.relay_count for relay in board.relays + board.heartbeats):
            return device
    return None


def _boards(config: Path) -> list[SavedBoard]:
    """Return the boards. The last run's come first, as the config may since have been edited, broken or removed."""
    folder = config.parent / "state"
    with suppress(UserError, OSError):
        folder = state_dir_of(config)
    # systemd names the service's own folder, whatever has become of the config.
    service_folder = Path(os.environ.get("STATE_DIRECTORY") or folder).resolve()
    saved = _last_state(folder.resolve(), config)
    if not saved and service_folder != folder.resolve():
        saved = _last_state(service_folder, config)
    try:
        return [*(saved.boards if saved else ()), *boards_of(read_config(config))]
    except (UserError, OSError):
        if not saved:
            raise
        return saved.boards


def _last_state(folder: Path, config: Path) -> SavedState | None:
    path = StateFolder(folder).alarms
    found = [SpareState(path).read()]
    with suppress(OSError):  # a disk that has failed is no reason to leave the power on
        if folder.is_dir():
            claim(folder, f"{config}: edge-daemon is running, and switches the relays itself; stop it first")
        found.append(AlarmsFile(path).read())
    return max((state for state in found if state), key=lambda state: state.serial, default=None)
