"""Winsen ZE03 electrochemical modules. The frame names its gas and its decimals."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from msgspec import Meta

from firmware_bridge.device import DeviceFault, Measurement, Message, Seconds
from firmware_bridge.drivers.winsen import WinsenModule
from firmware_bridge.protocols.winsen import READ, concentration
from firmware_bridge.readings import Field, Quality

GASES = {2: "nh3", 3: "h2s", 4: "co", 5: "o2", 6: "h2", 0x2A: "o3", 0x2B: "so2", 0x2C: "no2", 0x31: "cl2"}
FIELDS = {gas: Field("ppm") for gas in GASES.values()} | {"o2": Field("%vol", 30)}
IN_TENTHS = {"o2", "o3", "so2", "no2", "cl2"}  # the usual builds for the others count whole ppm
USUAL_TOPS = {"co": (1000,), "h2": (1000,), "h2s": (100,), "nh3": (100,), "o2": (25,)}
TRACE_GAS_TOPS = (10, 20)
MAX_DECIMALS = 3


class WinsenZe03(WinsenModule, kw_only=True):
    warmup_s: Seconds = 300.0
    # For old firmware, whose frames say neither.
    gas: Literal["nh3", "h2s", "co", "o2", "h2", "o3", "so2", "no2", "cl2"] | None = None
    decimals: Annotated[int, Meta(ge=0, le=MAX_DECIMALS)] | None = None

    def measures(self) -> Mapping[str, Field]:
        return {self.gas: FIELDS[self.gas]} if self.gas else FIELDS

    def usual_tops(self, field: str) -> Sequence[float]:
        return USUAL_TOPS.get(field, TRACE_GAS_TOPS)

    def has_layout(self, frame: bytes) -> bool:
        return frame[1] == READ and frame[5] <= MAX_DECIMALS and frame[6:8] == b"\0\0"

    def decode(self, frame: bytes) -> Message:
        code, decimals = frame[4:6]
        gas = GASES.get(code) if code else self.gas
        if not code and (gas is None or self.decimals is None):
            return self._refuse(frame, "the module names no gas; set `gas` and `decimals` from its label")
        if gas is None or gas not in self.fields():
            return self._refuse(frame, f"the module measures {gas or f'gas {code:#04x}'}; fit the right one")
        if not decimals and (not code or gas in IN_TENTHS):  # some firmware leaves that byte at 0
            if self.decimals is None and gas != "o2":  # too many decimals would hide a poison
                return self._refuse(
                    frame, f"the module gives no decimals; set `decimals`, which is usually 1 for {gas}"
                )
            decimals = 1 if self.decimals is None else self.decimals
        if self.decimals not in (None, decimals):
            return self._refuse(frame, f"the module gives {decimals} decimals; fix `decimals`")
        reading = concentration(frame[2:4], 10**-decimals)
        impossible = not isinstance(reading, Quality) and reading > FIELDS[gas].top
        return Measurement({gas: Quality.INVALID if impossible else reading}, frame)

    def _refuse(self, frame: bytes, trouble: str) -> DeviceFault:
        return DeviceFault(self.fields(), trouble, frame)
