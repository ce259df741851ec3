"""edge-train init, with what it writes put through check, a simulated run and replay."""

import shlex
import shutil
import tomllib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.config.gateway import read_config
from edge.config.loaded import load_strictly
from edge.daemon.check import check_lines
from tests.support import EXAMPLES, RunningDaemon, export, run, saved, simulated_table, train
from trainer.first_config.entry import comment, setting
from trainer.first_config.survey import Survey

HOUR_S = 3600
QUICK = ["--folds", 2, "--budget", 4, "--jobs", 1]


def init(folder, *options, limits="cn"):
    """Write a config, and return its path and what the command printed."""
    config = folder / "site" / "gateway.toml"
    result = train("init", *options, "--limits", limits, "-o", config)
    assert result.exit_code == 0, result.output
    return config, result.output


def document(config):
    return tomllib.loads(config.read_text("utf-8"))


def marked_line(config, start):
    line = next(line for line in config.read_text("utf-8").splitlines() if line.startswith(start))
    return line.partition("TODO: ")[2]


def first_state(config, *options):
    """Return the first state that is not the fault of a start."""
    daemon = RunningDaemon(config, *options)
    try:
        return daemon.until(lambda verdict: verdict["state"] != "fault")["state"]
    finally:
        daemon.kill()


def replay_as_printed(output, unit=""):
    [line] = [line for line in output.splitlines() if line.startswith("  edge-train replay")]
    result = train(*shlex.split(line.replace("=UNIT", f"={unit}"))[1:])
    assert result.exit_code == 0, result.output
    return result.stdout


def timed_log(folder, period_s, **columns):
    """Write a log. Each column is its unit and its values."""
    header = ",".join(["time (s)", *(f"{name} ({unit})" for name, (unit, _) in columns.items())])
    rows = zip(*(values for _, values in columns.values()), strict=True)
    lines = (",".join(map(str, [index * period_s, *row])) for index, row in enumerate(rows))
    return saved(folder, "\n".join([header, *lines]), "log.csv")


@pytest.mark.parametrize("limits", ["us", "cn"])
def test_a_model_alone_gives_a_config_that_runs(tmp_path, gas_model, limits):
    shutil.copy(gas_model, tmp_path / "mine.lssvm")
    config, _ = init(tmp_path, "--model", tmp_path / "mine.lssvm", limits=limits)
    assert document(config)["model"] == {"path": "../mine.lssvm", "warning": ["2", "3"], "alarm": ["4", "5"]}
    assert all(channel.limits for channel in read_config(config).channels.values() if channel.hazardous)
    assert first_state(config, "--simulate") == "ok"


def test_check_lists_the_marks_until_they_are_gone(tmp_path, gas_model):
    config, _ = init(tmp_path, "--model", gas_model)
    lines = config.read_text("utf-8").splitlines()
    numbers = [number for number, line in enumerate(lines, 1) if "TODO" in line]
    listed = [line.split()[1] for line in check_lines(config) if line.startswith("  line ")]
    assert listed == [f"{number}:" for number in numbers] and len(numbers) > 6
    settled = [line.split("  # TODO")[0].replace("TODO", "usb") for line in lines]
    config.write_text("\n".join(settled), "utf-8")
    assert not [line for line in check_lines(config) if "TODO" in line]


def test_a_real_run_of_an_unedited_config_is_a_fault(tmp_path, gas_model):
    config, _ = init(tmp_path, "--model", gas_model)
    daemon = RunningDaemon(config)
    try:
        assert daemon.until(lambda verdict: "offline" in str(verdict))["state"] == "fault"
        assert "lines still say TODO" in daemon.console("doctor").stdout
    finally:
        daemon.kill()


def test_derived_inputs_get_their_formulas(tmp_path):
    assert run("python", EXAMPLES / "heating/simulate.py", tmp_path).returncode == 0
    roles = ["--label", "Stage", "--levels", "preparation,early,middle,late,burning"]
    derived = ["--derived", EXAMPLES / "heating/gateway.toml"]
    model = export(tmp_path / "simulated-table.csv", tmp_path / "heating", *roles, *derived, *QUICK)
    config, output = init(tmp_path, "--model", model, "--log", tmp_path / "simulated-log.csv")
    assert set(document(config)["derived"]) == {"graham", "co_make", "ethylene_ethane"}
    assert document(config)["devices"]["node"]["stale_s"] == 1500
    assert first_state(config, "--simulate") == "ok"
    assert "alarm" in replay_as_printed(output)


def test_a_forecast_gets_its_own_table(tmp_path):
    wave = (0.5 + 0.4 * np.sin(np.arange(600) / 9)).round(3)
    log = timed_log(tmp_path, 30, ch4=("%", wave))
    options = ["--target", "ch4", "--horizon", "3min", "--budget", 4, "--jobs", 1]
    assert train("forecast", log, *options, "-o", tmp_path / "ahead").exit_code == 0
    config, _ = init(tmp_path, "--model", tmp_path / "ahead.lssvm")
    assert load_strictly(config).forecaster.target.name == "ch4"
    assert document(config)["devices"]["node"]["stale_s"] == 75


