"""The verdict and the hazard, alike in the terminal, the report, the files and the result."""

import numpy as np
import pytest

from edge import load_model
from tests.support import GAS_OPTIONS, GAS_TABLE, simulated_table, train
from tests.trainer.report.pages import Page
from trainer import export_model

FIXED = {"gamma": 10, "sigma2": 3}
FIXED_OPTIONS = ["--gamma", 10, "--sigma2", 3]


@pytest.fixture
def noise(tmp_path):
    random = np.random.default_rng(0)
    return simulated_table(tmp_path, random.random((60, 3)), random.permutation(60) % 2)


def test_a_poor_model_carries_its_verdict_in_both_files_and_the_result(tmp_path, noise):
    result = export_model(noise, label="y", output=tmp_path / "m", **FIXED)
    assert result.distrust in ("no_better_than_guessing", "not_shown_better_than_guessing")
    assert [load_model(tmp_path / name).card.distrust for name in ("m.lssvm", "m.onnx")] == [
        result.distrust
    ] * 2
    assert result.verdict.endswith("Do not rely on it.")
    assert Page(result.report_path.read_text("utf-8"))["verdict"].startswith(result.verdict)


@pytest.mark.parametrize("quiet", [False, True])
def test_the_terminal_gives_a_poor_verdict_and_how_to_accept_it(tmp_path, noise, quiet):
    result = train(
        "export", noise, "--label", "y", "-o", tmp_path / "m", *FIXED_OPTIONS, *["--quiet"] * quiet
    )
    verdict, how, *_ = (result.stderr if quiet else result.stdout).splitlines()
    assert result.exit_code == 0 and verdict.endswith("Do not rely on it.")
    assert how.endswith(f'accept_poor = ["{load_model(tmp_path / "m.lssvm").checksum[:16]}"]')
    assert bool(result.stdout) != quiet


def test_a_good_model_is_trusted_and_quiet_says_nothing_of_it(tmp_path):
    result = train("export", GAS_TABLE, *GAS_OPTIONS, "-o", tmp_path / "m", *FIXED_OPTIONS, "--quiet")
    assert "rely" not in result.output and load_model(tmp_path / "m.lssvm").card.distrust is None


def test_missed_danger_and_a_wrong_side_come_before_the_statistics_everywhere(tmp_path):
    random = np.random.default_rng(0)
    ch4, co = random.random((2, 200))
    risk = ch4 - 0.5 * co + random.normal(0, 0.1, 200)
    labels = (risk > np.sort(risk)[-41]) * 1
    table = simulated_table(tmp_path, np.c_[ch4, co / 1000].round(6), labels, ["CH4 (%)", "CO (%)"])
    result = export_model(table, label="y", levels=[0, 1], output=tmp_path / "m", **FIXED)
    missed, alarms = result.scores.confusion[1, 0], result.scores.confusion[0, 1]
    assert missed and alarms and result.danger.missed.share == missed / 40
    bad, mild = result.study.contrary_sides[0].pair
    facts = [f"{missed} of 40 dangerous rows ({missed / 40:.1%})", f"{alarms} of 160 safe rows"]
    finding = [
        "contradict the dangerous side of co",
        f"Row {bad + 2} has {round(co[bad] * 10, 2):g} ppm and level 0. Row {mild + 2} has",
    ]

    printed = train("export", table, "--label", "y", "--levels", "0,1", "-o", tmp_path / "m", *FIXED_OPTIONS)
    page = Page(result.report_path.read_text("utf-8"))
    for text, hazards, statistic in [
        (printed.stdout, facts + finding, "held-out accuracy"),
        (train("inspect", tmp_path / "m.onnx").stdout, facts, "held-out accuracy"),
        (page["verdict"], facts, "Scored by"),
        (" ".join(map(page.__getitem__, page.texts)), finding, "Youden"),
    ]:
        before, found, _ = " ".join(text.split()).partition(statistic)
        assert found and all(hazard in before for hazard in hazards)


@pytest.mark.parametrize(("shown", "hidden"), [("us", "cn"), ("cn", "us")])
def test_limits_chooses_one_country(tmp_path, shown, hidden):
    options = [*GAS_OPTIONS, *FIXED_OPTIONS, "--folds", 2, "--limits", shown]
    printed = train("export", GAS_TABLE, "-o", tmp_path / "m", *options).stdout
    page = Page((tmp_path / "m.html").read_text("utf-8"))
    for text in (printed, page["cautions"], page["sweep"], page["limits"]):
        words = text.replace("(", " ").split()
        assert shown in words and hidden not in words


def test_a_test_table_that_repeats_the_training_rows_cannot_clear_a_poor_model(tmp_path, noise):
    result = export_model(noise, label="y", test=noise, output=tmp_path / "m", gamma=1000, sigma2=0.001)
    assert result.scores.accuracy == 1 and result.verdict.endswith("Do not rely on it.")
    good = export_model(
        GAS_TABLE, label="Safety status", levels=range(1, 6), test=GAS_TABLE, output=tmp_path / "m", **FIXED
    )
    assert good.distrust is None
