"""Requests to one Modbus TCP server, through pymodbus's client."""

import logging
from collections.abc import Callable, Set
from importlib import import_module
from typing import TYPE_CHECKING, Any

from firmware_bridge.addresses import split_address
from firmware_bridge.drivers.modbus.requests import NoAnswer
from firmware_bridge.protocols.modbus_map import FUNCTIONS, Block

if TYPE_CHECKING:
    from pymodbus.pdu import ModbusPDU

NO_PYMODBUS = "pymodbus is not installed; in the Firedamp folder, run: pip install '.[scada]'"
UNIT_IS_SILENT = (10, 11)  # the exception codes by which a converter says so


class Refusal(NoAnswer):
    """The server answered, and does not have that address."""


def parse_host(host: str, usual_port: int) -> tuple[str, int]:
    """Return the name and the port in a text such as 10.0.0.7:502. Raises ValueError with the cure."""
    match split_address(host, usual_port):
        case name, port if port:
            return name, port
    raise ValueError(
        f"`host` cannot be '{host}'; write it as \"10.0.0.7:{usual_port}\", with IPv6 in brackets"
    )


class TcpMaster:
    """Sends requests. Each raises NoAnswer if it fails, and the next one connects again."""

    unsettled: Set[int] = frozenset()  # a reply has its request's number, so a late one does no harm

    def __init__(self, address: tuple[str, int], timeout_s: float) -> None:
        """Raise OSError if pymodbus is missing."""
        try:
            client = import_module("pymodbus.client")  # an extra
        except ModuleNotFoundError:
            raise OSError(NO_PYMODBUS) from None
        logging.getLogger("pymodbus").setLevel(logging.CRITICAL)  # it would print each failure
        self._name = "{}:{}".format(*address)
        self._client = client.ModbusTcpClient(address[0], port=address[1], timeout=timeout_s, retries=0)

    def close(self) -> None:
        self._client.close()

    def read_registers(self, unit: int, block: Block) -> list[int]:
        function, start, size = block
        if function == FUNCTIONS["discrete"]:
            return [int(bit) for bit in self._read_bits(self._client.read_discrete_inputs, unit, start, size)]
        is_input = function == FUNCTIONS["input"]
        read = self._client.read_input_registers if is_input else self._client.read_holding_registers
        words = self._exchange(read, unit, start, count=size).registers
        if len(words) != size:
            raise self._silence(unit)
        return list(words)

    def read_coils(self, unit: int, start: int, count: int) -> list[bool]:
        return self._read_bits(self._client.read_coils, unit, start, count)

    def write_coil(self, unit: int, coil: int, on: bool) -> None:
        self._exchange(self._client.write_coil, unit, coil, value=on)

    def _read_bits(self, read: Callable[..., "ModbusPDU"], unit: int, start: int, count: int) -> list[bool]:
        bits = self._exchange(read, unit, start, count=count).bits  # in whole bytes
        if len(bits) < count:
            raise self._silence(unit)
        return list(bits[:count])

    def _exchange(
        self, call: Callable[..., "ModbusPDU"], unit: int, address: int, **more: Any
    ) -> "ModbusPDU":
        if not self._client.connect():
            raise NoAnswer(f"{self._name} cannot be reached; check `host`, the cable, and that it is running")
        try:
            reply = call(address, device_id=unit, **more)
        except Exception:  # pymodbus lets errors of many kinds through from a garbled reply
            raise self._silence(unit) from None
        if reply.isError() and reply.exception_code in UNIT_IS_SILENT:
            raise NoAnswer(
                f"{self._name} has no answer from unit {unit}; check its power, wiring and unit_id"
            )
        if reply.isError():
            raise Refusal(
                f"unit {unit} refuses address {address} (exception {reply.exception_code}); check the register map"
            )
        return reply

    def _silence(self, unit: int) -> NoAnswer:
        """Drop the connection, which may be half dead, and return the error."""
        self.close()
        return NoAnswer(f"{self._name} gives no usable answer as unit {unit}; check it, and the network")
