"""What a release stored opens in every later one. Never remake a folder of tests/stored; add the next."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

from edge.console.access import PinGuard
from edge.journal.reader import open_journal
from edge.journal.records import StoredEvent
from edge.journal.writer import Journal
from edge.monitor.events import Details
from tests.support import CHANNELS, GAS_TABLE, feed, predictions, train, write_config


@pytest.fixture(params=sorted(Path(__file__).parents[1].glob("stored/*")), ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)


@pytest.mark.parametrize("model", ["mine.lssvm", "mine.onnx"])
def test_a_stored_model_gives_its_answers(stored, model):
    labels = [line.rpartition(",")[2] for line in GAS_TABLE.read_text("utf-8").splitlines()[1:]]
    assert predictions(stored / model, GAS_TABLE) == [(label, "ok") for label in labels]


def test_a_stored_gateway_keeps_its_alarm_calibration_journal_and_pin(stored, cable, start_daemon):
    daemon = start_daemon(write_config(stored, model="mine.lssvm"))
    verdict = feed(daemon, cable, lambda verdict: not verdict["fault"], ch4=0.45)
    assert verdict["channels"]["ch4"]["value"] == 0.5
    assert verdict["alarm"] and "co went over its range" in verdict["reasons"][0]
    assert [event["kind"] for event in daemon.events("start", "stop")] == ["start", "stop", "start"]
    assert "chain whole" in daemon.console("doctor").stdout
    assert ",alarm,,0.25,over_range," in daemon.console("export", "readings", "9999d").stdout
    assert PinGuard(stored / "state", 0).log_in("2468", 0)


@pytest.mark.parametrize("log", ["history.db", "history.csv"])
def test_a_simulated_history_gives_the_verdicts_that_its_release_recorded(stored, log):
    its_limits = CHANNELS.replace(
        "100] }", '100], limits = { warning = 1.0, alarm = 1.5 }, waiver = "old" }', 1
    )
    result = train(
        "replay", write_config(stored, model="mine.lssvm", hold_s=3, rest=its_limits), stored / log
    )
    assert "gives the recorded state and class in every row" in " ".join(result.stdout.split())


def test_an_upgraded_journal_keeps_every_event_and_its_chain(stored):
    def events():
        with open_journal(stored / "history.db") as reader:
            return list(reader.events()), reader.first_break()

    before, _ = events()
    with closing(Journal(stored / "history.db", 1 << 30)) as journal:
        journal.write([StoredEvent(0, 2e9, 0, "start", "", "started", "", Details(seconds=1))], [], 5)
    after, broken = events()
    assert (after[:-1], after[-1].data.seconds, broken) == (before, 1, None)
    assert {event.data.seconds for event in before if event.kind == "inhibit"} == {8, None}
