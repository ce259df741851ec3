"""Requests on one RS-485 line, through minimalmodbus, such that no reply is taken for another's."""

import struct
import time
from collections.abc import Callable
from typing import TypeVar

import minimalmodbus
from minimalmodbus import InvalidResponseError, ModbusException, NoResponseError, SlaveReportedException
from serial import Serial

from firmware_bridge.protocols.modbus_map import Block, Words

READ_COILS = 1
T = TypeVar("T")


class NoAnswer(Exception):
    """From one unit. The line itself still works."""


class Master:
    def __init__(self, port: Serial, echo: bool) -> None:
        self.unsettled: set[int] = set()  # units that may still owe a reply
        self._port, self._echo = port, echo
        self._pause_s = max(0.002, 40 / port.baudrate)  # a little over the 3.5 characters between frames

    def read(self, unit: int, blocks: list[Block]) -> tuple[Words, bytes]:
        words, raw = {}, b""
        for function, start, size in blocks:
            found = self._exchange(unit, minimalmodbus.Instrument.read_registers, start, size, function)
            words.update({(function, start + offset): word for offset, word in enumerate(found)})
            raw += struct.pack(f">{size}H", *found)
        return words, raw

    def read_coils(self, unit: int, start: int, count: int) -> list[bool]:
        return list(
            map(bool, self._exchange(unit, minimalmodbus.Instrument.read_bits, start, count, READ_COILS))
        )

    def write_coil(self, unit: int, coil: int, on: bool) -> None:
        self._exchange(unit, minimalmodbus.Instrument.write_bit, coil, int(on))

    def _exchange(self, unit: int, call: Callable[..., T], *arguments: int) -> T:
        instrument = minimalmodbus.Instrument(self._port, unit)
        instrument.handle_local_echo = self._echo
        try:
            try:
                return self._once(instrument, lambda: call(instrument, *arguments))
            except InvalidResponseError:  # noise, or another unit's late reply
                self._drain()
                return self._once(instrument, lambda: call(instrument, *arguments))
        except NoResponseError:
            raise NoAnswer(
                f"unit {unit} does not answer; check its power, wiring, unit_id and baud"
            ) from None
        except SlaveReportedException as error:
            self.unsettled.discard(unit)
            raise NoAnswer(
                f"unit {unit} refuses address {arguments[0]} ({error}); check the register map"
            ) from None
        except ModbusException:
            raise NoAnswer(
                f"unit {unit} is garbled; check parity, termination, and whether it needs `echo`"
            ) from None

    def _once(self, instrument: minimalmodbus.Instrument, request: Callable[[], T]) -> T:
        # A reply does not say what it answers. After a timeout, the first may be the late one: throw it away.
        if instrument.address in self.unsettled:
            request()
            self._drain()
        self.unsettled.add(instrument.address)
        result = request()
        time.sleep(self._pause_s)
        if self._port.read(self._port.in_waiting).strip(b"\x00\xff"):  # some adapters end with one such byte
            raise InvalidResponseError("a second reply follows")
        self.unsettled.discard(instrument.address)
        return result

    def _drain(self) -> None:
        self._port.read(4096)  # for one whole timeout
