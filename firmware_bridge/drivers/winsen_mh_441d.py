"""The Winsen MH-441D infrared methane module. Its scale depends on the build, and is not in the frame."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from msgspec import Meta

from firmware_bridge.device import Measurement, Message, Seconds
from firmware_bridge.drivers.winsen import WinsenModule
from firmware_bridge.protocols.winsen import FAULT_BIT, concentration
from firmware_bridge.readings import Field, Quality

TOP = 100  # in either unit
FINEST_LEL = 0.1


class WinsenMh441d(WinsenModule, kw_only=True):
    unit: Literal["%vol", "%LEL"]
    scale: Annotated[float, Meta(ge=0.0001, le=1)]  # of `unit`, for one count
    warmup_s: Seconds = 180.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.unit == "%LEL" and self.scale < FINEST_LEL:
            raise ValueError("that `scale` is one for %vol, and would read far too low; in %LEL it is 1")

    def measures(self) -> Mapping[str, Field]:
        return {"ch4": Field(self.unit, min(TOP, self.scale * (FAULT_BIT - 1)))}

    def usual_tops(self, field: str) -> Sequence[float]:
        return (5, 10) if self.unit == "%vol" else (TOP,)

    def decode(self, frame: bytes) -> Message:
        ch4 = concentration(frame[2:4], self.scale)
        beyond = not isinstance(ch4, Quality) and ch4 > TOP
        return Measurement({"ch4": Quality.OVER_RANGE if beyond else ch4}, frame)
