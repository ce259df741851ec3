"""The frames of DFRobot's Gravity gas boards, SEN0465 to SEN0476. They are the same on I²C and serial."""

from firmware_bridge.protocols.ff_frames import FRAME_BYTES, checksum, command, has_checksum
from firmware_bridge.readings import Field, Frame, Quality, within

# The only two requests. Those for the board's temperature, 0x87 and 0x88, calibrate a Winsen module.
READ = command(0x86)
STOP_UPLOADS = command(0x78, 0x04)
ANSWER = b"\xff\x86"
UPLOAD = b"\xff\x88"
UPLOADS_STOPPED = b"\xff\x78\x01"
WARMUP_S = 300.0

GASES = {
    0x02: ("nh3", Field("ppm", 100)),
    0x03: ("h2s", Field("ppm", 100)),
    0x04: ("co", Field("ppm", 1000)),
    0x05: ("o2", Field("%vol", 25)),
    0x06: ("h2", Field("ppm", 1000)),
    0x2A: ("o3", Field("ppm", 10)),
    0x2B: ("so2", Field("ppm", 20)),
    0x2C: ("no2", Field("ppm", 20)),
    0x2E: ("hcl", Field("ppm", 10)),
    0x31: ("cl2", Field("ppm", 20)),
    0x33: ("hf", Field("ppm", 10)),
    0x45: ("ph3", Field("ppm", 1000)),
}
FIELDS = dict(GASES.values())
CORRUPT: Frame = dict.fromkeys(FIELDS, Quality.CORRUPT)


def is_reply(data: bytes, heads: tuple[bytes, ...] = (ANSWER, UPLOAD, UPLOADS_STOPPED)) -> bool:
    """Tell whether the bytes are a sound frame with one of these heads.

    Some firmware leaves byte 7 out of the checksum. Nine zeros pass either rule, but have no head.
    """
    if len(data) != FRAME_BYTES or not data.startswith(heads):
        return False
    return has_checksum(data) or data[8] == checksum(data[1:7])


def decode(data: bytes) -> Frame:
    """Return a reply's reading. Its field is the gas that the board names, so a wrong board feeds no channel."""
    if not is_reply(data, (ANSWER, UPLOAD)):
        return CORRUPT
    count = int.from_bytes(data[2:4], "big")
    code = data[4]
    decimals = data[5]
    if code not in GASES or decimals > 2:
        return dict.fromkeys(FIELDS, Quality.INVALID)
    gas, field = GASES[code]
    return {gas: within(count / 10**decimals, 0, field.top)}
