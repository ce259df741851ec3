"""The Modbus TCP server: its sockets, and its replies through pymodbus's codec.

pymodbus's own server is not used: that has no limit on clients or on unread replies, and it logs junk.
"""

import math
import selectors
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from pymodbus.constants import ExcCodes
from pymodbus.framer import FramerSocket
from pymodbus.pdu import DecodePDU, ExceptionResponse, ModbusPDU
from pymodbus.pdu.register_message import ReadInputRegistersRequest, ReadInputRegistersResponse

from firmware_bridge.protocols.gateway_map import UNIT

PREFIX_SIZE = 6  # transaction, protocol and length
LONGEST_BODY = 254
# A device on the network itself is unit 255, which is libmodbus's default. Other clients send 0.
OWN_UNITS = (UNIT, 0, 255)
READ_SIZE = 5  # function, address and count

WAITING_PLACES = 32
WAITING_S = 60.0
WAKE_S = 0.25
REST_S = 0.005  # between rounds, so that no client can keep this thread busy and delay a verdict
SEND_BUFFER = 16384

Registers = Callable[[int], list[int]]  # those from an address on

_framer = FramerSocket(DecodePDU(is_server=True))


class Junk(Exception):
    """Bytes that are not Modbus TCP. They end the connection, since a stream has no mark for the next frame."""


def bytes_missing(start: bytes) -> int:
    """Return how many more bytes the start of a request needs."""
    if len(start) < PREFIX_SIZE:
        return PREFIX_SIZE - len(start)
    protocol = int.from_bytes(start[2:4])
    length = int.from_bytes(start[4:6])
    if protocol or not 2 <= length <= LONGEST_BODY:
        raise Junk
    return PREFIX_SIZE + length - len(start)


def answer(request: bytes, registers: Registers) -> tuple[bytes, bool]:
    """Return the reply to a whole request, and whether it was a good read."""
    _, unit, transaction, body = _framer.decode(request)
    found = _read(body, registers) if unit in OWN_UNITS else ExcCodes.GATEWAY_NO_RESPONSE
    reply: ModbusPDU = (
        ExceptionResponse(body[0], found)
        if isinstance(found, ExcCodes)
        else ReadInputRegistersResponse(registers=found)
    )
    reply.dev_id = unit
    reply.transaction_id = transaction
    return _framer.buildFrame(reply), not reply.isError()


def _read(body: bytes, registers: Registers) -> list[int] | ExcCodes:
    if body[0] != ReadInputRegistersRequest.function_code:
        return ExcCodes.ILLEGAL_FUNCTION
    if len(body) != READ_SIZE:
        return ExcCodes.ILLEGAL_VALUE
    read = _framer.decoder.decode(body)
    if not 1 <= read.count <= ReadInputRegistersRequest.MAX_COUNT:
        return ExcCodes.ILLEGAL_VALUE
    found = registers(read.address)[: read.count]
    return found if len(found) == read.count else ExcCodes.ILLEGAL_ADDRESS


@dataclass(eq=False)
class Client:
    connection: socket.socket
    since: float  # its last good read, or else its arrival
    received: bytes = b""


class Server:
    """Answers reads of the input registers.

    A client waits apart until its first good read, so idle and junk clients displace only each other.
    """

    def __init__(self, registers: Registers, max_clients: int, idle_s: float | None) -> None:
        self._registers = registers
        self._max_clients = max_clients
        self._idle_s = idle_s
        self._selector = selectors.PollSelector()
        self._waiting: list[Client] = []  # in both, the longest silent is first
        self.reading: list[Client] = []

    def serve(
        self, listener: socket.socket, stopping: threading.Event, note_progress: Callable[[], None]
    ) -> None:
        """Answer clients until `stopping` is set. Each round calls `note_progress`, even with no clients."""
        listener.setblocking(False)
        self._selector.register(listener, selectors.EVENT_READ)
        try:
            while not stopping.is_set():
                note_progress()
                ready = self._selector.select(WAKE_S)
                for key, _ in ready:
                    if key.data:
                        self._answer_one(key.data)
                    else:
                        self._accept(listener)
                self._trim(self._waiting, WAITING_PLACES, self._idle_s or WAITING_S)
                self._trim(self.reading, self._max_clients, self._idle_s or math.inf)
                if ready:
                    stopping.wait(REST_S)
        finally:
            for client in self._waiting + self.reading:
                self._drop(client)
            self._selector.close()

    def _accept(self, listener: socket.socket) -> None:
        try:
            connection, _ = listener.accept()
        except OSError:  # it has gone already, or descriptors are short for now
            return
        connection.setblocking(False)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)  # a dead client ends by itself
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER)
        self._waiting.append(Client(connection, time.monotonic()))
        self._selector.register(connection, selectors.EVENT_READ, self._waiting[-1])

    def _answer_one(self, client: Client) -> None:
        """Answer one request at most. Any more wait in the kernel for the next round."""
        try:
            request = _receive(client)
            if not request:
                return
            reply, good = answer(request, self._registers)
            client.connection.sendall(reply)  # never waits: it fails if the client has stopped reading
        except (OSError, Junk):
            self._drop(client)
            return
        if good:
            self._place_of(client).remove(client)
            client.since = time.monotonic()
            self.reading.append(client)

    def _trim(self, clients: list[Client], places: int, idle_s: float) -> None:
        while clients and (len(clients) > places or time.monotonic() - clients[0].since > idle_s):
            self._drop(clients[0])

    def _drop(self, client: Client) -> None:
        self._place_of(client).remove(client)
        self._selector.unregister(client.connection)
        client.connection.close()

    def _place_of(self, client: Client) -> list[Client]:
        return self.reading if client in self.reading else self._waiting


def _receive(client: Client) -> bytes | None:
    """Return a whole request, or None until the rest of it comes."""
    while missing := bytes_missing(client.received):
        try:
            more = client.connection.recv(missing)
        except BlockingIOError:
            return None
        if not more:
            raise ConnectionResetError
        client.received += more
    request = client.received
    client.received = b""
    return request
