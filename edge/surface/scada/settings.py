"""The config's [modbus_server] table. Every command imports this, so the rest is imported on use."""

from importlib.util import find_spec
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import TYPE_CHECKING

from msgspec import Struct

from edge.errors import UserError, install_hint

if TYPE_CHECKING:
    from edge.surface.link import Link, Site

MOST_CLIENTS = 256  # ports and the journal need file descriptors too


class ModbusServerSettings(Struct, kw_only=True, forbid_unknown_fields=True):
    listen: str
    max_clients: int = 16
    idle_s: float | None = None
    allow_simulated: bool = False

    def address(self) -> tuple[str, int]:
        host, _, port = self.listen.rpartition(":")
        try:
            bracketed = host.startswith("[") and host.endswith("]")
            ip = IPv6Address(host[1:-1]) if bracketed else IPv4Address(host)
            if 0 < int(port) <= 0xFFFF:
                return str(ip), int(port)
        except ValueError:
            pass
        raise UserError(
            f'listen = "{self.listen}" is not an IP address and a port; write it as "127.0.0.1:5020"'
        )

    def is_held_back(self, site: "Site") -> bool:
        """Say whether it must listen on this host alone, so that no PLC takes simulated air for real."""
        return site.simulated and not self.allow_simulated and not ip_address(self.address()[0]).is_loopback

    def check(self, site: "Site") -> None:
        """Raise UserError for a mistake in the config."""
        self.address()
        if not 1 <= self.max_clients <= MOST_CLIENTS:
            raise UserError(f"max_clients must be from 1 to {MOST_CLIENTS}")
        if self.idle_s is not None and not 1 <= self.idle_s <= 86400:
            raise UserError("idle_s must be from 1 to 86400")

    def describe(self, site: "Site") -> list[str]:
        """For edge-daemon check."""
        from edge.surface.scada.registers import legend

        return [
            f"Modbus TCP on {self.listen}: unit 1, read-only, input registers (function 4) counted from 0.",
            *([] if find_spec("pymodbus") else [install_hint("pymodbus", "scada")]),
            *legend(site),
        ]

    def link(self, site: "Site") -> "Link":
        """Quick, and with no import of its library."""
        from edge.surface.scada.link import ModbusLink

        return ModbusLink(self, site)
