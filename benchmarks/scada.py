"""Verdict latency and memory with and without 100 idle Modbus clients, in one daemon. Linux only.

python -m benchmarks.scada
"""

import socket
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from benchmarks.measure import open_files, resident_mb
from tests.support import CHANNELS, GAS_OPTIONS, GAS_TABLE, SAFE, Cable, RunningDaemon, export, write_config

HOST = "127.0.0.1"
CLIENTS = 100
ROUNDS = 10  # the two cases take turns, so that other load on the machine falls on both
FRAMES = 200
PAUSE_S = 0.01


@dataclass
class Results:
    """What was measured with one number of clients: each frame's latency, and each round's memory and files."""

    latencies_ms: list[float] = field(default_factory=list)
    megabytes: list[float] = field(default_factory=list)
    open_files: list[int] = field(default_factory=list)


def send_frames(daemon, cable):
    """Send one round of frames, and return the latency that the daemon reports for each, in milliseconds."""
    latencies_ms = []
    for _ in range(FRAMES):
        cable.send(SAFE)
        verdict = daemon.until(lambda verdict: verdict["latency_ms"] is not None)
        latencies_ms.append(verdict["latency_ms"])
        time.sleep(PAUSE_S)
    return latencies_ms


def measure(daemon, cable, port):
    """Run the rounds, and return the results by the number of clients."""
    daemon.until("ok", lambda: cable.send(SAFE))
    time.sleep(2)  # for the link to start
    send_frames(daemon, cable)  # to warm up
    by_clients = {0: Results(), CLIENTS: Results()}
    for _ in range(ROUNDS):
        for clients, results in by_clients.items():
            while not daemon.verdicts.empty():
                daemon.verdicts.get()
            with ExitStack() as stack:
                for _ in range(clients):
                    stack.enter_context(socket.create_connection((HOST, port)))
                results.latencies_ms += send_frames(daemon, cable)
                results.megabytes.append(resident_mb(daemon.process.pid))
                results.open_files.append(open_files(daemon.process.pid))
    return by_clients


def print_table(by_clients):
    print(
        "| Idle clients | Median, ms | p99, ms | Worst, ms | Memory, first and last round, MB | Open files |"
    )
    print("|---|---|---|---|---|---|")
    for clients, results in by_clients.items():
        spread = " | ".join(f"{ms:.2f}" for ms in np.percentile(results.latencies_ms, [50, 99, 100]))
        memory = f"{results.megabytes[0]:.1f}, {results.megabytes[-1]:.1f}"
        print(f"| {clients} | {spread} | {memory} | {max(results.open_files)} |")


def main():
    with socket.create_server((HOST, 0)) as listener:
        port = listener.getsockname()[1]
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        model = export(GAS_TABLE, folder / "mine", *GAS_OPTIONS)
        cable = Cable(folder / "port")
        stack.callback(cable.unplug)
        rest = f'{CHANNELS}[modbus_server]\nlisten = "{HOST}:{port}"'
        daemon = RunningDaemon(write_config(folder, model=model, rest=rest))
        stack.callback(daemon.kill)
        by_clients = measure(daemon, cable, port)
    print_table(by_clients)


if __name__ == "__main__":
    main()
