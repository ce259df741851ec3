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

TRIES, TARGET_S = 100, 2.0


def main(folder):
    line = ModbusLine(folder, Cable(folder / "port"))
    daemon, chance, seconds = RunningDaemon(line.config), random.Random(0), []
    try:
        for _ in range(TRIES):
            line.methane = 0.25
            line.wait_for_power(True)
            time.sleep(chance.random())
            line.methane, start = 1.6, time.monotonic()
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
