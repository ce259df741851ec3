"""A Modbus RTU unit on RS-485: registers to read, coils to switch, or both."""

from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, cast

from msgspec import Meta

from firmware_bridge.device import Attachment, Messages
from firmware_bridge.protocols.modbus_map import Register, Status, read_groups
from firmware_bridge.readings import Field
from firmware_bridge.serial_device import SerialDevice

if TYPE_CHECKING:
    from serial import Serial


class Modbus(SerialDevice, kw_only=True):
    relay_count: ClassVar = 0x10000

    unit_id: Annotated[int, Meta(ge=1, le=255)] = 1  # those above 247 are reserved, but units ship with them
    parity: Literal["none", "even", "odd"] = "none"
    stop_bits: Literal[1, 2] = 1
    echo: bool = False  # the adapter hears its own requests
    timeout_s: Annotated[float, Meta(ge=0.01, le=5)] = 0.2
    period_s: Annotated[float, Meta(ge=0, le=3600)] = 0.25
    registers: dict[str, Register] = {}
    status: list[Status] = []

    def __post_init__(self) -> None:
        super().__post_init__()
        self.registers = {field.lower(): register for field, register in self.registers.items()}
        for status in self.status:
            if unknown := set(status.fields or ()) - self.registers.keys():
                raise ValueError(
                    f"a status speaks for '{min(unknown)}', which is not in `registers`; fix the name"
                )
        if self.period_s >= self.stale_s:
            raise ValueError("`period_s` must be shorter than `stale_s`")

    def location(self) -> str:
        return f"{self.port} unit {self.unit_id}"

    def framing(self) -> tuple[str, int]:
        return self.parity[0].upper(), self.stop_bits

    def line_settings(self) -> object:
        return super().line_settings(), self.echo

    def longest_wait_s(self) -> float:
        # A garbled reply is drained, and asked for again.
        return super().longest_wait_s() + 10 * self.timeout_s

    def fields(self) -> dict[str, Field]:
        return {field: Field() for field in self.registers}

    def talk(self, port: "Serial", attachments: list[Attachment]) -> Messages:
        # These load pyserial, which checking a config on a laptop must not.
        from firmware_bridge.drivers.modbus.line import Line, Unit
        from firmware_bridge.drivers.modbus.master import Master

        devices = [cast(Modbus, attachment.device) for attachment in attachments]
        units = []
        most_words = 1  # in one reply
        for device, attachment in zip(devices, attachments, strict=True):
            groups = read_groups(device.registers, device.status)
            units.append(Unit(device.unit_id, device.period_s, groups, attachment.relays))
            for group in groups:
                most_words = max(most_words, *(block.size for block in group.blocks()))
        # A request and its reply have 13 bytes besides the words, and a byte takes up to 11 bits.
        on_the_wire_s = (13 + 2 * most_words) * 11 / self.baud
        port.timeout = max(device.timeout_s for device in devices) + on_the_wire_s
        return Line(Master(port, self.echo), units).messages()
