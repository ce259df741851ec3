"""The monitor alone, built from a config as the daemon builds it."""

from edge.config.loaded import load_strictly
from edge.monitor.inputs import Acknowledge, Readings
from edge.monitor.monitor import NOTHING, Monitor
from tests.support import SAFE, write_config


def plan_for(folder, **parts):
    return load_strictly(write_config(folder, **parts)).plan()


def monitor_for(folder, memory=NOTHING, **parts):
    return Monitor(plan_for(folder, **parts), memory)


def step(monitor, now, base=SAFE, **changes):
    return monitor.step(now, Readings(base | changes))


def ack(monitor, now):
    """Acknowledge, and return the causes that this released."""
    events = monitor.step(now, Acknowledge()).events
    after = events[[event.kind for event in events].index("ack") :]
    return [event.data.cause for event in after if event.kind == "clear"]


def kinds(verdicts):
    return [event.kind for verdict in verdicts for event in verdict.events]
