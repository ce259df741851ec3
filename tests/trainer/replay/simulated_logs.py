"""Random configs and simulated logs that do all that a log can, and the models that they use."""

import math
from itertools import pairwise

import numpy as np

from edge import load_model
from edge.config.loaded import load_strictly
from edge.journal.records import Actions
from edge.model.card import Trigger
from firmware_bridge.readings import Quality
from tests.forecasts import write_forecast
from tests.monitors import OUTPUTS
from tests.support import BAD, GAS_OPTIONS, GAS_TABLE, SAFE, export, saved, simulated_table, train
from trainer.replay.log import NOT_SAMPLED, QUALITIES, Block, Record, Samples

FRESH = SAFE | {"co2": 600}
TOPS = {"ch4": 5, "co": 2000, "o2": 25, "h2s": 100, "temperature": 60, "wind_speed": 20, "co2": 50_000}
UNITS = {"ch4": "%vol", "o2": "%vol", "temperature": "°C", "wind_speed": "m/s"}
DERIVED = [
    'graham = {{ formula = "graham", limits = {{ warning = ">= 0.4", alarm = "> 1" }}{more} }}',
    'carbon = {{ formula = "co_co2", limits = {{ warning = ">= 0.02" }}{more} }}',
    'coward = {{ formula = "coward"{more} }}',
    'rise = {{ formula = "rate", of = ["co"], window_s = {window_s}, limits = {{ warning = "> 200" }}{more} }}',
    'drift = {{ formula = "rate", of = ["ch4"], window_s = {window_s} }}',
]
PERIODS_S = [0.1, 0.3, 1, 1, 1, 2, 2, 3, 5, 30, 300]
SEGMENTS = 14
# The forecast for fresh air is about 0.45, so noise alone moves the first of these.
TRIGGERS = {"wide": Trigger(1.5, 0.455, 0.43), "near": Trigger(1.0, 0.9, 0.8), "forecast": None}


def models_folder(tmp_path_factory):
    """Return a folder with the models. They are trained once in a run of the tests."""
    folder = tmp_path_factory.getbasetemp() / "simulated_models"
    if not folder.exists():
        folder.mkdir()
        train_models(folder)
    return folder


def train_models(folder):
    """Write the models that `random_config` names."""
    export(GAS_TABLE, folder / "gas", *GAS_OPTIONS, "--gamma", 100, "--sigma2", 5)
    random = np.random.default_rng(0)
    rows = random.uniform([0, 0], [2, 6], (200, 2)).round(3)
    levels = np.digitize(rows[:, 0] + rows[:, 1] / 30, [0.345, 0.8, 1.1, 1.6]) + 1
    table = simulated_table(folder, rows, levels, ["ch4 (%)", "index"])
    for name, sigma2 in (("index", 0.1), ("smooth", 0.12)):
        options = "--label", "y", "--levels", "1,2,3,4,5", "--gamma", 1e4, "--sigma2", sigma2
        export(table, folder / name, *options)
    methane = 0.7 + 0.5 * np.sin(np.arange(500) / 8) + random.normal(0, 0.01, 500)
    log = saved(
        folder, "time,ch4 (%)\n" + "".join(f"{2 * row},{ch4:.3f}\n" for row, ch4 in enumerate(methane))
    )
    options = "--target", "ch4", "--horizon", "8s", "--gamma", 100, "--sigma2", 2, "--max-vectors", 20
    assert train("forecast", log, *options, "-o", folder / "forecast").exit_code == 0
    trained = load_model(folder / "forecast.lssvm")
    for name, trigger in TRIGGERS.items():
        write_forecast(trained, folder / name, trigger)


def pick(random, options):
    return options[random.integers(len(options))]


def random_config(random, path, period_s):
    """Write and load a config. The models must be in its folder."""

    def more():
        holds = ["", "", f", hold_s = {pick(random, [0, 2, 20])}"]
        holds += [", hysteresis = 0", ", hysteresis = 0.95"]
        return pick(random, holds) + pick(random, ["", "", ', latch = ["alarm"]', ', latch = ["warning"]'])

    preset = pick(random, ['limits = "cn"\nplace = "face"', 'limits = "us"'])
    lines = [preset, f"hold_s = {pick(random, [0, 1, 5, 30])}"]
    if model := pick(
        random, [None, "gas.lssvm", "index.lssvm", "index.lssvm", "smooth.lssvm", "smooth.onnx"]
    ):
        warning = pick(random, ['["3", "4"]', '["4"]', "[]"])
        lines += ["[model]", f'path = "{model}"', f"warning = {warning}", 'alarm = ["5"]']
        lines += [f"hold_s = {pick(random, [0, 3, 20])}", f"latch = {pick(random, ['true', 'false'])}"]
        if not model.startswith("gas"):
            methane = pick(random, ['"ch4"', '{ worst_of = ["ch4", "ch4_2"] }'])
            index = pick(random, ['"sour"', "{ constant = 2.7 }"])
            lines.append(f"inputs = {{ ch4 = {methane}, index = {index} }}")
    if random.random() < 0.4:
        grade = "true" if model and random.random() < 0.6 else "false"
        name = f"{pick(random, list(TRIGGERS))}.{pick(random, ['lssvm', 'onnx'])}"
        lines += ["[forecast]", f'path = "{name}"', f"grade = {grade}"]
    for device in ("node", "other"):
        lines += [f"[devices.{device}]", 'driver = "lines"', f'port = "{device}"']
        lines += [f"stale_s = {pick(random, [2, 5, 5, 60])}", f"warmup_s = {pick(random, [0, 0, 4])}"]
    lines.append("[channels]")
    for name in [*FRESH, "ch4_2"]:
        gas = name.removesuffix("_2")
        device = "node" if name in ("ch4", "o2", "h2s") else "other"
        where = f'device = "{device}", unit = "{UNITS.get(gas, "ppm")}", range = [0, {TOPS[gas]}]'
        if random.random() < 0.15:
            where += f", frozen_s = {max(10, period_s * pick(random, [7, 40, 100]))}"
        lines.append(f"{name} = {{ {where}{more()} }}")
    limit = pick(random, ["", ', limits = { alarm = "> 4" }'])
    lines += ["[derived]", f'sour = {{ formula = "ratio", of = ["h2s", "co"]{limit} }}']
    for text in DERIVED:
        if random.random() < 0.3:
            lines.append(text.format(more=more(), window_s=period_s * pick(random, [8, 30, 150])))
    if random.random() < 0.6:
        lines.append(
            OUTPUTS.replace('role = "trip"', f'role = "trip", reset = "{pick(random, ["auto", "manual"])}"')
        )
    path.write_text("\n".join(lines), "utf-8")
    return load_strictly(path)


