"""Seeded histories for the monitor: long calm spells, broken by every kind of input that it can be given."""

import math
from dataclasses import replace
from random import Random

import numpy as np

from edge.errors import UserError
from edge.monitor import inputs
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.events import Event
from edge.monitor.monitor import NO_HEALTH, Monitor
from firmware_bridge.readings import Quality, SuspectReading
from tests.trainer.replay.simulated_logs import FRESH, notable_levels, random_config

DISK = Alert(Cause(Source.GATEWAY, "disk"), "fault", "the disk is full")
LOST = Alert(Cause(Source.GATEWAY, "calibration"), "fault", "the calibrations cannot be read", cuts=True)


class History:
    """Drives one monitor. What it does depends only on its seed, and on what the monitor answers."""

    def __init__(self, seed, folder):
        """`folder` holds the models of `train_models`."""
        self._random = Random(seed)
        configs = np.random.default_rng(seed)
        self._plans = [random_config(configs, folder / "gateway.toml", 1).plan() for _ in range(2)]
        self._plan = self._varied(self._plans[0])
        self._monitor = Monitor(self._plan)
        self._now = 0.0
        self._unusual = {}  # by channel: its reading, or None for no reading, and until when
        self._sender = self._random.choice([("", {}), ("", {}), ("face", {}), ("", {"id": "face"})])
        self._trouble_share = self._random.choice([0.02, 0.06, 0.2])
        self._read_backs = []
        self._steady = self._random.sample(
            list(FRESH), self._random.choice([0, 0, 1, 3])
        )  # they have no noise

    def step(self):
        """Take one step, and return the verdict or None, and all else that the monitor shows."""
        random, monitor = self._random, self._monitor
        has_trouble = random.random() < self._trouble_share
        self._now = round(self._now + random.choice([0, 0.1, 0.5, 1, 1, 1]), 3)
        if has_trouble and random.random() < 0.4:
            self._change_the_air()
            has_trouble = False
        items = [*self._read_backs, self._frame()]
        self._read_backs = []
        if has_trouble:
            items = self._with_trouble(items)
            monitor = self._monitor
        elif random.random() < 0.1:
            items += [inputs.Health(()), inputs.ReleaseLatched()][: random.choice([1, 1, 2])]
        try:
            if len(items) == 1 and isinstance(items[0], inputs.Readings) and random.random() < 0.15:
                verdict = monitor.quick_step(self._now, items[0], 1e9 + self._now)
            else:
                verdict = monitor.step(self._now, *items, time=1e9 + self._now)
        except UserError as refusal:
            return None, str(refusal)
        if verdict:
            self._follow_relays(verdict)
            monitor.sample_air()
        shown = monitor.memory(), monitor.deadlines(), monitor.power_off(), monitor.releasable_alerts()
        return verdict, (*shown, monitor.stale_moments(self._now), monitor.health_memory())

    def _sensed(self):
        return [channel for channel in self._plan.channels if not channel.derivation]

    def _varied(self, plan):
        """Return the plan, perhaps with a channel calibrated, replaced or added."""
        channels = list(plan.channels)
        row = self._random.choice([0, 0, 1, 2])
        changes = [{}, {"zero": 0.01, "gain": 1.02, "calibrated": True}] * 3
        changes += [
            {"signature": "another"},
            {"limits": ()},
            {"failed_calibration": True, "calibrated": True},
        ]
        channels[row] = replace(channels[row], **self._random.choice(changes))
        if self._random.random() < 0.3:
            channels.insert(0, replace(plan.channels[0], name="ch4_3", signature="third"))
        return plan._replace(channels=channels)

    def _change_the_air(self):
        random = self._random
        channel = random.choice([*self._sensed(), *self._sensed()[:1] * 3])
        usual_name = replace(channel, name=channel.name.removesuffix("_3"))
        level = float(random.choice(notable_levels(usual_name)))
        beside = math.nextafter(level, random.choice([-math.inf, math.inf]))
        quality = random.choice(list(Quality)[1:])
        odd = [None, math.nan, math.inf, round(level), quality, SuspectReading(quality, level)]
        reading = random.choice([level, level, level, beside, random.choice(odd), random.choice(odd)])
        self._unusual[channel.name] = reading, self._now + random.choice([0, 0, 2, 7, 15])

    def _frame(self):
        random = self._random
        device = random.choice([None] * 6 + ["node", "other"])
        values = {}
        for channel in self._sensed():
            reading, until = self._unusual.get(channel.name, (None, -math.inf))
            if self._now > until:
                usual = FRESH[channel.name.removesuffix("_2").removesuffix("_3")]
                noise = 0 if channel.name in self._steady else 0.005
                reading = round(usual * random.gauss(1, noise), 3)
            if reading is not None and device in (None, channel.device):
                values[channel.name] = reading
        return inputs.Readings(values, 0.0, *self._sender)

    def _with_trouble(self, items):
        """Return the inputs of a step in which something unusual happens."""
        random, frame = self._random, items.pop()
        name = random.choice([channel.name for channel in self._plan.channels])
        sensed = [random.choice(self._sensed()).name]
        output = random.choice(["power", "siren", "health", "beat"])
        board = self._plan.outputs[0].board if self._plan.outputs else ""
        match random.choice(["input"] * 6 + ["frame", "frame", "clock", "clock", "reload", "restart"]):
            case "frame":
                changes = [{"sender": "intake"}, {"heading": {"id": "intake"}}, {"heading": {"at": "return"}}]
                changes += [{"age_s": random.choice([0.5, 3, 6])}, {"periods_s": dict.fromkeys(sensed, 30.0)}]
                return [*items, frame._replace(**random.choice(changes))]
            case "clock":  # a replay's may step back a little
                self._now = max(0.0, self._now + random.choice([-1.5, 1, 2, 4, 5, 61, 2000]))
                return random.choice([items, [*items, frame]])
            case "reload":
                self._plan = self._varied(random.choice([self._plans[0], *self._plans]))
                return [*items, frame, self._plan]
            case "restart":
                memory, health = self._monitor.memory(), self._monitor.health_memory()
                health = random.choice([health, health, NO_HEALTH])
                self._monitor = Monitor(self._plan, memory, time=1e9 + self._now, health=health)
                self._now = 0.0
                self._unusual = {}
                return random.choice([[], [frame]])
        on_a_channel = Alert(
            Cause(Source.LIMIT, "high_alarm", name), "alarm", "it was high", (name,), cuts=True
        )
        others = [
            inputs.Offline(sensed, "unplugged", random.random() < 0.5),
            inputs.Garbled(sensed, "noise"),
            inputs.Health(random.choice([[DISK], [LOST]])),
            inputs.Health((), may_power=False, calibration_due=tuple(sensed)),
            inputs.Incident(random.choice([DISK, on_a_channel])),
            inputs.RelaysRead(board, {0: random.random() < 0.5, 1: True}),
            inputs.RelaysRead(board, {}, {random.randrange(4): "no answer"}),
            random.choice([inputs.LockTrips("a test"), inputs.Stalled(), inputs.Stalled(), inputs.Stop()]),
            inputs.Acknowledge(),
            inputs.Silence(),
            inputs.Reset(),
            inputs.Inhibit(name, random.choice([0, 3, 10])),
            inputs.RelayTest(output, random.choice([1, 3])),
            Event("setting", "a note"),
        ]
        other = random.choice(others)
        return items + random.choice([[other], [other, frame], [frame, other]])

    def _follow_relays(self, verdict):
        """Have the board read back what it was told, mostly at once."""
        has_followed = all(verdict.outputs[name] == energised for name, energised in verdict.relays.items())
        if not has_followed and self._random.random() < 0.7:
            energised = {output.relay: verdict.outputs[output.name] for output in self._plan.outputs}
            self._read_backs = [inputs.RelaysRead(self._plan.outputs[0].board, energised)]
