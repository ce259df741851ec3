"""One request in, one reply out, through pymodbus's codec.

Its own server is not used: that has no limit on clients or on unread replies, and it logs junk.
"""

from collections.abc import Callable

from pymodbus.constants import ExcCodes
from pymodbus.framer import FramerSocket
from pymodbus.pdu import DecodePDU, ExceptionResponse, ModbusPDU
from pymodbus.pdu.register_message import ReadInputRegistersRequest, ReadInputRegistersResponse

from edge.surface.scada.registers import UNIT

PREFIX_SIZE = 6  # transaction, protocol and length
LONGEST_BODY = 254
# A device on the network itself is unit 255, which is libmodbus's default. Other clients send 0.
OWN_UNITS = (UNIT, 0, 255)
READ_SIZE = 5  # function, address and count

_framer = FramerSocket(DecodePDU(is_server=True))


class Junk(Exception):
    """Not Modbus TCP. A stream has no mark at which to find the next frame."""


def bytes_missing(start: bytes) -> int:
    """From the start of a request."""
    if len(start) < PREFIX_SIZE:
        return PREFIX_SIZE - len(start)
    protocol, length = int.from_bytes(start[2:4]), int.from_bytes(start[4:6])
    if protocol or not 2 <= length <= LONGEST_BODY:
        raise Junk
    return PREFIX_SIZE + length - len(start)


def answer(request: bytes, registers: Callable[[], list[int]]) -> tuple[bytes, bool]:
    """The reply to a whole request, and whether it was a good read."""
    _, unit, transaction, body = _framer.decode(request)
    found = _read(body, registers) if unit in OWN_UNITS else ExcCodes.GATEWAY_NO_RESPONSE
    reply: ModbusPDU = (
        ExceptionResponse(body[0], found)
        if isinstance(found, ExcCodes)
        else ReadInputRegistersResponse(registers=found)
    )
    reply.dev_id, reply.transaction_id = unit, transaction
    return _framer.buildFrame(reply), not reply.isError()


def _read(body: bytes, registers: Callable[[], list[int]]) -> list[int] | ExcCodes:
    if body[0] != ReadInputRegistersRequest.function_code:
        return ExcCodes.ILLEGAL_FUNCTION
    if len(body) != READ_SIZE:
        return ExcCodes.ILLEGAL_VALUE
    read = _framer.decoder.decode(body)
    if not 1 <= read.count <= ReadInputRegistersRequest.MAX_COUNT:
        return ExcCodes.ILLEGAL_VALUE
    found = registers()[read.address : read.address + read.count]
    return found if len(found) == read.count else ExcCodes.ILLEGAL_ADDRESS
