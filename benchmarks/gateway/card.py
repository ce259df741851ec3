"""What a day of six channels at 1 Hz writes: the real monitor and journal, on simulated time."""

import time
from contextlib import closing
from pathlib import Path

from benchmarks.gateway.row import Row
from benchmarks.gateway.subjects import air_samples
from edge.config.loaded import load_strictly
from edge.journal.batch import JournalBatcher
from edge.journal.writer import Journal
from edge.monitor.inputs import Readings
from edge.monitor.monitor import Monitor
from edge.state import StateFolder
from tests.support import write_config

DAY_S = 86_400
# Assumed, and harsh: a small card of cheap flash, whose controller copes badly with small writes.
CARD_GB = 8
ERASE_CYCLES = 500
AMPLIFICATION = 20


def written_bytes():
    """Return what the kernel has taken from this process for the disk, in whole pages."""
    counts = dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())
    return int(counts["write_bytes"])


def write_history(config, seconds, cap_bytes=None):
    """Write the journal that the daemon would have written over the last `seconds`, and return its size."""
    loaded = load_strictly(config)
    batcher = JournalBatcher()
    began = time.time() - seconds
    monitor = Monitor(loaded.plan())
    loaded.config.state_dir.mkdir(exist_ok=True)
    path = StateFolder(loaded.config.state_dir).journal
    cap_bytes = cap_bytes or int(loaded.config.settings.journal_mb * 1e6)
    with closing(Journal(path, cap_bytes)) as journal:
        for now, sample in enumerate(air_samples(seconds)):
            events, batch = batcher.note(now, monitor.step(now, Readings(sample), time=began + now))
            if events or batch:
                journal.write(events, [batch] if batch else [])
                while journal.is_over_cap() and journal.make_room():
                    pass
    return path.stat().st_size


def day(config, cap_bytes=None):
    """Write one day. Return the bytes that went to the disk, and the size of the journal."""
    before = written_bytes()
    size = write_history(config, DAY_S, cap_bytes)
    return written_bytes() - before, size


def row(what, written):
    """Return a row with the bytes written in a day, and how long a card would last at that rate."""
    if not written:
        return Row(what, "not measured: this file system counts no writes", met=False)
    years = CARD_GB * 1e9 * ERASE_CYCLES / (AMPLIFICATION * written) / 365.25
    assumed = f"{CARD_GB} GB, {ERASE_CYCLES} cycles and {AMPLIFICATION}× amplification"
    return Row(what, f"{written / 1e6:.1f} MB: {years:.0f} years, assuming {assumed}")


def rows(folder, model):
    """Yield a day's writes to an empty journal, and to a full one."""
    config = write_config(folder, model=model)
    written, size = day(config)
    yield row("Written a day, six channels at 1 Hz", written)
    # A journal spends most of its life full, where each write also thins something old.
    written, _ = day(config, cap_bytes=size)
    yield row("The same, with the journal at its cap", written)
