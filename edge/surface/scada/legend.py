"""The register map in words, for whoever programs the PLC."""

import textwrap

from edge.surface.link import Site
from edge.surface.scada.registers import CHANNEL_SIZE, FIRST_CHANNEL, QUALITY_CODES, STATE_CODES, layout_code
from edge.text import columns


def legend(site: Site) -> list[str]:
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
    return [
        *columns([["register", "holds", "as"], *([str(at), *row] for at, row in enumerate(header))]),
        "",
        *columns(channels),
        "Values, and ages in seconds, are float32, high word first. A bad value is NaN.",
        "Flags add up: 1 warning, 2 fault, 4 alarm.",
        *textwrap.wrap(f"Quality: {qualities}.", 80),
    ]
