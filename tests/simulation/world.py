"""The real daemon in a simulated mine, taken through one history."""

import os
import shutil
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import minimalmodbus
import msgspec

from edge.calibration import Calibration
from edge.config.loaded import load_config
from edge.control import Request
from edge.daemon import loop as loop_module
from edge.daemon import release
from edge.daemon.loop import DecidingLoop
from edge.daemon.requests import Requests
from edge.daemon.storage import writers
from edge.daemon.storage.storage import Storage
from edge.errors import UserError
from edge.facts import Facts
from firmware_bridge import serial_port
from firmware_bridge.drivers import lines  # noqa: F401  (loaded now, so that their clocks are replaced)
from firmware_bridge.drivers.modbus import line as modbus_line  # noqa: F401
from tests.simulation.configs import Config
from tests.simulation.disk import Disk
from tests.simulation.oracle import Oracle
from tests.simulation.scheduler import Process, Scheduler, stop_if_killed
from tests.simulation.wires import CLEAN_AIR, Board, Node

LOOK_EVERY_S = 0.25
CONSOLE_EXPIRY_S = 2
CONSOLE_PATIENCE_S = 5
FLOOD_FRAMES = 150
FLOODED_VERDICT_S = 0.005
RISING = [1.3, 1.6, 2.6, 4.5]
DAMAGED = "0.#3"


class StandInPublisher:
    """Takes the place of standard output, systemd and the links to the surface."""

    dropped_lines = 0
    jsonl = True
    systemd = SimpleNamespace(notify=lambda _: None, feed_watchdog=lambda _: None, feed_every_s=60)
    links = SimpleNamespace(facts=Facts(), follow=lambda _: None, reports=list)
    workers = list

    def __init__(self, publish):
        self.publish = publish

    def log(self, text):
        pass

    def close(self):
        pass


