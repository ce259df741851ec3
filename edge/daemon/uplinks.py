"""The set of running links, kept in step with the config."""

from edge.config.loaded import LoadedConfig
from edge.control import LinkReport
from edge.monitor.verdict import Verdict
from edge.surface.link import Link
from edge.surface.switcher import Switcher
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
