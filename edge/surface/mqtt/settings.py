"""The [mqtt] table. Every command imports this, so the rest is imported only when it is used."""

import re
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct

from edge.errors import UserError, install_hint

if TYPE_CHECKING:
    from edge.surface.link import Link, Site

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
NO_PAHO = install_hint("paho-mqtt", "mqtt")


class MqttSettings(Struct, kw_only=True, forbid_unknown_fields=True):
    url: str
    username: str | None = None
    password_file: str | None = None
    password_credential: str | None = None  # its name in systemd's LoadCredential=
    allow_unencrypted_password: bool = False
    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None
    timeout_s: Annotated[float, Meta(ge=1, le=60)] = 2.5

    def check(self, site: "Site") -> None:
        """An unreadable file is not refused here, as it is no reason to leave the air unwatched."""
        from edge.surface.mqtt.access import checked_address

        if site.name is None:
            raise UserError('the gateway needs a name; put name = "face-1" above the first [section]')
        if not NAME.fullmatch(site.name):
            raise UserError(
                f"the name '{site.name}' cannot go in a topic; use up to 64 of A-Z, a-z, 0-9, '.', '_' "
                "and '-', starting with a letter or digit"
            )
        checked_address(self)

    def describe(self, site: "Site") -> list[str]:
        from edge.surface.mqtt.access import checked_address, load_access
        from edge.surface.mqtt.messages import topic

        lines = [f"MQTT to {checked_address(self)}: {topic(site, 'state')}, /events and /readings"]
        if find_spec("paho") is None:
            lines.append(f"MQTT will not run: {NO_PAHO}")
        try:
            load_access(self, site.folder)
        except UserError as error:
            lines.append(f"MQTT cannot connect from here: {error}")
        return lines

    def link(self, site: "Site") -> "Link":
        from edge.surface.mqtt.link import MqttLink

        return MqttLink(self, site)
