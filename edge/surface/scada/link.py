"""The Modbus server as the daemon sees it: the latest verdict, a thread and a report."""

import errno
import os
import socket
import threading
import time
from typing import TYPE_CHECKING

from edge.control import LinkReport
from edge.errors import install_hint
from edge.monitor.verdict import Verdict
from edge.surface.link import Site
from edge.surface.scada.registers import input_registers
from edge.worker import Worker

if TYPE_CHECKING:
    from edge.surface.scada.server import Server
    from edge.surface.scada.settings import ModbusServerSettings

LOOPBACK = "127.0.0.1"
RETRY_S = 1.0
PATIENCE_S = 30.0  # the slowest step is importing pymodbus from a card
CURES = {
    errno.EADDRINUSE: "stop the program that has the port, or change listen",
    errno.EACCES: "use a port above 1023",
    errno.EADDRNOTAVAIL: "use an address that this gateway has",
}


class ModbusLink:
    def __init__(self, keys: "ModbusServerSettings", site: Site) -> None:
        self._keys, self._site = keys, site
        self._address, self._listen, self._remark = keys.address(), keys.listen, ""
        if keys.is_held_back(site):
            port = self._address[1]
            self._address, self._listen = (LOOPBACK, port), f"{LOOPBACK}:{port}"
            self._remark = f"; set allow_simulated to serve simulated air on {keys.listen}"
        self._latest: tuple[Verdict | None, float] = None, time.monotonic()
        self._server: Server | None = None
        self._trouble = ""
        self._stopping = threading.Event()
        self._worker = Worker("Modbus server", self._run, PATIENCE_S)

    def start(self) -> None:
        self._worker.start()

    def offer(self, verdict: Verdict) -> None:
        self._latest = verdict, time.monotonic()

    def report(self) -> LinkReport:
        trouble = self._worker.trouble()
        if server := self._server:
            state = f"listening on {self._listen}, {len(server.reading)} reading{self._remark}"
            return LinkReport("modbus_server", state, trouble)
        trouble = trouble or self._trouble
        return LinkReport("modbus_server", "not listening" if trouble else "starting", trouble)

    def workers(self) -> list[Worker]:
        return [self._worker]

    def stop(self) -> None:
        self._stopping.set()
        self._worker.join(1)

    def _registers(self) -> list[int]:
        verdict, offered_at = self._latest  # taken once, so a request sees one verdict
        return input_registers(self._site, verdict, time.monotonic() - offered_at)

    def _run(self) -> None:
        try:
            from edge.surface.scada.server import Server
        except ImportError:
            self._trouble = install_hint("pymodbus", "scada")
            return
        keys, address = self._keys, self._address
        family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        while not self._stopping.is_set():
            self._worker.beat()
            try:
                with socket.create_server(address, family=family) as listener:
                    self._server = Server(self._registers, keys.max_clients, keys.idle_s)
                    self._server.serve(listener, self._stopping, self._worker.beat)
            except OSError as error:
                number = error.errno or errno.EIO
                cure = CURES.get(number, "check listen")
                self._trouble = (
                    f"cannot listen on {self._listen} ({os.strerror(number)}), and will try again; {cure}"
                )
            finally:
                self._server = None
            self._stopping.wait(RETRY_S)
