"""The daemon as a process: its folder, socket, signals and exit."""

import gc
import signal
import sys
import threading
from contextlib import suppress

from edge.config.loaded import LoadedConfig
from edge.control import Request
from edge.daemon import state_dir
from edge.daemon.loop import DecidingLoop
from edge.daemon.publish import Publisher
from edge.daemon.server import ConsoleServer
from edge.daemon.storage import Storage
from edge.errors import UserError

SAVE_WAIT_S = 0.25
FIRST_SAVE_WAIT_S = 5.0  # after a power cut, the journal must first be recovered, on a busy disk
THREAD_TURN_S = 0.0005  # Python's default would let another thread hold up a verdict for 5 ms


def run_daemon(loaded: LoadedConfig, *, jsonl: bool, simulate: bool) -> None:
    """Monitor until SIGTERM or SIGINT. Raises UserError if a relay could not be released."""
    config, folder = loaded.config, loaded.config.state_dir
    ports = ", ".join(device.location() for device in config.devices.values())
    server, troubles = None, {}
    try:
        state_dir.claim(
            folder,
            f"{config.path}: another edge-daemon is using {folder}, and perhaps {ports}; "
            "stop it, or give this one its own state_dir",
        )
        server = ConsoleServer(folder)
    except OSError as error:
        troubles["console"] = (
            f"the console has no socket in {folder} ({error.strerror}); fix it, then restart"
        )
    storage = Storage(config, simulate)
    waits_s = iter([FIRST_SAVE_WAIT_S])

    def wait_until_saved() -> None:
        """An event is on the disk before its verdict is printed, unless the disk is slow."""
        storage.wait_until_saved(next(waits_s, SAVE_WAIT_S))

    publisher = Publisher(jsonl=jsonl, simulate=simulate, before_printing=wait_until_saved)
    daemon = DecidingLoop(loaded, storage, publisher, simulate, troubles, [server.worker] if server else [])

    def reload() -> None:
        with suppress(TimeoutError):
            daemon.ask(Request("reload", by="SIGHUP"))

    signals: set[int] = set()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda number, _: signals.add(number))

    def should_stop() -> bool:
        if signal.SIGHUP in signals:
            signals.remove(signal.SIGHUP)
            threading.Thread(target=reload, daemon=True).start()
        return signal.SIGTERM in signals or signal.SIGINT in signals

    sys.setswitchinterval(THREAD_TURN_S)
    gc.freeze()  # or a full collection would walk every imported module, between a frame and its verdict
    if server:
        server.start(daemon.ask)
    try:
        unreleased = daemon.run(should_stop)
    finally:
        if server:
            server.close()
    if unreleased:
        raise UserError(
            f"{', '.join(unreleased)} could not be released, and may be energised; check the board"
        )
