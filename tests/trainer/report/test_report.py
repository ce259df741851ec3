import csv
import re
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from msgspec import structs

from edge.model.numpy_model import NumpyModel
from tests.support import EXAMPLES, GAS_OPTIONS, GAS_TABLE, export, saved, simulated_table, train
from tests.trainer.report.pages import Page
from trainer.evaluation.comparison import Standing
from trainer.evaluation.held_out import Evaluation
from trainer.evaluation.scores import Scores
from trainer.evaluation.verdict import distrust_of
from trainer.report.classifier import render_report
from trainer.report.comparison import render_comparison

QUICK = ["--folds", 2, "--budget", 6]


def report(table, folder, *options):
    return Page(export(table, folder / "model", *options).with_suffix(".html").read_text("utf-8"))


def study_of(table, folder, *options):
    with patch("trainer.report.classifier.render", return_value="") as render:
        export(table, folder / "model", *options)
    return render.call_args.kwargs["study"]


def answered(study, truth, answers):
    """The page of a study whose held-out rows went as given."""
    truth, answers = np.array(truth), np.array(answers)
    data = study.data
    scored = replace(data.subset(np.zeros_like(truth)), classes=truth, row_numbers=np.arange(len(truth)) + 2)
    scores = Scores(truth, answers, np.zeros_like(truth), len(data.labels), len(truth))
    model = NumpyModel(structs.replace(study.model.card, distrust=distrust_of(scores)), study.model.machine)
    return Page(
        render_report(replace(study, model=model, evaluation=Evaluation("5 shuffled folds", scored, scores)))
    )


def standing(name, losses, p_value=None):
    shares = np.array([0.8, 0.9])
    losses = np.array(losses, dtype=float)
    return Standing(name, shares, shares, shares, 0.01, losses, np.nan_to_num(losses, posinf=0), p_value)


@pytest.fixture(scope="module")
def gas(tmp_path_factory):
    return study_of(GAS_TABLE, tmp_path_factory.mktemp("gas"), *GAS_OPTIONS)


def test_the_gas_report_says_how_good_the_model_is_and_where_not_to_trust_it(gas):
    html = render_report(gas)
    page = Page(html)
    assert page["verdict"].startswith("This model is better than always guessing")
    assert f"{gas.evaluation.scores.right} of 20 held-out rows" in page["verdict"]
    for caution in [
        "only 20 rows",
        "fewer than 10 rows",
        "ch4 ends at 1.08 %vol",
        "In 6 rows",
        "low level at an",
    ]:
        assert caution in page["cautions"]
    assert "--split" not in page["cautions"] and html.count("advisory") == 1
    assert page.charts == [*gas.model.channels, "Fitness", "Where it searched"]
    assert "cn cutoff ≥ 1.5 %vol: level 5, outside" in page["sweep"]
    assert "us alarm < 19.5 %vol" in page["limits"] and "17 (18.8, 1)" in page["limits"]
    assert "cn alarm > 6.6 ppm CMSR art. 156 2 7 (10.7, 1) 16 (7, 2)" in page["limits"]
    assert "'Number' only numbers the rows" in page["notices"] and "laptop" in page["model"]
    assert gas.command in page["rebuild"] and "Signature Date" in page["rebuild"]
    assert "monotone LS-SVM" in page["model"] and "This model 0.0%" in page["proof"]


def test_trace_gases_are_shown_in_ppm_and_the_unit_that_the_model_takes_is_named(gas):
    page = Page(render_report(gas))
    assert (
        "co ppm (the model takes %vol) 1.8 to 25.1" in page["ranges"] and "ch4 %vol 0.19 to" in page["ranges"]
    )
    assert " 24 ppm: level" in page["sweep"] and "0.00" not in page["sweep"] + page["limits"]


@pytest.mark.parametrize(
    ("truth", "answers", "opening"),
    [
        ([0, 1] * 50, [0, 0, 1, 1] * 25, "is no better than always guessing the commonest class. Do not"),
        ([0, 1] * 3, [0, 1, 0, 1, 1, 0], "is no better than always guessing the commonest class, as far as"),
        ([0] * 95 + [1] * 5, [0] * 100, "is no better"),
        ([0] * 180 + [1] * 20, [0] * 140 + [1] * 60, "better at finding the rarer classes"),
        ([0] * 10, [0] * 10, "all of one class"),
    ],
)
def test_the_opening_is_blunt_about_guessing(gas, truth, answers, opening):
    assert opening in answered(gas, truth, answers)["verdict"][:130]


