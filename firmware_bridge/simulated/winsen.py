"""Simulated Winsen modules, each in the mode that it leaves the factory in."""

from firmware_bridge.drivers.winsen_mh_441d import WinsenMh441d
from firmware_bridge.drivers.winsen_mh_z19 import WinsenMhZ19
from firmware_bridge.drivers.winsen_ze03 import WinsenZe03
from firmware_bridge.simulated.serial_line import SerialSimulator

QUESTION = bytes.fromhex("FF 01 86 00 00 00 00 00 79")
SELF_CALIBRATION_OFF = bytes.fromhex("FF 01 79 00 00 00 00 00 86")
RANGE_QUESTION = bytes.fromhex("FF 01 9B 00 00 00 00 00 64")
ZE03_CODES = {"nh3": 2, "h2s": 3, "co": 4, "o2": 5, "h2": 6, "o3": 42, "so2": 43, "no2": 44, "cl2": 49}


def _frame(*body: int) -> bytes:
    return bytes([0xFF, *body, (0xFF - sum(body) + 1) % 256])


def _high_low(count: float) -> tuple[int, int]:
    return divmod(min(max(round(count), 0), 0x7FFF), 256)


class _Module(SerialSimulator):
    def answer(self) -> bytes:
        raise NotImplementedError

    def hear(self, data: bytes) -> bytes:
        return self.answer() if QUESTION in data else b""


class SimulatedZe03(_Module):
    """A ZE03. With `decimals` in its config, it has the old firmware that names neither gas nor decimals."""

    device: WinsenZe03

    def answer(self) -> bytes:
        gas, value = next(iter(self.values().items()))
        if self.device.decimals is not None:
            return _frame(0x86, *_high_low(value * 10**self.device.decimals), 0, 0, 0, 0)
        decimals = 0 if gas in ("co", "h2s", "h2", "nh3") else 1
        return _frame(0x86, *_high_low(value * 10**decimals), ZE03_CODES[gas], decimals, 0, 0)

    def speak(self) -> bytes:
        return self.answer()


class SimulatedZe07Co(_Module):
    def answer(self) -> bytes:
        count = _high_low(self.values()["co"] * 10)
        return _frame(0x86, *count, 0, 0, *count)

    def speak(self) -> bytes:
        return _frame(0x04, 0x03, 1, *_high_low(self.values()["co"] * 10), *_high_low(5000))


class SimulatedMhZ19(_Module):
    device: WinsenMhZ19

    def reset(self) -> None:
        self._top_ppm = self.device.full_scale or 10_000

    def answer(self) -> bytes:
        return _frame(0x86, *_high_low(min(self.values()["co2"], self._top_ppm)), 0x47, 0, 0, 0)

    def hear(self, data: bytes) -> bytes:
        if RANGE_QUESTION in data:
            return _frame(0x9B, 0, 0, *_high_low(self._top_ppm), 0, 0)
        return _frame(0x79, 1, 0, 0, 0, 0, 0) if SELF_CALIBRATION_OFF in data else super().hear(data)


class SimulatedMh441d(_Module):
    device: WinsenMh441d

    def answer(self) -> bytes:
        return _frame(0x86, *_high_low(self.values()["ch4"] / self.device.scale), 0x47, 0, 0, 0)
