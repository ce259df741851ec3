"""The pipeline as a library, beside the commands."""

import re
from datetime import timedelta

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from tests.support import EXAMPLES, GAS_OPTIONS, GAS_TABLE, export, predictions, saved, train
from trainer import export_forecast, export_model
from trainer.pipeline.compare import compare_methods
from trainer.pipeline.predict import predict_table

GAS = {"label": "Safety status", "levels": [1, 2, 3, 4, 5]}
NUMBER_NOTICE = "'Number' only numbers the rows"


def model_bytes(prefix):
    return [prefix.with_suffix(suffix).read_bytes() for suffix in (".lssvm", ".onnx")]


def page_without_command_and_times(path):
    page = path.read_text("utf-8").partition('<section id="rebuild"')[0]
    return re.sub(r"[\d.,]+\s(µs|ms)", "", page)


def test_export_model_writes_the_commands_files_and_prints_nothing(tmp_path, gas_model, capfd):
    result = export_model(str(GAS_TABLE), **GAS, output=str(tmp_path / "new" / "mine"))
    assert capfd.readouterr() == ("", "")
    assert sorted(result.paths) == sorted((tmp_path / "new").iterdir())
    assert model_bytes(result.lssvm_path) == model_bytes(gas_model)
    assert page_without_command_and_times(result.report_path) == page_without_command_and_times(
        gas_model.with_suffix(".html")
    )
    assert result.model.classify([0.0006, 21.5, 1.9, 0.25, 0.0002, 20.8]).label == "1"
    assert result.scores.accuracy >= 0.95 and result.cautions
    assert NUMBER_NOTICE in result.notices[0]


def test_plain_values_mean_what_the_options_do_and_the_report_can_rebuild_them(tmp_path):
    table = EXAMPLES / "outburst_risk.csv"
    typed = "--label obvious_risk --levels No,Yes --danger gas_pressure=high --category damage_type --missing=-200"
    typed += (
        " --search abc --budget 8 --gamma-range 1,50 --class-weight none --decimal point --folds 2 --seed 3"
    )
    result = export_model(
        table,
        label="obvious_risk",
        output=tmp_path / "library",
        levels=np.array(["No", "Yes"]),
        danger={"gas_pressure": "high"},
        category=["damage_type"],
        missing=[-200],
        search="abc",
        budget=np.int64(8),
        gamma_range=[1, 50],
        class_weight=None,
        decimal="point",
        folds=2,
        seed=3,
        max_vectors=None,
    )
    expected = model_bytes(export(table, tmp_path / "command", *typed.split()))
    assert model_bytes(result.lssvm_path) == expected
    result.lssvm_path.unlink()
    assert model_bytes(eval(result.study.command).lssvm_path) == expected


