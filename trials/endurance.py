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

from benchmarks.measure import open_files, resident_mb
from edge.journal.batch import JournalBatcher
from edge.journal.reader import open_journal
from edge.journal.writer import Journal
from edge.monitor.inputs import Offline, Readings
from tests.monitors import monitor_for
from tests.support import GAS_OPTIONS, GAS_TABLE, SAFE, Cable, RunningDaemon, export, write_config

YEAR_PERIOD_S = 30
YEAR_CAP_MB = 16
HOUR_RATE = 100
HOUR_CAP_MB = 2


def air(now, noise):
    """Return simulated readings, in which methane passes its limit about every 100 minutes."""
    values = {name: round(value * noise.gauss(1, 0.003), 3) for name, value in SAFE.items()}
    return values | {"ch4": round(0.25 + 1.5 * math.sin(now / 2000) ** 200 + noise.gauss(0, 0.01), 3)}


def resource_use(pid, state):
    """Return a process's megabytes of memory, its open descriptors, and the megabytes of its journal."""
    stored = sum(path.stat().st_size for path in state.glob("journal*"))
    return resident_mb(pid), open_files(pid), stored / 1e6


def report(samples, state, cap_mb):
    """Print the figures. Return whether memory and descriptors stayed flat, and the journal whole and in its cap."""
    settled = samples[len(samples) // 10 :]
    memory, descriptors, stored = zip(*settled, strict=True)
    with open_journal(state / "journal.db") as reader:
        chain = reader.chain()
        broken = reader.first_break()
    print(
        f"memory {memory[0]:.1f} MB after the first tenth, {memory[-1]:.1f} MB at the end, {max(memory):.1f} at most"
    )
    print(
        f"descriptors {min(descriptors)} to {max(descriptors)}; journal at most {max(stored):.2f} of {cap_mb} MB"
    )
    print(f"{chain.last_seq} events, {chain.dropped_events} dropped")
    print(f"{chain.dropped_seconds / 86_400:.1f} days of trends dropped")
    flat = max(memory) - memory[0] < 2 and max(descriptors) - min(descriptors) <= 6  # pyserial opens five
    return flat and max(stored) <= cap_mb and broken is None


def year(folder):
    """Send a simulated year through the monitor and the journal, with an unplug each day."""
    monitor = monitor_for(folder, device="stale_s = 100", hold_s=5)
    batcher = JournalBatcher()
    noise = random.Random(0)
    samples = []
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
    """Flood the real daemon with frames, and pull its cable for 3 s of each minute."""
    model = export(GAS_TABLE, folder / "mine", *GAS_OPTIONS)
    cable = Cable(folder / "port")
    top = f'limits = "cn"\nplace = "face"\njournal_mb = {HOUR_CAP_MB}'
    daemon = RunningDaemon(write_config(folder, top, model, hold_s=5))
    daemon.until("ok", lambda: cable.send(SAFE))
    noise = random.Random(0)
    samples = []
    start = time.monotonic()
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
    trial = {"year": year, "hour": hour}[sys.argv[1]]
    minutes = map(int, sys.argv[2:])
    # The year is half a million synced writes, so it goes to memory.
    with tempfile.TemporaryDirectory(dir="/dev/shm" if trial is year else None) as scratch:
        passed = trial(Path(scratch), *minutes)
    sys.exit(0 if passed else 1)
