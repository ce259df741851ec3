"""The set of running links, kept in step with the config."""

import queue
from collections import deque

from edge.config.loaded import LoadedConfig
from edge.control import LinkReport
from edge.monitor.verdict import Verdict
from edge.surface.link import Link
from edge.worker import Worker


class Uplinks:
    def __init__(self, simulated: bool) -> None:
        self._simulated = simulated
        self._running: dict[str, tuple[object, Link]] = {}
        self._switcher = Switcher()

    def follow(self, loaded: LoadedConfig) -> None:
        """An unchanged link goes on. The others stop and start in a thread, since that can take a while."""
        site, before, self._running = loaded.site(self._simulated), self._running, {}
        fresh = []
        for name, settings in loaded.config.settings.links().items():
            if name in before and before[name][0] == (settings, site):
                self._running[name] = before.pop(name)
            else:
                fresh.append(settings.link(site))
                self._running[name] = (settings, site), fresh[-1]
        if before or fresh:
            self._switcher.switch([link for _, link in before.values()], fresh)

    def offer(self, verdict: Verdict) -> None:
        for _, link in self._running.values():
            link.offer(verdict)

    def reports(self) -> list[LinkReport]:
        return [link.report() for _, link in self._running.values()]

    def workers(self) -> list[Worker]:
        of_links = (worker for _, link in self._running.values() for worker in link.workers())
        return [self._switcher.worker, *of_links]

    def stop(self) -> None:
        self._switcher.close()
        for _, link in self._running.values():
            link.stop()


PATIENCE_S = 15.0  # for one link, which stops within about a second
CLOSE_WAIT_S = 5.0


class Switcher:
    def __init__(self) -> None:
        self.worker = Worker("link switcher", self._run, PATIENCE_S)
        self._asked: queue.SimpleQueue[tuple[list[Link], list[Link]] | None] = queue.SimpleQueue()
        # These outlive a failure of the job, which then goes on where it was.
        self._to_stop: deque[Link] = deque()
        self._to_start: deque[Link] = deque()

    def switch(self, old: list[Link], new: list[Link]) -> None:
        self._asked.put((old, new))
        if not self.worker.is_running():
            self.worker.start()

    def close(self) -> None:
        """Finish what was asked, unless a link hangs."""
        self._asked.put(None)
        self.worker.join(CLOSE_WAIT_S)

    def _run(self) -> None:
        while True:
            self._carry_out()
            self.worker.rest()
            if (asked := self._asked.get()) is None:
                return
            self._to_stop, self._to_start = deque(asked[0]), deque(asked[1])

    def _carry_out(self) -> None:
        while self._to_stop:
            self.worker.beat()
            self._to_stop.popleft().stop()  # tried once, so that a failure cannot keep the new links out
        while self._to_start:
            self.worker.beat()
            self._to_start[0].start()  # tried until it works
            self._to_start.popleft()
