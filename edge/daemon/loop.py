"""The deciding loop. It waits on its inbox alone, and never on a disk, a pipe or a client."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec import structs

from edge import __version__, bumps
from edge.config.loaded import Due, LoadedConfig
from edge.daemon import inbox
from edge.daemon.boards import Boards, out_of_reach
from edge.daemon.devices import Devices
from edge.daemon.health import HealthKeeper
from edge.daemon.latency import LatencyStats
from edge.daemon.lines import RELEASE_FOR_S, FrameArrived, ReadFailed, RelaysReadBack, SensorsFound
from edge.daemon.publish import Publisher
from edge.daemon.shadow import ShadowRun
from edge.daemon.storage.storage import Storage
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.events import Event
from edge.monitor.inputs import Health, Input, Stalled, Stop
from edge.monitor.monitor import Monitor
from edge.monitor.verdict import Verdict
from edge.state import StateFolder
from edge.worker import Worker
from firmware_bridge.relays import LAPSE_S

TICK_S = 0.9  # the longest gap between two verdicts
LAST_RELEASE_S = 1.0
CUT_FIRST_S = 0.0005  # how long the loop pauses for a board's thread that has a trip to release
BEHIND_S = 0.25  # frames older than this get no verdict of their own, unless they change something
TRIPPING_TROUBLES = ("calibration", bumps.TROUBLE)  # either could hide a failed sensor


class Call(NamedTuple):
    """A function that another thread wants the loop's thread to run."""

    function: Callable[[], None]


