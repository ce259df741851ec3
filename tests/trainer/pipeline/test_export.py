import numpy as np
import pytest

from edge import load_model
from tests.support import EXAMPLES, GAS_OPTIONS, GAS_TABLE, export, predictions, saved, simulated_table, train
from trainer import onnx_graph

GAS = GAS_TABLE.read_text("utf-8")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "rows", "options"),
    [("gas_environment.csv", 10, GAS_OPTIONS), ("outburst_risk.csv", 12, ["--label", "obvious_risk"])],
)
def test_the_papers_splits(tmp_path, name, rows, options, seed):
    header, *lines = (EXAMPLES / name).read_text("utf-8").splitlines()
    model = export(
        saved(tmp_path, "\n".join([header, *lines[:rows]])), tmp_path / "m", *options, "--seed", seed
    )
    answers = predictions(model, saved(tmp_path, "\n".join([header, *lines[rows:]]), "test.csv"))
    assert [label for label, _ in answers] == [line.rsplit(",", 1)[1] for line in lines[rows:]]


def test_the_same_table_and_seed_give_the_same_files(tmp_path, either_format):
    again = export(GAS_TABLE, tmp_path / "new folder" / "v1.2", *GAS_OPTIONS)
    assert again.with_suffix(either_format.suffix).read_bytes() == either_format.read_bytes()


def test_export_reports_what_it_left_out_and_its_held_out_score(tmp_path):
    header, *lines = GAS.splitlines()
    table = saved(tmp_path, "\n".join([header + ",Seam", *(line + ",7" for line in lines)]))
    result = train("export", table, "-o", tmp_path / "m", *GAS_OPTIONS)
    assert "'Number' only numbers the rows" in result.stderr and "'seam' never changes" in result.stderr
    assert "held-out accuracy" in result.stdout.lower()
    assert load_model(tmp_path / "m.lssvm").channels == (
        "h2s",
        "temperature",
        "wind_speed",
        "ch4",
        "co",
        "o2",
    )


def test_predict_binds_by_name_and_unit(tmp_path, either_format):
    text = "O2 [%],note,CO (ppm),CH₄ (%),wind_speed (m/s),Temperature (°F),H2S (ppm)\n"
    text += "19.3,x,1.8,0.25,1.87,70.7,6.5\n19.3,x,400,0.25,1.87,70.7,6.5\n19.3,x,1.8,,1.87,70.7,6.5\n"
    assert predictions(either_format, saved(tmp_path, text)) == [
        ("1", "ok"),
        ("5", "outside"),
        ("", "invalid"),
    ]


@pytest.mark.parametrize(
    ("new", "message"),
    [("CO (mg/m3)", "is in mg/m3, and is needed in %vol"), ("CO", "--unit co=UNIT"), ("X", "no column 'co'")],
)
def test_predict_refuses_a_column_that_it_cannot_bind(tmp_path, gas_model, new, message):
    result = train("predict", gas_model, saved(tmp_path, GAS.replace("CO (%)", new)))
    assert result.exit_code == 1 and message in result.stderr and "table.csv" in result.stderr


def test_predict_binds_another_name_of_a_quantity_if_only_one_fits(tmp_path, gas_model):
    text = GAS.replace("Temperature", "Temp").replace("Wind speed", "风速")
    result = train("predict", gas_model, saved(tmp_path, text))
    assert result.stdout == train("predict", gas_model, GAS_TABLE).stdout
    assert "'Temp (°C)' is taken as 'temperature'" in result.stderr
    result = train("predict", gas_model, saved(tmp_path, text.replace("Number", "温度")))
    assert result.exit_code == 1 and "--column temperature=HEADER" in result.stderr


@pytest.mark.parametrize("suffix", [".lssvm", ".onnx"])
def test_categories_unordered_classes_and_odd_labels(tmp_path, suffix):
    labels = {"coal": "None", "rock": "=1+1", "clay": "大"}
    lines = [f"{i * 0.37 % 1:.2f},{kind},{label}" for i in range(8) for kind, label in labels.items()]
    model = export(saved(tmp_path, "\n".join(["CH4 (%),Roof,y", *lines])), tmp_path / "m", "--label", "y")
    model = model.with_suffix(suffix)
    test = saved(tmp_path, "CH4 (%),Roof\n.5,coal\n.5,ROCK\n.5,clay\n.5,salt\n9,coal\n-9,coal\n", "test.csv")
    assert predictions(model, test) == [("None", "ok"), ("'=1+1", "ok"), ("大", "ok"), *[("", "outside")] * 3]
    assert load_model(model).classify([0.5, "rock"]).label == "=1+1"
    assert load_model(model).classify([0.5, 0.5]).status == "outside"


def test_danger_declares_a_side_and_wins_over_an_unknown_one(tmp_path):
    options = ["--label", "Obvious risk", "--levels", "No,Yes", "--danger", "gas_pressure=high"]
    model = load_model(export(EXAMPLES / "outburst_risk.csv", tmp_path / "m", *options))
    assert model.classify([0.7, 0.5, 5, 1, 9000])[:2] == (None, "outside")
    assert model.classify([70, 0.5, 5, 1, 9000])[:2] == ("Yes", "outside")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--label", "Safety"], "no column 'Safety'"),
        (["--label", "Safety status", "--levels", "1,2,3"], "label '4', which --levels lacks"),
        (["--label", "Temperature"], "a measurement and not a class"),
        ([*GAS_OPTIONS, "--ignore", "wind_sped"], "did you mean 'wind_speed'"),
        ([*GAS_OPTIONS, "--danger", "ch4=up"], "CHANNEL=high|low"),
        (["--label", "Safety status", "--danger", "ch4=high"], "needs --levels"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(tmp_path, options, message):
    result = train("export", GAS_TABLE, "-o", tmp_path / "m", *options)
    assert result.exit_code != 0 and message in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_file_that_disagrees_with_the_trainer_is_not_kept(tmp_path, monkeypatch):
    def rounded(graph, value, name=""):
        value = np.asarray(value)
        with np.errstate(over="ignore"):
            coarse = value.astype(np.float32).astype(float) if value.dtype == float else value
        return original(graph, coarse, name)

    original = onnx_graph.Graph.constant
    monkeypatch.setattr(onnx_graph.Graph, "constant", rounded)
    (tmp_path / "m.lssvm").write_text("the old model")
    result = train("export", GAS_TABLE, "-o", tmp_path / "m", *GAS_OPTIONS)
    assert result.exit_code == 1 and "disagrees with the trainer" in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["the old model"]


def test_inspect(either_format):
    text = train("inspect", either_format).stdout
    assert "1 < 2 < 3 < 4 < 5" in text and "0.19 to 1.08" in text and "gas_environment.csv" in text


@pytest.mark.parametrize(("gamma", "sigma2"), [(1e9, 1000), (10, 1e-9)])
def test_a_model_whose_scores_depend_on_rounding_is_still_exported(tmp_path, gamma, sigma2):
    options = ["--kernel", "rbf", "--gamma", gamma, "--sigma2", sigma2]
    random = np.random.default_rng(0)
    table = simulated_table(tmp_path, random.random((100, 4)), random.integers(2, size=100))
    model = load_model(export(table, tmp_path / "touchy", "--label", "y", *options))
    assert model.card.tests
    assert not any(test.scores for test in model.card.tests)


def test_an_ordinary_model_keeps_the_scores_of_its_test_vectors(gas_model):
    assert all(test.scores for test in load_model(gas_model).card.tests if test.status == 0)
