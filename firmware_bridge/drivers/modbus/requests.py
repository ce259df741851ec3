"""What a line asks of its master, over RS-485 or TCP."""

from collections.abc import Set
from typing import Protocol

from firmware_bridge.protocols.modbus_map import Block


class NoAnswer(Exception):
    """One unit gave no usable answer. The line itself still works."""


class Requests(Protocol):
    """The requests that a master can send. Each raises NoAnswer if its unit fails, and OSError if the line is lost."""

    @property
    def unsettled(self) -> Set[int]:
        """The units that may still owe a reply."""

    def read_registers(self, unit: int, block: Block) -> list[int]: ...
    def read_coils(self, unit: int, start: int, count: int) -> list[bool]: ...
    def write_coil(self, unit: int, coil: int, on: bool) -> None: ...
