import numpy as np
import pytest

from edge import load_model
from tests.support import GAS_OPTIONS, GAS_TABLE, export, saved, summary, train
from trainer.dataset import Dataset
from trainer.fitting.problem import make_problem
from trainer.recipe import Recipe

HEADER, *LINES = GAS_TABLE.read_text("utf-8").splitlines()
OPTIONS = [*GAS_OPTIONS, "--gamma", 100, "--sigma2", 5]
CH4, CO = 4, 5


def table(folder, name, lines, header=HEADER):
    return saved(folder, "\n".join([header, *lines]), name)


def scaled(lines, column, factor):
    rows = (line.split(",") for line in lines)
    return [",".join([*row[:column], str(float(row[column]) * factor), *row[column + 1 :]]) for row in rows]


def test_pooled_rows_do_not_widen_the_range_and_are_accounted_for(tmp_path):
    own = table(tmp_path, "own.csv", LINES)
    near, far = scaled(LINES, CH4, 1.1), scaled(LINES[-2:], CH4, 80)
    other = table(tmp_path, "other.csv", [*near, *far, *LINES[:3]])
    facts = summary(own, tmp_path / "pooled", *OPTIONS, "--pool", other, "--pool-weight", 1)
    assert facts["not pooled"] == (
        "3 of 25 rows that you already have; 2 of 25 rows outside your own rows' range of ch4"
    )
    alone, pooled = (
        load_model(export(own, tmp_path / "alone", *OPTIONS)),
        load_model(tmp_path / "pooled.lssvm"),
    )
    assert (pooled.envelope.ceiling == alone.envelope.ceiling).all()
    assert (pooled.envelope.floor == alone.envelope.floor).all()
    shown = train("inspect", tmp_path / "pooled.lssvm").stdout
    assert "own.csv, 20 rows" in shown and "other.csv, 20 rows at weight 1" in shown


@pytest.mark.parametrize("in_ppm", [False, True])
def test_a_table_is_not_pooled_with_itself(tmp_path, in_ppm):
    names = HEADER.split(",")
    names[CO] = "CO (ppm)"
    copy = table(tmp_path, "ppm.csv", scaled(LINES, CO, 1e4), ",".join(names)) if in_ppm else GAS_TABLE
    result = train("export", GAS_TABLE, "-o", tmp_path / "m", *OPTIONS, "--pool", copy)
    assert result.exit_code == 1 and "20 of 20 rows that you already have" in result.output
    assert not (tmp_path / "m.lssvm").exists()


def test_pooled_rows_teach_and_are_not_scored(tmp_path):
    header, *lines = GAS_TABLE.read_text("utf-8").splitlines()
    own = saved(
        tmp_path,
        "\n".join([header + ",# why", *(line + ",x" for line in lines[:6]), lines[7][:-1] + ",y"]),
        "own.csv",
    )
    other = saved(tmp_path, "\n".join([header, *lines[6:]]), "other.csv")
    assert summary(own, tmp_path / "m", *GAS_OPTIONS, "--pool", other)["scored by"].endswith(" of 6 right")
    summary(own, tmp_path / "m", *GAS_OPTIONS, "--pool", other, "--kernel", "rbf")
    assert len(load_model(tmp_path / "m.lssvm").machine.vectors) == 19  # one is out of range
    own = Dataset((), np.zeros((4, 1)), np.array([0, 0, 1, 1]), ("a", "b"))
    weights = make_problem(own.pooled_with(own, 0.25), np.zeros((8, 1)), Recipe()).weights
    assert weights[4:] == pytest.approx(0.25 * weights[:4])
