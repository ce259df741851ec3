"""Reading a network address that a person wrote as HOST:PORT."""

from urllib.parse import urlsplit


def split_address(text: str, usual_port: int | None = None) -> tuple[str, int] | None:
    """Return the host and the port in a text such as 10.0.0.7:502 or [::1]:502, or None if it is no address.

    The text may leave out the port only if there is a `usual_port`. The port may be 0.
    """
    try:
        parts = urlsplit(f"//{text}")
        host = parts.hostname or ""
        port = usual_port if parts.port is None else parts.port
        host.encode("idna")  # a look-up will do this, and fails on an empty or overlong label
    except ValueError:
        return None
    if not host or port is None or parts.netloc != text or "@" in text or " " in text:
        return None
    return host, port
