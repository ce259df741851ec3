"""Opening the board's port, and running its listener and its web server."""

import ipaddress
import logging
import os
import socket
import threading

import waitress

from edge.board.listener import Listener
from edge.board.store import Store
from edge.board.web import make_app
from edge.errors import UserError
from edge.limited import KB
from edge.surface.mqtt.settings import Access
from firmware_bridge.addresses import split_address

log = logging.getLogger(__name__)


def serve(access: Access, listen: str) -> None:
    """Serve the board until the process is stopped."""
    sock = open_port(listen)
    host, port = sock.getsockname()[:2]
    is_loopback = ipaddress.ip_address(host).is_loopback
    store = Store()
    # With any other name allowed, a web site could point its own at this machine and read the board.
    app = make_app(store, ["localhost", host] if is_loopback else None)
    if sock.family == socket.AF_INET6:  # Flask cannot trust an IPv6 address
        host = "localhost" if is_loopback else f"[{host}]"
    log.info(f"The board is at http://{host}:{port}/")
    if not is_loopback:
        log.info("It has no login, so anyone who can reach that port can read it.")
    threading.Thread(target=Listener(access, store).run, name="listener", daemon=True).start()
    waitress.serve(app, sockets=[sock], max_request_body_size=KB, max_request_header_size=32 * KB)


def open_port(listen: str) -> socket.socket:
    """Return a socket that listens on HOST:PORT, or raise UserError."""
    address = split_address(listen)
    if not address:
        raise UserError(f"--listen {listen} is not an address and a port; write it as 127.0.0.1:8080")
    host, port = address
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        number = error.errno or 0
        why = os.strerror(number) if number > 0 else "the name is not known"
        raise UserError(
            f"cannot listen on {listen} ({why}); give --listen a free port, on an address of this machine"
        ) from None
