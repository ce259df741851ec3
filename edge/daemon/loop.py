"""The deciding loop. It waits on its inbox alone, and never on a disk, a pipe or a client."""

import gc
import queue
import signal
import sys
import threading
import time
from contextlib import suppress
from functools import partial

from msgspec import structs

from edge import __version__
from edge.config.setup import Setup
from edge.daemon import alarm_store, requests, state_dir
from edge.daemon.announcer import Announcer
from edge.daemon.devices import Devices
from edge.daemon.latency import Latency
from edge.daemon.readers import Heard, Lost
from edge.daemon.recorder import Recorder
from edge.daemon.requests import Asked
from edge.daemon.scribe import Scribe
from edge.daemon.server import ConsoleServer
from edge.errors import UserError
from edge.journal.records import journal_path
from edge.link import Request, Snapshot
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.events import Event
from edge.monitor.inputs import Health, Incident, Input, Readings
from edge.monitor.monitor import Monitor
from edge.monitor.verdict import Verdict

TICK_S = 0.9
INBOX_SIZE = 2048  # when it is full, readers wait and their ports buffer
BEHIND_S = 0.25  # frames older than this get no verdict of their own, unless they raise something
SAVE_WAIT_S = 0.25
THREAD_TURN_S = 0.0005  # Python's default would let another thread hold up a verdict for 5 ms


