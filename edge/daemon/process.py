"""The daemon as a process: its folder, socket, signals and exit. It puts the other parts together."""

import ctypes
import gc
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from edge.config.gateway import Config
from edge.config.loaded import LoadedConfig
from edge.control import Request
from edge.daemon.loop import DecidingLoop
from edge.daemon.publish import Publisher
from edge.daemon.requests import Requests
from edge.daemon.server import ConsoleServer
from edge.daemon.storage.state_dir import claim
from edge.daemon.storage.storage import Storage
from edge.errors import UserError

SAVE_WAIT_S = 0.25
FIRST_SAVE_WAIT_S = 5.0  # after a power cut, the journal must first be recovered, on a busy disk
SWITCH_INTERVAL_S = 0.0005  # Python's default would let another thread hold up a verdict for 5 ms


def run_daemon(loaded: LoadedConfig, *, jsonl: bool, simulate: bool) -> None:
    """Monitor until SIGTERM or SIGINT. Raises UserError if a relay could not be released."""
    server, troubles = _claim_folder_and_socket(loaded.config)
    storage = Storage(loaded.config, simulate)
    publisher = Publisher(jsonl=jsonl, simulate=simulate, before_printing=_waiter_for(storage))
    loop = DecidingLoop(loaded, storage, publisher, simulate, troubles, [server.worker] if server else [])
    requests = Requests(loop, storage, simulate)
    signals = Signals(requests)

    sys.setswitchinterval(SWITCH_INTERVAL_S)
    _settle_memory()
    if server:
        server.start(requests.ask)
    try:
        unreleased = loop.run(signals.should_stop)
    finally:
        if server:
            server.close()
    if unreleased:
        raise UserError(
            f"{', '.join(unreleased)} could not be released, and may be energised; check the board"
        )


def _settle_memory() -> None:
    """Give back the memory that only the start needed, and keep the garbage collector away from the rest."""
    gc.collect()
    gc.freeze()  # or a full collection would walk every imported module, between a frame and its verdict
    with suppress(AttributeError):  # only glibc has it
        ctypes.CDLL(None).malloc_trim(0)


class Signals:
    """Notes each signal as it comes, so that it is acted on between two verdicts."""

    def __init__(self, requests: Requests) -> None:
        self._requests = requests
        self._received: set[int] = set()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda number, _: self._received.add(number))

    def should_stop(self) -> bool:
        """Say whether SIGTERM or SIGINT has come. If SIGHUP has, first start a reload on a thread of its own."""
        if signal.SIGHUP in self._received:
            self._received.remove(signal.SIGHUP)
            threading.Thread(target=self._reload, daemon=True).start()
        return signal.SIGTERM in self._received or signal.SIGINT in self._received

    def _reload(self) -> None:
        with suppress(TimeoutError):
            self._requests.ask(Request("reload", by="SIGHUP"))


def _claim_folder_and_socket(config: Config) -> tuple[ConsoleServer | None, dict[str, str]]:
    """Return the console's server, or else None and the fault to raise. A second daemon gets UserError."""
    folder = config.state_dir
    ports = ", ".join(device.location() for device in config.devices.values())
    refusal = (
        f"{config.path}: another edge-daemon is using {folder}, and perhaps {ports}; "
        "stop it, or give this one its own state_dir"
    )
    try:
        claim(folder, refusal)
        return ConsoleServer(folder), {}
    except OSError as error:
        trouble = f"the console has no socket in {folder} ({error.strerror}); fix it, then restart"
        return None, {"console": trouble}


def _waiter_for(storage: Storage) -> Callable[[], None]:
    """Return a call that waits for the disk, so that an event is saved before its verdict is printed.

    It gives up if the disk is slow.
    """
    timeout_s = FIRST_SAVE_WAIT_S

    def wait() -> None:
        nonlocal timeout_s
        storage.wait_until_saved(timeout_s)
        timeout_s = SAVE_WAIT_S

    return wait
