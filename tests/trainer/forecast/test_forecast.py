import html
import json
import math
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

from edge import load_model
from edge.config.loaded import load_strictly
from edge.errors import UserError
from edge.model.card import Horizon
from edge.model.trends import Trends
from edge.monitor.causes import Cause, Source
from edge.monitor.inputs import Readings
from edge.monitor.monitor import Monitor
from tests.monitors import ack, step
from tests.support import (
    CHANNELS,
    EXAMPLES,
    GAS_OPTIONS,
    GAS_TABLE,
    SAFE,
    SIX_HEADERS,
    export,
    saved,
    train,
    write_config,
)
from trainer.forecast.examples import examples
from trainer.forecast.log import Log

NOISE = np.random.default_rng(0)
METHANE = (0.7 + 0.5 * np.sin(np.arange(1200) / 8) + NOISE.normal(0, 0.01, 1200)).round(3)  # simulated


def forecast(folder, columns, *options):
    lines = (",".join(map(str, row)) for row in zip(*columns.values(), strict=True))
    log = saved(folder, "\n".join([",".join(columns), *lines]))
    return train(
        "forecast", log, "--target", "ch4", "--horizon", "3min", "-o", folder / "f", "--budget", 8, *options
    )


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forecast")
    answer = [METHANE[row + 1 : row + 7].max(initial=0) for row in range(1200)]
    result = forecast(
        folder, {"time": 30 * np.arange(1200), "CH4 (%)": METHANE, "answer": answer}, "--max-vectors", 40
    )
    assert result.exit_code == 0, result.output
    return folder / "f.lssvm", result


def monitor_for(folder, path, more="", **parts):
    rest = f'{CHANNELS}[forecast]\npath = "{path}"\n{more}'
    return Monitor(load_strictly(write_config(folder, device="stale_s = 60", rest=rest, **parts)).plan())


def verdicts(monitor, values, period_s=30):
    for row, value in enumerate(values):
        yield monitor.step(row * period_s, Readings(SAFE | {"ch4": float(value)}))


def test_trends_are_plain_means_and_a_faster_stream_takes_the_same_samples():
    horizon = Horizon((("x", ""),), 180, 30, (2, 6))
    slow, fast = Trends(horizon), Trends(horizon)
    found = [slow.add(30 * row, [value]) for row, value in enumerate(METHANE[:10])]
    assert found[:5] == [None] * 5
    assert found[9] == pytest.approx(
        [METHANE[9], METHANE[9] - METHANE[8:10].mean(), METHANE[9] - METHANE[4:10].mean()]
    )
    assert sum(fast.add(now, [1.0]) is not None and fast.sampled for now in range(3000)) == 100 - 4
    assert slow.add(400, [1.0]) is None  # after a gap


@pytest.mark.parametrize(("horizon_s", "seed"), [(30, 0), (180, 1), (360, 2), (900, 3)])
def test_the_examples_of_a_ragged_log_are_what_the_gateway_sees(monkeypatch, horizon_s, seed):
    monkeypatch.setattr("trainer.forecast.history.BLOCK", 500)
    chance = np.random.default_rng(seed)
    steps = chance.choice([30, 0, 60, 90, 400], 4000, p=[0.93, 0.005, 0.06, 0.003, 0.002])
    times = np.cumsum(steps * chance.uniform(0.95, 1.05, 4000))
    values = np.where(chance.random((4000, 2)) < 0.01, math.nan, chance.normal(size=(4000, 2)))
    found = examples(Log((("a", ""), ("b", "")), times, values), horizon_s)
    trends = Trends(found.horizon)
    seen = {}
    for now, row in zip(times.tolist(), values.tolist(), strict=True):
        inputs = trends.add(now, None if np.isnan(row).any() else row)
        if inputs and trends.sampled:
            seen[now] = inputs + trends.doubt
    expected = np.array([seen[now] for now in found.times.tolist()])
    np.testing.assert_allclose(np.hstack([found.inputs, found.doubt]), expected, rtol=0, atol=1e-12)
    assert len(found.times) > 0.6 * len(seen)


