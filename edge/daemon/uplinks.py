"""The set of running links, kept in step with the config."""

import queue
from collections import deque
from typing import Any

from edge.config.loaded import LoadedConfig
from edge.control import LinkReport
from edge.facts import Facts
from edge.monitor.verdict import Verdict
from edge.surface.link import Link
from edge.worker import Worker

PATIENCE_S = 15.0  # for one link, which stops within about a second
CLOSE_WAIT_S = 5.0


class Uplinks:
    """The running links, as the deciding loop sees them. No method but `stop` waits."""

    def __init__(self, simulated: bool) -> None:
        self.facts = Facts()
        self._simulated = simulated
        self._running: dict[str, Link[Any]] = {}
        self._switcher = LinkSwitcher()

    def follow(self, loaded: LoadedConfig) -> None:
        """Run the links of this config. One that has not changed goes on, and the others start again."""
        before = self._running
        self._running = {}
        to_start = []
        for name, link in loaded.make_links(self._simulated).items():
            old = before.get(name)
            if old and old.settings == link.settings and old.site == link.site:
                self._running[name] = before.pop(name)
                old.note_reload()
            else:
                link.facts = self.facts
                self._running[name] = link
                to_start.append(link)
        if before or to_start:
            self._switcher.switch(list(before.values()), to_start)

    def offer(self, verdict: Verdict) -> None:
        for link in self._running.values():
            link.offer(verdict)

    def reports(self) -> list[LinkReport]:
        return [link.report() for link in self._running.values()]

    def workers(self) -> list[Worker]:
        """Return the threads whose progress the daemon must watch."""
        of_links = (worker for link in self._running.values() for worker in link.workers())
        return [self._switcher.worker, *of_links]

    def stop(self) -> None:
        self._switcher.close()
        for link in self._running.values():
            link.stop()


class LinkSwitcher:
    """Stops and starts links in the order asked, on a thread of its own, since that can take a while."""

    def __init__(self) -> None:
        self.worker = Worker("link switcher", self._run, PATIENCE_S)
        self._asked: queue.SimpleQueue[tuple[list[Link[Any]], list[Link[Any]]] | None] = queue.SimpleQueue()
        # These outlive a failure of the job, which then goes on where it was.
        self._to_stop: deque[Link[Any]] = deque()
        self._to_start: deque[Link[Any]] = deque()

    def switch(self, old: list[Link[Any]], new: list[Link[Any]]) -> None:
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
            self.worker.note_idle()
            asked = self._asked.get()
            if asked is None:
                return
            old, new = asked
            self._to_stop.extend(old)
            self._to_start.extend(new)

    def _carry_out(self) -> None:
        while self._to_stop:
            self.worker.note_progress()
            self._to_stop.popleft().stop()  # tried once, so that a failure cannot keep the new links out
        while self._to_start:
            self.worker.note_progress()
            self._to_start[0].start()  # tried until it works
            self._to_start.popleft()
