"""`edge-daemon bench`: timing this machine against a config's latency budget."""

import itertools
import math
import random
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from edge.config.loaded import LoadedConfig, load_strictly
from edge.daemon.latency import median_and_p99
from edge.daemon.simulation import fresh_air
from edge.errors import UserError
from edge.journal.batch import JournalBatcher
from edge.monitor.inputs import Readings
from edge.monitor.monitor import Monitor
from edge.monitor.plan.channel import Channel
from edge.text import columns
from edge.timing import call_times

FRAMES = 5000
LONGEST_S = 3.0


def bench_lines(path: Path) -> list[str]:
    """Time simulated frames through the monitor and the journal's batching, and return a table of the times.

    It opens no port and writes no file. Raises UserError if the times are over the budget.
    """
    loaded = load_strictly(path)
    noise = random.Random(0)
    for name, channel in loaded.config.sensed.items():
        loaded.config.channels[name] = replace(channel, warmup_s=0, stale_s=math.inf)
    budget_ms = loaded.config.settings.latency_budget_ms
    airs: dict[str, Callable[[Channel], float]] = {
        "fresh air": lambda channel: fresh_air(channel) * noise.gauss(1, 0.002),
        "any readings, with alarms": lambda channel: noise.uniform(channel.low, channel.full_scale),
    }
    rows = [["simulated frames", "median ms", "p99 ms"]]
    worst_ms = 0.0
    for name, air in airs.items():
        median_ms, p99_ms = median_and_p99(_frame_times_ms(loaded, air))
        rows.append([name, f"{median_ms:.3f}", f"{p99_ms:.3f}"])
        worst_ms = max(worst_ms, p99_ms)
    inferences = [f"Inference: {text}." for text in loaded.inference()]
    if worst_ms > budget_ms:
        problem = f"{path}: a verdict takes {worst_ms:.3g} ms here (p99), and the budget is {budget_ms:g} ms"
        cure = "export the model with a smaller --max-vectors, or raise latency_budget_ms"
        raise UserError(" ".join([f"{problem}; {cure}.", *inferences]))
    return [
        *columns(rows),
        *inferences,
        f"Within the budget of {budget_ms:g} ms. The console's `latency` shows it with real ports.",
    ]


def _frame_times_ms(loaded: LoadedConfig, air: Callable[[Channel], float]) -> list[float]:
    """Return the time that each simulated frame took."""
    monitor = Monitor(loaded.plan())
    batcher = JournalBatcher()
    clock = itertools.count(1.0)

    def decide(readings: Readings) -> None:
        now = next(clock)
        batcher.note(now, monitor.step(now, readings))

    sensed = loaded.config.sensed
    frames = (Readings({name: air(channel) for name, channel in sensed.items()}) for _ in range(FRAMES))
    return [1000 * seconds for seconds in call_times(decide, frames, LONGEST_S)]
