"""A simulated year through the monitor and journal, and an hour of the real daemon. Linux only.

python -m trials.endurance year
python -m trials.endurance hour [MINUTES]
"""

import math
import os
import random
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from edge.daemon.journal_batcher import JournalBatcher
from edge.journal.reader import open_journal
from edge.journal.writer import Journal
from edge.monitor.inputs import Offline, Readings
from tests.monitors import monitor_for
from tests.support import GAS_OPTIONS, GAS_TABLE, SAFE, Cable, RunningDaemon, export, write_config

YEAR_PERIOD_S, YEAR_CAP_MB = 30, 16
HOUR_RATE, HOUR_CAP_MB = 100, 2


def air(now, noise):
    """Simulated: methane passes its limit about every 100 minutes."""
    values = {name: round(value * noise.gauss(1, 0.003), 3) for name, value in SAFE.items()}
    return values | {"ch4": round(0.25 + 1.5 * math.sin(now / 2000) ** 200 + noise.gauss(0, 0.01), 3)}


def resource_use(pid, state):
    """Megabytes of memory, open descriptors and megabytes of journal."""
    memory = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    stored = sum(path.stat().st_size for path in state.glob("journal*"))
    return memory / 1e6, len(list(Path(f"/proc/{pid}/fd").iterdir())), stored / 1e6


def report(samples, state, cap_mb):
    settled = samples[len(samples) // 10 :]
    memory, descriptors, stored = zip(*settled, strict=True)
    with open_journal(state / "journal.db") as reader:
        chain, broken = reader.chain(), reader.first_break()
    print(
        f"memory {memory[0]:.1f} MB after the first tenth, {memory[-1]:.1f} MB at the end, {max(memory):.1f} at most"
    )
    print(
        f"descriptors {min(descriptors)} to {max(descriptors)}; journal at most {max(stored):.2f} of {cap_mb} MB"
    )
    print(f"{chain.last_seq} events, {chain.dropped_events} dropped")
    print(f"{chain.dropped_seconds / 86_400:.1f} days of trends dropped")
    flat = max(memory) - memory[0] < 2 and max(descriptors) - min(descriptors) <= 6  # pyserial opens five
    return not (flat and max(stored) <= cap_mb and broken is None)


def year(folder):
    monitor = monitor_for(folder, device="stale_s = 100", hold_s=5)
    batcher, noise, samples = JournalBatcher(), random.Random(0), []
    with closing(Journal(folder / "journal.db", YEAR_CAP_MB * 10**6)) as journal:
        for now in range(0, 365 * 86_400, YEAR_PERIOD_S):
            if now % 86_400 == 0:
                heard = Offline(SAFE, "the simulated cable is unplugged")
                samples.append(resource_use(os.getpid(), folder))
            else:
                heard = Readings(air(now, noise))
            events, batch = batcher.note(now, monitor.step(now, heard, time=1.8e9 + now))
            if events or batch:
                journal.write(events, [batch] if batch else [])
                while journal.is_over_cap():
                    journal.make_room()
    return report(samples, folder, YEAR_CAP_MB)


def hour(folder, minutes=60):
    model, cable = export(GAS_TABLE, folder / "mine", *GAS_OPTIONS), Cable(folder / "port")
    top = f'limits = "cn"\nplace = "face"\njournal_mb = {HOUR_CAP_MB}'
    daemon = RunningDaemon(write_config(folder, top, model, hold_s=5))
    daemon.until("ok", lambda: cable.send(SAFE))
    noise, samples, start = random.Random(0), [], time.monotonic()
    for tick in range(60 * minutes * HOUR_RATE):
        time.sleep(max(0, start + tick / HOUR_RATE - time.monotonic()))
        second, within = divmod(tick, HOUR_RATE)
        if second % 60 < 57:
            if not cable.path.is_symlink():
                cable.plug()
            cable.send(air(20 * second, noise))
        else:
            cable.unplug()
        if within == 0 and second % 10 == 5:
            samples.append(resource_use(daemon.process.pid, folder / "state"))
        while not daemon.verdicts.empty():
            daemon.verdicts.get()
    print(daemon.console("latency").stdout, end="")
    daemon.kill()
    return report(samples, folder / "state", HOUR_CAP_MB)


if __name__ == "__main__":
    # The year is half a million synced writes, so it goes to memory.
    with tempfile.TemporaryDirectory(dir="/dev/shm" if sys.argv[1] == "year" else None) as scratch:
        sys.exit({"year": year, "hour": hour}[sys.argv[1]](Path(scratch), *map(int, sys.argv[2:])))
