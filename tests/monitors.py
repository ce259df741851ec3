"""The monitor alone, built from a config as the daemon builds it."""

from edge.config.loaded import load_strictly
from edge.monitor.inputs import Acknowledge, Readings, RelaysRead
from edge.monitor.monitor import EMPTY_MEMORY, Monitor
from tests.support import CHANNELS, SAFE, write_config

OUTPUTS = """
[devices.board]
driver = "pcf8574"
[outputs]
power = { device = "board", relay = 0, role = "trip", channels = ["ch4"] }
siren = { device = "board", relay = 1, role = "sounder" }
health = { device = "board", relay = 2, role = "fault" }
beat = { device = "board", relay = 3, role = "heartbeat" }
"""


class Gateway:
    def __init__(self, folder, edits=None, memory=EMPTY_MEMORY, **parts):
        self._folder, self._parts = folder, parts
        self.plan = self._plan(edits)
        self.monitor, self.coils, self.events = Monitor(self.plan, memory), {}, []

    def _plan(self, edits):
        text = CHANNELS + OUTPUTS
        for old, new in (edits or {}).items():
            assert old in text
            text = text.replace(old, new)
        return plan_for(self._folder, rest=text, **self._parts)

    def do(self, now, *inputs):
        """Return the outputs that the board then has energised, other than the heartbeat."""
        verdict = self.monitor.step(now, *inputs)
        self.events += verdict.events
        for output in self.plan.outputs:
            may_be_on = self.coils.get(output.relay, False) or output.name not in verdict.kept
            self.coils[output.relay] = verdict.outputs[output.name] and may_be_on
        self.verdict = self.monitor.step(now, RelaysRead(self.plan.outputs[0].board, dict(self.coils)))
        self.events += self.verdict.events
        return {output.name for output in self.plan.outputs if self.coils[output.relay]} - {"beat"}

    def hear(self, now, base=SAFE, **changes):
        return self.do(now, Readings(base | changes))

    def powered(self, *moments):
        """Each moment is (time, methane)."""
        return ["power" in self.hear(now, ch4=ch4) for now, ch4 in moments]

    def reload(self, now, edits=None):
        self.plan = self._plan(edits)
        return self.do(now, self.plan)

    def restarted(self, edits=None):
        return Gateway(self._folder, edits, self.monitor.memory(), **self._parts)


def plan_for(folder, **parts):
    return load_strictly(write_config(folder, **parts)).plan()


def monitor_for(folder, memory=EMPTY_MEMORY, **parts):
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
