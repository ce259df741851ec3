"""The [mqtt] table, and the files that it names. No error here repeats text that could be a password."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from msgspec import Meta

from edge.errors import UserError, install_hint
from edge.limited import KB, MB, BadFile, read_limited
from edge.surface.link import LinkSettings

if TYPE_CHECKING:  # ssl is slow to import, and only mqtts:// needs it
    from ssl import SSLContext

NO_PAHO = install_hint("paho-mqtt", "mqtt")
URL = re.compile(
    r"mqtt(?P<tls>s?)://(?:(?P<host>[\w.-]+)|\[(?P<ipv6>[0-9A-Fa-f:.]+)\])(?::(?P<port>\d{1,5}))?/?", re.ASCII
)
MAX_PASSWORD_BYTES = 63 * KB  # MQTT allows just under 64
MAX_PEM_BYTES = 1 * MB


class MqttSettings(LinkSettings):
    """The [mqtt] table. docs/surface.md explains its keys."""

    url: str
    username: str | None = None
    password_file: str | None = None
    password_credential: str | None = None  # its name in systemd's LoadCredential=
    allow_unencrypted_password: bool = False
    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None
    timeout_s: Annotated[float, Meta(ge=1, le=60)] = 2.5


class Address(NamedTuple):
    host: str
    port: int
    encrypted: bool

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        scheme = "mqtts" if self.encrypted else "mqtt"
        return f"{scheme}://{host}:{self.port}"

    def is_this_host(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"


@dataclass(frozen=True)
class Access:
    """All that is needed to connect: the settings, with their files read."""

    address: Address
    timeout_s: float
    tls: "SSLContext | None"
    username: str | None
    password: str | None = field(repr=False)


def check_settings(settings: MqttSettings) -> Address:
    """Return the broker's address, or raise UserError if the settings do not fit together. No file is read."""
    address = _parse_url(settings.url)
    if (settings.ca_file or settings.cert_file or settings.key_file) and not address.encrypted:
        raise UserError("certificates are used only with TLS; start the url with mqtts://")
    if settings.key_file and not settings.cert_file:
        raise UserError("key_file needs its certificate; add cert_file")
    if settings.password_file and settings.password_credential:
        raise UserError("give password_file or password_credential, not both")
    if settings.password_file or settings.password_credential:
        if not settings.username:
            raise UserError("a password needs its user; add username")
        if not (address.encrypted or address.is_this_host() or settings.allow_unencrypted_password):
            raise UserError(
                f"the password would go unencrypted to {address.host}; "
                "use mqtts://, or set allow_unencrypted_password"
            )
    return address


def load_access(settings: MqttSettings, folder: Path) -> Access:
    """Check the settings, and read the certificates and the password. Relative paths start at `folder`."""
    address = check_settings(settings)
    tls = _tls_context(settings, folder) if address.encrypted else None
    return Access(address, settings.timeout_s, tls, settings.username, _read_password(settings, folder))


def _parse_url(url: str) -> Address:
    if "@" in url:
        raise UserError("the url must hold no user or password; use username and password_file")
    if found := URL.fullmatch(url):
        encrypted = bool(found["tls"])
        default_port = 8883 if encrypted else 1883
        port = int(found["port"] or default_port)
        if 0 < port < 65_536:
            return Address((found["host"] or found["ipv6"]).lower(), port, encrypted)
    raise UserError("write the url as mqtt://HOST:1883 or mqtts://HOST:8883, with nothing after the port")


def _read_password(settings: MqttSettings, folder: Path) -> str | None:
    if settings.password_file:
        key = "password_file"
        path = folder / settings.password_file
    elif not settings.password_credential:
        return None
    elif credentials := os.environ.get("CREDENTIALS_DIRECTORY"):
        key = "password_credential"
        path = Path(credentials, settings.password_credential)
    else:
        raise UserError("password_credential is read only under systemd, with LoadCredential= in the unit")
    try:
        text = _read(key, path, MAX_PASSWORD_BYTES).decode("utf-8-sig")
    except UnicodeError:
        raise UserError(f"{key} is not UTF-8 text; save it with the encoding UTF-8") from None
    password = re.split(r"[\r\n]", text)[0]
    if not password:
        raise UserError(f"{key} is empty; put the password on its first line")
    return password


def _read(key: str, path: Path, limit_bytes: int) -> bytes:
    """Return a file's bytes. Errors name only `key`, since the path may be a password in the wrong place."""
    try:
        return read_limited(path, limit_bytes)
    except BadFile as error:
        raise UserError(f"{key} cannot be read ({error.problem}); check its path") from None
    except OSError as error:
        raise UserError(f"{key} cannot be read ({error.strerror}); check its path and permissions") from None


def _tls_context(settings: MqttSettings, folder: Path) -> "SSLContext":
    import ssl

    for key in ("ca_file", "cert_file", "key_file"):
        if name := getattr(settings, key):
            _read(f"{key} {name}", folder / name, MAX_PEM_BYTES)  # OpenSSL takes a path, and has no limit
    try:
        context = ssl.create_default_context(cafile=folder / settings.ca_file if settings.ca_file else None)
    except (OSError, ValueError) as error:
        raise UserError(
            f"ca_file {settings.ca_file} cannot be used ({error}); give a readable PEM file"
        ) from None
    # From Python 3.13 it is strict, and refuses a CA made as mosquitto-tls(7) says, which has no keyUsage.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if settings.cert_file:
        key_file = folder / settings.key_file if settings.key_file else None
        try:
            # With no password given, OpenSSL would wait at the terminal for one.
            context.load_cert_chain(folder / settings.cert_file, key_file, password="")
        except (OSError, ValueError) as error:
            raise UserError(
                f"cert_file {settings.cert_file} or its key cannot be used ({error}); "
                "give readable PEM files that match, with no passphrase"
            ) from None
    return context