def test_rows_graded_too_low_come_furthest_first_and_no_class_is_not_one_of_them(gas):
    page = answered(gas, [1, 4, 0, 3], [0, 1, 2, -1])
    assert re.search(r"2 rows, the furthest first.* 3 5 2 41 .* 2 2 1 41 ", page["wrong-rows"])
    assert "no class" in page["confusion"] and "no class to 1 held-out row " in page["cautions"]


def test_a_million_rows_make_a_short_page(gas):
    random = np.random.default_rng(0)
    many = replace(gas, data=gas.data.subset(random.integers(20, size=1_000_000)))
    page = answered(many, [4] * 1_000_000, [0] * 1_000_000)
    assert "Not shown: 999,980 more rows" in page["wrong-rows"] and len(page["limits"]) < 2000


def test_a_level_floor_is_stated(gas):
    card = gas.model.card
    inputs = [structs.replace(c, at_least=((18.0, 2),) * (c.name == "o2")) for c in card.inputs]
    model = NumpyModel(structs.replace(card, inputs=tuple(inputs)), gas.model.machine)
    page = Page(render_report(replace(gas, model=model)))
    assert (
        "Level floor: at least level 3 at 18 %vol or less" in page["sweep"]
        and "o2 worsened" in page["cautions"]
    )


@pytest.mark.parametrize("solved", [0, 1, 3])
def test_infinite_losses_are_left_out(gas, solved):
    losses = np.r_[[np.inf] * (6 - solved), np.arange(solved) + 1.0]
    fitted = replace(gas.fitted, rounds=[(gas.fitted.rounds[0][0][:6], losses)])
    surface = replace(gas.landscape, losses=gas.landscape.losses + np.inf)
    page = Page(render_report(replace(gas, fitted=fitted, landscape=surface)))
    assert ("Fitness" in page.charts) == bool(solved)


@pytest.mark.parametrize(
    ("options", "charts", "section", "words"),
    [
        ("--gamma 10 --sigma2 3", 6, "search", "Nothing was searched. The model has γ = 10 and σ² = 3."),
        ("--kernel linear", 8, "search", "6 trials"),
        ("--gamma 10", 8, "search", "γ = 10 and"),
        ("--machine svm --solver firefly", 7, "search", "the squared hinge"),
        ("--levels 1,2,3,4,5,6", 8, "cautions", "no rows of '6'"),
    ],
)
def test_every_kind_of_search_has_a_report(tmp_path, options, charts, section, words):
    page = report(GAS_TABLE, tmp_path, *GAS_OPTIONS, *QUICK, *options.split())
    assert len(page.charts) == charts and words in page[section]


def test_with_no_levels_it_lists_the_wrong_rows_of_the_test_table(tmp_path):
    table = EXAMPLES / "outburst_risk.csv"
    header, first, *_ = table.read_text("utf-8").splitlines()
    test = saved(tmp_path, "\n".join([header, first, first.replace("Yes", "No")]), "later.csv")
    page = report(table, tmp_path, "--label", "obvious_risk", "--test", test)
    assert "later.csv" in page["verdict"] and "No --levels" in page["cautions"]
    assert " 3 No Yes 2.11 " in page["wrong-rows"] and "no sweep" in page["sweep"]


def test_dropped_sideless_and_unconvertible_channels_are_named(tmp_path):
    rows = np.random.default_rng(0).random((60, 4))
    table = simulated_table(tmp_path, rows, (rows[:, 0] > 0.5) * 1, ["dust", "noise", "hum", "CH4 (%LEL)"])
    page = report(table, tmp_path, "--label", "y", "--levels", "0,1", "--select", "mi", *QUICK)
    assert "No dangerous side is known for dust" in page["cautions"] and "dropped" in page["cautions"]
    assert "does not convert to the limit's: ch4" in page["limits"] and "no class" in page["sweep"]


@pytest.mark.parametrize(
    ("drifts", "split", "warned"), [(True, "shuffle", True), (True, "auto", False), (False, "shuffle", False)]
)
def test_a_shuffled_log_is_told_from_a_table_sorted_by_class(tmp_path, drifts, split, warned):
    rows, labels = np.random.default_rng(0).normal(size=(120, 3)), np.arange(120) // 60
    table = simulated_table(tmp_path, rows.cumsum(axis=0) if drifts else rows + 9 * labels[:, None], labels)
    page = report(table, tmp_path, "--label", "y", "--split", split, *QUICK)
    assert ("--split blocks" in page["cautions"]) == warned