@pytest.mark.parametrize(
    ("labels", "alarm"), [(("No", "Yes"), ["No", "Yes"]), (("Safe", "fire"), ["fire"])], ids=str
)
def test_unordered_labels_alarm_unless_they_say_safe(tmp_path, labels, alarm):
    rows = [[index, 200 * index, "ab"[index % 2]] for index in range(0, 120, 3)]
    names = ["depth (m)", "co", "rock"]
    table = simulated_table(tmp_path, rows, [labels[row[0] > 60] for row in rows], names)
    config, _ = init(tmp_path, "--model", export(table, tmp_path / "m", "--label", "y", *QUICK))
    model = document(config)["model"]
    assert model["alarm"] == alarm and marked_line(config, "alarm")
    assert model["inputs"]["rock"] == {"constant": "a"} and marked_line(config, "rock")
    assert model["inputs"]["co"] == {"unit": "ppm"}  # in %vol, the model would see no gas


def test_a_poor_model_is_switched_off_and_can_be_switched_on(tmp_path):
    rows = np.random.default_rng(0).random((40, 2)).round(3)
    table = simulated_table(tmp_path, rows[np.arange(80) // 2], ["a", "b"] * 40)
    config, output = init(tmp_path, "--model", export(table, tmp_path / "m", "--label", "y", *QUICK))
    assert "Do not rely on it" in output and load_strictly(config).grader is None
    before, start, rest = config.read_text("utf-8").partition("# [model]")
    section, gap, after = (start + rest).partition("\n\n")
    switched_on = "\n".join(line.removeprefix("# ") for line in section.splitlines())
    config.write_text(before + switched_on + gap + after, "utf-8")
    assert load_strictly(config).grader


def test_the_category_is_the_one_that_the_model_grades_worst(tmp_path):
    rows = [[index, "abc"[index % 3]] for index in range(60)]
    levels = [int(depth > 40 or (rock == "b" and depth > 10)) for depth, rock in rows]
    table = simulated_table(tmp_path, rows, levels, ["depth (m)", "rock"])
    model = export(table, tmp_path / "m", "--label", "y", "--levels", "0,1", *QUICK)
    assert document(init(tmp_path, "--model", model)[0])["model"]["inputs"]["rock"] == {"constant": "b"}


@pytest.mark.parametrize("first", ["ch4_return", "ch4"])
def test_two_heads_of_one_gas_both_feed_the_model(tmp_path, gas_model, first):
    log = timed_log(tmp_path, 1, **{first: ("%", [0.3] * 3)}, ch4_intake=("%", [0.1] * 3))
    config, output = init(tmp_path, "--model", gas_model, "--log", log)
    assert set(load_strictly(config).grader.feeds[3].sources) == {first, "ch4_intake"}
    assert "The log has no column for h2s" in output


def test_every_gas_has_a_limit_and_no_guess_hides_any(tmp_path):
    headers = "CO,roof CH4 (%LEL),C2H4 (ppm),VOC (ppm),MM116 (%),NO2 (mg/m3),H2S (V),O2 (mA),N2 (%),H2 (ppb)"
    log = saved(tmp_path, f"time,{headers}\n" + "".join(f"{n},0.01,3,0,0,0,0,0,12,78,9\n" for n in range(3)))
    config, output = init(tmp_path, "--log", log, limits="us")
    channels = read_config(config).channels
    assert len(channels) == 10 and all(channel.limits for channel in channels.values())
    assert channels["co"].unit == "%vol" and "unit" in marked_line(config, "co ")
    assert channels["roof_ch4"].lel == 5 and "lel" in marked_line(config, "roof_ch4 ")
    assert all("limits" in marked_line(config, f"{name} =") for name in ("c2h4", "voc", "mm116", "h2s"))
    assert "co 0.01 %vol" in replay_as_printed(output, "%")
    assert first_state(config, "--simulate") == "ok"


def test_columns_that_are_no_sensors_are_left_out_with_a_notice(tmp_path):
    rows = (f"2026-03-25 10:00:{n:02},{n + 1},0.{n},1,{n % 2},north,4.{n}" for n in range(12))
    log = saved(tmp_path, "\n".join(["Time,Number,CH4 (%),split,label,place,Water level (m)", *rows]))
    config, output = init(tmp_path, "--log", log)
    assert list(document(config)["channels"]) == ["ch4", "water_level"]
    assert output.count("so it is left out") == 5


def test_odd_headers_become_channels_that_run_and_replay(tmp_path):
    headers = [
        "回风甲烷 (%)",
        "温度 (℃)",
        '"fan ""A""\n[model]\nspeed (rpm)"',
        "1st\x1b[2J\x7f level",
        *(f"{'a very long name ' * 3}{number}" for number in (1, 2)),
        "皮带" * 25,
        "node",
        "max temp",
        "error",
        "CH4 alarm (%)",
    ]
    rows = "".join(f"{n},0.2,21,900,3.5,1.5,2.5,7.5,2.5,25.5,0.5,0.1\n" for n in range(3))
    config, output = init(tmp_path, "--log", saved(tmp_path, f"time,{','.join(headers)}\n{rows}"))
    assert len(read_config(config).channels) == len(headers) and "model" not in document(config)
    assert "\x1b" not in config.read_text("utf-8") + output
    assert first_state(config, "--simulate") == "ok"
    assert "fault" not in replay_as_printed(output).split("ok")[0]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text())
def test_any_text_stays_text(text):
    lines = [*comment(text), setting(text, {"a": [text]}, text)]
    assert tomllib.loads("\n".join(lines)) == {text: {"a": [text]}}


def test_a_wide_log_is_shared_between_devices(tmp_path):
    log = timed_log(tmp_path, 1, **{f"sensor_response_{n:024}": ("ohm", [1234.5] * 3) for n in range(130)})
    config, _ = init(tmp_path, "--log", log)
    assert len(document(config)["devices"]) == 3 and first_state(config, "--simulate") == "ok"


def test_a_journal_is_a_log(tmp_path):
    journal = shutil.copy(EXAMPLES.parent / "tests/stored/1/history.db", tmp_path)
    config, output = init(tmp_path, "--log", journal)
    assert read_config(config).channels["co"].unit == "ppm" and "rows" in replay_as_printed(output)


def test_stale_s_follows_each_channels_pace_and_not_its_holes(tmp_path):
    times = [*range(0, 3000, 10), *range(9000, 12_000, 10)]
    rows = "".join(f"{time},0.3,{'' if time % 60 else 3}\n" for time in times)
    config, _ = init(tmp_path, "--log", saved(tmp_path, f"time (s),CH4 (%),CO (ppm)\n{rows}"))
    assert {name: each.stale_s for name, each in read_config(config).channels.items()} == {
        "ch4": 25,
        "co": 150,
    }


def moving(hours, level, still_hours=0, still_at=None):
    """Return a sample for each minute. It moves at each, apart from one still run."""
    values = (level + 0.01 * (np.arange(hours * 60) % 7)).round(2)
    values[600 : 600 + still_hours * 60] = level if still_at is None else still_at
    return values


@pytest.mark.parametrize(
    ("name", "unit", "values", "hours"),
    [
        ("ch4", "%", moving(72, 0.3), 2),
        ("ch4", "%", moving(24, 0.3), 24),  # too short to tell
        ("ch4", "%", moving(96, 0.3, 1), 18),
        ("ch4", "%", moving(96, 0.3, 5), 24),
        ("ch4", "%", moving(96, 0.3, 19), 48),
        ("ch4", "%", moving(96, 0.3, 40), 24),  # frozen
        ("ch4", "%", moving(96, 0.3, 80, still_at=0), 24),  # at rest, and little else
        ("temperature", "°C", moving(96, 21, 30), 72),
        ("depth", "m", np.full(3000, 540), np.inf),
    ],
)
def test_frozen_s_is_what_the_log_supports(tmp_path, name, unit, values, hours):
    config, _ = init(tmp_path, "--log", timed_log(tmp_path, 60, **{name: (unit, values)}))
    assert read_config(config).channels[name].frozen_s == hours * HOUR_S
    assert ("looks frozen" in marked_line(config, f"{name} =")) == (np.sum(values == 0.3) > 40 * 60)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([0.1, 0.2, np.nan]), min_size=2, max_size=40), st.integers(0, 40))