def test_long_work_shows_its_progress_only_when_asked(monkeypatch, capsys, made):
    monkeypatch.setattr("trainer.progress.SHOWN_AFTER_S", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    for progress in (False, True):
        examples(methane_log([], "absent"), 180, progress).forecast_by(load_model(made[0]), progress)
        shown = capsys.readouterr().err
        assert [f"{work}:" in shown for work in ("sampling", "finding trends", "scoring")] == [progress] * 3


def test_examples_look_only_ahead_and_the_split_leaves_a_gap():
    found = examples(Log((("ch4", ""),), 30.0 * np.arange(1200), METHANE[:, None]), 180)
    rows = (found.times / 30).astype(int)
    assert found.highest.tolist() == [METHANE[row + 1 : row + 7].max() for row in rows] and rows[-1] == 1193
    before, after = found.split()
    assert before.times[-1] + 180 < after.times[0] - 19 * 30


def methane_log(missed, how):
    """Return the simulated methane, with some rows absent or with a gap in their cell."""
    is_missed = np.isin(np.arange(1200), missed)
    values = np.where(is_missed, math.nan, METHANE)
    kept = ~is_missed if how == "absent" else slice(None)
    return Log((("ch4", "%vol"),), 30.0 * np.arange(1200)[kept], values[kept, None])


@pytest.mark.parametrize("how", ["absent", "empty"])
def test_one_missed_row_costs_one_example_and_two_in_a_row_break_the_history(how):
    found = examples(methane_log([100, 500, 501], how), 180)
    rows = (found.times / 30).astype(int).tolist()
    assert rows == [*range(19, 100), *range(101, 494), *range(521, 1194)]
    assert found.highest[rows.index(94)] == METHANE[95:100].max()
    filled = METHANE.copy()
    filled[100] = (METHANE[99] + METHANE[101]) / 2
    means = [filled[104 - window : 104].mean() for window in (2, 6, 20)]
    assert found.inputs[rows.index(103), 1:] == pytest.approx(METHANE[103] - means)
    assert found.times[found.doubt.any(axis=1)].tolist() == [30 * row for row in range(101, 120)]


def test_the_summary_and_the_report_set_it_beside_its_rivals(made):
    path, result = made
    assert "'answer' is the answer itself" in result.stderr
    assert all(
        text in page
        for text in ("nothing changes", "threshold at")
        for page in (result.stdout, path.with_suffix(".html").read_text("utf-8"))
    )
    assert "the highest ch4 within 3 min" in train("inspect", path).stdout
    assert "is a forecast" in train("predict", path, GAS_TABLE).stderr


@pytest.mark.parametrize(
    ("times", "options", "refused"),
    [
        (180 * np.arange(60), [], True),
        (10 * np.arange(60), [], True),
        (np.arange(60) // 2, [], True),
        (180 * np.arange(60), ["--ignore", "time"], False),
        (30 * np.arange(60) + 9000 * (np.arange(60) > 20), [], False),
        (np.arange(60) // 2 * 60, [], False),
        (["01/02/2024"] * 60, [], False),
    ],
)
def test_a_period_must_agree_with_the_logs_own_times(tmp_path, times, options, refused):
    result = forecast(tmp_path, {"time": times, "CH4 (%)": METHANE[:60]}, "--period", "30s", *options)
    assert ("the log's own times are" if refused else "at least 100") in result.stderr


def test_one_kind_of_output_does_not_replace_another(tmp_path, made, gas_model):
    for model in (made[0], gas_model):
        for suffix in (".lssvm", ".onnx", ".html"):
            shutil.copy(model.with_suffix(suffix), tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    replay = ["replay", write_config(tmp_path), saved(tmp_path, f"time,{SIX_HEADERS}\n0,1,1,1,1,1,1\n")]
    for command, name, message in [
        (
            ["forecast", GAS_TABLE, "--target", "ch4", "--horizon", "3min"],
            "mine",
            "mine.lssvm is a classifier",
        ),
        (["export", GAS_TABLE, *GAS_OPTIONS], "f", "f.lssvm is a forecast"),
        (["compare", GAS_TABLE, *GAS_OPTIONS], "mine", "mine.html is the report of the model"),
        (replay, "f", "f.html is the report of the model"),
    ]:
        result = train(*command, "-o", tmp_path / name)
        assert result.exit_code == 1 and message in result.stderr
    assert all(path.read_bytes() == content for path, content in before.items())
    export(GAS_TABLE, tmp_path / "mine", *GAS_OPTIONS, "--folds", 2)
    (tmp_path / "f.html").unlink()
    assert [train(*replay, "-o", tmp_path / "f").exit_code for _ in range(2)] == [0, 0]


def test_a_report_with_no_tag_is_kept_too(tmp_path, made, gas_model):
    for model in (made[0], gas_model):
        shutil.copy(model.with_suffix(".lssvm"), tmp_path)
        page, count = re.subn(
            '<meta name="firedamp-page".*>', "", model.with_suffix(".html").read_text("utf-8"), count=1
        )
        saved(tmp_path, page, f"{model.stem}.html")
        result = train("compare", GAS_TABLE, *GAS_OPTIONS, "-o", tmp_path / model.stem)
        assert count == 1 and "is the report of the model" in result.stderr


def test_the_default_limit_of_a_large_steady_reading_is_one_of_its_readings(tmp_path):
    pressure = 101_320 + np.arange(900) % 20
    result = forecast(
        tmp_path, {"pressure (Pa)": pressure}, "--target", "pressure", "--period", "1min", "--max-vectors", 20
    )
    assert re.search("warnings are judged at 10133[78];", result.stderr)


def test_a_forecast_of_a_random_walk_says_first_that_it_is_no_better(tmp_path):
    walk = 5 + np.cumsum(NOISE.normal(0, 0.02, 900))
    result = forecast(tmp_path, {"CH4 (%)": walk}, "--period", "3min", "--max-vectors", 20)
    verdict = "This forecast does not beat 'nothing changes'. Do not rely on it."
    assert result.stdout.startswith(verdict)
    assert verdict in html.unescape((tmp_path / "f.html").read_text("utf-8"))
    for name in ("f.lssvm", "f.onnx"):
        assert load_model(tmp_path / name).card.distrust == "no_better_than_no_change"
    with pytest.raises(UserError, match="Do not rely on it"):
        monitor_for(tmp_path, "f.lssvm")
    quiet = forecast(tmp_path, {"CH4 (%)": walk}, "--period", "3min", "--max-vectors", 20, "--quiet")
    assert verdict in quiet.stderr and not quiet.stdout


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (900, [], "--period"),
        (60, ["--period", "30s"], "at least 100"),
        (900, ["--period", "5min"], "--horizon"),
    ],
)
def test_a_log_that_will_not_do_is_named(tmp_path, rows, options, message):
    result = forecast(tmp_path, {"CH4 (%)": METHANE[:rows]}, *options)
    assert result.exit_code == 1 and message in result.stderr


@pytest.mark.parametrize("suffix", [".lssvm", ".onnx"])
def test_the_gateway_gives_the_trainers_values_and_only_ever_warns(tmp_path, made, suffix):
    found = list(verdicts(monitor_for(tmp_path, made[0].with_suffix(suffix)), METHANE[:200]))
    assert [verdict.forecast for verdict in found[:19]] == [None] * 19
    offline = examples(Log((("ch4", "%vol"),), 30.0 * np.arange(200), METHANE[:200, None]), 180)
    values = [verdict.forecast.value for verdict in found[19:194]]
    assert values == pytest.approx(load_model(made[0]).forecast_rows(offline.inputs), rel=1e-5)
    early = [v for v in found if v.state == "warning" and not any("CMSR" in reason for reason in v.reasons)]
    assert early and all(
        "is forecast to reach" in v.reasons[0] and v.channels["ch4"].value < 1 for v in early
    )
    assert not any(verdict.alarm for verdict in found if verdict.channels["ch4"].value < 0.95)


def test_a_bridged_forecast_is_the_trainers_and_no_calmer_than_either_neighbour_gives(tmp_path, made):
    def values(stand_in):
        found = verdicts(monitor_for(tmp_path, made[0]), [*METHANE[:50], stand_in, *METHANE[51:70]])
        return np.array([verdict.forecast.value for verdict in list(found)[51:]])

    bridged = values(math.nan)
    assert np.all(bridged >= np.maximum(values(METHANE[49]), values(METHANE[51])))
    offline = examples(methane_log([50], "empty"), 180).forecast_by(load_model(made[0]))
    assert bridged == pytest.approx(offline[31:50], rel=1e-5)


@pytest.mark.parametrize("how", ["absent", "empty"])
def test_a_missed_sample_never_ends_a_forecasts_warning(tmp_path, made, how):
    def last_warned_row(missed):
        monitor = monitor_for(tmp_path, made[0])
        log = methane_log(missed, how)
        last = None
        for now, value in zip(log.times[:75].tolist(), log.values[:75, 0].tolist(), strict=True):
            verdict = monitor.step(now, Readings(SAFE | {"ch4": value}))
            if any("is forecast" in reason for reason in verdict.reasons):
                last = int(now / 30)
        return last

    last = last_warned_row([])
    assert last_warned_row([last + 1]) > last + 1


def test_two_bad_readings_break_the_history_and_a_forecast_lowers_nothing(tmp_path, made):
    found = list(
        verdicts(monitor_for(tmp_path, made[0]), [*np.linspace(4, 1.6, 30), math.nan, math.nan, 0.2])
    )
    assert found[29].forecast and found[29].state == "alarm" and found[32].forecast is None


def test_the_forecast_can_be_graded(tmp_path, made, gas_model):
    found = list(verdicts(monitor_for(tmp_path, made[0], "grade = true", model=gas_model), METHANE[:100]))[
        19:
    ]
    assert any(verdict.forecast.label > verdict.label for verdict in found)
    with pytest.raises(UserError, match="is a classifier"):
        monitor_for(tmp_path, gas_model)


def test_the_heating_example_from_table_to_alarm(tmp_path):
    subprocess.run([sys.executable, EXAMPLES / "heating/simulate.py", tmp_path], check=True)
    config = shutil.copy(EXAMPLES / "heating/gateway.toml", tmp_path)
    options = ["--label", "Stage", "--levels", "preparation,early,middle,late,burning", "--search", "apso"]
    model = export(tmp_path / "simulated-table.csv", tmp_path / "heating", *options, "--derived", config)
    assert "graham" in load_model(model).channels
    found = list(
        map(
            json.loads, train("replay", config, tmp_path / "simulated-log.csv", "--jsonl").stdout.splitlines()
        )
    )
    assert [(v["state"], v["class"]) for v in (found[0], found[-1])] == [
        ("ok", "preparation"),
        ("alarm", "burning"),
    ]
    # Fresh air gives the model no class, so a person must be able to end its alarm.
    loaded = load_strictly(tmp_path / "gateway.toml")
    monitor = Monitor(loaded.plan())
    burning = {name: found[-1]["channels"][name]["value"] for name in loaded.config.sensed}
    assert step(monitor, 0, burning).label == "burning"
    assert step(monitor, 1, burning, o2=20.9, co=0.5, co2=0.04, c2h4=0, c2h6=0.3).alarm
    assert Cause(Source.MODEL, "alarm") in ack(monitor, 1)
    (tmp_path / "gateway.toml").write_text(
        (tmp_path / "gateway.toml").read_text("utf-8").replace('["c2h4", "c2h6"]', '["c2h6", "c2h4"]'),
        "utf-8",
    )
    with pytest.raises(UserError, match=r"trained on ratio\(c2h4"):
        load_strictly(tmp_path / "gateway.toml")
