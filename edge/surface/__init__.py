"""Links to the surface. Each is off until configured, and never delays a verdict. Only signed models come inward."""

from pkgutil import resolve_name
from typing import Any

from edge.surface.link import Link

# By the name of its table in the config. A link is imported only when that table is there.
LINKS = {
    "mqtt": "mqtt.link:MqttLink",
    "modbus_server": "scada.link:ModbusLink",
    "updates": "updates.link:UpdatesLink",
}


def link_class(name: str) -> type[Link[Any]]:
    """Import the link that a table of the config stands for, and return its class."""
    return resolve_name(f"edge.surface.{LINKS[name]}")