@pytest.mark.parametrize("horizon", ["3min", 180, timedelta(minutes=3)])
def test_export_forecast_writes_the_commands_files(tmp_path, horizon, capfd):
    readings = (0.7 + 0.5 * np.sin(np.arange(300) / 8)).round(3)  # simulated
    log = saved(tmp_path, "\n".join(["CH4 (%),Seam", *(f"{value},7" for value in readings)]))
    result = export_forecast(
        log, target="ch4", horizon=horizon, output=tmp_path / "library", period=30, budget=4, max_vectors=16
    )
    assert capfd.readouterr() == ("", "")
    typed = "--target ch4 --horizon 3min --period 30s --budget 4 --max-vectors 16".split()
    assert train("forecast", log, *typed, "-o", tmp_path / "command").exit_code == 0
    assert model_bytes(result.lssvm_path) == model_bytes(tmp_path / "command")
    assert page_without_command_and_times(result.report_path) == page_without_command_and_times(
        tmp_path / "command.html"
    )
    assert result.scores.rmse < result.scores.no_change_rmse and result.horizon.horizon_s == 180
    assert "'Seam' is no varying reading" in result.notices[0]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"table": "gone.csv"}, "table: gone.csv does not exist"),
        ({"table": []}, "the list is empty"),
        ({"derived": EXAMPLES}, "is a folder"),
        ({"table": [[1, 2]]}, "table: give a path, not a list"),
        ({"pool": "gone.csv"}, "pool: gone.csv does not exist"),
        ({"derived": "gone.toml"}, "derived: gone.toml does not exist"),
        ({"output": "models/"}, "output: end it with a name"),
        ({"label": ["Safety status"]}, "label: give one name"),
        ({"levels": "1,2,3,4,5"}, "levels: give a list with one item for each value"),
        ({"levels": {1, 2, 3, 4, 5}}, "levels: a set has no order"),
        ({"ignore": "Number"}, "ignore: give a list"),
        ({"missing": -200}, "missing: give a list"),
        ({"search": "psoo"}, "search: there is no choice 'psoo'; did you mean 'pso'"),
        ({"split": "time"}, "use one of: auto, shuffle, blocks"),
        ({"danger": {"ch4": "up"}}, "danger: there is no choice 'up'"),
        ({"unit": "co=ppm"}, "unit: give a dict"),
        ({"folds": 1}, "folds: give a whole number from 2 to 1,000, not 1"),
        ({"budget": 2.5}, "budget: give a whole number"),
        ({"pool_weight": float("nan")}, "pool_weight: give a number from 0.001 to 1"),
        ({"gamma": "9"}, "gamma: give a number"),
        ({"gamma_range": [1]}, "gamma_range: give two numbers"),
        ({"plain": "no"}, "plain: give True or False"),
        ({"kernel": "sigmoid"}, "add --machine svm"),
        ({"levels": [5, 4, 3, 2, 1]}, "fails the hazard sweep"),
    ],
)
def test_a_wrong_value_is_named_and_writes_nothing(tmp_path, monkeypatch, wrong, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=message):
        export_model(**{"table": GAS_TABLE, "output": "m", **GAS, **wrong})
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("horizon", [0, -1, float("inf"), "180", None])
def test_a_wrong_horizon_is_named(tmp_path, horizon):
    with pytest.raises(ValueError, match=r"^horizon: "):
        export_forecast(GAS_TABLE, target="ch4", horizon=horizon, output=tmp_path / "m")


def test_an_unknown_keyword_is_named(tmp_path):
    with pytest.raises(TypeError, match="no keyword 'max_vector'; did you mean 'max_vectors'"):
        export_model(GAS_TABLE, **GAS, output=tmp_path / "m", max_vector=9)
    with pytest.raises(TypeError, match="no keyword 'kernel'"):
        export_forecast(GAS_TABLE, target="ch4", horizon=60, output=tmp_path / "m", kernel="poly")


def test_notices_reach_the_caller_when_the_export_fails(tmp_path):
    with pytest.raises(ValueError, match="--pca 7") as caught:
        export_model(GAS_TABLE, **GAS, output=tmp_path / "m", pca=7)
    assert NUMBER_NOTICE in caught.value.__notes__[0]
    heard = []
    with pytest.raises(ValueError, match="--pca 7"):
        export_model(GAS_TABLE, **GAS, output=tmp_path / "m", pca=7, on_notice=heard.append)
    assert heard[0].startswith(f"gas_environment.csv: {NUMBER_NOTICE}")


def test_compare_names_what_it_left_out_and_leaves_the_callers_threads_alone(capfd):
    with threadpool_limits(2):
        before = {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}
        result = compare_methods(
            GAS_TABLE, **GAS, kernel=["rbf", "sigmoid"], seeds=1, budget=4, progress=True
        )
        assert before.items() <= {(pool["filepath"], pool["num_threads"]) for pool in threadpool_info()}
    assert [standing.name for standing in result.standings] == ["rbf"]
    assert result.notices[0].startswith("left out sigmoid: ")
    assert "tuning" in capfd.readouterr().err


def test_predict_table_gives_what_the_command_prints(gas_model):
    result = predict_table(gas_model, GAS_TABLE)
    assert list(zip(result.labels, result.statuses, strict=True)) == predictions(gas_model, GAS_TABLE)


def test_exporting_again_replaces_a_report_that_has_no_tag(tmp_path, gas_model):
    (tmp_path / "mine.lssvm").write_bytes(gas_model.read_bytes())
    page = saved(tmp_path, "<title>Model report: from an earlier release</title>", "mine.html")
    export(GAS_TABLE, tmp_path / "mine", *GAS_OPTIONS, "--gamma", 10, "--sigma2", 3)
    assert "earlier release" not in page.read_text("utf-8")


def test_the_manual_shows_the_example_that_it_runs():
    code = (EXAMPLES / "from_python.py").read_text("utf-8").partition("\n\n")[2]
    assert f"```python\n{code}```" in (EXAMPLES.parent / "docs" / "python.md").read_text("utf-8")