InboxItem = FrameArrived | ReadFailed | SensorsFound | RelaysReadBack | Call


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
        self._inbox = inbox.Inbox[InboxItem]()
        self._started = self._decided_at = time.monotonic()
        self._waiting = out_of_reach(storage.were_energised, loaded.config)  # inputs for the next verdict
        self._verdict: Verdict | None = None  # the latest
        self._last_health: Health | None = None
        self.now = 0.0  # the monitor's clock, which never steps back
        self.loaded = loaded
        self.publisher = publisher
        self.facts = publisher.links.facts
        self._storage = storage
        self.devices = Devices(self._inbox.put, Boards(storage.were_energised), simulate)
        self.latency = LatencyStats()
        self.shadow = ShadowRun(StateFolder(loaded.config.state_dir, simulate).shadow, self.add_event)
        opening = [Event("start", f"Firedamp {__version__} started"), *loaded.events(None)]
        if storage.health_problem:
            opening.append(Event("setting", storage.health_problem))
        self.monitor = Monitor(
            loaded.plan(),
            storage.restored.memory,
            simulated=simulate,
            time=time.time(),
            opening=opening,
            were_energised=storage.were_energised,
            health=storage.health,
        )
        self._health_keeper = HealthKeeper(self.monitor, storage, self.facts)

    def run(self, should_stop: Callable[[], bool]) -> list[str]:
        """Decide until it should stop. Return the outputs that could not then be released."""
        try:
            self.apply_config(self.loaded)
            self.publisher.systemd.notify("READY=1")
            self.decide()
            self._storage.start()
            while not should_stop():
                self._handle(self._inbox.take(self._longest_wait_s()))
            for _ in range(len(self._inbox)):  # one of these may be an alarm
                self._handle(self._inbox.take(0))
        finally:
            unreleased = self._stop()
        return unreleased

    def call_soon(self, function: Callable[[], None], timeout_s: float) -> None:
        """Have the loop run `function` between two verdicts. Raises queue.Full if the inbox stays full."""
        self._inbox.put(Call(function), timeout_s)

    def decide(self, *inputs: Input | Event, flush: bool = False) -> Verdict:
        """Step the monitor with these inputs and all that was waiting, and act on its verdict.

        `flush` writes the journal's batch now.
        """
        self._look_at_health()
        return self._act_on(self._step(inputs), None, flush=flush)

    def add_event(self, event: Event) -> None:
        """Keep an event for the next verdict."""
        self._waiting.append(event)

    def apply_config(self, loaded: LoadedConfig) -> None:
        """Run the devices, links and storage of this config. The monitor takes its plan through `decide`."""
        self.apply_candidate(loaded)
        self.latency.budget_ms = loaded.config.settings.latency_budget_ms
        self._storage.follow(loaded.config)
        self.devices.follow(loaded.config)
        self.facts.limits, self.facts.trips = loaded.config.limit_records(), loaded.config.trips()
        self.facts.config = loaded.config.digest
        self.publisher.links.follow(loaded)

    def apply_candidate(self, loaded: LoadedConfig) -> None:
        """Run the candidate of this config, and change nothing that watches the air."""
        self.loaded = loaded
        self.facts.model, self.facts.candidate = loaded.checksums()
        self.shadow.follow(loaded)

    def due(self) -> Due:
        """Return the calibrations and the bump tests that are due."""
        return self.loaded.due(time.time(), self.monitor.origins())

    def _longest_wait_s(self) -> float:
        """Return the time until the next tick, feed of systemd's watchdog, or deadline of the monitor."""
        uptime_s = time.monotonic() - self._started
        deadlines = [
            max(0, moment - uptime_s) + 0.002 for moment in self.monitor.deadlines() if moment > self.now
        ]
        tick_s = TICK_S - (time.monotonic() - self._decided_at)
        return max(0, min(tick_s, self.publisher.systemd.feed_every_s, *deadlines))

    def _handle(self, item: InboxItem | None) -> None:
        if isinstance(item, FrameArrived) and item.reader.is_current:
            self._handle_frame(item)
            return
        self._advance(time.monotonic())
        if isinstance(item, Call):
            item.function()
        elif isinstance(item, RelaysReadBack):
            self._handle_read_back(item)
        elif isinstance(item, ReadFailed | SensorsFound) and item.reader.is_current:
            self.decide(*item.inputs())
        else:
            self.decide()

    def _handle_frame(self, item: FrameArrived) -> None:
        """Judge a frame as of its arrival, so that no peak goes stale while it waits its turn."""
        self._advance(item.at)
        if self._inbox and not item.rebooted and self._is_behind(item):
            self._handle_late_frame(item)
            return
        if self._verdict and self._verdict.fault:
            self._look_at_health()  # so that no fault ends on old news
        self._act_on(self._step(item.inputs()), item.at, flush=False)
        # Otherwise the outputs need not wait for this look. Any news gets a verdict of its own at once.
        if self._look_at_health():
            self.decide()

    def _handle_read_back(self, item: RelaysReadBack) -> None:
        self.devices.boards.hear(item)
        if changes := self.devices.take_inputs():
            self._waiting += changes  # ahead of whatever is read after it
            self.decide()

    def _handle_late_frame(self, item: FrameArrived) -> None:
        """Put the frame through the quick checks alone, to catch up."""
        if verdict := self.monitor.quick_step(self.now, item.frame(), self._wall_time()):
            self._act_on(verdict, item.at, flush=False)
        else:
            self.latency.skipped += 1

    def _is_behind(self, item: FrameArrived) -> bool:
        """Say whether the inbox is backing up. Even then, a frame is judged in full now and again."""
        now = time.monotonic()
        is_late = len(self._inbox) > inbox.SIZE // 2 or now - item.at > BEHIND_S
        return is_late and now - self._decided_at < BEHIND_S / 10

    def _advance(self, to: float) -> None:
        self.now = max(self.now, _whole_ms(to - self._started))

    def _wall_time(self) -> float:
        """Return what the wall clock showed at the monitor's `now`."""
        return _whole_ms(time.time() - (time.monotonic() - self._started - self.now))

    def _step(self, inputs: Iterable[Input | Event]) -> Verdict:
        """Give the monitor all that was waiting, the news of the relays, and then these inputs."""
        earlier = self._waiting + self.devices.take_inputs()
        self._waiting = []
        if time.monotonic() - self._decided_at >= LAPSE_S and self._verdict:
            earlier.append(Stalled())
        return self.monitor.step(self.now, *earlier, *inputs, time=self._wall_time())

    def _act_on(self, verdict: Verdict, arrived_at: float | None, *, flush: bool) -> Verdict:
        cuts_power = self.devices.boards.switch(verdict)
        self._verdict = verdict
        self._decided_at = time.monotonic()
        if cuts_power:  # Python runs one thread at a time, so the records would hold up the relay's write
            time.sleep(CUT_FIRST_S)
        if arrived_at is not None:
            latency_ms = round((self._decided_at - arrived_at) * 1000, 3)
            verdict = structs.replace(verdict, latency_ms=latency_ms)
            if overrun := self.latency.record(self.now, latency_ms):
                self.publisher.log(overrun)
        self._storage.record(self.now, verdict, self.monitor.memory(), flush=flush)
        self._health_keeper.follow(self.now, verdict, self.loaded)
        if shadow := self.shadow.grade(self.monitor, self.now, verdict.time or 0.0):
            verdict = structs.replace(verdict, shadow=shadow)
        if self.publisher.jsonl or self.loaded.config.links:  # it costs more than the decision itself
            verdict = self.monitor.with_confidence(verdict)
        self.publisher.publish(verdict)
        self.publisher.systemd.feed_watchdog(self.now)
        return verdict

    def _look_at_health(self) -> bool:
        """Keep any news of the gateway itself for the next verdict, and say whether there is some."""
        news = self._storage.take_inputs()
        health = self._health()
        if health != self._last_health:
            self._last_health = health
            news.append(health)
        self._waiting += news
        return bool(news)

    def _health(self) -> Health:
        """Return the gateway's own faults: of its files, its disk, its threads and its bump tests."""
        troubles = {**self._troubles, **self.loaded.troubles, **self._storage.troubles()}
        faults = [
            Alert(Cause(Source.GATEWAY, kind), "fault", trouble, cuts=kind in TRIPPING_TROUBLES)
            for kind, trouble in troubles.items()
            if trouble
        ]
        faults += self.loaded.bump_failures.faults
        for worker in (*self._workers, *self.devices.workers(), *self.publisher.workers()):
            if trouble := worker.trouble():
                faults.append(Alert(Cause(Source.GATEWAY, "worker", worker.name), "fault", trouble))
        return Health(faults, self._storage.is_start_settled(), *self.due().names)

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
            self._health_keeper.save()
        finally:
            self.devices.stop(LAST_RELEASE_S)
            self.devices.join(time.monotonic() + LAST_RELEASE_S)
            self.publisher.log("stopped")
            self._storage.close(timeout_s=2)
            self.publisher.close()
            self.shadow.close()
        return unreleased

    def _is_releasing(self) -> bool:
        return bool(self._verdict and self._verdict.kept) or not self.devices.boards.are_confirmed()

    def _handle_read_backs_while(self, condition: Callable[[], bool], deadline: float) -> None:
        """Handle the relays' read-backs and drop all other items, until the inbox is empty too."""
        while (condition() or len(self._inbox)) and time.monotonic() < deadline:
            item = self._inbox.take(0.02)
            if isinstance(item, RelaysReadBack):
                self._handle(item)


def _whole_ms(seconds: float) -> float:
    """Round a time to milliseconds. `round(seconds, 3)` goes through decimal text, which is much slower."""
    return (seconds * 1000 + 0.5) // 1 / 1000
