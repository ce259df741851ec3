"""Usage: history.py CONFIG HISTORY. Prints the monitor's verdict for each row. It needs only the base install."""

import json
import platform
import sys
from pathlib import Path

import msgspec

from edge.config.gateway import load_gateway
from edge.config.model import load_grader
from edge.monitor.monitor import Monitor

gateway = load_gateway(Path(sys.argv[1]))
monitor = Monitor(gateway.channels.values(), load_grader(gateway))
print(platform.machine())
for now, readings, acknowledged in json.loads(Path(sys.argv[2]).read_text()):
    monitor.hear(now, readings)
    if acknowledged:
        monitor.acknowledge(now)
    print(msgspec.json.encode(monitor.decide(now)).decode())
