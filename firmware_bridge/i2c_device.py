"""What the drivers of I²C chips share. smbus2 is imported late, since it needs fcntl, which Windows lacks."""

import errno
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from typing import Annotated, Any, ClassVar, Protocol, TypeVar

from msgspec import Meta

from firmware_bridge.device import Attachment, BadFrame, Device, Message, Messages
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


class I2cDevice(Device, kw_only=True):
    """A chip on an I²C bus. drivers/fs3000.py is a short example.

    Its driver sets `addresses` and the default `address`, and overrides `fields` and `measurements`.
    Keep the step from bytes to readings in a function of its own, which a test can give the data sheet's examples.
    """

    addresses: ClassVar[Sequence[int]]

    address: int
    bus: Annotated[int, Meta(ge=0)] = 1
    period_s: Annotated[float, Meta(ge=0, le=1)] = 0.5

    def measurements(self, bus: Bus, attachment: Attachment) -> Iterator[Message | ReadBack | None]:
        """Set the chip up, and then yield for ever. There is a pause of `period_s` after each yield.

        Raise OSError, or let the bus's through, to have the chip set up again.
        """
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

    def open(self) -> AbstractContextManager[Bus]:
        return open_bus(self.bus)

    def talk(self, bus: Bus, attachments: list[Attachment]) -> Messages:
        """Yield the chip's measurements. After one failed transfer it is set up again; two in a row are a fault."""
        [attachment] = attachments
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
                yield BadFrame()
                time.sleep(GLITCH_PAUSE_S)

    def send(self, bus: Bus, data: bytes) -> None:
        """Write bytes to the chip, with no register byte before them."""
        from smbus2 import i2c_msg

        bus.i2c_rdwr(i2c_msg.write(self.address, data))

    def receive(self, bus: Bus, length: int) -> bytes:
        """Read bytes from the chip, without writing a register byte first."""
        from smbus2 import i2c_msg

        message = i2c_msg.read(self.address, length)
        bus.i2c_rdwr(message)
        return bytes(message)


def when_ready(read: Callable[[], T], is_ready: Callable[[T], object]) -> T:
    """Read until the chip is ready or has had its time, and return what was read last."""
    give_up_at = time.monotonic() + READY_WITHIN_S
    while time.monotonic() < give_up_at:
        found = read()
        if is_ready(found):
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
    """Open /dev/i2c-N. Each device does so for itself, because smbus2 keeps the address in the descriptor."""
    from smbus2 import SMBus

    with SMBus() as bus:
        try:
            bus.open(number)
        except OSError as error:
            advice = ADVICE.get(error.errno or 0, f"cannot be opened: {error.strerror}")
            raise OSError(f"/dev/i2c-{number} {advice}") from error
        yield bus