class World:
    def __init__(self, history, folder):
        self.site = history.site
        self._steps = history.steps
        self._folder = folder
        self.scheduler = Scheduler(history.seed)
        self.state_dir = folder / "state"
        self._path = folder / "gateway.toml"
        self.node = Node(self.scheduler)
        self.disk = Disk(self.scheduler, self.state_dir)
        self.oracle = Oracle(self)
        self.board = Board(self.scheduler, self.site.echo, self._deferring_failure(self.oracle.coil_changed))
        self.config = Config(self.site.limits)
        self.process = Process()
        self._outside = Process()
        self._requests = self._old_state = self._broken = None
        self._stopping = self._flooded = self._reloading = False
        self._request_count = 0

    def run(self):
        """Play the history. Raises AssertionError if a rule is broken."""
        with ExitStack() as stack:
            self._simulate_the_machine(stack)
            stack.callback(lambda: [self.scheduler.kill(each) for each in (self.process, self._outside)])
            self.scheduler.spawn(lambda: self.node.speak_every(self.site.period_s), self._outside)
            self._start()
            self._wait(1.5)
            for action, argument, seconds in self._steps:
                getattr(self, "_" + action.replace("-", "_"))(argument)
                self._wait(seconds)
            self._bring_the_power_back()
            self._shut_down()
            self.oracle.audit(self.state_dir / "journal.db")

    def _simulate_the_machine(self, stack):
        def replace(owner, name, value):
            stack.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)

        def open_port(path, baud, timeout_s, framing=None):
            return (self.node if Path(path).name == "node" else self.board).opened(timeout_s)

        ours = ("edge.bell", "edge.daemon", "edge.worker", "firmware_bridge", "minimalmodbus")
        for name, stand_in in self.scheduler.modules().items():
            for module in [each for key, each in sys.modules.items() if key.startswith(ours)]:
                if getattr(module, name, None) is sys.modules[name]:
                    replace(module, name, stand_in)
        # The loop sleeps only to let another thread compute, and here that takes no time.
        replace(loop_module, "time", SimpleNamespace(**vars(loop_module.time) | {"sleep": lambda _: None}))
        for name, call in self.disk.system_calls().items():
            replace(os, name, call)
        replace(minimalmodbus, "_latest_read_times", {})
        replace(serial_port, "open_port", open_port)
        replace(writers, "Journal", self.disk.journal())
        replace(release, "claim", lambda *_: None)  # a real lock would outlive a simulated process
        for folder in (self.state_dir, self._folder / "run"):
            folder.mkdir()
        runtime = str(self._folder / "run") if self.site.service else ""
        stack.enter_context(mock.patch.dict(os.environ, RUNTIME_DIRECTORY=runtime))

    def _deferring_failure(self, judge):
        """Return a check that keeps its failure for later. The daemon would take it for a driver's fault."""

        def check(*arguments):
            try:
                judge(*arguments)
            except AssertionError as error:
                self._broken = self._broken or error

        return check

    def _wait(self, seconds):
        end = self.scheduler.now + seconds
        while self.scheduler.now < end:
            self.scheduler.run_until(min(end, self.scheduler.now + LOOK_EVERY_S))
            if self._broken:
                raise self._broken
            self.oracle.look()

    def _wait_for(self, happened, patience_s, failure):
        end = self.scheduler.now + patience_s
        while not happened():
            assert self.scheduler.now < end, failure
            self._wait(LOOK_EVERY_S)

    def _start(self):
        def run():
            loaded = load_config(self._path, simulate=False)
            storage = Storage(loaded.config, simulate=False)
            loop = DecidingLoop(loaded, storage, StandInPublisher(self._publish), simulate=False)
            self._requests = Requests(loop, storage, simulate=False)
            self.oracle.stopped(unreleased=loop.run(lambda: self._stopping))

        self._path.write_text(self.config.text(self.site))
        self.process = Process()
        self._stopping = False
        self._reloading = False
        self.oracle.started(self.config, calibrated=(self.state_dir / "calibration.json").exists())
        self._main = self.scheduler.spawn(run, self.process)
        self.scheduler.run_until(self.scheduler.now)

    def _publish(self, verdict):
        stop_if_killed()
        self._deferring_failure(self.oracle.verdict)(msgspec.to_builtins(verdict))
        if self._flooded:
            self.scheduler.wait(FLOODED_VERDICT_S)

    def _shut_down(self):
        self._stopping = True
        self.oracle.stopping()
        self._wait_for(lambda: self._main.dead, 20, "the daemon does not stop")
        self._end(power_cut=False)

    def _end(self, power_cut):
        self.scheduler.kill(self.process)
        self.disk.crash(power_cut)
        self.oracle.ended(power_cut)

    def _restart(self, meanwhile):
        def release_relays():
            with suppress(UserError):
                release.release_lines(self._path)

        if self.site.service:
            self.process = Process()
            task = self.scheduler.spawn(release_relays, self.process)
            self._wait_for(lambda: task.dead, 6, "edge-daemon release does not end")
            self.scheduler.kill(self.process)
            self.oracle.released()
        self._change_files(meanwhile)
        self._wait(0.5)
        self._start()

    def _change_files(self, how):
        state = self.state_dir / "alarms.json"
        before = state.read_bytes() if state.exists() else None
        if how == "head":
            self.config = self.config.edited(how, self.site)
        elif how == "forget calibration":
            (self.state_dir / "calibration.json").unlink(missing_ok=True)
        elif before and how == "lose state":
            state.unlink()
            self.oracle.state_spoilt()
        elif before and how == "damage state":
            state.write_bytes(b"garbage")
            self.oracle.state_spoilt()
        elif before and how == "old state" and self._old_state not in (None, before):
            state.write_bytes(self._old_state)
            self.oracle.state_spoilt(older=True)
        self._old_state = self._old_state or before

    def _ask(self, request):
        """Ask as a console would. Its half runs outside the daemon, so that it can give up on a paused one."""
        self._request_count += 1
        request.by = f"console {self._request_count}"
        request.expires = self.scheduler.now + CONSOLE_EXPIRY_S
        requests = self._requests  # of this run, even if another has started by then
        answers = []

        def serve():
            with suppress(TimeoutError):
                answers.append(requests.ask(request))

        def give_up():
            self.scheduler.wait(CONSOLE_PATIENCE_S)
            if not answers:
                self.oracle.request_failed(request.by)

        self.oracle.asked(request.by, request.command, request.seconds, self.config)
        self.scheduler.spawn(give_up, self._outside)
        return self.scheduler.spawn(serve, self.process)

    def _bring_the_power_back(self):
        self.node.air = dict(CLEAN_AIR)
        self.node.next_changes = []
        self.board.losses = []
        for part in (self.node, self.board, self.disk):
            part.set_mode("ok")
        self._wait(max(0, self.process.paused_until - self.scheduler.now))
        self._inhibit(0)
        self._wait(LOOK_EVERY_S)
        patience_s = self.site.hold_s + 9  # a test lasts 3 s, and a line takes a few more to come back
        if self.oracle.may_be_locked:
            self._wait(self.site.hold_s + 1)
            self._wait_for(
                self._is_powered_after_reset, patience_s, "clean air and reset do not bring the power back"
            )
        self._wait_for(self.oracle.face_is_powered, patience_s, "clean air does not bring the power back")
        self._wait_for(self.oracle.relays_are_called_sound, 3, "a relay's fault outlasts its cause")

    def _is_powered_after_reset(self):
        self._ask(Request("reset"))
        return self.oracle.face_is_powered() and not self.oracle.must_be_off()

    # The actions of a history.

    def _methane(self, value):
        self.node.air[self.config.head] = value

    def _rise(self, _):
        now = self.node.air[self.config.head]
        self._methane(next((value for value in RISING if now == "nan" or value > now), 5.0))

    def _spike(self, value):
        self.node.next_changes.append({self.config.head: value})

    def _co(self, value):
        self.node.air["co"] = value

    def _humidity(self, value):
        self.node.air["rh"] = value

    def _damage(self, frames):
        self.node.next_changes += [{self.config.head: DAMAGED}] * frames

    def _flood(self, peak):
        self._flooded = True
        for number in range(FLOOD_FRAMES):
            self.node.speak({self.config.head: peak} if number == FLOOD_FRAMES - 20 else {})
        self._wait(0.3)
        self._flooded = False

    def _node(self, mode):
        self.node.set_mode(mode)

    def _board(self, mode):
        self.board.set_mode(mode)

    def _lose(self, losses):
        self.board.losses += losses

    def _brown_out(self, _):
        self.board.lose_power()
        self.oracle.browned_out()

    def _disk(self, mode):
        self.disk.set_mode(mode)

    def _memory_error(self, _):
        self.disk.fails_once = True

    def _command(self, command):
        request = Request(command)
        if command == "test":
            request.name = self.config.name
            request.seconds = 3
        elif command == "calibrate":
            request.name = "ch4"
            request.calibration = Calibration(("node", self.config.head, "%vol"), 0, 1.02, self.scheduler.now)
        self._ask(request)

    def _inhibit(self, seconds):
        self._ask(Request("inhibit", name="ch4", seconds=seconds))

    def _reload(self, edit):
        if self._reloading and not self._reloading.dead:
            return  # the oracle could not tell which of two edits each reload had read
        self.config = self.config.edited(edit, self.site)
        self._path.write_text("[broken" if edit == "broken" else self.config.text(self.site))
        self._reloading = self._ask(Request("reload"))
        if edit == "broken":
            self.oracle.will_be_refused(f"console {self._request_count}")

    def _pause(self, seconds):
        self.process.paused_until = max(self.process.paused_until, self.scheduler.now + seconds)

    def _stop(self, meanwhile):
        self._shut_down()
        self._restart(meanwhile)

    def _kill(self, meanwhile):
        self._end(power_cut=False)
        self._restart(meanwhile)

    def _power_cut(self, _):
        """Cut the power of the gateway alone. The board keeps its coils."""
        self._end(power_cut=True)
        shutil.rmtree(self._folder / "run")
        (self._folder / "run").mkdir()
        if self.disk.mode in ("hung", "read-only"):
            self.disk.set_mode("ok")  # as a reboot often cures
        self._wait(1)
        self._start()
