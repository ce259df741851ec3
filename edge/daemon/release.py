"""`edge-daemon release`: letting every relay go when no daemon is running."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from edge.config.document import state_dir_of
from edge.config.gateway import build_device, load_gateway
from edge.daemon.readers import RELEASE_FOR_S, Reader, Station
from edge.daemon.saved_state import SavedBoard, StateFile, state_path
from edge.daemon.spare_state import SpareState
from edge.daemon.state_dir import claim
from edge.errors import UserError
from edge.link import DeviceReport
from firmware_bridge.device import Member
from firmware_bridge.relays import Relays, Wish


def release_lines(config: Path) -> list[str]:
    """Release the relays of the last run and of the config, and say so. Raises UserError if one is not confirmed."""
    folder = state_dir_of(config)
    with suppress(OSError):  # a disk that has failed is no reason to leave the power on
        if folder.is_dir():
            claim(folder, f"{config}: edge-daemon is running, and switches the relays itself; stop it first")
    lines: dict[str, dict[str, Station]] = {}
    for board in _boards(config, folder):
        device = build_device(board.name, board.settings, config.parent)
        stations = lines.setdefault(device.line(), {})
        if device.location() not in stations:
            changed = next((each.member.relays.changed for each in stations.values()), threading.Event())
            report = DeviceReport(board.name, device.driver, device.location())
            stations[device.location()] = Station(Member(device, Relays(changed)), {}, report)
        relays = stations[device.location()].member.relays
        relays.want(dict.fromkeys([*board.relays, *relays.wishes()], Wish.RELEASE))
    readers = [Reader(list(stations.values()), lambda _: None) for stations in lines.values()]
    for reader in readers:
        reader.stop(reader.stations)
        reader.worker.start()
    for reader in readers:
        reader.worker.join(RELEASE_FOR_S + 1)
    if stuck := [f"relay {n} of {station.report.name}" for r in readers for station, n in r.unreleased()]:
        raise UserError(f"{config}: {', '.join(stuck)} may still be energised; check the board and its cable")
    names = [station.report.name for reader in readers for station in reader.stations]
    return [f"The relays of {name} are released, and read back." for name in names] or [
        "There are no relays."
    ]


def _boards(config: Path, folder: Path) -> Iterator[SavedBoard]:
    """The last run's come first, since the config may have been edited or broken while it ran."""
    path = state_path(folder, simulated=False)
    saved = SpareState(path).read()
    with suppress(OSError):
        saved = max(
            filter(None, [saved, StateFile(path).read()]), key=lambda state: state.serial, default=None
        )
    yield from saved.boards if saved else ()
    try:
        gateway = load_gateway(config)
    except UserError:
        if not saved:
            raise
    else:
        yield from (SavedBoard(name, gateway.keys.devices[name], n) for name, n in gateway.relays().items())
