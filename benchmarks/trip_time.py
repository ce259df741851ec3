"""From methane passing its limit to the relay's release, on one simulated 9,600-baud Modbus line.

Six transmitters and the relay unit share it, and two of the transmitters are silent.

python -m benchmarks.trip_time
"""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.modbus_bench import ModbusLine
from tests.support import Cable, RunningDaemon

TRIES = 100
TARGET_S = 2.0


def main(folder):
    """Print the times, and return whether the worst missed the target."""
    line = ModbusLine(folder, Cable(folder / "port"))
    daemon = RunningDaemon(line.config)
    rng = random.Random(0)
    seconds = []
    try:
        for _ in range(TRIES):
            line.methane = 0.25
            line.wait_for_power(True)
            time.sleep(rng.random())
            line.methane = 1.6
            start = time.monotonic()
            line.wait_for_power(False)
            seconds.append(time.monotonic() - start)
    finally:
        daemon.kill()
    print(
        f"{TRIES} tries: median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s; target {TARGET_S} s"
    )
    return max(seconds) > TARGET_S


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch)))
