"""One connection to the broker. Each has a new paho client, as an old one would resend its old states."""

import selectors
import socket
import ssl
import struct
import time
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from edge.errors import UserError
from edge.surface.mqtt.settings import Access


class Unreachable(UserError):
    """The network or the broker is down."""


class OldBroker(UserError):
    """It does not speak MQTT 5."""


class Connection:
    """For one thread. Every trouble is a UserError, after which it can only be closed."""

    def __init__(self, access: Access, client_id: str = "", *, mqtt5: bool = False) -> None:
        self.answers: dict[int, str] = {}  # by message id: why it was refused, or nothing
        self.received: list[MQTTMessage] = []
        self.mqtt5, self.timeout_s = mqtt5, access.timeout_s
        self._access = access
        self._greeting: ReasonCode | None = None
        self._unanswered, self._progress_at = 0, 0.0
        protocol = MQTTProtocolVersion.MQTTv5 if mqtt5 else MQTTProtocolVersion.MQTTv311
        self._client = Client(
            CallbackAPIVersion.VERSION2, client_id, protocol=protocol, reconnect_on_failure=False
        )
        self._client.connect_timeout = access.timeout_s
        if access.tls:
            self._client.tls_set_context(access.tls)
        if access.username:
            self._client.username_pw_set(access.username, access.password)
        self._client.on_connect = self._on_connect
        self._client.on_publish = lambda _, __, number, reason, ___: self._on_answer(number, [reason])
        self._client.on_subscribe = lambda _, __, number, reasons, ___: self._on_answer(number, reasons)
        self._client.on_message = lambda _, __, message: self.received.append(message)

    def open(self, will: tuple[str, bytes] | None = None) -> None:
        address, timeout_s = self._access.address, self._access.timeout_s
        if will:
            self._client.will_set(*will, qos=1, retain=True)
        try:
            self._client.connect(address.host, address.port, keepalive=max(5, round(2 * timeout_s)))
        except ssl.SSLCertVerificationError as error:
            raise UserError(
                f"the certificate of {address} is not trusted ({error.verify_message}); "
                "check ca_file, the host's name and the clock"
            ) from None
        except ssl.SSLError as error:
            raise UserError(
                f"TLS with {address} failed ({error.reason}); check the port and cert_file"
            ) from None
        except (OSError, UnicodeError) as error:
            why = getattr(error, "strerror", None) or error
            raise Unreachable(
                f"{address} cannot be reached ({why}); check the network and the broker"
            ) from None
        if isinstance(sock := self._client.socket(), socket.socket):
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            # Closing then discards what is unsent, which the kernel would deliver long after.
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self._expect_answer()
        while self._greeting is None:
            self.exchange(0.1)

    def publish(self, topic: str, payload: bytes, *, retain: bool = False) -> int:
        self._expect_answer()
        return self._client.publish(topic, payload, qos=1, retain=retain).mid

    def subscribe(self, topic: str) -> int:
        self._expect_answer()
        return self._client.subscribe(topic)[1] or 0

    def exchange(self, timeout_s: float, waker: socket.socket | None = None) -> None:
        """Wait for the broker or the waker, then read and write what can be."""
        client, address = self._client, self._access.address
        if sock := client.socket():
            if not (isinstance(sock, ssl.SSLSocket) and sock.pending()):
                with selectors.PollSelector() as selector:
                    selector.register(
                        sock, selectors.EVENT_READ | selectors.EVENT_WRITE * client.want_write()
                    )
                    if waker:
                        selector.register(waker, selectors.EVENT_READ)
                    selector.select(timeout_s)
            try:
                failed = client.loop_read() or client.loop_write() or client.loop_misc()
            except Exception:  # paho lets out whatever a malformed packet causes
                raise UserError(f"{address} sent something that is not MQTT; check the port") from None
        if self._greeting is not None and self._greeting.is_failure:
            kind = OldBroker if self._greeting == "Unsupported protocol version" else UserError
            raise kind(
                f"{address} refused the connection ({self._greeting}); check the user and the password"
            )
        if not sock or failed or not client.socket():
            if self._greeting is None:
                raise UserError(f"{address} hung up; check whether it needs mqtts:// or a client certificate")
            raise Unreachable(f"{address} was lost; check the network, and that no two gateways share a name")
        if self._unanswered and time.monotonic() - self._progress_at > self._access.timeout_s:
            raise Unreachable(
                f"{address} does not answer; check the broker, or raise timeout_s on a slow link"
            )

    def disconnect(self) -> None:
        """The broker then forgets the will."""
        if isinstance(sock := self._client.socket(), socket.socket):
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 0, 0))
            self._client.disconnect()

    def close(self) -> None:
        if sock := self._client.socket():
            with suppress(OSError):
                sock.close()
        # With no cycle left, its memory is freed now and not at some later collection.
        client = self._client
        client.on_connect = client.on_publish = client.on_subscribe = client.on_message = None

    def _expect_answer(self) -> None:
        if not self._unanswered:
            self._progress_at = time.monotonic()
        self._unanswered += 1

    def _on_connect(self, _: Client, __: Any, ___: Any, reason: ReasonCode, ____: Any) -> None:
        self._greeting, self._unanswered = reason, 0

    def _on_answer(self, number: int, reasons: list[ReasonCode]) -> None:
        self.answers[number] = ", ".join(str(reason) for reason in reasons if reason.is_failure)
        self._unanswered, self._progress_at = self._unanswered - 1, time.monotonic()
