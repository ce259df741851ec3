"""The deciding loop. It waits on its inbox alone, and never on a disk, a pipe or a client."""

import queue
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from msgspec import structs

from edge import __version__
from edge.config.loaded import LoadedConfig
from edge.daemon.boards import Boards, out_of_reach
from edge.daemon.devices import Devices
from edge.daemon.latency import LatencyStats
from edge.daemon.lines import RELEASE_FOR_S, FrameArrived, ReadFailed, RelaysReadBack
from edge.daemon.publish import Publisher
from edge.daemon.storage.storage import Storage
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.events import Event
from edge.monitor.inputs import Health, Input, Stalled, Stop
from edge.monitor.monitor import Monitor
from edge.monitor.verdict import Verdict
from edge.worker import Worker
from firmware_bridge.relays import LAPSE_S

TICK_S = 0.9  # the longest gap between two verdicts
LAST_RELEASE_S = 1.0
INBOX_SIZE = 2048  # when it is full, the line workers wait and their ports buffer
BEHIND_S = 0.25  # frames older than this get no verdict of their own, unless they change something


class Call(NamedTuple):
    """A function that another thread wants the loop's thread to run."""

    function: Callable[[], None]


Mail = FrameArrived | ReadFailed | RelaysReadBack | Call


class DecidingLoop:
    """Gives the monitor each input, and passes each verdict to the relays, the disk and the links, in that order.

    Another thread may use `call_soon` and read `loaded`. All the rest is for the loop's own thread.
    """

    def __init__(
        self,
        loaded: LoadedConfig,
        storage: Storage,
        publisher: Publisher,
        simulate: bool,
        troubles: Mapping[str, str] = {},
        workers: Sequence[Worker] = (),
    ) -> None:
        """Make a loop. `troubles` are faults that last for the whole run, and `workers` are more threads to watch."""
        self._troubles = troubles
        self._workers = workers
        self._inbox: queue.Queue[Mail] = queue.Queue(INBOX_SIZE)
        self._started = self._decided_at = time.monotonic()
        self._waiting = out_of_reach(storage.were_energised, loaded.config)  # inputs for the next verdict
        self._verdict: Verdict | None = None  # the latest
        self.now = 0.0  # the monitor's clock, which never steps back
        self.loaded = loaded
        self.publisher = publisher
        self._storage = storage
        self.devices = Devices(self._inbox.put, Boards(storage.were_energised), simulate)
        self.latency = LatencyStats()
        opening = [Event("start", f"Firedamp {__version__} started"), *loaded.events(None)]
        self.monitor = Monitor(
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
            self.apply_config(self.loaded)
            self.publisher.systemd.notify("READY=1")
            self.decide()
            self._storage.start()
            while not should_stop():
                self._handle(self._next_mail(self._longest_wait_s()))
            for _ in range(self._inbox.qsize()):  # one of these may be an alarm
                self._handle(self._next_mail(0))
        finally:
            unreleased = self._stop()
        return unreleased

    def call_soon(self, function: Callable[[], None], timeout_s: float) -> None:
        """Have the loop run `function` between two verdicts. Raises queue.Full if the inbox stays full."""
        self._inbox.put(Call(function), timeout=timeout_s)

    def decide(self, *inputs: Input | Event, arrived_at: float | None = None, flush: bool = False) -> Verdict:
        """Step the monitor with these inputs and all that was waiting, and act on its verdict.

        `arrived_at` is when the frame among the inputs was read. `flush` writes the journal's batch now.
        """
        earlier = [*self._waiting, *self._storage.take_inputs(), *self.devices.take_inputs(), self._health()]
        if time.monotonic() - self._decided_at >= LAPSE_S and self._verdict:
            earlier.append(Stalled())
        self._waiting = []
        verdict = self.monitor.step(self.now, *earlier, *inputs, time=self._wall_time())
        return self._act_on(verdict, arrived_at, flush=flush)

    def add_event(self, event: Event) -> None:
        """Keep an event for the next verdict."""
        self._waiting.append(event)

    def apply_config(self, loaded: LoadedConfig) -> None:
        """Run the devices, links and storage of this config. The monitor takes its plan through `decide`."""
        self.loaded = loaded
        self.latency.budget_ms = loaded.config.settings.latency_budget_ms
        self._storage.follow(loaded.config)
        self.devices.follow(loaded.config)
        self.publisher.links.follow(loaded)

    def calibrations_due(self) -> dict[str, bool]:
        """Return each channel whose calibration is due, and whether it is late."""
        return self.loaded.calibrations_due(time.time(), self.monitor.origins())

    def _longest_wait_s(self) -> float:
        """Return the time until the next tick, feed of systemd's watchdog, or deadline of the monitor."""
        uptime_s = time.monotonic() - self._started
        deadlines = [
            max(0, moment - uptime_s) + 0.002 for moment in self.monitor.deadlines() if moment > self.now
        ]
        tick_s = TICK_S - (time.monotonic() - self._decided_at)
        return max(0, min(tick_s, self.publisher.systemd.feed_every_s, *deadlines))

    def _next_mail(self, timeout_s: float) -> Mail | None:
        try:
            return self._inbox.get(timeout=timeout_s)
        except queue.Empty:
            return None

    def _handle(self, mail: Mail | None) -> None:
        # A frame is judged as of its arrival, so that no peak goes stale while it waits its turn.
        self._advance(mail.at if isinstance(mail, FrameArrived) else time.monotonic())
        if isinstance(mail, Call):
            mail.function()
        elif isinstance(mail, RelaysReadBack):
            self._handle_read_back(mail)
        elif mail is None or not self.devices.is_current(mail.reader):
            self.decide()
        elif isinstance(mail, ReadFailed):
            self.decide(*mail.inputs())
        elif mail.rebooted or not self._is_behind(mail):
            self.decide(*mail.inputs(), arrived_at=mail.at)
        else:
            self._handle_late_frame(mail)

    def _handle_read_back(self, mail: RelaysReadBack) -> None:
        self.devices.boards.hear(mail)
        if changes := self.devices.take_inputs():
            self._waiting += changes  # ahead of whatever is read after it
            self.decide()

    def _handle_late_frame(self, mail: FrameArrived) -> None:
        """Put the frame through the quick checks alone, to catch up."""
        if verdict := self.monitor.quick_step(self.now, mail.frame(), self._wall_time()):
            self._act_on(verdict, mail.at, flush=False)
        else:
            self.latency.skipped += 1

    def _is_behind(self, mail: FrameArrived) -> bool:
        """Say whether the inbox is backing up. Even then, a frame is judged in full now and again."""
        now = time.monotonic()
        queued = self._inbox.qsize()
        is_late = queued > INBOX_SIZE // 2 or (queued > 0 and now - mail.at > BEHIND_S)
        return is_late and now - self._decided_at < BEHIND_S / 10

    def _advance(self, to: float) -> None:
        self.now = max(self.now, round(to - self._started, 3))

    def _wall_time(self) -> float:
        """Return what the wall clock showed at the monitor's `now`."""
        return round(time.time() - (time.monotonic() - self._started - self.now), 3)

    def _act_on(self, verdict: Verdict, arrived_at: float | None, *, flush: bool) -> Verdict:
        self.devices.boards.switch(verdict)
        self._verdict = verdict
        self._decided_at = time.monotonic()
        if arrived_at is not None:
            latency_ms = round((self._decided_at - arrived_at) * 1000, 3)
            verdict = structs.replace(verdict, latency_ms=latency_ms)
            if overrun := self.latency.record(self.now, latency_ms):
                self.publisher.log(overrun)
        self._storage.record(self.now, verdict, self.monitor.memory(), flush=flush)
        if self.publisher.jsonl or self.loaded.config.links:  # it costs more than the decision itself
            verdict = self.monitor.with_confidence(verdict)
        self.publisher.publish(verdict)
        self.publisher.systemd.feed_watchdog(self.now)
        return verdict

    def _health(self) -> Health:
        """Return the gateway's own faults: of its files, its disk and its threads."""
        troubles = {**self._troubles, **self.loaded.troubles, **self._storage.troubles()}
        faults = [
            Alert(Cause(Source.GATEWAY, kind), "fault", trouble, cuts=kind == "calibration")
            for kind, trouble in troubles.items()
            if trouble
        ]
        for worker in (*self._workers, *self.devices.workers(), *self.publisher.workers()):
            if trouble := worker.trouble():
                faults.append(Alert(Cause(Source.GATEWAY, "worker", worker.name), "fault", trouble))
        return Health(faults, self._storage.is_start_settled(), tuple(self.calibrations_due()))

    def _stop(self) -> list[str]:
        """Release the relays and wait until they are read back, so that the record has that too."""
        self.publisher.systemd.notify("STOPPING=1")
        self._waiting.append(Stop())
        self.devices.boards.release_all()  # first, in case it is the deciding that has failed
        deadline = time.monotonic() + RELEASE_FOR_S
        try:
            self.decide()
            # The heartbeat is released only after every trip, which may be on another line.
            self._handle_read_backs_while(self._is_releasing, deadline)
            self.devices.stop(max(deadline - time.monotonic(), LAST_RELEASE_S))
            self._handle_read_backs_while(self.devices.is_running, deadline + 2 * LAST_RELEASE_S)
            unreleased = self.devices.unreleased()
            failures = [
                Event("fault", f"{name} could not be released as the daemon stopped") for name in unreleased
            ]
            self._advance(time.monotonic())
            self.decide(*failures, Event("stop", "stopped"), flush=True)
        finally:
            self.devices.stop(LAST_RELEASE_S)
            self.devices.join(time.monotonic() + LAST_RELEASE_S)
            self.publisher.log("stopped")
            self._storage.close(timeout_s=2)
            self.publisher.close()
        return unreleased

    def _is_releasing(self) -> bool:
        return bool(self._verdict and self._verdict.kept) or not self.devices.boards.are_confirmed()

    def _handle_read_backs_while(self, condition: Callable[[], bool], deadline: float) -> None:
        """Handle the relays' read-backs and drop all other mail, until the inbox is empty too."""
        while (condition() or self._inbox.qsize()) and time.monotonic() < deadline:
            mail = self._next_mail(0.02)
            if isinstance(mail, RelaysReadBack):
                self._handle(mail)
