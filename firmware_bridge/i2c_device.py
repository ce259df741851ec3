"""What the drivers of I²C chips share."""

import errno
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Annotated, Any, ClassVar, Protocol, TypeVar

from msgspec import Meta

from firmware_bridge.device import Attachment, Device, Message, Messages, Values
from firmware_bridge.relays import ReadBack

T = TypeVar("T")

GLITCH_PAUSE_S = 0.05
READY_WITHIN_S = 1.0  # cheap copies of a chip are slower than its data sheet allows
POLL_S = 0.002
ADVICE = {
    errno.ENOENT: "is absent; enable I2C",
    errno.EACCES: "may not be opened by this user; add the user to the group i2c",
}


class Bus(Protocol):
    """The part of smbus2 that drivers use. Its word calls swap the bytes, so they are left out."""

    def read_byte(self, address: int, /) -> int: ...
    def write_byte(self, address: int, value: int, /) -> None: ...
    def read_i2c_block_data(self, address: int, register: int, length: int, /) -> list[int]: ...
    def write_i2c_block_data(self, address: int, register: int, data: Sequence[int], /) -> None: ...
    def i2c_rdwr(self, *messages: Any) -> None: ...


class Chip(Protocol):
    """A simulated chip, at the level of bytes on the wire. It raises OSError to refuse a transfer."""

    def write(self, data: bytes) -> None: ...
    def read(self, length: int) -> bytes: ...


class I2cDevice(Device, kw_only=True):
    addresses: ClassVar[Sequence[int]]

    address: int
    bus: Annotated[int, Meta(ge=0)] = 1
    period_s: Annotated[float, Meta(ge=0, le=1)] = 0.5

    def measurements(self, bus: Bus, attachment: Attachment) -> Iterator[Message | ReadBack | None]:
        """Set the chip up, and then yield for good. There is a pause of `period_s` after each yield."""
        raise NotImplementedError

    def chip(self, values: Values) -> Chip:
        raise NotImplementedError

    def __post_init__(self) -> None:
        if self.address not in self.addresses:
            raise ValueError(
                f"`address` is one of {', '.join(map(hex, self.addresses))}, as the chip is wired"
            )

    def device_file(self) -> str:
        return f"/dev/i2c-{self.bus}"

    def location(self) -> str:
        return f"{self.device_file()} address {self.address:#x}"

    def connect(self, attachments: list[Attachment]) -> Messages:
        [attachment] = attachments
        if scene := attachment.scene:
            from firmware_bridge.simulated.i2c_bus import SimulatedBus

            yield from self.poll(
                SimulatedBus(self.address, self.chip(scene.values), scene.plugged), attachment
            )
        else:
            with open_bus(self.bus) as bus:
                yield from self.poll(bus, attachment)

    def poll(self, bus: Bus, attachment: Attachment) -> Messages:
        """One failed transfer is counted, and the chip is set up again. Two in a row are a fault."""
        glitched = False
        while True:
            try:
                with closing(self.measurements(bus, attachment)) as messages:  # type: ignore[type-var]
                    for message in messages:
                        glitched = glitched and message is None
                        yield message
                        attachment.relays.wait(self.period_s)
            except OSError as error:
                if glitched:
                    raise OSError(
                        f"{self.location()} does not answer ({error}); check the wiring and `address`"
                    ) from error
                glitched = True
                yield Message({})
                time.sleep(GLITCH_PAUSE_S)

    def send(self, bus: Bus, data: bytes) -> None:
        """With no register byte."""
        from smbus2 import i2c_msg

        bus.i2c_rdwr(i2c_msg.write(self.address, data))

    def receive(self, bus: Bus, length: int) -> bytes:
        from smbus2 import i2c_msg

        bus.i2c_rdwr(message := i2c_msg.read(self.address, length))
        return bytes(message)


def when_ready(read: Callable[[], T], is_ready: Callable[[T], object]) -> T:
    """Read until the chip is ready or has had its time, and return what was read last."""
    give_up_at = time.monotonic() + READY_WITHIN_S
    while time.monotonic() < give_up_at:
        if is_ready(found := read()):
            return found
        time.sleep(POLL_S)
    return read()


def when_answered(transfer: Callable[[], T]) -> T:
    """Repeat a transfer to a chip that refuses it while it is busy. One that goes on refusing raises OSError."""
    give_up_at = time.monotonic() + READY_WITHIN_S
    while time.monotonic() < give_up_at:
        with suppress(OSError):
            return transfer()
        time.sleep(POLL_S)
    return transfer()


@contextmanager
def open_bus(number: int) -> Iterator[Bus]:
    """Each device opens the bus for itself, because smbus2 keeps the address in the descriptor."""
    from smbus2 import SMBus  # needs fcntl, which a Windows laptop lacks

    with SMBus() as bus:
        try:
            bus.open(number)
        except OSError as error:
            advice = ADVICE.get(error.errno or 0, f"cannot be opened: {error.strerror}")
            raise OSError(f"/dev/i2c-{number} {advice}") from error
        yield bus
