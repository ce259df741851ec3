"""Usage: history.py CONFIG HISTORY. Prints the monitor's verdict for each row. It needs only the base install."""

import json
import platform
import sys
from pathlib import Path

import msgspec

from edge.config.loaded import strict_setup
from edge.monitor.inputs import Acknowledge, Readings
from edge.monitor.monitor import Monitor

monitor = Monitor(strict_setup(Path(sys.argv[1])).plan())
print(platform.machine())
for now, readings, acknowledged in json.loads(Path(sys.argv[2]).read_text()):
    commands = [Acknowledge()] if acknowledged else []
    print(msgspec.json.encode(monitor.step(now, Readings(readings), *commands)).decode())