def notable_levels(channel):
    """Return the values at which something about the channel changes, and some between them."""
    gas = channel.name.removesuffix("_2")
    levels = [0, channel.full_scale, channel.high, -channel.drift, -channel.high, BAD.get(gas, 0)]
    levels += [share * FRESH[gas] for share in (0.55, 0.99, 1.5, 3, 3.5, 10)]
    for limit in channel.limits:
        levels += [limit.value, limit.value * 1.2, limit.eased(channel.hysteresis(limit)).value] * 2
    return levels


def random_log(random, config, period_s):
    """Return the times, and the samples by channel. In each segment one or two things happen."""
    lengths = random.choice([1, 2, 5, 20, 50, 120], SEGMENTS)
    rows = int(lengths.sum())
    steps_s = np.full(rows, float(period_s))
    levels = {name: np.full(rows, float(FRESH[name.removesuffix("_2")])) for name in config.sensed}
    noise = {
        name: pick(random, [0, 0.002, 0.02]) * each[0] * random.normal(size=rows)
        for name, each in levels.items()
    }
    qualities = {name: np.zeros(rows, np.uint8) for name in levels}
    if random.random() < 0.3:
        for codes in qualities.values():
            every = pick(random, [1, 2, 3, 7])
            codes[np.arange(rows) % every != random.integers(every)] = NOT_SAMPLED

    edges = np.append(0, lengths.cumsum()).tolist()
    for start, stop in pairwise(edges):
        name = pick(random, [*levels, "ch4", "ch4", "ch4", "co", "co", "o2"])
        part = slice(start, pick(random, [stop, stop, min(rows, stop + 150)]))
        level = pick(random, notable_levels(config.sensed[name]))
        match pick(
            random, "level level exact ramp ramp fall bad bad silent clock jitter period none".split()
        ):
            case "level":
                levels[name][part] = level
            case "exact":
                levels[name][part], noise[name][part] = level, 0
            case "ramp":
                levels[name][part] = np.linspace(levels[name][start - 1], level, part.stop - start)
            case "fall":
                levels["ch4"][part], noise["ch4"][part] = 0.01, 0
                levels["ch4"][start : start + pick(random, [1, 5])] = 1.2
            case "bad":
                codes = qualities[name][part]
                kinds = [Quality.WARMING, Quality.STALE, Quality.INHIBITED, *QUALITIES[1:]]
                for some in np.array_split(codes, 2):
                    some[some != NOT_SAMPLED] = QUALITIES.index(pick(random, kinds))
                if random.random() < 0.7:
                    levels[name][part] = pick(random, [math.nan, level])
            case "silent":
                qualities[name][part] = NOT_SAMPLED
            case "clock":
                steps_s[start] = pick(random, [0, -100, 2 * period_s, 3 * period_s, 4, 5, 6, 5000])
            case "jitter":
                steps_s[part] *= random.uniform(0.7, 1.3, part.stop - start)
            case "period":
                steps_s[part] = pick(random, PERIODS_S)
    times = pick(random, [0, 1.7e9]) + steps_s.cumsum()
    return times, {name: Samples((levels[name] + noise[name]).round(3), qualities[name]) for name in levels}


def random_records(random, times, samples):
    """Return what a gateway might have recorded beside the readings, each of which is then new."""
    for _, codes in samples.values():
        codes[codes == NOT_SAMPLED] = QUALITIES.index(Quality.STALE)
    rare = [
        Actions(start=True),
        Actions(commands=["ack"]),
        Actions(commands=["silence"]),
        Actions(commands=["reset"]),
        Actions(ages_s={"ch4": 1.5}),
    ]
    inhibited = samples["ch4"].qualities == QUALITIES.index(Quality.INHIBITED)
    records = []
    uptime_s = 0.0
    for row, step_s in enumerate(np.diff(times, prepend=times[0]).tolist()):
        actions = pick(random, rare) if random.random() < 0.03 else Actions()
        uptime_s = 0.0 if actions.start else uptime_s + max(step_s, -0.5)
        names = frozenset(["ch4"] if inhibited[row] else [])
        records.append(Record(uptime_s, "ok", pick(random, ["1", "1", "2", None]), actions, names))
    return records


def blocks(times, samples, configs, cuts=(), records=None):
    """Yield a log that is cut before these rows."""
    for start, stop in pairwise([0, *cuts, len(times)]):
        rows = slice(start, stop)
        columns = {name: Samples(values[rows], codes[rows]) for name, (values, codes) in samples.items()}
        yield Block(np.arange(start, stop) + 2, times[rows], [columns] * configs, records and records[rows])
