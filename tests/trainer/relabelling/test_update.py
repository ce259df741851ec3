"""edge-train update: what it corrects, what it keeps, and what it refuses. All drift here is simulated."""

import re

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from edge import load_model
from edge.errors import UserError
from edge.model import lssvm_file
from edge.model.card import OK, OUTSIDE
from edge.model.numpy_model import NumpyModel
from tests.support import GAS_TABLE, export, saved, simulated_table, train, worsened
from trainer import pick_rows, update_model
from trainer.relabelling import correction, evidence, updater
from trainer.relabelling.ranges import widened

CENTRES = np.array([[0, 0, 0], [4, 0, 1], [0, 4, 2], [4, 4, 0.0]])
DRIFT = np.array([2.2, 0.5, -0.5])
QUICK = ("--label", "y", "--folds", 2, "--budget", 6, "--jobs", 1)
GASES = ["ch4 (%)", "co (ppm)"]
TOPS = np.array([1.5, 40])


def gases(count, seed, drift=0):
    """Return rows of four classes that lie apart, and their classes."""
    classes = np.arange(count) % 4
    return CENTRES[classes] + np.random.default_rng(seed).normal(0, 0.45, (count, 3)) + drift, classes


def air(count, seed, ch4_error=0.0):
    """Return readings of two gases, and the level from 0 to 3 that the worse of them really has."""
    shares = np.random.default_rng(seed).random((count, 2)) ** 2
    return shares * TOPS + [ch4_error, 0], (4 * shares.max(axis=1)).astype(int)


def updated(model, folder, rows, labels, names=None, name="new", **options):
    table = simulated_table(folder, rows, labels, names, "labelled.csv")
    return update_model(model, table, label="y", output=folder / name, **options)


def picked_and_updated(model, folder, rows, labels, names=None, count=20):
    """Update with the rows that `pick` asks for."""
    log = simulated_table(folder, rows, labels, names, "log.csv")
    chosen = np.array(pick_rows(log, model=model, rows=count).rows) - 2
    return updated(model, folder, rows[chosen], labels[chosen], names)


def accuracy(model, rows, classes):
    return np.mean(model.classify_rows(rows)[0] == classes)


def with_card(path, folder, **changes):
    model = load_model(path)
    (folder / "changed.lssvm").write_bytes(lssvm_file.encode(replace(model.card, **changes), model.machine))
    return folder / "changed.lssvm"


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classifier")
    return export(simulated_table(folder, *gases(80, 0)), folder / "old", *QUICK)


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grader")
    return export(simulated_table(folder, *air(200, 0), GASES), folder / "old", *QUICK, "--levels", "0,1,2,3")


@pytest.mark.parametrize(
    "method",
    [
        "--kernel rbf --multiclass ovr",
        "--kernel laplacian --multiclass dag",
        "--kernel linear --multiclass ovo",
        "--kernel poly --pca 2",
        "--machine svm --kernel sigmoid",
        "--max-vectors 12",
    ],
)
def test_every_kind_of_classifier_is_corrected_in_both_formats(tmp_path, method):
    old = export(simulated_table(tmp_path, *gases(60, 0)), tmp_path / "old", *QUICK, *method.split())
    result = picked_and_updated(old, tmp_path, *gases(200, 1, DRIFT))
    later = gases(400, 2, DRIFT)
    assert accuracy(result.parent, *later) < 0.6
    assert (
        accuracy(load_model(result.lssvm_path), *later)
        == accuracy(load_model(result.onnx_path), *later)
        > 0.93
    )
    assert result.trial.change == "better" and result.distrust is None


def test_the_command_reports_before_and_after_and_records_its_parent(tmp_path, classifier):
    rows, classes = gases(24, 1, DRIFT)
    table = simulated_table(tmp_path, rows, ["", *classes[1:]])
    before = classifier.read_bytes()
    result = train("update", classifier, table, "--label", "y", "-o", tmp_path / "new")
    assert result.stdout.startswith("The update made the model better.") and "leave-one-out" in result.stdout
    assert "of 23 right" in result.stdout and "in row 2: left out" in result.stderr
    origin = load_model(tmp_path / "new.onnx").card.origin
    assert (
        load_model(classifier).checksum[:16] in origin["updated from"] and "23 rows" in origin["updated with"]
    )
    assert classifier.read_bytes() == before


def test_it_says_when_it_cannot_tell(tmp_path, classifier):
    table = simulated_table(tmp_path, *gases(12, 1))
    assert "cannot tell" in train("update", classifier, table, "--label", "y", "-o", tmp_path / "new").stdout


