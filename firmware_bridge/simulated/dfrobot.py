"""A simulated DFRobot gas board, on a serial line or on I²C. Its gas is that of its first channel."""

from firmware_bridge.simulated.i2c_bus import I2cSimulator
from firmware_bridge.simulated.serial_line import SerialSimulator

WHOLE_STEPS = {"nh3": 0x02, "h2s": 0x03, "co": 0x04, "h2": 0x06}
TENTH_STEPS = {
    "o2": 0x05,
    "o3": 0x2A,
    "so2": 0x2B,
    "no2": 0x2C,
    "hcl": 0x2E,
    "cl2": 0x31,
    "hf": 0x33,
    "ph3": 0x45,
}
THERMISTOR = b"\x01\xf4"  # 26 °C


def with_checksum(body: bytes) -> bytes:
    """Make a frame. The maker's checksum leaves the body's last byte out."""
    return b"\xff" + body + bytes([(256 - sum(body[:6])) % 256])


class SimulatedDfrobot(SerialSimulator):
    def reset(self) -> None:
        self.uploading = True
        self._heard = b""

    def hear(self, data: bytes) -> bytes:
        replies = b""
        for byte in data:
            request = self._heard = self._heard[-8:] + bytes([byte])
            if (
                request.startswith(b"\xff\x01")
                and len(request) == 9
                and request == with_checksum(request[1:8])
            ):
                replies += self._obey(*request[2:4])
        return replies

    def speak(self) -> bytes:
        return with_checksum(b"\x88" + self._gas() + THERMISTOR) if self.uploading else b""

    def _obey(self, command: int, argument: int) -> bytes:
        if command == 0x78:
            self.uploading = argument == 0x03
            return with_checksum(b"\x78\x01" + bytes(5))
        if command == 0x86 and not self.uploading:
            return with_checksum(b"\x86" + self._gas() + bytes(2))
        return b""

    def _gas(self) -> bytes:
        gas, value = next(iter(self.values().items()), ("co", 0))
        decimals = int(gas in TENTH_STEPS)
        count = round(max(0, min(0xFFFF, value * 10**decimals)))
        return count.to_bytes(2, "big") + bytes([(WHOLE_STEPS | TENTH_STEPS)[gas], decimals])


class SimulatedDfrobotI2c(I2cSimulator):
    """The same board, whose frames are written to a register and read from it."""

    def reset(self) -> None:
        self.board = SimulatedDfrobot(self.device, self.values)
        self._reply = bytes(9)

    def write(self, data: bytes) -> None:
        self._reply = self.board.hear(data[1:]) or self._reply

    def read(self, length: int) -> bytes:
        return (self.board.speak() or self._reply)[:length]