class Daemon:
    def __init__(self, setup: Setup, *, jsonl: bool, simulate: bool) -> None:
        folder = setup.gateway.state_dir
        self._setup, self._simulate = setup, simulate
        self._inbox: queue.Queue[Heard | Lost | Asked] = queue.Queue(INBOX_SIZE)
        self._started = self._decided_at = time.monotonic()
        self._now = 0.0  # the monitor's clock, which never steps back
        self._signals: set[int] = set()
        self._server, self._console_trouble = None, ""
        try:
            state_dir.claim(setup.gateway)
            self._server = ConsoleServer(folder, self._ask)
        except OSError as error:
            self._console_trouble = (
                f"the console has no socket in {folder} ({error.strerror}); mend it, then restart"
            )

        # Simulated air must never clear a real alarm or enter the real record, so it has files of its own.
        alarms = folder / ("alarms-simulated.json" if simulate else "alarms.json")
        journal = journal_path(folder, simulate)
        opening = [Event("start", f"Firedamp {__version__} started"), *setup.events(None)]
        restored = alarm_store.restore(alarms, journal)
        self._monitor = Monitor(setup.plan(), restored, simulated=simulate, opening=opening)
        self._waiting: list[Input | Event] = []  # for the next verdict
        self._recorder, self._scribe = Recorder(alarms, journal, 0), Scribe()
        self._devices, self._latency = Devices(self._inbox.put, simulate), Latency()
        # An event is on the disk before its verdict is printed, unless the disk is slow.
        saved = partial(self._recorder.wait_until_saved, SAVE_WAIT_S)
        self._announcer = Announcer(jsonl=jsonl, simulate=simulate, before_printing=saved)

    def run(self) -> None:
        self._start()
        try:
            event: Heard | Lost | Asked | None = None
            while not self._signals & {signal.SIGTERM, signal.SIGINT}:
                self._step(event)
                if signal.SIGHUP in self._signals:
                    self._signals.remove(signal.SIGHUP)
                    threading.Thread(target=self._reload_on_signal, daemon=True).start()
                try:
                    event = self._inbox.get(timeout=min(TICK_S, self._announcer.systemd.feed_every_s))
                except queue.Empty:
                    event = None
            self._step(event)
        finally:
            self._stop()

    def _start(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda number, _: self._signals.add(number))
        sys.setswitchinterval(THREAD_TURN_S)
        gc.freeze()  # or a full collection would walk every imported module, between a frame and its verdict
        self._adopt(self._setup)
        for thread in filter(None, (self._recorder, self._server)):
            thread.start()
        self._announcer.systemd.tell("READY=1")

    def _step(self, event: Heard | Lost | Asked | None) -> None:
        # A frame is judged as of its arrival, so that no peak goes stale while it waits its turn.
        at = event.at if isinstance(event, Heard) else time.monotonic()
        now = self._now = max(self._now, round(at - self._started, 3))
        if isinstance(event, Asked):
            self._answer(event, now)
            return
        if event and not event.reader.stopping.is_set():
            if isinstance(event, Heard) and not event.rebooted and self._is_behind(event):
                if verdict := self._monitor.skim(now, Readings(event.readings), self._time(now)):
                    self._carry_out(now, verdict, event.at)
                else:
                    self._latency.skipped += 1
                return
            self._waiting += event.inputs()
        self._decide(now, event.at if isinstance(event, Heard) else None)

    def _time(self, now: float) -> float:
        return round(time.time() - (time.monotonic() - self._started - now), 3)

    def _is_behind(self, event: Heard) -> bool:
        now, waiting = time.monotonic(), self._inbox.qsize()
        late = waiting > INBOX_SIZE // 2 or (waiting > 0 and now - event.at > BEHIND_S)
        return late and now - self._decided_at < BEHIND_S / 10

    def _decide(self, now: float, heard_at: float | None = None, *, flush: bool = False) -> Verdict:
        waiting, self._waiting = self._waiting, []
        verdict = self._monitor.step(now, *waiting, *self._own_faults(), time=self._time(now))
        return self._carry_out(now, verdict, heard_at, flush=flush)

    def _carry_out(
        self, now: float, verdict: Verdict, heard_at: float | None, *, flush: bool = False
    ) -> Verdict:
        self._devices.switch(verdict.outputs)
        self._decided_at = time.monotonic()
        if heard_at is not None:
            latency_ms = round((self._decided_at - heard_at) * 1000, 3)
            verdict = structs.replace(verdict, latency_ms=latency_ms)
            if overrun := self._latency.record(now, latency_ms):
                self._announcer.say(overrun)
        self._recorder.record(self._monitor.memory(), *self._scribe.note(now, verdict, flush=flush))
        self._announcer.announce(verdict)
        self._announcer.systemd.feed_watchdog(now)
        return verdict

    def _own_faults(self) -> list[Input]:
        troubles = {"console": self._console_trouble, "outputs": self._devices.relay_trouble()}
        troubles |= self._setup.troubles | self._recorder.troubles
        faults = [
            Alert(Cause(Source.GATEWAY, kind), "fault", trouble, cuts=kind == "calibration")
            for kind, trouble in troubles.items()
            if trouble
        ]
        found: list[Input] = [Health(faults)]
        while self._recorder.incidents:
            cause, reason = Cause(Source.GATEWAY, "journal_incident"), self._recorder.incidents.popleft()
            found.append(Incident(Alert(cause, "fault", reason, latching=True)))
        return found

    def _answer(self, asked: Asked, now: float) -> None:
        request, lines, refusal = asked.request, [], ""
        before = self._monitor.memory()
        try:
            if request.command == "reload":
                self._reload(asked)
            elif request.command == "raw":
                lines = self._devices.raw_lines(request.name)
            self._waiting += requests.inputs_of(request)
            verdict = self._decide(now, flush=request.command in ("flush", "reload"))
        except UserError as error:
            verdict, refusal = self._decide(now), str(error)
        if request.command == "ack":
            lines = [f"Released: {alert.reason}" for alert in before if alert.cause not in verdict.causes]
        snapshot = Snapshot(
            verdict=verdict,
            uptime_s=now,
            devices=self._devices.reports(),
            latency=self._latency.report(),
            links=self._announcer.links.reports(),
            dropped_lines=self._announcer.dropped_lines,
            config=self._setup.gateway.digests,
            unswitched=self._devices.unswitched(),
            model=self._setup.model_lines,
            model_checksum=self._setup.grader.model.checksum if self._setup.grader else "",
            overdue=self._setup.overdue(time.time()),
            lines=lines,
            refusal=refusal,
        )
        asked.reply.set_result(snapshot)

    def _reload(self, asked: Asked) -> None:
        if not isinstance(asked.loaded, Setup):
            refusal = f"reload refused, and the old config goes on: {asked.loaded}"
            self._waiting.append(Event("setting", refusal, by=asked.request.by))
            self._announcer.say(refusal)
            raise UserError(refusal)
        self._waiting += [*asked.loaded.events(self._setup, asked.request.by), asked.loaded.plan()]
        self._adopt(asked.loaded)
        self._announcer.say("reloaded")

    def _adopt(self, setup: Setup) -> None:
        self._setup, keys = setup, setup.gateway.keys
        self._latency.budget_ms, self._recorder.cap_bytes = keys.latency_budget_ms, int(keys.journal_mb * 1e6)
        self._devices.follow(setup.gateway)
        self._announcer.links.follow(setup)

    def _ask(self, request: Request) -> Snapshot:
        snapshot = requests.ask(request, self._inbox.put, self._setup, self._simulate)
        if request.command not in ("look", "raw"):
            self._recorder.wait_until_saved(requests.ANSWER_TIMEOUT_S)
        return snapshot

    def _reload_on_signal(self) -> None:
        with suppress(TimeoutError):
            self._ask(Request("reload", by="SIGHUP"))

    def _stop(self) -> None:
        self._announcer.systemd.tell("STOPPING=1")
        self._waiting.append(Event("stop", "stopped"))
        try:
            self._decide(round(time.monotonic() - self._started, 3), flush=True)
        finally:
            self._devices.stop(timeout_s=2)
        if self._server:
            self._server.close()
        self._announcer.say("stopped")
        self._recorder.close(timeout_s=3)
        self._announcer.close()