def test_a_test_table_is_scored_without_the_rows_that_were_learned(tmp_path, classifier):
    rows, classes = gases(100, 1, DRIFT)
    test = simulated_table(tmp_path, rows, classes)
    assert len(updated(classifier, tmp_path, rows[:20], classes[:20], test=test).trial.after.truth) == 80
    old_air = simulated_table(tmp_path, *gases(200, 3))
    with pytest.raises(UserError, match="made the model worse"):
        updated(classifier, tmp_path, *gases(40, 1, [3.5, 0, 0]), test=old_air, name="worse")
    assert not list(tmp_path.glob("worse*"))


def test_a_class_with_no_labelled_row_is_kept(tmp_path, classifier, monkeypatch):
    rows, classes = gases(30, 1, DRIFT)
    result = updated(classifier, tmp_path, rows[classes != 2], classes[classes != 2])
    assert (
        accuracy(result.model, gases(200, 2)[0][2::4], 2) > 0.9
        and "no labelled row of '2'" in result.notices[-1]
    )

    monkeypatch.setattr(updater, "ABSENT_CLASS_WEIGHT", 1e-9)
    rows, classes = gases(40, 1)
    with pytest.raises(UserError, match="hardly ever give '2'"):
        updated(classifier, tmp_path, rows, np.where(classes == 2, 0, classes))


def test_rows_that_were_right_already_do_not_push_into_absent_classes(tmp_path, classifier):
    rows, classes = gases(40, 1, 0.4 * DRIFT)
    kept = classes < 2
    old, new = load_model(classifier), updated(classifier, tmp_path, rows[kept], classes[kept]).model
    against_absent = slice(1, None)  # all pairs of classes but the first
    assert np.abs(new.scores(rows) - old.scores(rows))[:, against_absent].max() < 0.02


ROWS, CLASSES = gases(24, 1, DRIFT)


@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [
        (ROWS, [1] * 24, "one class alone"),
        (ROWS, [""] * 24, "empty in every row"),
        (ROWS, [*CLASSES[:-1], "smoke"], "no label 'smoke', which is in row 25"),
        (ROWS[:4], CLASSES[:4], "only 4 rows"),
        (np.tile(ROWS[:4], (6, 1)), CLASSES, "only 4 rows"),
        (np.r_[ROWS, ROWS[:3]], [*CLASSES, 1, 2, 3], "contradict each other: row 2 is '0' and row 26 is '1'"),
        (ROWS, np.random.default_rng(0).permutation(CLASSES), "shuffled"),
        (ROWS - DRIFT, (CLASSES + 1) % 4, "swapped or reversed"),
    ],
)
def test_rows_that_would_wreck_the_model_are_refused(tmp_path, classifier, rows, labels, message):
    with pytest.raises(UserError, match=message):
        updated(classifier, tmp_path, rows, labels)
    assert not list(tmp_path.glob("new*"))


def test_the_old_model_is_never_replaced_and_other_files_get_a_cure(tmp_path, classifier):
    def error(model, output):
        table = simulated_table(tmp_path, ROWS, CLASSES)
        result = train("update", model, table, "--label", "y", "-o", output)
        assert result.exit_code == 1
        return result.stderr

    assert "could not be undone" in error(
        classifier, classifier.parent / ".." / classifier.parent.name / "old"
    )
    assert f"give {classifier}" in error(classifier.with_suffix(".onnx"), tmp_path / "new")
    log = saved(tmp_path, "\n".join(["ch4 (%)", *map(str, 1 + np.sin(np.arange(400) / 9))]), "log.csv")
    options = ["--target", "ch4", "--horizon", "3min", "--period", "30s", "--gamma", 9, "--sigma2", 1]
    assert train("forecast", log, *options, "-o", tmp_path / "ahead").exit_code == 0
    assert "is a forecast" in error(tmp_path / "ahead.lssvm", tmp_path / "new")
    assert "is a forecast" in train("pick", log, "--model", tmp_path / "ahead.lssvm").stderr


def test_a_poor_model_is_trusted_only_on_evidence(tmp_path, classifier):
    poor = with_card(classifier, tmp_path, distrust="no_better_than_guessing")
    rows, classes = gases(40, 1)
    few = np.flatnonzero(classes < 2)[:6]
    assert updated(poor, tmp_path, rows[few], classes[few]).distrust == "no_better_than_guessing"
    assert updated(classifier, tmp_path, rows[few], classes[few]).distrust is None
    assert updated(poor, tmp_path, rows, classes).distrust is None


def test_probabilities_become_less_sure_where_held_out_rows_are_wrong(tmp_path, classifier):
    rows, classes = gases(40, 1, DRIFT)
    classes[:8] = (classes[:8] + 1) % 4
    result = updated(classifier, tmp_path, rows, classes)
    assert result.model.card.confidence.slope < 0.7 * result.parent.card.confidence.slope
    without = with_card(classifier, tmp_path, confidence=None)
    assert updated(without, tmp_path, ROWS, CLASSES).model.card.confidence is None


