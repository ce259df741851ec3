"""The [modbus_server] table, and the link that keeps the server listening."""

import errno
import os
import socket
import threading
import time
from contextlib import suppress
from importlib.util import find_spec
from ipaddress import ip_address
from typing import TYPE_CHECKING

from edge.control import LinkReport
from edge.errors import UserError, install_hint
from edge.monitor.verdict import Verdict
from edge.surface.link import Link, LinkSettings, Site
from edge.surface.scada.records import Records
from edge.surface.scada.registers import input_registers, legend
from edge.worker import Worker
from firmware_bridge.addresses import split_address
from firmware_bridge.protocols.gateway_map import DIRECTORY, RECORDS

if TYPE_CHECKING:
    from edge.surface.scada.server import Server

LOOPBACK = "127.0.0.1"
MAX_CLIENTS = 256  # ports and the journal need file descriptors too
NO_PYMODBUS = install_hint("pymodbus", "scada")
RETRY_S = 1.0
PATIENCE_S = 30.0  # the slowest step is importing pymodbus from a card
CURES = {
    errno.EADDRINUSE: "stop the program that has the port, or change listen",
    errno.EACCES: "use a port above 1023",
    errno.EADDRNOTAVAIL: "use an address that this gateway has",
}


class ModbusServerSettings(LinkSettings):
    """The [modbus_server] table."""

    listen: str
    max_clients: int = 16
    idle_s: float | None = None
    allow_simulated: bool = False


class ModbusLink(Link[ModbusServerSettings]):
    """Serves the latest verdict as input registers."""

    settings_type = ModbusServerSettings

    def __init__(self, settings: ModbusServerSettings, site: Site) -> None:
        super().__init__(settings, site)
        self._host, self._port = _parse_listen(settings.listen)
        if not 1 <= settings.max_clients <= MAX_CLIENTS:
            raise UserError(f"max_clients must be from 1 to {MAX_CLIENTS}")
        if settings.idle_s is not None and not 1 <= settings.idle_s <= 86400:
            raise UserError("idle_s must be from 1 to 86400")

        self._listen = settings.listen
        self._remark = ""
        if site.simulated and not settings.allow_simulated and not ip_address(self._host).is_loopback:
            # No PLC may take simulated air for real.
            self._host = LOOPBACK
            self._listen = f"{LOOPBACK}:{self._port}"
            self._remark = f"; set allow_simulated to serve simulated air on {settings.listen}"
        self._latest: tuple[Verdict | None, float] = (None, time.monotonic())
        self._records = Records(site)
        self._server: Server | None = None
        self._trouble = ""
        self._stopping = threading.Event()
        self._worker = Worker("Modbus server", self._run, PATIENCE_S)

    def describe(self) -> list[str]:
        listen = self.settings.listen
        lines = [f"Modbus TCP on {listen}: unit 1, read-only, input registers (function 4) counted from 0."]
        if find_spec("pymodbus") is None:
            lines.append(NO_PYMODBUS)
        return lines + legend(self.site)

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

    def _registers(self, address: int) -> list[int]:
        """Return the registers from that address to the end of its block."""
        if address >= DIRECTORY:
            return self._records.directory[address - DIRECTORY :]
        verdict, offered_at = self._latest  # taken once, so a request sees one verdict
        age_s = time.monotonic() - offered_at
        if address >= RECORDS:
            return self._records.registers(verdict, age_s)[address - RECORDS :]
        return input_registers(self.site, verdict, age_s)[address:]

    def _run(self) -> None:
        try:
            from edge.surface.scada.server import Server  # needs the scada extra
        except ImportError:
            self._trouble = NO_PYMODBUS
            return
        family = socket.AF_INET6 if ":" in self._host else socket.AF_INET
        while not self._stopping.is_set():
            self._worker.note_progress()
            try:
                with socket.create_server((self._host, self._port), family=family) as listener:
                    self._server = Server(self._registers, self.settings.max_clients, self.settings.idle_s)
                    self._server.serve(listener, self._stopping, self._worker.note_progress)
            except OSError as error:
                number = error.errno or errno.EIO
                cure = CURES.get(number, "check listen")
                self._trouble = (
                    f"cannot listen on {self._listen} ({os.strerror(number)}), and will try again; {cure}"
                )
            finally:
                self._server = None
            self._stopping.wait(RETRY_S)


def _parse_listen(listen: str) -> tuple[str, int]:
    """Return the IP address and the port in a text such as 127.0.0.1:5020 or [::1]:5020."""
    match split_address(listen):
        case host, port if port:
            with suppress(ValueError):  # the host is a name
                return str(ip_address(host)), port
    raise UserError(f'listen = "{listen}" is not an IP address and a port; write it as "127.0.0.1:5020"')
