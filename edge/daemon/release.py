"""`edge-daemon release`: letting every relay go when no daemon is running."""

import os
from contextlib import suppress
from pathlib import Path

from edge.config.document import state_dir_of
from edge.config.gateway import build_device, read_config
from edge.control import DeviceReport
from edge.daemon.lines import RELEASE_FOR_S, DeviceState, LineWorker
from edge.daemon.saved_state import AlarmsFile, SavedBoard, SavedState, boards_of
from edge.daemon.spare_state import SpareState
from edge.daemon.state_dir import claim
from edge.errors import UserError
from edge.state import StateFolder
from firmware_bridge.device import Attachment, Device
from firmware_bridge.relays import Relays, Wish


def release_lines(config: Path) -> list[str]:
    """Release the relays of the last run and of the config, and say so. Raises UserError if one is not confirmed."""
    boards = _boards(config)
    stuck = _release(config, boards, heartbeats=Wish.KEEP)
    # Any edge of a heartbeat closes its watchdog relay, so it is moved only when every trip is released.
    stuck = stuck or _release(
        config, [board for board in boards if board.heartbeats], heartbeats=Wish.RELEASE
    )
    if stuck:
        raise UserError(f"{config}: {', '.join(stuck)} may still be energised; check the board and its cable")
    names = dict.fromkeys(board.name for board in boards)
    return [f"The relays of {name} are released, and read back." for name in names] or [
        "There are no relays."
    ]


def _release(config: Path, boards: list[SavedBoard], heartbeats: Wish) -> list[str]:
    """Return the relays that were not read back as released."""
    lines: dict[str, dict[str, DeviceState]] = {}
    unknown = []
    for board in boards:
        if (device := _device(board, config.parent)) is None:
            unknown.append(f"the relays of {board.name}")
            continue
        states = lines.setdefault(device.line(), {})
        report = DeviceReport(board.name, device.driver, device.location())
        relays = states.setdefault(
            device.location(), DeviceState(Attachment(device, Relays()), {}, report)
        ).attachment.relays
        wishes = relays.wishes() | dict.fromkeys(board.relays, Wish.RELEASE)
        relays.want(wishes | {n: wishes.get(n, heartbeats) for n in board.heartbeats}, board.heartbeats)
    readers = []
    for by_location in lines.values():
        on_line = list(by_location.values())
        readers.append(LineWorker(on_line, on_line[0].attachment.device.open, lambda _: None))
    for reader in readers:
        reader.stop(reader.states, RELEASE_FOR_S)
        reader.worker.start()
    for reader in readers:
        reader.worker.join(RELEASE_FOR_S + 1)
    return unknown + [
        f"relay {n} of {state.report.name}" for reader in readers for state, n in reader.unreleased()
    ]


def _device(board: SavedBoard, folder: Path) -> Device | None:
    """Return None for a saved board that makes no sense here, so that the others are still released."""
    with suppress(ValueError):
        device = build_device(board.name, board.settings, folder)
        if all(0 <= relay < device.relay_count for relay in board.relays + board.heartbeats):
            return device
    return None


def _boards(config: Path) -> list[SavedBoard]:
    """The last run's come first, since the config may have been edited, broken or removed while it ran."""
    folder = config.parent / "state"
    with suppress(UserError, OSError):
        folder = state_dir_of(config)
    # systemd names the service's own folder, whatever has become of the config.
    folders = dict.fromkeys(
        Path(each).resolve() for each in (folder, os.environ.get("STATE_DIRECTORY") or folder)
    )
    saved = next(filter(None, (_last_state(each, config) for each in folders)), None)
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
    return max(filter(None, found), key=lambda state: state.serial, default=None)
