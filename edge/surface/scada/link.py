"""The Modbus server as the daemon sees it: the latest verdict, a thread and a report."""

import errno
import os
import socket
import threading
import time
from typing import TYPE_CHECKING

from edge.errors import install_hint
from edge.link import LinkReport
from edge.monitor.verdict import Verdict
from edge.surface.link import Site
from edge.surface.scada.registers import input_registers

if TYPE_CHECKING:
    from edge.surface.scada.keys import ModbusServerKeys
    from edge.surface.scada.server import Server

RETRY_S = 1.0
CURES = {
    errno.EADDRINUSE: "stop the program that has the port, or change listen",
    errno.EACCES: "use a port above 1023",
    errno.EADDRNOTAVAIL: "use an address that this gateway has",
}


class ModbusLink:
    def __init__(self, keys: "ModbusServerKeys", site: Site) -> None:
        self._keys, self._site = keys, site
        self._latest: tuple[Verdict | None, float] = None, time.monotonic()
        self._server: Server | None = None
        self._trouble = ""
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="modbus_server", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def offer(self, verdict: Verdict) -> None:
        self._latest = verdict, time.monotonic()

    def report(self) -> LinkReport:
        if server := self._server:
            return LinkReport(
                "modbus_server", f"listening on {self._keys.listen}, {len(server.reading)} reading"
            )
        trouble = self._trouble
        return LinkReport("modbus_server", "not listening" if trouble else "starting", trouble)

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join(1)

    def _registers(self) -> list[int]:
        verdict, offered_at = self._latest  # taken once, so a request sees one verdict
        return input_registers(self._site, verdict, time.monotonic() - offered_at)

    def _run(self) -> None:
        try:
            from edge.surface.scada.server import Server
        except ImportError:
            self._trouble = install_hint("pymodbus", "scada")
            return
        keys, address = self._keys, self._keys.address()
        family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        while not self._stopping.is_set():
            try:
                with socket.create_server(address, family=family) as listener:
                    self._server = Server(self._registers, keys.max_clients, keys.idle_s)
                    self._server.serve(listener, self._stopping)
            except OSError as error:
                number = error.errno or errno.EIO
                cure = CURES.get(number, "check listen")
                self._trouble = (
                    f"cannot listen on {keys.listen} ({os.strerror(number)}), and will try again; {cure}"
                )
            except Exception as error:  # a dead thread must not go on reporting that it listens
                self._trouble = f"the server failed ({error!r}), and will start again"
            self._server = None
            self._stopping.wait(RETRY_S)
