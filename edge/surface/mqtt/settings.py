"""The [mqtt] table."""

from typing import Annotated

from msgspec import Meta

from edge.errors import install_hint
from edge.surface.link import LinkSettings

NO_PAHO = install_hint("paho-mqtt", "mqtt")


class MqttSettings(LinkSettings):
    url: str
    username: str | None = None
    password_file: str | None = None
    password_credential: str | None = None  # its name in systemd's LoadCredential=
    allow_unencrypted_password: bool = False
    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None
    timeout_s: Annotated[float, Meta(ge=1, le=60)] = 2.5
