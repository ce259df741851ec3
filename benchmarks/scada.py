"""Verdict latency and memory with and without 100 idle Modbus clients, in one daemon. Linux only.

python -m benchmarks.scada
"""

import os
import socket
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from tests.support import CHANNELS, GAS_OPTIONS, GAS_TABLE, SAFE, Cable, RunningDaemon, export, write_config

HOST = "127.0.0.1"
CLIENTS = 100
ROUNDS = 10  # the two cases take turns, so that other load on the machine falls on both
FRAMES = 200
PAUSE_S = 0.01


def latencies(daemon, cable):
    found = []
    for _ in range(FRAMES):
        cable.send(SAFE)
        found.append(daemon.until(lambda verdict: verdict["latency_ms"] is not None)["latency_ms"])
        time.sleep(PAUSE_S)
    return found


def footprint(pid):
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6, len(list(Path(f"/proc/{pid}/fd").iterdir()))


def measure(daemon, cable, port):
    daemon.until("ok", lambda: cable.send(SAFE))
    time.sleep(2)  # for the link to start
    latencies(daemon, cable)
    results = {0: ([], []), CLIENTS: ([], [])}
    for _ in range(ROUNDS):
        for clients, (times, footprints) in results.items():
            while not daemon.verdicts.empty():
                daemon.verdicts.get()
            with ExitStack() as stack:
                for _ in range(clients):
                    stack.enter_context(socket.create_connection((HOST, port)))
                times += latencies(daemon, cable)
                footprints.append(footprint(daemon.process.pid))
    return results


def main():
    with socket.create_server((HOST, 0)) as listener:
        port = listener.getsockname()[1]
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        model, cable = export(GAS_TABLE, folder / "mine", *GAS_OPTIONS), Cable(folder / "port")
        stack.callback(cable.unplug)
        rest = f'{CHANNELS}[modbus_server]\nlisten = "{HOST}:{port}"'
        daemon = RunningDaemon(write_config(folder, model=model, rest=rest))
        stack.callback(daemon.kill)
        results = measure(daemon, cable, port)
    print(
        "| Idle clients | Median, ms | p99, ms | Worst, ms | Memory, first and last round, MB | Open files |"
    )
    print("|---|---|---|---|---|---|")
    for clients, (times, footprints) in results.items():
        spread = " | ".join(f"{ms:.2f}" for ms in np.percentile(times, [50, 99, 100]))
        megabytes, files = zip(*footprints, strict=True)
        print(f"| {clients} | {spread} | {megabytes[0]:.1f}, {megabytes[-1]:.1f} | {max(files)} |")


if __name__ == "__main__":
    main()
