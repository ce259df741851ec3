"""The Winsen ZE07-CO. Its count is in other bytes when it uploads than when it answers."""

from collections.abc import Mapping

from firmware_bridge.device import Measurement, Message, Seconds
from firmware_bridge.drivers.winsen import WinsenModule
from firmware_bridge.protocols.winsen import READ, concentration
from firmware_bridge.readings import Field, Quality

UPLOAD = bytes([0x04, 0x03, 1])  # CO, ppm, one decimal
STEP_PPM = 0.1
TOP_PPM = 500


class WinsenZe07Co(WinsenModule, kw_only=True):
    warmup_s: Seconds = 300.0

    def measures(self) -> Mapping[str, Field]:
        return {"co": Field("ppm", TOP_PPM)}

    def top_in(self, frame: bytes) -> float | None:
        return None if frame[1] == READ else int.from_bytes(frame[6:8], "big") / 10

    def has_layout(self, frame: bytes) -> bool:
        # An answer gives its count twice, which tells it from the answers of other models.
        return frame[1:4] == UPLOAD or (frame[1] == READ and frame[4:8] == b"\0\0" + frame[2:4])

    def decode(self, frame: bytes) -> Message:
        ppm = concentration(frame[2:4] if frame[1] == READ else frame[4:6], STEP_PPM)
        saturated = not isinstance(ppm, Quality) and ppm >= min(self.top_in(frame) or TOP_PPM, TOP_PPM)
        return Measurement({"co": Quality.OVER_RANGE if saturated else ppm}, frame)