def test_a_survey_does_not_depend_on_where_the_blocks_are_cut(values, cut):
    times, values = np.arange(len(values)) / 8, np.array(values)
    whole, parts = Survey("", "", ""), Survey("", "", "")
    whole.add(times, values)
    parts.add(times[:cut], values[:cut])
    parts.add(times[cut:], values[cut:])
    assert (parts.steps, parts.total_s, parts.longest_s) == (whole.steps, whole.total_s, whole.longest_s)


def test_refusals_name_the_cure_and_write_nothing(tmp_path, gas_model):
    config = saved(tmp_path, "# mine", "gateway.toml")
    new = tmp_path / "new.toml"
    for options, message in [
        (["--model", gas_model, "-o", config], "give another -o"),
        (["-o", new], "give --model, --log or both"),
        (["--log", saved(tmp_path, "a,b\nx,y\n", "a.csv"), "-o", new], "no column holds"),
        (["--log", saved(tmp_path, "CH4 (%),CH4 (ppm)\n1,2\n", "b.csv"), "-o", new], "the same channel"),
        (
            ["--model", gas_model, "--log", saved(tmp_path, "CO (V)\n1\n", "c.csv"), "-o", new],
            "was not written",
        ),
    ]:
        result = train("init", "--limits", "us", *options)
        assert result.exit_code == 1 and message in result.stderr
    assert config.read_text() == "# mine" and not new.exists()
