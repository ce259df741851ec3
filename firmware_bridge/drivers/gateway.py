"""Another Firedamp gateway, read through its Modbus TCP server. A field is one of its channels."""

import math
import time
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing
from itertools import groupby
from typing import Annotated, ClassVar, NamedTuple

from msgspec import Meta

from firmware_bridge.device import (
    Attachment,
    BadFrame,
    Device,
    DeviceFault,
    Measurement,
    Message,
    Messages,
    SensorsNamed,
)
from firmware_bridge.drivers.modbus.requests import NoAnswer
from firmware_bridge.drivers.modbus.tcp import Refusal, TcpMaster, parse_host
from firmware_bridge.protocols import gateway_map
from firmware_bridge.protocols.gateway_map import DIRECTORY, RECORD_SIZE, RECORDS, UNIT, Directory, Record
from firmware_bridge.protocols.modbus_map import FUNCTIONS, Block
from firmware_bridge.readings import Frame, Quality, Reading, SuspectReading

USUAL_PORT = 5020
MAX_REGISTERS = 125  # in one request
LOOK_AGAIN_S = 2.0  # for a channel that could not be bound
SHOWN_NAMES = 12


class Gateway(Device, kw_only=True):
    is_gateway: ClassVar = True

    host: str
    name: str | None = None  # that the other gateway must have
    timeout_s: Annotated[float, Meta(ge=0.01, le=5)] = 1.0
    period_s: Annotated[float, Meta(ge=0.01, le=1)] = 0.2

    def __post_init__(self) -> None:
        parse_host(self.host, USUAL_PORT)
        if self.period_s >= self.stale_s:
            raise ValueError("`period_s` must be shorter than `stale_s`")

    def device_file(self) -> str:
        return ""

    def location(self) -> str:
        return self.host

    def longest_wait_s(self) -> float:
        return super().longest_wait_s() + 10 * self.timeout_s

    def channel_mistake(self, field: str, unit: str, low: float, high: float) -> None:
        return None  # only the other gateway knows its channels

    def open(self) -> AbstractContextManager[TcpMaster]:
        return closing(TcpMaster(parse_host(self.host, USUAL_PORT), self.timeout_s))

    def talk(self, master: TcpMaster, attachments: list[Attachment]) -> Messages:
        [attachment] = attachments
        neighbour = Neighbour(self, master, attachment)
        has_failed = False
        while True:
            try:
                yield from neighbour.poll()
            except NoAnswer as error:
                neighbour.forget()
                if not has_failed:  # one dropped connection is ordinary, so it is asked again at once
                    has_failed = True
                    yield BadFrame()
                    continue
                yield DeviceFault(attachment.binders, str(error))
            else:
                has_failed = False
            attachment.relays.wait(self.period_s)


class BoundField(NamedTuple):
    """One field, and where its record is."""

    place: int
    field: str
    convert: Callable[[float], float]

    def reading(self, record: Record) -> Reading | SuspectReading:
        """Return the record's reading in the unit of our own channel."""
        reading = record.reading()
        if isinstance(reading, SuspectReading):
            return SuspectReading(reading.quality, self.convert(reading.value))
        return reading if isinstance(reading, Quality) else self.convert(reading)


class Neighbour:
    """Finds our fields in the other gateway's directory, and reads their records. A failure raises NoAnswer."""

    def __init__(self, device: Gateway, master: TcpMaster, attachment: Attachment) -> None:
        self._device = device
        self._master = master
        self._attachment = attachment
        self._bound: list[BoundField] = []
        self._checksum = 0
        self._look_at = -math.inf  # when to read the directory

    def forget(self) -> None:
        """Have the next poll read the directory again."""
        self._look_at = -math.inf

    def poll(self) -> Iterator[Message | SensorsNamed | None]:
        """Yield each field's reading, or why it has none."""
        if time.monotonic() >= self._look_at:
            yield from self._bind(self._read_directory())
        for _, group in groupby(self._bound, lambda each: each.place // (MAX_REGISTERS // RECORD_SIZE)):
            yield from self._ask(list(group))
        yield None

    def _read_directory(self) -> Directory:
        host = self._device.host
        try:
            words = self._read(DIRECTORY, 1)
            end = min(DIRECTORY + 1 + words[0], 0x10000)
            for start in range(DIRECTORY + 1, end, MAX_REGISTERS):
                words += self._read(start, min(MAX_REGISTERS, end - start))
            directory = gateway_map.read_directory(words)
        except (Refusal, ValueError):
            raise NoAnswer(
                f"{host} does not list its channels; check `host`, and give both gateways the same release"
            ) from None
        if self._device.name not in (None, directory.gateway):
            found = directory.gateway or "a gateway with no name"
            raise NoAnswer(f"{host} is {found}, and not {self._device.name}; fix `host` or `name`")
        self._checksum = gateway_map.checksum(words)
        return directory

    def _bind(self, directory: Directory) -> Iterator[DeviceFault | SensorsNamed]:
        self._bound = []
        self._look_at = math.inf
        names = [_folded(source.name) for source in directory.channels]
        for field, binder in self._attachment.binders.items():
            try:
                if names.count(_folded(field)) != 1:
                    shown = ", ".join(source.name for source in directory.channels[:SHOWN_NAMES])
                    raise ValueError(
                        f"it has no single sensor of its own named '{field}'; set `field` to one of: {shown}"
                    )
                place = names.index(_folded(field))
                self._bound.append(BoundField(place, field, binder(directory.channels[place])))
            except ValueError as error:
                self._look_at = time.monotonic() + LOOK_AGAIN_S
                yield DeviceFault([field], f"the gateway at {self._device.host} does not fit: {error}")
        self._bound.sort(key=lambda each: each.place)
        yield SensorsNamed({each.field: directory.channels[each.place].signature for each in self._bound})

    def _ask(self, bound: list[BoundField]) -> Iterator[Message]:
        """Read records that fit in one request, and yield a frame for each age."""
        first = bound[0].place
        asked_at = time.monotonic()
        words = self._read(RECORDS + first * RECORD_SIZE, (bound[-1].place - first + 1) * RECORD_SIZE)
        on_the_way_s = time.monotonic() - asked_at
        records = gateway_map.read_records(words)
        if any(record.checksum != self._checksum for record in records):
            raise NoAnswer(f"the channels of {self._device.host} have changed")
        if any(record.simulated for record in records) and not self._attachment.simulated:
            trouble = f"the gateway at {self._device.host} is simulated; run it without --simulate"
            yield DeviceFault([each.field for each in bound], trouble)
            return
        frames = defaultdict[float, Frame](dict)
        for each in bound:
            record = records[each.place - first]
            frames[record.age_s if 0 <= record.age_s < math.inf else 0.0][each.field] = each.reading(record)
        for age_s, frame in frames.items():
            yield Measurement(frame, gateway_map.to_bytes(words), age_s=age_s + on_the_way_s)

    def _read(self, start: int, count: int) -> list[int]:
        return self._master.read_registers(UNIT, Block(FUNCTIONS["input"], start, count))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name.lower())
