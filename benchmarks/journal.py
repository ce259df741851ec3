"""The console on a simulated year of journal: the time and the peak memory of the whole process.

Usage: python -m benchmarks.journal [--channels 32] [--against CHECKOUT] [--keep FOLDER]

The rival is a short script that loads every summary, or the console of another checkout. It needs Linux.
"""

import random
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import click
import msgspec

from edge.config.schema import FileSettings
from edge.journal.records import StoredEvent, Summary, Trend
from edge.journal.writer import Journal

ROOT = Path(__file__).parents[1]
DAY_S = 86_400
BATCH_S = 50
RUN_S = 14 * DAY_S  # from one power cut to the next
UNSET_S = 100  # after a start, the clock shows 1970 for so long
STEPS_S = {3 * DAY_S: 6 * 3600, 3 * DAY_S + 1800: -6 * 3600, 9 * DAY_S: -3600}  # by uptime
END = datetime(2026, 12, 31, tzinfo=UTC).timestamp()
MOST_MB = 60
LEAST_RATIO = 5

CONSOLE = "from edge.console.cli import main; main()"
# A child's peak counts the memory of its parent, so a small process starts it.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)
"""
PLAIN_SCRIPT = """
import csv, json, sqlite3, sys
query = "SELECT summary FROM trends UNION ALL SELECT summary FROM batches"
summaries = [json.loads(text) for (text,) in sqlite3.connect(sys.argv[1]).execute(query)]
rows = [(each["time"], name, *trend) for each in summaries for name, trend in each["channels"].items()]
if sys.argv[2] == "history":
    size = len(rows) // 20 + 1
    for start in range(0, len(rows), size):
        peaks = {}
        for _, name, _, _, _, _, high, *_ in rows[start : start + size]:
            peaks[name] = max(high, peaks.get(name, high))
        print(peaks)
else:
    csv.writer(sys.stdout).writerows(rows)
"""


def simulated_air(channels, noise):
    """Return a batch's trends, and its rows with no uptime, for sensors with two decimals."""
    levels = [noise.uniform(0.1, 20) for _ in range(channels)]
    rows = [[round(noise.gauss(level, 0.02), 2) for level in levels] for _ in range(BATCH_S)]
    trends = {
        f"gas{number}": Trend("%vol", BATCH_S, min(values), round(sum(values) / BATCH_S, 6), max(values))
        for number, values in enumerate(zip(*rows, strict=True), 1)
    }
    return trends, [msgspec.json.encode(["ok", None, *row])[1:] for row in rows]


def simulated_batches(days, channels):
    """Yield each batch with its events, at 1 Hz, through power cuts and steps of the clock."""
    noise = random.Random(0)
    airs = [simulated_air(channels, noise) for _ in range(200)]
    for elapsed in range(0, days * DAY_S, BATCH_S):
        uptime = elapsed % RUN_S
        stepped_s = sum(step for at, step in STEPS_S.items() if at <= uptime)
        time = uptime if uptime < UNSET_S else END - days * DAY_S + elapsed + stepped_s
        kinds = ["warning", "clear"] if elapsed % 3600 == 0 else []
        if uptime == 0:
            kinds.insert(0, "start")
        if uptime == UNSET_S or uptime in STEPS_S:
            kinds.insert(0, "clock")
        trends, rows = noise.choice(airs)
        lines = b"".join(b"[%d,%b\n" % (uptime + second, row) for second, row in enumerate(rows))
        events = [StoredEvent(0, time, uptime, kind, "gas1", "simulated", "") for kind in kinds]
        yield events, (Summary(float(time), float(uptime), float(BATCH_S), "ok", trends), lines)


def write_journal(folder, days, channels, simulate=simulated_batches):
    """Write a gateway's folder through the real writer, at the default cap, unless it is there already."""
    config = folder / "gateway.toml"
    if config.exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    cap_bytes = int(FileSettings(devices={}, channels={}).journal_mb * 1e6)
    with closing(Journal(folder / "journal.db", cap_bytes)) as journal:
        journal._db.execute("PRAGMA synchronous = OFF")  # a year of syncs would take hours
        events, batches = [], []
        for new_events, batch in simulate(days, channels):
            events += new_events
            batches.append(batch)
            if len(batches) == DAY_S // BATCH_S:
                journal.write(events, batches)
                events, batches = [], []
                while journal.is_over_cap() and journal.make_room():
                    pass
    config.write_text('state_dir = "."\n')


def measure(checkout, *arguments, rounds=1):
    """Return the least CPU seconds that Python takes with these arguments, and its peak memory in MB."""
    command = [sys.executable, "-c", MEASURE, sys.executable, "-c", *arguments]
    outputs = [subprocess.check_output(command, cwd=checkout) for _ in range(rounds)]
    return min(tuple(map(float, output.split())) for output in outputs)


def console(checkout, folder, words, rounds=1):
    return measure(checkout, CONSOLE, "--config", folder / "gateway.toml", *words.split(), rounds=rounds)


def rival(folder, words, checkout):
    if checkout:
        return console(checkout, folder, words)
    return measure(ROOT, PLAIN_SCRIPT, folder / "journal.db", words.split()[0])


def describe(folder):
    path = folder / "journal.db"
    with closing(sqlite3.connect(path)) as db:
        counts = [
            f"{db.execute(f'SELECT count(*) FROM {table}').fetchone()[0]:,} {table}"
            for table in ("trends", "batches", "events")
        ]
    return f"{path.stat().st_size / 1e6:.0f} MB, {', '.join(counts)}"


def compare_a_year(year, against):
    """Print each command beside its rival, and return whether all met their targets."""
    met = True
    for words in ("history 365d", "export trends 365d"):
        ours, theirs = [], []
        for _ in range(2):  # in turn, so that a busy spell slows both
            ours.append(console(ROOT, year, words, rounds=2))
            theirs.append(rival(year, words, against))
        (seconds, megabytes), (rival_s, rival_mb) = min(ours), min(theirs)
        print(
            f"{words:<20} {seconds:5.2f} s {megabytes:4.0f} MB; the rival {rival_s:5.2f} s {rival_mb:4.0f} MB; "
            f"{rival_s / seconds:.1f} times as fast"
        )
        met &= megabytes < MOST_MB and (not against or rival_s / seconds >= LEAST_RATIO)
    return met


def compare_an_hour(year, day):
    hour = "2026-12-30T12:00"
    for words in ("history 1h", f"history {hour}", f"export readings {hour}", f"export events {hour}"):
        seconds, megabytes = console(ROOT, year, words, rounds=5)
        day_s, _ = console(ROOT, day, words, rounds=5)
        print(f"{words:<33} {seconds:5.2f} s {megabytes:4.0f} MB; {seconds / day_s:.2f} times that of a day")


@click.command(help=__doc__)
@click.option("--channels", default=6, show_default=True)
@click.option("--against", type=click.Path(exists=True, path_type=Path), help="Another checkout to time.")
@click.option("--keep", type=click.Path(path_type=Path), help="Keep the journals here, for the next run.")
def main(channels, against, keep):
    with tempfile.TemporaryDirectory() as temporary:
        folder = (keep or Path(temporary)).absolute()
        year, day = folder / f"year-{channels}", folder / f"day-{channels}"
        write_journal(year, 365, channels)
        write_journal(day, 1, channels)
        print(f"A simulated year of {channels} channels: {describe(year)}. Times are CPU time.")
        met = compare_a_year(year, against)
        compare_an_hour(year, day)
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
