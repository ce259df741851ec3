"""The Winsen MH-Z19 family of infrared CO2 modules."""

from collections.abc import Mapping, Sequence

from firmware_bridge.device import Measurement, Message, Seconds
from firmware_bridge.drivers.winsen import WinsenModule
from firmware_bridge.protocols.ff_frames import command
from firmware_bridge.protocols.winsen import READ, concentration
from firmware_bridge.readings import FULL_SCALE_SHARE, Field, Quality, Reading, SuspectReading

SELF_CALIBRATION = 0x79
GET_RANGE = 0x9B  # not in the manual, so some modules may not answer
LEAST_RANGE_PPM = 1000
BOOTING = (15_000).to_bytes(2, "big")  # not in the manual, but known from the first model
LEAST_PPM = 100  # no air holds less
TOP_PPM = 10_000


def co2(frame: bytes) -> Reading | SuspectReading:
    """Return the reading in an answer to READ."""
    if frame[6:8] == BOOTING:
        return Quality.WARMING
    ppm = concentration(frame[2:4], 1.0)
    if isinstance(ppm, Quality):
        return Quality.SENSOR_FAULT
    if ppm < LEAST_PPM:
        return SuspectReading(Quality.SENSOR_FAULT, ppm)  # a calibration needs the number in zero gas
    return Quality.OVER_RANGE if ppm >= TOP_PPM else ppm


class WinsenMhZ19(WinsenModule, kw_only=True):
    setting = command(SELF_CALIBRATION, 0)  # or else it calls each day's lowest reading 400 ppm

    warmup_s: Seconds = 180.0

    def measures(self) -> Mapping[str, Field]:
        return {"co2": Field("ppm", TOP_PPM)}

    def usual_tops(self, field: str) -> Sequence[float]:
        return 2000, 5000

    def top_request(self, highest: float) -> bytes:
        return command(GET_RANGE) if highest >= FULL_SCALE_SHARE * LEAST_RANGE_PPM else b""

    def top_in(self, frame: bytes) -> float | None:
        ppm = int.from_bytes(frame[2:6], "big")
        return ppm if frame[1] == GET_RANGE and ppm >= LEAST_RANGE_PPM else None

    def has_layout(self, frame: bytes) -> bool:
        return frame[1] in (READ, SELF_CALIBRATION, GET_RANGE)

    def decode(self, frame: bytes) -> Message | None:
        return Measurement({"co2": co2(frame)}, frame) if frame[1] == READ else None
