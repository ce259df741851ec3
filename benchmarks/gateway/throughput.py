"""Sixteen channels and a sixteen-input model: a steady rate, and then all that the line will take."""

import json
import time

from benchmarks.gateway.row import Row
from benchmarks.gateway.subjects import Subject, air_line, air_samples
from benchmarks.peers import simulated_table
from tests import support

VECTORS = 500
NAMES = [f"c{index}" for index in range(16)]
RATE = 2000
SECONDS = 5
FLOOD = 48_000
CLEAN = dict.fromkeys(NAMES, 0.2)
LIMIT = 1.5
PEAK = 1.8


def configure(folder):
    """Export the model and write the config. Return the config's path."""
    table, labels = simulated_table(VECTORS, len(NAMES), 4)
    path = support.simulated_table(folder, table, labels + 2, [f"{name} (ppm)" for name in NAMES])
    model = support.export(path, folder / "model", "--label", "y", "--levels", "2,3,4,5")
    keys = f'device = "node", unit = "ppm", range = [0, 100], limits = {{ alarm = ">= {LIMIT}" }}'
    channels = "".join(f"{name} = {{ {keys} }}\n" for name in NAMES)
    return support.write_config(folder, model=model, rest=f"[channels]\n{channels}")


def settled(daemon):
    """Return how many frames it has judged and skipped, once those counts have stopped moving."""
    last = None
    while True:
        report = daemon.snapshot().latency
        counts = (report.frames, report.skipped)
        if counts == last:
            return counts
        last = counts
        time.sleep(0.2)


def offer(daemon, samples, period_s):
    """Send the samples. Return the rate that was reached, and how many frames were judged and skipped."""
    lines = list(map(air_line, samples))
    before = settled(daemon)
    began = time.monotonic()
    for index, line in enumerate(lines):
        early_s = began + index * period_s - time.monotonic()
        if early_s > 0:
            time.sleep(early_s)
        daemon.send(line)
    rate = len(lines) / (time.monotonic() - began)
    after = settled(daemon)
    return rate, after[0] - before[0], after[1] - before[1]


def peaks_seen(config):
    """Return how many channels have an alarm for their peak in the journal."""
    lines = support.run("edge-console", "--config", config, "events", 1000, "--json", check=True).stdout
    alarms = [event["data"] for event in map(json.loads, lines.splitlines()) if event["kind"] == "alarm"]
    return len({alarm["cause"]["name"] for alarm in alarms if alarm.get("value") == PEAK} & set(NAMES))


def rows(folder, _):
    """Yield the counts at the steady rate, and in a flood that hides a peak on each channel."""
    config = configure(folder)
    steady = air_samples(RATE * SECONDS, CLEAN)
    flood = air_samples(FLOOD, CLEAN)
    for index, name in enumerate(NAMES, 1):  # one each, so that no alarm hides behind another
        flood[index * FLOOD // (len(NAMES) + 1)][name] = PEAK

    with Subject(folder, [support.installed("edge-daemon"), "run", config], CLEAN) as daemon:
        rate, judged, skipped = offer(daemon, steady, 1 / RATE)
        yield Row(
            f"Frames a second, {len(NAMES)} channels, {VECTORS} vectors",
            f"{rate:,.0f}: {judged:,} verdicts + {skipped:,} skipped, of {len(steady):,} frames",
            target="every frame counted",
            met=judged + skipped == len(steady),
        )
        rate, judged, skipped = offer(daemon, flood, 0)
        peaks = peaks_seen(config)
        yield Row(
            f"The same, {FLOOD:,} frames as fast as they go",
            f"{rate:,.0f}: {judged:,} verdicts + {skipped:,} skipped, {peaks} of {len(NAMES)} peaks",
            target="every frame counted, every peak an alarm",
            met=judged + skipped == FLOOD and peaks == len(NAMES),
        )