def test_many_classes_and_channels_are_cut_short(tmp_path):
    labels = np.arange(200) // 2
    table = simulated_table(tmp_path, (np.random.default_rng(0).random((200, 60)) + labels[:, None]), labels)
    levels = ",".join(map(str, range(100)))
    page = report(table, tmp_path, "--label", "y", "--levels", levels, "--gamma", 9, "--sigma2", 9, *QUICK)
    for section, hidden in [("scores", 70), ("confusion", 88), ("sweep", 48), ("ranges", 20)]:
        assert f"Not shown: {hidden} more" in page[section]
    assert "--split" not in page["cautions"]


def test_the_comparison_says_what_is_noise_and_keeps_unlike_losses_apart():
    standings = [
        standing("pso", [np.inf, 2, 1]),
        standing("abc", [3], 0.4),
        replace(standing("firefly", [0.9, 0.5], 0.01), kind_of_loss="firefly"),
        standing("fixed", [], 0.01),
    ]
    page = Page(render_comparison("mine.csv", standings, "edge-train compare"))
    assert (
        "cannot tell it from abc:" in page["verdict"] and "over firefly and fixed is more" in page["verdict"]
    )
    assert "85.0% 90.0%" in page["standings"] and len(page.charts) == 4
    alone = Page(render_comparison("mine.csv", standings[-1:], ""))
    assert "nothing to compare" in alone["verdict"] and not alone.charts


def test_the_forecasts_wide_chart_is_not_squeezed_into_a_column(tmp_path):
    rows = (f"{30 * row},{0.7 + 0.5 * np.sin(row / 9):.3f}\n" for row in range(500))
    log = saved(tmp_path, "time,CH4 (%)\n" + "".join(rows))
    options = ["--target", "CH4", "--horizon", "3min", "--gamma", 9, "--sigma2", 9, "--max-vectors", 10]
    result = train("forecast", log, *options, "-o", tmp_path / "f")
    assert result.exit_code == 0, result.output
    html = (tmp_path / "f.html").read_text("utf-8")
    assert Page(html).charts == ["Around the test part's peak"] and 'class="charts"' not in html


def test_control_characters_and_undecodable_file_names_are_spelled_out(gas):
    html = render_report(replace(gas, table_name="a\udcff\u202e\x1b.csv"))
    assert rb"a\udcff\u202e\x1b.csv" in html.encode()


def test_chromium_prints_the_gas_report_on_a_few_a4_pages(tmp_path, gas, browse):
    saved(tmp_path, render_report(gas), "mine.html")
    assert len(browse("mine.html").charts) == 8
    pages = re.findall(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)\]", (tmp_path / "printed.pdf").read_bytes())
    assert 2 <= len(pages) <= 5 and np.allclose(np.array(pages, dtype=float), [595, 842], atol=1)


@pytest.mark.parametrize("command", ["export", "compare"])
def test_hostile_text_stays_text_in_chromium(tmp_path, browse, command):
    labels = ["安全", "</svg><script>alert(1)</script>", "\"'><img src=x> {{7*7}} $x^2$"]
    table = tmp_path / "<img src=y onerror=alert(1)>&amp;.csv"
    with table.open("w", encoding="utf-8", newline="") as file:
        rows = [
            [row % 3 + row / 99, row % 3 + row / 77, labels[row % 2], labels[row % 3]] for row in range(24)
        ]
        csv.writer(file).writerows([["甲烷 (%)", "dust (<img src=z>)", "<script>", "<img src=w>"], *rows])
    options = ["--label", "<img src=w>", "--levels", ",".join(labels), *QUICK]
    if command == "compare":
        options += ["--seeds", 1, "--search", "pso,abc"]
    result = train(command, table, "-o", tmp_path / "page", *options)
    assert result.exit_code == 0, result.output
    page = browse("page.html")
    assert table.name in page[""] and labels[1] in page["rebuild"]
    if command == "export":
        assert all(label in page["scores"] for label in labels)
        assert "安全" in page["sweep"] and "<img src=z>" in page["sweep"]
