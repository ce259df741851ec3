"""Short simulated logs, each with a turn that random ones seldom take. A rule of quiet air must see each."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edge.config.loaded import load_strictly
from edge.journal.records import Actions
from firmware_bridge.readings import Quality, SuspectReading
from tests.monitors import OUTPUTS
from tests.support import CHANNELS, SAFE, write_config
from trainer.replay.log import NOT_SAMPLED, QUALITIES, Record, Samples

SCENE_ROWS = 24
US = 'limits = "us"'
RATIO = '[derived]\nsour = { formula = "ratio", of = ["h2s", "co"], limits = { alarm = "> 4" } }\n'
RATE = '[derived]\nrise = { formula = "rate", of = ["co"], window_s = 10 }\n'
FORECAST = '[forecast]\npath = "forecast.lssvm"\n'
SOON_FROZEN = CHANNELS.replace('"%vol",', '"%vol", frozen_s = 30,', 1)
TRIGGERED = '[forecast]\npath = "near.lssvm"\n'


def index_model(name="index", index="{ constant = 2.7 }", warning='"3", "4"'):
    return f'[model]\npath = "{name}.lssvm"\nwarning = [{warning}]\nalarm = ["5"]\ninputs.index = {index}\n'


class Story(NamedTuple):
    """Scenes of equal length, in each of which some channels differ from fresh air.

    A channel has a reading, or a list of them that repeats, or a pair of numbers for a ramp. None is no new one.
    `step_s` is the time between rows, and `actions` are what a gateway recorded in the scene's first row.
    """

    scenes: Sequence[dict]
    more: Sequence[str] = ("",)  # for each config
    parts: dict = {}  # for `write_config`
    channels: str = CHANNELS

    def made_in(self, folder):
        """Return the times, samples, configs and records."""
        parts = {"hold_s": 5} | self.parts
        configs = [
            load_strictly(write_config(folder, rest=self.channels + more, **parts)) for more in self.more
        ]
        times = np.cumsum(self._column("step_s", 1.0))
        samples = {}
        for name, fresh in SAFE.items():
            values, codes = zip(*map(_cells, self._column(name, fresh)), strict=True)
            samples[name] = Samples(np.array(values, float), np.array(codes, np.uint8))
        return times, samples, configs, self._records(times)

    def _column(self, name, usual):
        column = []
        for scene in self.scenes:
            given = scene.get(name, usual)
            if type(given) is tuple:
                given = np.linspace(*given, SCENE_ROWS).round(4).tolist()
            column += ((given if isinstance(given, list) else [given]) * SCENE_ROWS)[:SCENE_ROWS]
        return column

    def _records(self, times):
        if not any("actions" in scene for scene in self.scenes):
            return None
        records = []
        started = 0.0
        for row, time in enumerate(times.tolist()):
            scene = self.scenes[row // SCENE_ROWS]
            actions = Actions() if row % SCENE_ROWS else scene.get("actions", Actions())
            started = time if actions.start else started
            records.append(Record(time - started, "ok", None, actions, frozenset(scene.get("inhibited", ()))))
        return records


def _cells(reading):
    if reading is None:
        return np.nan, NOT_SAMPLED
    if isinstance(reading, Quality):
        return np.nan, QUALITIES.index(reading)
    if isinstance(reading, SuspectReading):
        return reading.value, QUALITIES.index(reading.quality)
    return reading, 0


def warming(value):
    return SuspectReading(Quality.WARMING, value)


STORIES = {
    "noise within the hysteresis": Story([{"ch4": [1.1, 1.02, 0.99, 0.98]}, {"ch4": 0.97}, {"ch4": 0.9}]),
    "exactly at a limit, and at full scale": Story(
        [{"ch4": 0.99}, {"ch4": 1.0}, {"ch4": 99.4}, {"ch4": 99.5}]
    ),
    "a reading sinks into the hysteresis": Story([{"ch4": (1.3, 0.96)}, {"ch4": 0.97}, {}]),
    "a fall to nearly zero, within a wide hysteresis": Story(
        [{"ch4": 1.2}, {"ch4": 0.3}],
        channels=CHANNELS.replace('"%vol",', '"%vol", hysteresis = 0.8, drift = 0.4,', 1),
    ),
    "a fall to zero": Story([{"ch4": 1.2}, {"ch4": 0.0}, {}], parts={"hold_s": 12}),
    "a fall after a high while warming up": Story(
        [{}, {"ch4": warming(1.2)}, {"ch4": [warming(1.2)] * 5 + [warming(0.3)] * 19}, {"ch4": 0.0}]
    ),
    "a ratio that is held while it cannot be computed": Story(
        [{"co": 1.1}, {"co": 0.5}, {"co": 0.5, "h2s": 1}, {}], [RATIO]
    ),
    "a ratio that flickers out of existence": Story([{"h2s": 1, "co": [1.1, 0.9, 0.9]}, {}], [RATIO]),
    "the model loses an index": Story(
        [{"h2s": 1, "co": (1.2, 0.8)}, {}], [index_model(index='"sour"') + RATIO]
    ),
    "an input goes outside, with a harmless class at the margin": Story(
        [{}, {"h2s": 9, "co": 1.1}, {}],
        [index_model(index='"sour"', warning="") + RATIO.replace("> 4", "> 40")],
        {"top": US},
    ),
    "a forecast passes a limit that the gas does not": Story(
        [{}, {}, {"ch4": [0.5, 0.6, 0.7, 0.8, 0.9, 0.97] + [0.5] * 18}, {}], [FORECAST]
    ),
    "a trigger goes on, holds within its hysteresis, and goes off": Story(
        [{}, {"ch4": (0.25, 0.6)}, {"ch4": (0.6, 0.95)}, {"ch4": (0.95, 0.7)}, {"ch4": (0.7, 0.3)}, {}],
        [TRIGGERED, TRIGGERED.replace("near", "wide")],
    ),
    "a trigger moves while the gas is past its limit": Story(
        [{}, {}, {"ch4": (0.25, 0.45)}, {"ch4": (0.55, 0.95)}, {"ch4": (0.95, 0.55)}, {"ch4": 0.45}],
        [TRIGGERED],
        {"top": 'limits = "cn"\nplace = "intake"'},
    ),
    "a trigger waits for a sample among fast rows": Story(
        [{}, {}, *({"step_s": 0.3, "ch4": ramp} for ramp in pairwise([0.25, 0.5, 0.7, 0.9, 0.7, 0.5, 0.25]))],
        [TRIGGERED],
        {"hold_s": 0.5},
    ),
    "a forecast of a worse class": Story(
        [{}, {}, {"ch4": (0.25, 0.7)}, {"ch4": (0.7, 0.75)}, {"ch4": 0.75}],
        [index_model() + FORECAST + "grade = true"],
        {"top": US},
    ),
    "a forecast with fast rows, late rows and a missed one": Story(
        [
            {},
            {},
            {"step_s": 0.1, "ch4": (0.3, 0.4)},
            {"step_s": 0.1, "ch4": (0.4, 0.3), "co": [2] * 15 + [30] * 9},
            {"step_s": 2.7, "ch4": (0.3, 0.5)},
            {"ch4": (0.5, 0.3)},
            {"step_s": [4.5] + [1] * 23, "ch4": (0.5, 0.3)},
            {"ch4": (0.3, 0.5)},
            {},
        ],
        [FORECAST],
    ),
    "a head freezes, moves, rests at zero and freezes again": Story(
        [
            {"ch4": (0.3, 0.4)},
            {"ch4": 0.4},
            {"ch4": 0.4},
            {"ch4": 0.0},
            {"ch4": 0.0},
            {"ch4": 0.4},
            {"ch4": 0.4},
        ],
        channels=SOON_FROZEN,
    ),
    "a head freezes across a fault, a silence and a restart": Story(
        [
            {"ch4": [0.3] * 14 + [0.4] * 10},
            {"ch4": Quality.CORRUPT},
            {"step_s": [60] + [0.5] * 23, "ch4": 0.4},
            {"ch4": 0.4, "actions": Actions(start=True)},
            {"ch4": 0.4},
        ],
        channels=SOON_FROZEN,
    ),
    "a log slows until equal readings prove nothing": Story(
        [
            {"step_s": 3000},
            {"step_s": [7000, 7400]},
            {"step_s": 7400, "ch4": (0.2, 0.3)},
            {"step_s": [7000, 7400]},
        ]
    ),
    "a rate": Story([{"co": (2, 4)}, {"co": [3.1, 2.7, 3.3, 2.2, 2.9]}, {"co": (4, 2)}], [RATE]),
    "a sensor warms up": Story(
        [{}, {"co": [Quality.STALE] * 20 + [2] * 4}, {}, {"step_s": [9] + [1] * 23}],
        parts={"device": "warmup_s = 8"},
    ),
    "one bad quality after another": Story([{"co": Quality.MISSING}, {"co": Quality.CORRUPT}]),
    "a bad reading's number passes a limit, and full scale": Story(
        [{"co": SuspectReading(Quality.SENSOR_FAULT, value)} for value in (2, 50, 2000)]
    ),
    "a slow channel beside a fast one": Story(
        [{"co": [2] + [None] * 11}] * 3
        + [{"co": [2] + [None] * 11, "ch4": [0.3] * 5 + [1.2] * 19}, {"co": None}] * 2
    ),
    "a lock waits for every channel of its trip": Story(
        [{"ch4": 2}, {"co": Quality.MISSING}, {"co": [Quality.MISSING] * 3 + [2] * 21}, {}],
        [OUTPUTS.replace('channels = ["ch4"]', 'reset = "manual"')],
        {"hold_s": 12},
    ),
    "two models flicker apart": Story(
        [
            {"ch4": [0.2, 0.2, 0.5, 0.5, 0.5, 0.2, 0.5]},
            {"ch4": (0.2, 0.5)},
            {"ch4": [0.2, 0.33, 0.5], "co": 30},
        ]
        * 2,
        [index_model(), index_model("smooth", "{ constant = 5.9 }")],
    ),
    "a class flickers while the states differ": Story(
        [{"ch4": [0.2, 0.21, 0.5, 0.51, 0.52, 0.22], "h2s": (5, 6), "co": 1.1}] * 2,
        [index_model(), index_model() + RATIO],
    ),
    "a restart brings back an alarm's peak": Story(
        [
            {"ch4": [1.2] * 12 + [1.4] + [1.2] * 11},
            {"ch4": Quality.MISSING, "actions": Actions(start=True)},
            {},
        ]
    ),
    "an acknowledgement and an inhibit in a journal": Story(
        [{}, {"actions": Actions(commands=["ack"])}, {"inhibited": ["co"], "co": Quality.INHIBITED}, {}]
    ),
}