def test_the_range_widens_by_labelled_rows_alone(tmp_path, classifier):
    rows = np.r_[ROWS, [[15, 0, 0], [900, 0, 0]]]
    result = updated(classifier, tmp_path, rows, [*CLASSES, "", 1])
    assert result.model.card.inputs[0].high == ROWS[:, 0].max() > result.parent.card.inputs[0].high
    assert result.model.classify_rows(rows)[1].tolist() == [OK] * 24 + [OUTSIDE] * 2


@pytest.mark.parametrize("method", [[], ["--plain"], ["--pca", 2]])
def test_a_wider_range_changes_no_score(tmp_path, method):
    rows, classes = gases(60, 0)
    rows[:, 2] = np.exp(2 * rows[:, 2])  # a long tail, which gets a warp
    model = load_model(export(simulated_table(tmp_path, rows, classes), tmp_path / "old", *QUICK, *method))
    wider = widened(model, 2 * rows - 1, classes)
    assert wider.card != model.card and wider.scores(rows) == pytest.approx(model.scores(rows), abs=1e-8)


def test_a_category_is_kept_and_an_unknown_one_is_left_out(tmp_path):
    def with_place(rows):
        return [[*row, ("face", "belt")[index // 4 % 2]] for index, row in enumerate(rows)]

    rows, classes = gases(48, 0)
    old = export(simulated_table(tmp_path, with_place(rows), classes), tmp_path / "old", *QUICK)
    result = updated(old, tmp_path, [*with_place(ROWS), [1, 1, 1, "shaft"]], [*CLASSES, 0])
    assert result.model.classify([*CENTRES[0] + DRIFT, "belt"]).label == "0"
    assert (
        result.model.card.inputs[3] == result.parent.card.inputs[3]
        and "row 26: left out" in result.notices[0]
    )
    log = simulated_table(tmp_path, with_place(ROWS), CLASSES)
    assert ",belt," in pick_rows(log, model=old).csv


def test_repeated_updates_stop_growing(tmp_path, classifier, grader, monkeypatch):
    monkeypatch.setattr(correction, "MOST_VECTORS", 100)
    for step in range(1, 5):
        result = updated(classifier, tmp_path, *gases(20, step, step * DRIFT / 3), name=f"step{step}")
        classifier = result.lssvm_path
        assert len(result.model.machine.vectors) == 100
    assert accuracy(result.model, *gases(200, 9, 4 * DRIFT / 3)) > 0.93

    monkeypatch.setattr(correction, "MOST_VECTORS", 85)
    result = updated(grader, tmp_path, *air(40, 1, -0.1), GASES)
    assert len(result.model.machine.vectors) <= 85 and load_model(result.lssvm_path).card.monotone


@pytest.mark.parametrize("ch4_error", [-0.15, 0.3])
def test_an_ordered_model_is_corrected_and_keeps_its_proof(tmp_path, grader, ch4_error):
    result = picked_and_updated(grader, tmp_path, *air(400, 1, ch4_error), GASES, count=40)
    later = air(1000, 2, ch4_error)
    assert accuracy(result.model, *later) > accuracy(result.parent, *later) + 0.05
    for path in (result.lssvm_path, result.onnx_path):
        model = load_model(path)
        better, worse = worsened(model.card, 20_000, seed=0)
        assert model.card.monotone and np.all(model.classify_rows(worse)[0] >= model.classify_rows(better)[0])


def drifted_methane_alone(count=30):
    """Return rows of a methane head that reads 0.5 too high, in air with little CO."""
    rows, _ = air(count, 1)
    rows[:, 0] = np.linspace(0, 1.45, count)
    return rows * [1, 0.1] + [0.5, 0], (4 * rows[:, 0] / 1.5).astype(int)


def test_rows_of_one_gas_do_not_make_another_safe(tmp_path, grader):
    result = updated(grader, tmp_path, *drifted_methane_alone(), GASES)
    assert result.parent.classify([0.9, 1]).label == "2" and result.model.classify([0.9, 1]).label == "1"
    with_co = np.c_[np.full(200, 0.1), np.linspace(15, 60, 200)]
    assert np.all(result.model.classify_rows(with_co)[0] >= result.parent.classify_rows(with_co)[0])


@pytest.mark.parametrize("sign", [1, -1])
def test_the_margin_and_the_floors_give_way_only_to_milder_rows(grader, sign):
    model = load_model(grader)
    low, high = sorted([0, sign])
    channel = replace(model.card.inputs[0], low=low, high=high, danger="high" if sign > 0 else "low")
    card = replace(model.card, inputs=(replace(channel, at_least=((sign * 0.9, 1),)), model.card.inputs[1]))
    model = NumpyModel(card, model.machine)

    def least_levels(readings, levels):
        wider = widened(model, np.c_[sign * np.array(readings), np.ones(len(levels))], np.array(levels))
        probes = np.c_[sign * np.array([0.95, 1.1, 1.3, 1.5, 1.8]), np.ones(5)]
        classes, statuses = wider.envelope.apply(probes, np.zeros(5, int))
        return classes.tolist(), statuses.tolist().count(OUTSIDE)

    assert least_levels([0.5, 1.7], [0, 3]) == ([1, 1, 3, 3, 3], 3)  # the margin is at 1.25
    assert least_levels([1.3, 1.6, 1.9], [1, 2, 3]) == ([1, 1, 1, 2, 3], 1)
    assert least_levels([1.0, 1.3], [0, 2]) == ([0, 1, 2, 3, 3], 2)


def test_labels_that_the_model_nearly_gives_already_are_not_refused(tmp_path, gas_model):
    table = pd.read_csv(GAS_TABLE)
    table["CO (%)"] *= 1.3  # which takes the worst rows past the margin
    table.to_csv(tmp_path / "later.csv", index=False)
    result = update_model(gas_model, tmp_path / "later.csv", label="Safety status", output=tmp_path / "new")
    assert accuracy(result.model, table.iloc[:, 1:-1].to_numpy(), table["Safety status"] - 1) == 1


@pytest.mark.parametrize("bumps", [[1.3], [2.2], [1.2, 1.7, 2.2]])
@pytest.mark.parametrize("ch4_error", [0, 0.2])
def test_a_bump_test_does_not_teach_that_gas_is_safe(tmp_path, grader, bumps, ch4_error):
    rows, levels = air(20, 1, ch4_error)
    result = updated(
        grader, tmp_path, [*rows, *([ch4, 1] for ch4 in bumps)], [*levels, *[0] * len(bumps)], GASES
    )
    assert all(result.model.classify([ch4, 1]).label in "23" for ch4 in bumps)
    assert any("left out" in notice and "22" in notice for notice in result.notices)


def test_the_command_says_which_gas_now_reaches_danger_later(tmp_path, grader):
    table = simulated_table(tmp_path, *drifted_methane_alone(), GASES)
    shown = train("update", grader, table, "--label", "y", "-o", tmp_path / "new").stdout
    now, was = map(
        float, re.search(r"ch4 alone: +reaches level 2 at (\S+) %vol, and at (\S+)", shown).groups()
    )
    assert (now, was) == pytest.approx((1.25, 0.75), abs=0.1) and "co alone" not in shown


def test_a_most_severe_row_counts_however_far_out_it_is(tmp_path, grader):
    rows, levels = air(20, 1)
    result = updated(grader, tmp_path, [*rows, [9.5, 1]], [*levels, 3], GASES)
    assert len(result.trial.after.truth) == 21 and result.model.classify([2.5, 1]).status == "outside"


def test_safety_with_no_evidence_is_refused_if_the_fit_does_not_prevent_it(tmp_path, grader, monkeypatch):
    monkeypatch.setattr(evidence, "HELD_WEIGHT", 0.0)
    monkeypatch.setattr(updater, "LABELLED_CLASS_WEIGHT", 0.0)
    with pytest.raises(UserError, match="would call some dangerous air safe"):
        updated(grader, tmp_path, *drifted_methane_alone(), GASES)


def test_levels_that_make_no_sense_are_refused(tmp_path, grader):
    rows, levels = air(20, 1)
    with pytest.raises(UserError, match=r"'ch4' is far worse .* in row 22"):
        updated(grader, tmp_path, [*rows, [9.5, 1]], [*levels, 0], GASES)
    with pytest.raises(UserError, match="contradict each other"):
        updated(grader, tmp_path, rows, 3 - levels, GASES)


@pytest.mark.parametrize("method", ["--kernel rbf", "--multiclass ovo", "--machine svm"])
def test_an_ordered_model_with_no_proof_keeps_its_floors(tmp_path, method):
    table = simulated_table(tmp_path, *air(120, 0), GASES)
    old = export(table, tmp_path / "old", *QUICK, "--levels", "0,1,2,3", *method.split())
    ch4, co = load_model(old).card.inputs
    old = with_card(old, tmp_path, inputs=(replace(ch4, at_least=(*ch4.at_least, (1.4, 3))), co), tests=())
    result = updated(old, tmp_path, *air(36, 1, -0.15), GASES)
    assert result.model.classify([1.4, 0]).label == "3"
    assert accuracy(result.model, *air(1000, 2, -0.15)) > accuracy(result.parent, *air(1000, 2, -0.15))
