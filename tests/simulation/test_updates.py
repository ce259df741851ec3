"""A kill or a power cut at each write of an update, while the oracle watches the relays in gas."""

import itertools
import tempfile
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from edge import load_model
from edge.deploy import install
from edge.deploy.intake import take_from_broker
from edge.model.summary import short_checksum
from tests.cards import with_card
from tests.simulation.histories import History
from tests.simulation.hunt import MEMORY
from tests.simulation.test_histories import SITE
from tests.simulation.updating import UpdatedWorld
from tests.support import export, simulated_table
from trainer.pipeline.signing import make_key, prepare_release

each_cut = pytest.mark.parametrize("cut", ["kill", "power_cut"])


@pytest.fixture(scope="module")
def mine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("updates")
    methane = np.linspace(0, 5, 30).round(2)
    table = simulated_table(folder, methane[:, None], np.where(methane < 3, "low", "high"), ["ch4 (%)"])
    old = export(table, folder / "old", "--label", "y", "--gamma", 9, "--sigma2", 1, "--folds", 2)
    new = with_card(old, folder / "new.lssvm", origin={"table": "newer.csv"})
    key, public_key, _ = make_key(str(folder / "mine"))

    def delivery(model, stage, serial):
        message = prepare_release(model, key, stage, serial).signed_for(("face-1",))
        return partial(take_from_broker, data=message, retained=True)

    names = {short_checksum(load_model(old)): "old", short_checksum(load_model(new)): "new", None: None}
    return SimpleNamespace(old=old, new=new, public_key=public_key, delivery=delivery, names=names)


def outcomes(mine, change, cut, files, then=()):
    """Cut the change off at each write in turn. Yield what ran after the restart, and after each of `then`."""
    for writes in itertools.count():
        steps = [("methane", 1.6, 1.1), ("cut-change", (change, writes, cut), 1.1), ("look", None, 0)]
        for each in then:
            steps += [("change", each, 0), ("look", None, 0)]
        with tempfile.TemporaryDirectory(dir=MEMORY) as folder:
            world = UpdatedWorld(History(writes, SITE, steps), Path(folder), mine.public_key, files)
            world.run()
        for verdict, _, _, stored in world.seen:
            assert verdict.alarm and verdict.model_status == "ok"
            for name in {"live.lssvm", "previous-model", "outgoing-model", "candidate-model"} & stored.keys():
                assert stored[name] in (mine.old.read_bytes(), mine.new.read_bytes()), name
        yield tuple((mine.names[live], mine.names[candidate]) for _, live, candidate, _ in world.seen)
        if not world.was_cut:
            return


@each_cut
def test_a_live_update_leaves_one_model_whole_and_is_finished_by_the_brokers_copy(mine, cut):
    update = mine.delivery(mine.new, "live", 7)
    then = [update, mine.delivery(mine.old, "live", 6), partial(install.rollback, by="test"), update]
    found = set(outcomes(mine, update, cut, {"live.lssvm": mine.old}, then))
    old, new = ("old", None), ("new", None)
    assert found == {(first, new, new, old, old) for first in (old, new)}


@each_cut
def test_an_update_into_shadow_never_touches_the_live_model(mine, cut):
    update = mine.delivery(mine.new, "shadow", 7)
    found = set(outcomes(mine, update, cut, {"live.lssvm": mine.old}, [update]))
    assert found == {(("old", first), ("old", "new")) for first in (None, "new")}


@each_cut
def test_a_promotion_loses_neither_model(mine, cut):
    def finish(config):
        if config.with_name("state").joinpath("candidate-model").exists():
            install.promote(config, "test")

    files = {"live.lssvm": mine.old, "candidate-model": mine.new}
    found = set(outcomes(mine, finish, cut, files, [finish, partial(install.rollback, by="test")]))
    firsts = [("old", "new"), ("new", "new"), ("new", None)]
    assert found == {(first, ("new", None), ("old", None)) for first in firsts}


@each_cut
def test_a_rollback_loses_neither_model(mine, cut):
    rollback = partial(install.rollback, by="test")
    files = {"live.lssvm": mine.new, "previous-model": mine.old}
    found = set(outcomes(mine, rollback, cut, files, [rollback, rollback]))
    old, new = ("old", None), ("new", None)
    assert found == {(new, old, new), (old, new, old)}
