"""The register map, as numbers and in words. PLC programs depend on every number here."""

import binascii
import math
import struct
import textwrap

from edge.monitor.verdict import ChannelVerdict, State, Verdict
from edge.surface.link import HUNG_AFTER_S, Site
from edge.text import columns
from firmware_bridge.protocols.gateway_map import QUALITY_CODES
from firmware_bridge.readings import Quality

FIRST_CHANNEL = 10
CHANNEL_SIZE = 6
LARGEST_FLOAT32 = 3.4e38

# None is 0, which is what a PLC's memory holds before it has read anything.
STATE_CODES: dict[State, int] = {"ok": 1, "warning": 2, "fault": 3, "alarm": 4}

UNHEARD = ChannelVerdict(None, "", Quality.MISSING, None, 0, simulated=False, fault=True)
UNDECIDED = Verdict(
    seq=0,
    state="fault",
    label=None,
    model_status=None,
    warning=False,
    fault=True,
    alarm=False,
    sounding=False,
    channels={},
    outputs={},
    simulated=False,
)


def input_registers(site: Site, verdict: Verdict | None, age_s: float) -> list[int]:
    """Return every register, for a verdict of that age.

    An old verdict adds a fault and loses its values. It keeps its alarms: not knowing clears nothing.
    """
    verdict = verdict or UNDECIDED
    hung = age_s > HUNG_AFTER_S
    label = None if hung else verdict.label
    registers = [
        STATE_CODES["fault" if hung and verdict.state != "alarm" else verdict.state],
        verdict.seq % 0x10000,
        int(verdict.warning),
        int(verdict.fault or hung),
        int(verdict.alarm),
        site.labels.index(label) + 1 if label in site.labels else 0,
        int(site.simulated or verdict.simulated),
        len(site.channels),
        layout_code(site),
        len(verdict.calibration_due),
    ]
    for name, _ in site.channels:
        registers += _channel_registers(verdict.channels.get(name, UNHEARD), age_s, hung)
    return registers


def layout_code(site: Site) -> int:
    """Return a checksum of the layout, so that a PLC can notice when a new config moves a gas."""
    words = [*(word for channel in site.channels for word in channel), *site.labels]
    return binascii.crc_hqx("\n".join(words).encode(), 0xFFFF)


def _channel_registers(channel: ChannelVerdict, verdict_age_s: float, hung: bool) -> tuple[int, ...]:
    value = math.nan
    quality = channel.quality
    fault = channel.fault or hung
    if quality is Quality.GOOD:  # an inhibited channel has a value too, which must not be used
        if hung:
            quality = Quality.STALE
        elif channel.value is not None and abs(channel.value) <= LARGEST_FLOAT32:
            value = channel.value
        else:
            quality = Quality.INVALID
            fault = True
    flags = channel.warning | fault << 1 | channel.alarm << 2
    age_s = math.nan if channel.age_s is None else channel.age_s + verdict_age_s
    return struct.unpack(">6H", struct.pack(">fHHf", value, QUALITY_CODES[quality], flags, age_s))


def legend(site: Site) -> list[str]:
    """Return the register map in words, for whoever programs the PLC."""
    states = ", ".join(f"{code} {state}" for state, code in STATE_CODES.items())
    classes = "".join(f', {code} "{label}"' for code, label in enumerate(site.labels, 1))
    qualities = ", ".join(f"{code}={quality}" for quality, code in QUALITY_CODES.items())
    header = [
        ["state", f"{states}; 0 is never ok"],
        ["heartbeat", "changes at least once a second while the monitor decides"],
        ["warning", "1 or 0"],
        ["fault", "1 or 0"],
        ["alarm", "1 or 0"],
        ["class", f"0 none{classes}"],
        ["simulated", "1 if the devices are simulated"],
        ["channels", str(len(site.channels))],
        ["layout", f"{layout_code(site)}, for these channels, units and labels"],
        ["due", "how many channels are due for calibration"],
    ]
    channels = [["channel", "unit", "value", "quality", "flags", "age"]]
    for index, (name, unit) in enumerate(site.channels):
        at = FIRST_CHANNEL + index * CHANNEL_SIZE
        channels.append([name, unit, f"{at}-{at + 1}", str(at + 2), str(at + 3), f"{at + 4}-{at + 5}"])
    numbered = [[str(address), *row] for address, row in enumerate(header)]
    return [
        *columns([["register", "holds", "as"], *numbered]),
        "",
        *columns(channels),
        "Values, and ages in seconds, are float32, high word first. A bad value is NaN.",
        "Flags add up: 1 warning, 2 fault, 4 alarm.",
        *textwrap.wrap(f"Quality: {qualities}.", 80),
    ]
