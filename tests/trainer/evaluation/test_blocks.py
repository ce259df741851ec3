"""Which simulated tables are held out in blocks, with no option given."""

import itertools

import numpy as np
import pytest

from edge import load_model
from tests.support import simulated_table
from trainer import export_model
from trainer.evaluation.held_out import outer_split
from trainer.pipeline.reader import TableReader
from trainer.tables.labelled import labelled_dataset
from trainer.tables.options import ReadOptions, Roles

QUICK = {"label": "y", "gamma": 10, "sigma2": 0.3}


def read(folder, rows, labels, names=None):
    roles = Roles("y")
    path = simulated_table(folder, rows, labels, names)
    with TableReader(ReadOptions(), None, False) as reader, reader.open([path], roles.purpose()) as table:
        return labelled_dataset(table, roles)


def walk(rows):
    return np.random.default_rng(0).normal(size=(rows, 4)).cumsum(axis=0)


def test_a_log_with_no_time_leads_with_its_score_in_blocks(tmp_path):
    """Each stretch's label is drawn at random, so only its neighbours can tell it."""
    random, stretches = np.random.default_rng(0), np.arange(240) // 6
    rows = random.random((40, 4))[stretches] + random.normal(0, 0.001, (240, 4))
    table = simulated_table(tmp_path, rows, random.integers(2, size=40)[stretches])
    options = QUICK | {"sigma2": 0.05}
    honest = export_model(table, output=tmp_path / "m", **options)
    flattered = export_model(table, output=tmp_path / "shuffled", split="shuffle", **options)
    assert honest.scores.accuracy < 0.7 < 0.9 < flattered.scores.accuracy
    origin = load_model(honest.lssvm_path).card.origin
    assert origin["held-out accuracy"].startswith(f"{honest.scores.accuracy:.1%}")
    assert origin["scored by"].startswith("5 blocks of time") and "--split shuffle" in honest.notices[-1]
    assert honest.distrust and not flattered.distrust
    assert any("--split blocks" in caution for caution in flattered.cautions)
    assert not any("--split blocks" in caution for caution in honest.cautions)


def sorted_by_class():
    labels = np.arange(120) // 30
    return np.random.default_rng(0).normal(size=(120, 3)) + 9 * labels[:, None], labels


def sorted_by_methane():
    random = np.random.default_rng(0)
    ch4 = np.sort(random.random(120))
    return np.c_[ch4, 20 * ch4 + random.normal(0, 0.3, 120)], (ch4 > 0.5) * 1, ["CH4 (%)", "CO (ppm)"]


def planned_grid():
    rows = np.array(list(itertools.product([0.1, 0.3, 0.4, 0.7, 0.9], repeat=3)))
    return rows, (rows[:, 0] + rows[:, 1] > 0.9) * 1


def sorted_with_each_row_twice():
    return [np.repeat(part, 2, axis=0) for part in sorted_by_class()]


def too_short_to_tell():
    return walk(24), np.arange(24) // 12


@pytest.mark.parametrize(
    "make", [sorted_by_class, sorted_by_methane, planned_grid, sorted_with_each_row_twice, too_short_to_tell]
)
def test_a_table_that_is_no_log_keeps_its_folds(tmp_path, make):
    assert not read(tmp_path, *make()).in_time


def test_a_clock_under_an_unknown_name_does_not_make_a_log_a_sorted_table(tmp_path):
    ticks = np.random.default_rng(0).uniform(900, 1100, 120).cumsum()
    assert read(tmp_path, np.c_[ticks, walk(120)], np.arange(120) // 20 % 2).in_time


def test_copies_in_a_log_stay_in_the_block_of_their_original(tmp_path):
    data = read(tmp_path, np.tile(walk(100), (2, 1)), np.arange(200) // 10 % 2)
    assert data.in_time
    for rows in outer_split(data, seed=0).held_out:
        assert set(rows % 100) == set(range(rows[0], rows[0] + 20))


def test_a_class_that_one_block_would_hide_is_cut_into_blocks_or_else_explained(tmp_path):
    labels = np.arange(150) // 30
    table = simulated_table(tmp_path, walk(150) + 30 * np.eye(5, 4)[labels], labels)
    found = export_model(table, output=tmp_path / "m", **QUICK)
    assert found.scores.accuracy > 0.9 and not found.distrust
    assert any("within each class" in notice for notice in found.notices)
    assert any("only one stretch of '0', '1'" in caution for caution in found.cautions)
    assert outer_split(found.study.data, seed=0).held_out[0][:7].tolist() == [0, 1, 2, 3, 4, 5, 30]
    asked = export_model(table, output=tmp_path / "m", split="blocks", **QUICK)
    assert asked.scores.accuracy == 0
    assert any("'3' and '4' lie in one block of time" in caution for caution in asked.cautions)
