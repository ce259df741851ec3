"""The set of running links, kept in step with the config."""

import threading

from edge.config.setup import Setup
from edge.link import LinkReport
from edge.monitor.verdict import Verdict
from edge.surface.link import Link


class Links:
    def __init__(self, simulated: bool) -> None:
        self._simulated = simulated
        self._running: dict[str, tuple[object, Link]] = {}
        self._changing: threading.Thread | None = None

    def follow(self, setup: Setup) -> None:
        """An unchanged link goes on. The others stop and start in a thread, since that can take a while."""
        site, before, self._running = setup.site(self._simulated), self._running, {}
        fresh = []
        for name, keys in setup.gateway.keys.links().items():
            if name in before and before[name][0] == (keys, site):
                self._running[name] = before.pop(name)
            else:
                fresh.append(keys.link(site))
                self._running[name] = (keys, site), fresh[-1]
        if before or fresh:
            arguments = self._changing, [link for _, link in before.values()], fresh
            self._changing = threading.Thread(target=_change, args=arguments, name="links", daemon=True)
            self._changing.start()

    def offer(self, verdict: Verdict) -> None:
        for _, link in self._running.values():
            link.offer(verdict)

    def reports(self) -> list[LinkReport]:
        return [link.report() for _, link in self._running.values()]

    def stop(self) -> None:
        _change(self._changing, [link for _, link in self._running.values()], [])


def _change(earlier: threading.Thread | None, old: list[Link], new: list[Link]) -> None:
    if earlier:
        earlier.join()
    for link in old:
        link.stop()
    for link in new:
        link.start()
