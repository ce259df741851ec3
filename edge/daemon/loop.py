"""The deciding loop. It waits on its inbox alone, and never on a disk, a pipe or a client."""

import queue
import time
from collections.abc import Callable, Mapping, Sequence

from msgspec import structs

from edge import __version__
from edge.config.limit_table import limit_lines
from edge.config.loaded import LoadedConfig
from edge.control import READ_ONLY_COMMANDS, Request, Snapshot
from edge.daemon.boards import Boards, out_of_reach
from edge.daemon.devices import Devices
from edge.daemon.latency import LatencyStats
from edge.daemon.lines import RELEASE_FOR_S, Heard, Lost, Switched
from edge.daemon.publish import Publisher
from edge.daemon.requests import ANSWER_TIMEOUT_S, PendingRequest, Requests, inputs_of
from edge.daemon.storage import Storage
from edge.errors import UserError
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.events import Event
from edge.monitor.inputs import Health, Input, Stalled, Stop
from edge.monitor.locks import is_lock
from edge.monitor.monitor import Monitor
from edge.monitor.verdict import Verdict
from edge.worker import Worker
from firmware_bridge.relays import LAPSE_S

TICK_S = 0.9
LAST_RELEASE_S = 1.0
INBOX_SIZE = 2048  # when it is full, readers wait and their ports buffer
BEHIND_S = 0.25  # frames older than this get no verdict of their own, unless they change something

Mail = Heard | Lost | Switched | PendingRequest


