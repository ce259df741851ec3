"""One connection to the broker, with paho's loop on a thread of its own.

Each connection has a new paho client, as an old one would resend its old states.
"""

import math
import socket
import ssl
import struct
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from edge.bell import Bell
from edge.errors import UserError
from edge.surface.mqtt.settings import Access

MIN_KEEPALIVE_S = 5
DISCONNECT_WAIT_S = 0.1


class Unreachable(UserError):
    """The network or the broker is down."""


class OldBroker(UserError):
    """The broker does not speak MQTT 5."""


class Oversized(UserError):
    """The broker began a packet that is past the connection's limit. None of it was read."""

    def __init__(self, size_bytes: int) -> None:
        super().__init__(f"the broker sent a message of {size_bytes:,} bytes")
        self.size_bytes = size_bytes


class _LimitedClient(Client):
    """A paho client that refuses a packet larger than `limit_bytes`.

    paho has no limit of its own. MQTT 5 has one, but the broker then drops the message and says nothing.
    """

    limit_bytes = math.inf

    def _sock_recv(self, bufsize: int) -> bytes:
        if bufsize > self.limit_bytes:  # once paho knows a packet's length, it asks for all of it
            raise Oversized(bufsize)
        return super()._sock_recv(bufsize)


@dataclass
class Request:
    """A message or a subscription that was sent. paho's MQTTMessageInfo would not tell of a refusal."""

    answered: bool = False
    answered_at: float = 0.0
    refusal: str = ""


class _Answer(NamedTuple):
    message_id: int
    reasons: list[ReasonCode]


# What paho's thread hands over. A lone reason answers the connection itself.
_Packet = _Answer | MQTTMessage | ReasonCode


