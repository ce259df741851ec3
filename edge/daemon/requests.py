"""Carrying a console's request to the loop. It loads files and waits, so it runs in the sender's own thread."""

import math
import queue
import threading
import time
from contextlib import suppress
from dataclasses import replace

from edge import bumps, calibration
from edge.bumps import Bump
from edge.calibration import Calibration
from edge.config.loaded import LoadedConfig, load_config
from edge.control import RELOADING_COMMANDS, Request, Snapshot
from edge.daemon.answers import PendingRequest, answer
from edge.daemon.loop import DecidingLoop
from edge.daemon.storage.storage import Storage
from edge.errors import UserError
from edge.state import StateFolder

ANSWER_TIMEOUT_S = 2.0
CARRY_OUT_S = 1.0  # for a request that the loop took up just before it expired


class Requests:
    """Takes requests from any thread but the deciding loop's, and brings back the loop's replies."""

    def __init__(self, loop: DecidingLoop, storage: Storage, simulate: bool) -> None:
        self._loop = loop
        self._storage = storage
        self._simulate = simulate
        self._reload_lock = threading.Lock()  # so that each new config builds on the one before it

    def ask(self, request: Request) -> Snapshot:
        """Return the loop's reply. A change is on the disk by then, unless the disk is slow.

        Raises TimeoutError if the loop is not deciding. Then the request is never carried out.
        """
        is_reload = request.command in RELOADING_COMMANDS
        snapshot = self._reload(request) if is_reload else self._ask_loop(request)
        if request.command not in ("look", "raw", "limits"):
            self._storage.wait_until_saved(ANSWER_TIMEOUT_S / 2)
        return snapshot

    def _ask_loop(self, request: Request, new_config: LoadedConfig | str = "") -> Snapshot:
        expires = min(request.expires or math.inf, time.monotonic() + ANSWER_TIMEOUT_S)
        pending = PendingRequest(request, expires, new_config, threading.Event())
        with suppress(queue.Full):
            self._loop.call_soon(lambda: answer(self._loop, pending), ANSWER_TIMEOUT_S)
            pending.answered.wait(max(0, expires - time.monotonic()) + CARRY_OUT_S)
        if not pending.reply:
            raise TimeoutError
        return pending.reply

    def _reload(self, request: Request) -> Snapshot:
        if not self._reload_lock.acquire(timeout=5 * ANSWER_TIMEOUT_S):
            raise TimeoutError
        try:
            if request.calibration:
                return self._calibrate(request, request.calibration)
            if request.bump:
                return self._bump(request, request.bump)
            if request.command == "shadow":
                loaded = self._loop.loaded.with_candidate()
                return self._ask_loop(request, loaded.candidate_trouble or loaded)
            return self._ask_loop(request, self._load_again())
        finally:
            self._reload_lock.release()

    def _load_again(self) -> LoadedConfig | str:
        """Return the config as it now is on the disk, or the reason why it must not be used."""
        running = self._loop.loaded
        try:
            loaded = load_config(running.config.path, self._simulate)
        except (UserError, OSError) as error:
            return str(error)
        if loaded.config.state_dir != running.config.state_dir:
            return "a new state_dir needs a restart"
        for kind, trouble in loaded.troubles.items():
            if kind not in running.troubles:  # never swap what works for what does not
                return trouble
        # A failed test stays in force even if its file has gone, or could not be written.
        return replace(loaded, bump_tests=running.bump_tests or loaded.bump_tests)

    def _calibrate(self, request: Request, new: Calibration) -> Snapshot:
        """Save a calibration, and have the loop apply it.

        The daemon alone writes calibration.json, so two consoles cannot undo each other's work.
        """
        running = self._loop.loaded
        path = StateFolder(running.config.state_dir, self._simulate).calibration
        try:
            before = calibration.load(path, running.config.channels.values())
            after = calibration.with_new(running.calibrations | before, request.name, new)
            calibration.save(path, after)
        except (UserError, OSError) as error:
            return self._ask_loop(request, str(error))
        troubles = {kind: trouble for kind, trouble in running.troubles.items() if kind != "calibration"}
        try:
            return self._ask_loop(request, replace(running, calibrations=after, troubles=troubles))
        except TimeoutError:
            calibration.save(path, before)
            raise

    def _bump(self, request: Request, new: Bump) -> Snapshot:
        """Have the loop take a bump test before it is saved, so that a bad disk keeps no failed sensor in service."""
        running = self._loop.loaded
        if bumps.TROUBLE in running.troubles:  # saving would overwrite the failures of other channels
            return self._ask_loop(request, running.troubles[bumps.TROUBLE])
        tests = bumps.with_new(running.bump_tests, request.name, new)
        snapshot = self._ask_loop(request, replace(running, bump_tests=tests))
        try:
            bumps.save(StateFolder(running.config.state_dir, self._simulate).bumps, tests)
        except OSError as error:
            snapshot.lines.append(
                f"It cannot be saved ({error.strerror}), so a restart forgets it. Type doctor"
            )
        return snapshot
