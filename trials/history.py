"""Usage: history.py CONFIG HISTORY. Prints the monitor's verdict for each row. It needs only the base install."""

import json
import platform
import sys
from pathlib import Path

import msgspec

from edge.config.loaded import load_strictly
from edge.monitor.inputs import Acknowledge, Readings
from edge.monitor.monitor import Monitor

monitor = Monitor(load_strictly(Path(sys.argv[1])).plan())
print(platform.machine())
for now, readings, acknowledged in json.loads(Path(sys.argv[2]).read_text()):
    commands = [Acknowledge()] if acknowledged else []
    print(msgspec.json.encode(monitor.step(now, Readings(readings), *commands)).decode())