class DecidingLoop:
    def __init__(
        self,
        loaded: LoadedConfig,
        storage: Storage,
        publisher: Publisher,
        simulate: bool,
        troubles: Mapping[str, str] = {},
        workers: Sequence[Worker] = (),
    ) -> None:
        """`troubles` are faults that last for the whole run, and `workers` are more threads to watch."""
        self._loaded, self._storage, self._publisher = loaded, storage, publisher
        self._troubles, self._workers = troubles, workers
        self._inbox: queue.Queue[Mail] = queue.Queue(INBOX_SIZE)
        self._started = self._decided_at = time.monotonic()
        self._now = 0.0  # the monitor's clock, which never steps back
        self._waiting = out_of_reach(storage.were_energised, loaded.config)  # for the next verdict
        self._verdict: Verdict | None = None  # the latest
        self._devices, self._latency = (
            Devices(self._inbox.put, Boards(storage.were_energised), simulate),
            LatencyStats(),
        )
        self._requests = Requests(self._inbox.put, lambda: self._loaded, simulate)
        opening = [Event("start", f"Firedamp {__version__} started"), *loaded.events(None)]
        self._monitor = Monitor(
            loaded.plan(),
            storage.restored.memory,
            simulated=simulate,
            time=time.time(),
            opening=opening,
            were_energised=storage.were_energised,
        )

    def run(self, should_stop: Callable[[], bool]) -> list[str]:
        """Decide until it should stop. Return the outputs that could not then be released."""
        try:
            self.apply_config(self._loaded)
            self._publisher.systemd.tell("READY=1")
            self._decide()
            self._storage.start()
            while not should_stop():
                self._take(self._next_mail(self._patience_s()))
            for _ in range(self._inbox.qsize()):  # one of these may be an alarm
                self._take(self._next_mail(0))
        finally:
            unreleased = self._stop()
        return unreleased

    def ask(self, request: Request) -> Snapshot:
        """For any other thread. A change is on the disk when it returns, unless the disk is slow."""
        snapshot = self._requests.ask(request)
        if request.command not in ("look", "raw", "limits"):
            self._storage.wait_until_saved(ANSWER_TIMEOUT_S / 2)
        return snapshot

    def _patience_s(self) -> float:
        now = time.monotonic() - self._started
        deadlines = [
            max(0, moment - now) + 0.002 for moment in self._monitor.deadlines() if moment > self._now
        ]
        due_s = TICK_S - (time.monotonic() - self._decided_at)
        return max(0, min(due_s, self._publisher.systemd.feed_every_s, *deadlines))

    def _next_mail(self, timeout_s: float) -> Mail | None:
        try:
            return self._inbox.get(timeout=timeout_s)
        except queue.Empty:
            return None

    def _take(self, mail: Mail | None) -> None:
        # A frame is judged as of its arrival, so that no peak goes stale while it waits its turn.
        self._advance(mail.at if isinstance(mail, Heard) else time.monotonic())
        if isinstance(mail, PendingRequest):
            self._answer(mail)
        elif isinstance(mail, Switched):
            self._devices.boards.hear(mail)
            if news := self._devices.news():
                self._waiting += news  # ahead of whatever is read after it
                self._decide()
        elif not mail or not self._devices.is_current(mail.reader):
            self._decide()
        elif isinstance(mail, Lost):
            self._decide(*mail.inputs())
        elif mail.rebooted or not self._is_behind(mail):
            self._decide(*mail.inputs(), heard_at=mail.at)
        elif verdict := self._monitor.skim(self._now, mail.frame(), self._time()):
            self._act_on(verdict, mail.at, flush=False)
        else:
            self._latency.skipped += 1

    def _advance(self, to: float) -> None:
        self._now = max(self._now, round(to - self._started, 3))

    def _is_behind(self, heard: Heard) -> bool:
        now, waiting = time.monotonic(), self._inbox.qsize()
        late = waiting > INBOX_SIZE // 2 or (waiting > 0 and now - heard.at > BEHIND_S)
        return late and now - self._decided_at < BEHIND_S / 10

    def _time(self) -> float:
        return round(time.time() - (time.monotonic() - self._started - self._now), 3)

    def _decide(self, *inputs: Input | Event, heard_at: float | None = None, flush: bool = False) -> Verdict:
        news = [*self._waiting, *self._storage.take_inputs(), *self._devices.news(), self._health()]
        if time.monotonic() - self._decided_at >= LAPSE_S and self._verdict:
            news.append(Stalled())
        self._waiting = []
        verdict = self._monitor.step(self._now, *news, *inputs, time=self._time())
        return self._act_on(verdict, heard_at, flush=flush)

    def _act_on(self, verdict: Verdict, heard_at: float | None, *, flush: bool) -> Verdict:
        self._devices.boards.switch(verdict)
        self._verdict, self._decided_at = verdict, time.monotonic()
        if heard_at is not None:
            latency_ms = round((self._decided_at - heard_at) * 1000, 3)
            verdict = structs.replace(verdict, latency_ms=latency_ms)
            if overrun := self._latency.record(self._now, latency_ms):
                self._publisher.log(overrun)
        self._storage.record(self._now, verdict, self._monitor.memory(), flush=flush)
        self._publisher.publish(verdict)
        self._publisher.systemd.feed_watchdog(self._now)
        return verdict

    def _health(self) -> Health:
        faults = [
            Alert(Cause(Source.GATEWAY, kind), "fault", trouble, cuts=kind == "calibration")
            for kind, trouble in {
                **self._troubles,
                **self._loaded.troubles,
                **self._storage.troubles(),
            }.items()
            if trouble
        ]
        for worker in (*self._workers, *self._devices.workers(), *self._publisher.workers()):
            if trouble := worker.trouble():
                faults.append(Alert(Cause(Source.GATEWAY, "worker", worker.name), "fault", trouble))
        return Health(faults, self._storage.is_proven(), tuple(self._calibrations_due()))

    def _calibrations_due(self) -> dict[str, bool]:
        return self._loaded.calibrations_due(time.time(), self._monitor.origins())

    def _answer(self, pending: PendingRequest) -> None:
        request = pending.request
        if time.monotonic() > pending.expires:
            if request.command not in READ_ONLY_COMMANDS:
                text = f"{request.summary()} was not carried out, since the daemon did not answer in time"
                self._waiting.append(Event("refused", text, by=request.by))
        else:
            try:
                pending.reply = self._snapshot(*self._carry_out(pending))
            except UserError as error:
                if request.command not in READ_ONLY_COMMANDS:
                    if request.command == "reload":
                        self._waiting.append(Event("setting", str(error), by=request.by))
                    else:
                        self._waiting.append(Event("refused", f"{request.summary()}: {error}", by=request.by))
                pending.reply = self._snapshot(self._decide(), [], refusal=str(error))
        pending.answered.set()

    def _carry_out(self, pending: PendingRequest) -> tuple[Verdict, list[str]]:
        """Return the verdict after it, and what there is to tell the asker."""
        request, before = pending.request, self._monitor.memory().alerts
        if request.command in ("reload", "calibrate"):
            return self._reload(pending), []
        lines = self._devices.raw_lines(request.name) if request.command == "raw" else []
        if request.command == "limits":
            lines = limit_lines(self._loaded.config.channels.values())
        verdict = self._decide(*inputs_of(request), flush=request.command == "flush")
        if request.command in ("ack", "reset"):
            ended = (each.alert for each in before if each.alert.cause not in verdict.causes)
            lines = [f"Unlocked: {a.cause.name}" if is_lock(a) else f"Released: {a.reason}" for a in ended]
        return verdict, lines

    def _reload(self, pending: PendingRequest) -> Verdict:
        if not isinstance(loaded := pending.loaded, LoadedConfig):
            refusal = f"{pending.request.command} refused, and the old config goes on: {pending.loaded}"
            self._publisher.log(refusal)
            raise UserError(refusal)
        events = loaded.events(self._loaded, pending.request.by) or [
            Event("setting", "reloaded", by=pending.request.by)
        ]
        self.apply_config(loaded)
        self._publisher.log("reloaded")
        return self._decide(*events, loaded.plan(), flush=True)

    def apply_config(self, loaded: LoadedConfig) -> None:
        self._loaded, self._latency.budget_ms = loaded, loaded.config.settings.latency_budget_ms
        self._storage.follow(loaded.config)
        self._devices.follow(loaded.config)
        self._publisher.links.follow(loaded)

    def _snapshot(self, verdict: Verdict, lines: list[str], refusal: str = "") -> Snapshot:
        return Snapshot(
            verdict=verdict,
            uptime_s=self._now,
            devices=self._devices.reports(),
            latency=self._latency.report(),
            links=self._publisher.links.reports(),
            dropped_lines=self._publisher.dropped_lines,
            config=self._loaded.config.digests,
            model=self._loaded.model_lines,
            model_checksum=self._loaded.grader.model.checksum if self._loaded.grader else "",
            overdue=[name for name, is_late in self._calibrations_due().items() if is_late],
            corrections={name: (each.zero, each.gain) for name, each in self._monitor.origins().items()},
            power_off=self._monitor.power_off(),
            lines=lines,
            refusal=refusal,
        )

    def _stop(self) -> list[str]:
        """Release the relays and wait until they are read back, so that the record has that too."""
        self._publisher.systemd.tell("STOPPING=1")
        self._waiting.append(Stop())
        self._devices.boards.release_all()  # first, in case it is the deciding that has failed
        deadline = time.monotonic() + RELEASE_FOR_S
        try:
            self._decide()
            # The heartbeat is released only after every trip, which may be on another line.
            self._follow_relays(self._is_releasing, deadline)
            self._devices.stop(max(deadline - time.monotonic(), LAST_RELEASE_S))
            self._follow_relays(self._devices.is_running, deadline + 2 * LAST_RELEASE_S)
            unreleased = self._devices.unreleased()
            failures = [
                Event("fault", f"{name} could not be released as the daemon stopped") for name in unreleased
            ]
            self._advance(time.monotonic())
            self._decide(*failures, Event("stop", "stopped"), flush=True)
        finally:
            self._devices.stop(LAST_RELEASE_S)
            self._devices.join(time.monotonic() + LAST_RELEASE_S)
            self._publisher.log("stopped")
            self._storage.close(timeout_s=2)
            self._publisher.close()
        return unreleased

    def _is_releasing(self) -> bool:
        return bool(self._verdict and self._verdict.kept) or not self._devices.boards.are_confirmed()

    def _follow_relays(self, goes_on: Callable[[], bool], deadline: float) -> None:
        while (goes_on() or self._inbox.qsize()) and time.monotonic() < deadline:
            if isinstance(mail := self._next_mail(0.02), Switched):
                self._take(mail)
