"""A console's request. Its slow parts run in the asker's own thread, and the rest in the deciding loop."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from edge import calibration
from edge.config.loaded import LoadedConfig, load_config
from edge.control import Request, Snapshot
from edge.errors import UserError
from edge.monitor.events import Event
from edge.monitor.inputs import Acknowledge, Inhibit, Input, RelayTest, Reset, Silence
from edge.state import StateFolder

ANSWER_TIMEOUT_S = 2.0
CARRY_OUT_S = 1.0  # for a request that the loop took up just before it expired


@dataclass
class PendingRequest:
    request: Request
    expires: float  # after that it is never carried out, since its asker is told that it failed
    loaded: LoadedConfig | str = ""  # for a reload or a calibration: the new setup, or why there is none
    reply: Snapshot | None = None
    answered: threading.Event = field(default_factory=lambda: threading.Event())


class Requests:
    def __init__(
        self, post: Callable[..., None], running: Callable[[], LoadedConfig], simulate: bool
    ) -> None:
        self._post, self._running, self._simulate = post, running, simulate
        self._changing = threading.Lock()  # so that each new setup builds on the one before it

    def ask(self, request: Request) -> Snapshot:
        """Raises TimeoutError if the loop is not deciding. Then the request is never carried out."""
        if request.command not in ("reload", "calibrate"):
            return self._ask_loop(request)
        if not self._changing.acquire(timeout=5 * ANSWER_TIMEOUT_S):
            raise TimeoutError
        try:
            return (
                self._calibrate(request)
                if request.calibration
                else self._ask_loop(request, self._load_again())
            )
        finally:
            self._changing.release()

    def _ask_loop(self, request: Request, loaded: LoadedConfig | str = "") -> Snapshot:
        pending = PendingRequest(
            request, min(request.expires or 1e300, time.monotonic() + ANSWER_TIMEOUT_S), loaded
        )
        with suppress(queue.Full):
            self._post(pending, timeout=ANSWER_TIMEOUT_S)
            pending.answered.wait(max(0, pending.expires - time.monotonic()) + CARRY_OUT_S)
        if not pending.reply:
            raise TimeoutError
        return pending.reply

    def _load_again(self) -> LoadedConfig | str:
        running = self._running()
        try:
            loaded = load_config(running.config.path, self._simulate)
        except (UserError, OSError) as error:
            return str(error)
        if loaded.config.state_dir != running.config.state_dir:
            return "a new state_dir needs a restart"
        for trouble in (
            loaded.troubles.keys() - running.troubles.keys()
        ):  # never swap what works for what does not
            return loaded.troubles[trouble]
        return loaded

    def _calibrate(self, request: Request) -> Snapshot:
        """The daemon alone writes calibration.json, so two consoles cannot undo each other's work."""
        assert request.calibration
        running = self._running()
        path = StateFolder(running.config.state_dir, self._simulate).calibration
        try:
            before = calibration.load(path, running.config.channels.values())
            after = calibration.with_new(running.calibrations | before, request.name, request.calibration)
            calibration.save(path, after)
        except (UserError, OSError) as error:
            return self._ask_loop(request, str(error))
        troubles = {kind: trouble for kind, trouble in running.troubles.items() if kind != "calibration"}
        try:
            return self._ask_loop(request, replace(running, calibrations=after, troubles=troubles))
        except TimeoutError:
            calibration.save(path, before)
            raise


def inputs_of(request: Request) -> list[Input | Event]:
    match request.command:
        case "ack":
            return [Acknowledge(request.by)]
        case "silence":
            return [Silence(request.by)]
        case "reset":
            return [Reset(request.by)]
        case "inhibit":
            return [Inhibit(request.name, request.seconds, request.by)]
        case "test":
            return [RelayTest(request.name, request.seconds, request.by)]
        case "note":
            return [Event("setting", request.text, by=request.by)]
    return []
