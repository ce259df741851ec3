"""Sixteen channels and a sixteen-input model: a steady rate, and then all that the line will take."""

import json
import time

from benchmarks.classify import simulated_table
from benchmarks.gateway import air
from benchmarks.gateway.row import Row
from benchmarks.gateway.subjects import Subject
from tests import support

VECTORS, NAMES = 500, [f"c{index}" for index in range(16)]
RATE, SECONDS = 2000, 10
FLOOD = 48_000
CLEAN, LIMIT, PEAK = dict.fromkeys(NAMES, 0.2), 1.5, 1.8


def configure(folder):
    table, labels = simulated_table(VECTORS, len(NAMES), 4)
    path = support.simulated_table(folder, table, labels + 2, [f"{name} (ppm)" for name in NAMES])
    model = support.export(path, folder / "model", "--label", "y", "--levels", "2,3,4,5")
    keys = f'device = "node", unit = "ppm", range = [0, 100], limits = {{ alarm = ">= {LIMIT}" }}'
    channels = "".join(f"{name} = {{ {keys} }}\n" for name in NAMES)
    return support.write_config(folder, model=model, rest=f"[channels]\n{channels}")


def settled(daemon):
    """Its counts, once they have stopped moving."""
    last = None
    while (counts := ((report := daemon.look().latency).frames, report.skipped)) != last:
        last = counts
        time.sleep(0.2)
    return counts


def offer(daemon, samples, period_s):
    """The rate that was reached, and how many frames were judged and skipped."""
    lines, before, began = list(map(air.line, samples)), settled(daemon), time.monotonic()
    for index, line in enumerate(lines):
        if (early_s := began + index * period_s - time.monotonic()) > 0:
            time.sleep(early_s)
        daemon.send(line)
    rate, after = len(lines) / (time.monotonic() - began), settled(daemon)
    return rate, after[0] - before[0], after[1] - before[1]


def peaks_seen(config):
    lines = support.run("edge-console", "--config", config, "events", 1000, "--json", check=True).stdout
    alarms = [event["text"] for event in map(json.loads, lines.splitlines()) if event["kind"] == "alarm"]
    return sum(any(text.startswith(f"{name} {PEAK} ") for text in alarms) for name in NAMES)


def rows(folder, _):
    config, steady, flood = configure(folder), air.samples(RATE * SECONDS, CLEAN), air.samples(FLOOD, CLEAN)
    for index, name in enumerate(NAMES, 1):  # one each, so that no alarm hides behind another
        flood[index * FLOOD // (len(NAMES) + 1)][name] = PEAK

    with Subject(folder, [support.installed("edge-daemon"), "run", config], CLEAN) as daemon:
        rate, judged, _ = offer(daemon, steady, 1 / RATE)
        yield Row(
            f"Frames a second, {len(NAMES)} channels, {VECTORS} vectors",
            f"{rate:,.0f}: {judged:,} verdicts for {len(steady):,} frames",
            target=f"{RATE:,}, each with a verdict",
            met=judged == len(steady) and rate >= 0.995 * RATE,  # the sender's own clock wavers
        )
        rate, judged, skipped = offer(daemon, flood, 0)
        peaks = peaks_seen(config)
        yield Row(
            f"The same, {FLOOD:,} frames as fast as they go",
            f"{rate:,.0f}: {judged:,} verdicts + {skipped:,} skipped, {peaks} of {len(NAMES)} peaks",
            target="every frame counted, every peak an alarm",
            met=judged + skipped == FLOOD and peaks == len(NAMES),
        )