class Connection:
    """A connection for one thread, which calls `wait` often. Other threads may only call `wake`.

    Every trouble is a UserError, after which the connection can only be closed.
    """

    def __init__(
        self, access: Access, client_id: str = "", *, mqtt5: bool = False, limit_bytes: float = math.inf
    ) -> None:
        self.mqtt5 = mqtt5
        self.timeout_s = access.timeout_s
        self._address = access.address
        self._client_id = client_id
        self._keepalive_s = max(MIN_KEEPALIVE_S, round(2 * access.timeout_s))
        self._inbox: deque[_Packet] = deque()
        self._bell = Bell()
        self._client = _make_client(access, client_id, mqtt5, self._inbox)
        self._client.limit_bytes = limit_bytes
        self._socket: socket.socket | None = None
        self._thread: threading.Thread | None = None
        self._ended = False
        self._failure: UserError | None = None
        self._connect_reason: ReasonCode | None = None
        self._unanswered: dict[int, Request] = {}  # by message id
        self._received: list[MQTTMessage] = []
        self._progress_at = self._waited_at = 0.0

    def open(self, will: tuple[str, bytes] | None = None, *, skip_oversized: bool = False) -> None:
        """Connect, and wait until the broker accepts. The will is a topic and a payload.

        With `skip_oversized`, an MQTT 5 broker drops a message past the limit, which would else end the connection.
        """
        properties = None
        if skip_oversized and self.mqtt5:
            properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            properties.MaximumPacketSize = int(self._client.limit_bytes)
        if will:
            self._client.will_set(*will, qos=1, retain=True)
        self._socket = self._connect(properties)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # The kernel would otherwise deliver an old state long after the close.
        _discard_unsent_on_close(self._socket, True)
        self._progress_at = self._waited_at = time.monotonic()
        thread = threading.Thread(target=self._run_loop, name="MQTT connection", daemon=True)
        thread.start()
        self._thread = thread
        while self._connect_reason is None:
            self.wait(0.1)

    def publish(self, topic: str, payload: bytes, *, retain: bool = False) -> Request:
        """Send a message at QoS 1. paho's queue has no limit, so the caller must limit what is unanswered."""
        return self._expect_answer(self._client.publish(topic, payload, qos=1, retain=retain).mid)

    def subscribe(self, topic: str) -> Request:
        _, message_id = self._client.subscribe(topic)
        return self._expect_answer(message_id or 0)  # it has none if the connection has just ended

    def subscribe_and_wait(self, topic: str) -> None:
        """Subscribe, and raise UserError if the broker refuses."""
        request = self.subscribe(topic)
        while not request.answered:
            self.wait(0.1)
        if request.refusal:
            raise UserError(f"{self._address} refuses to share {topic}; check its access list")

    def take_received(self) -> list[MQTTMessage]:
        """Return the messages that `wait` has received since the last call."""
        received = self._received
        self._received = []
        return received

    def wait(self, timeout_s: float) -> None:
        """Wait for the broker or for `wake`, and mark the requests that have been answered."""
        self._waited_at = time.monotonic()
        self._bell.wait(timeout_s)
        ended = self._ended  # read first, so that all that came before the end is taken
        for _ in range(len(self._inbox)):
            self._take(self._inbox.popleft())
        self._raise_trouble(ended)

    def wake(self) -> None:
        """End the present or the next `wait`. This never blocks."""
        if not self._ended:
            self._bell.ring()

    def disconnect(self) -> None:
        """Tell the broker that the end is meant, so that it drops the will."""
        if self._socket and self._thread:
            _discard_unsent_on_close(self._socket, False)
            self._client.disconnect()
            self._thread.join(DISCONNECT_WAIT_S)

    def close(self) -> None:
        """Close the socket and end paho's thread. If that thread hangs this does too, so the link shows a fault."""
        self._shut_down()
        if self._thread:
            self._thread.join()
        for sock in (self._client.socket(), self._socket):
            if sock:
                with suppress(OSError):
                    sock.close()

    def _connect(self, properties: Properties | None) -> socket.socket:
        """Return a second handle on the new socket, which is safe to use while paho's thread closes the first."""
        address = self._address
        try:
            self._client.connect(
                address.host, address.port, keepalive=self._keepalive_s, properties=properties
            )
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
        sock = self._client.socket()
        assert isinstance(sock, socket.socket)
        return socket.fromfd(sock.fileno(), sock.family, sock.type)

    def _run_loop(self) -> None:
        """Run paho's loop until the connection ends, or its owner stops calling `wait`.

        paho's `loop_start` would keep a hung owner's connection alive, so that the broker never sent the will.
        A malformed packet would also end its thread unseen, and `loop_stop` would wait for every answer.
        """
        try:
            while time.monotonic() - self._waited_at < self._keepalive_s:
                if self._client.loop() != MQTTErrorCode.MQTT_ERR_SUCCESS:
                    break
                if self._inbox:
                    self.wake()  # once for many packets, as each change of thread costs time
        except Oversized as error:
            self._failure = Oversized(error.size_bytes)  # a new one, with no traceback to keep this alive
        except OSError as error:  # paho could not make the sockets that wake its loop
            self._failure = UserError(f"the connection failed ({error.strerror}); check the network")
        except Exception:  # paho lets out whatever a malformed packet causes
            self._failure = UserError(f"{self._address} sent something that is not MQTT; check the port")
        finally:
            self._shut_down()
            self._ended = True
            self._bell.ring()

    def _shut_down(self) -> None:
        if self._socket:
            with suppress(OSError):  # it is down already
                self._socket.shutdown(socket.SHUT_RDWR)

    def _expect_answer(self, message_id: int) -> Request:
        if not self._unanswered:
            self._progress_at = time.monotonic()
        request = self._unanswered[message_id] = Request()
        return request

    def _take(self, item: _Packet) -> None:
        if isinstance(item, MQTTMessage):
            self._received.append(item)
        elif isinstance(item, ReasonCode):
            self._connect_reason = item
        elif item.message_id in self._unanswered:
            request = self._unanswered.pop(item.message_id)
            request.answered = True
            request.answered_at = self._progress_at = time.monotonic()
            request.refusal = ", ".join(str(reason) for reason in item.reasons if reason.is_failure)

    def _raise_trouble(self, ended: bool) -> None:
        address = self._address
        reason = self._connect_reason
        if reason is not None and reason.is_failure:
            kind = OldBroker if reason == "Unsupported protocol version" else UserError
            raise kind(f"{address} refused the connection ({reason}); check the user and the password")
        if ended and self._failure:
            raise self._failure
        if ended and reason is None:
            raise UserError(f"{address} hung up; check whether it needs mqtts:// or a client certificate")
        if ended:
            # A broker ends a connection when another comes with the same id.
            cure = "that no two gateways share a name" if self._client_id else "the broker"
            raise Unreachable(f"{address} was lost; check the network, and {cure}")
        expects_answer = reason is None or self._unanswered
        if expects_answer and time.monotonic() - self._progress_at > self.timeout_s:
            raise Unreachable(
                f"{address} does not answer; check the broker, or raise timeout_s on a slow link"
            )


def _make_client(access: Access, client_id: str, mqtt5: bool, inbox: deque[_Packet]) -> _LimitedClient:
    protocol = MQTTProtocolVersion.MQTTv5 if mqtt5 else MQTTProtocolVersion.MQTTv311
    client = _LimitedClient(
        CallbackAPIVersion.VERSION2, client_id, protocol=protocol, reconnect_on_failure=False
    )
    client.connect_timeout = access.timeout_s
    if access.tls:
        client.tls_set_context(access.tls)
    if access.username:
        client.username_pw_set(access.username, access.password)
    # The callbacks know only the inbox. With no cycle, the client and its sockets go when the connection does.
    client.on_connect = lambda _client, _data, _flags, reason, _properties: inbox.append(reason)
    client.on_publish = lambda _client, _data, mid, reason, _properties: inbox.append(_Answer(mid, [reason]))
    client.on_subscribe = lambda _client, _data, mid, reasons, _properties: inbox.append(
        _Answer(mid, reasons)
    )
    client.on_message = lambda _client, _data, message: inbox.append(message)
    # With this set, paho leaves all writing to its loop. Otherwise two threads would write to one socket.
    client.on_socket_register_write = lambda _client, _data, _socket: None
    return client


def _discard_unsent_on_close(sock: socket.socket, discard: bool) -> None:
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", discard, 0))
