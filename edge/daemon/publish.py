"""Telling the world: standard output, the log, systemd and the links to the surface."""

from collections.abc import Callable

import msgspec

from edge.daemon.line_writer import LineWriter
from edge.daemon.notify import Systemd
from edge.daemon.uplinks import Uplinks
from edge.monitor.verdict import Verdict
from edge.text import printable
from edge.worker import Worker


class Publisher:
    def __init__(self, *, jsonl: bool, simulate: bool, before_printing: Callable[[], None]) -> None:
        self.systemd, self.links = Systemd(), Uplinks(simulate)
        self._out, self._log = LineWriter(1, before_printing), LineWriter(2)
        self._jsonl, self._mark = jsonl, " [SIMULATED]" * simulate
        self._logged: object = None
        self._out.worker.start()
        self._log.worker.start()

    @property
    def dropped_lines(self) -> int:
        return self._out.dropped + self._log.dropped

    def workers(self) -> list[Worker]:
        return [self._out.worker, self._log.worker, *self.links.workers()]

    def announce(self, verdict: Verdict) -> None:
        self.links.offer(verdict)
        if self._jsonl:
            self._out.send(msgspec.json.encode(verdict))
        flags = [(c.quality, c.warning, c.alarm) for c in verdict.channels.values()] if verdict.levels else []
        if (shown := (verdict.levels, flags)) != self._logged:
            self._logged = shown
            self._log.send(printable(verdict.line()).encode())
            self.systemd.tell(f"STATUS={printable(verdict.headline())}")

    def say(self, text: str) -> None:
        self._log.send(printable(text + self._mark).encode())

    def close(self) -> None:
        self.links.stop()
        for outlet in (self._out, self._log):
            outlet.close(timeout_s=0.5)
