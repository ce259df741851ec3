"""Each kind of file past each of its limits. tests/system/test_bad_files.py has the commands and the daemon."""

import json
import os
import sqlite3
import tomllib
import zlib
from contextlib import closing

import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.client import ask
from edge.config.document import read_toml, state_dir_of
from edge.config.gateway import MAX_CHANNELS, read_config
from edge.console.access import PinGuard
from edge.control import Request
from edge.daemon.release import release_lines
from edge.daemon.storage.restore import restore
from edge.daemon.storage.saved_state import AlarmsFile, SpareState
from edge.errors import DamagedModel, UserError
from edge.journal.reader import open_journal
from edge.journal.records import StoredEvent, Summary, Trend
from edge.journal.writer import Journal, set_aside
from edge.model import onnx_file
from edge.model.loading import decode_model, load_model
from edge.surface.mqtt.outbox import Progress, load_progress
from edge.surface.mqtt.settings import MqttSettings, load_access
from tests.bad_files import NESTED, NOT_SMALL_FILES, alarms, holding, lssvm
from tests.support import CHANNELS, write_config

BAD_JSON = NOT_SMALL_FILES | {"nested": holding(NESTED), "future": holding(b'{"version":99}')}
WHY = {"huge": "larger than the limit", "nested": "limit of 32 levels", "future": "version, 99"}
COSTLY_TOML = {
    "lists": ("x = " + "[" * 2000 + "]" * 2000, "line 2: .* at most 8 deep"),
    "tables": ("x = " + "{a=" * 2000 + "1" + "}" * 2000, "line 2: .* at most 8 deep"),
    "after strings": ("x = " + """["]\\\\", ']\\', '''a'''', # ]\n""" * 9, "line 10: .* at most 8 deep"),
    "key": ("a." * 20_000 + "a = 1", "line 2: .* at most 8 parts"),
    "quoted key": ("\"=\" . ','." * 9 + "a = 1", "at most 8 parts"),
    "header": ("[[" + "a." * 20_000 + "a]]", "at most 8 parts"),
    "inline key": ("x = {" + "a." * 20_000 + "a = 1}", "at most 8 parts"),
    "many keys": ("".join(f"[k{n}.a.b.c.d.e.f.g]\n" for n in range(13_000)), "at most 100000 keys"),
    "wide table": ("".join(f"derived.k{n} = 1\n" for n in range(2049)), "derived: .* at most 2048 keys"),
    "digits": ("x = " + "9" * 5000, "line 2: .* at most 1000 characters"),
    "integer": ("x.y = [0x" + "f" * 17 + "]", "x.y: .* at most 64 bits"),
    "text": (f'mqtt.ca_file = "{"a/" * 3000}"', "mqtt.ca_file: .* at most 4096 characters"),
    "nul": ('model.path = "\\u0000"', "model.path: .* U\\+0000"),
}


@pytest.mark.parametrize("kind", COSTLY_TOML)
def test_a_costly_config_is_refused_by_place_and_still_names_its_state_dir(tmp_path, kind):
    text, message = COSTLY_TOML[kind]
    (config := tmp_path / "gateway.toml").write_text(f'state_dir = "kept"\n{text}')
    with pytest.raises(UserError, match=f"gateway.toml: .*{message}"):
        read_config(config)
    assert state_dir_of(config) == tmp_path / "kept"


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("toml") / "gateway.toml"


@settings(max_examples=150)
@given(
    st.sampled_from(['"', "'", '"""', "'''"]),
    st.lists(st.sampled_from(["[{" * 9, "a." * 9, '"', "'", "\\\\", '\\"', "\\", "#", "\n"]), max_size=5),
)
def test_strings_and_comments_neither_count_nor_hide_what_follows(scratch, quote, pieces):
    text = f"x = [{quote}{''.join(pieces)}{quote}, 1.5] # {'[.' * 9}'\"\n"
    try:
        expected = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return
    scratch.write_text(text)
    assert read_toml(scratch) == expected
    scratch.write_text(f"{text}{'a.' * 8}a = 1")
    with pytest.raises(UserError, match="at most 8 parts"):
        read_toml(scratch)


def test_the_largest_gateway_can_be_written_in_dotted_keys_and_a_mistake_in_it_is_found(tmp_path):
    keys = [
        'device = "node"',
        'unit = "%vol"',
        "range = [0, 5]",
        'quantity = "ch4"',
        'limits.warning = ">= 0.4"',
    ]
    top = (
        "".join(f"channels.c{n}.{key}\n" for n in range(MAX_CHANNELS) for key in keys)
        + f'limits = "cn"\nname = "{"[a." * 20_000}"'
    )
    assert len(read_config(write_config(tmp_path, top, rest="")).channels) == MAX_CHANNELS
    with pytest.raises(UserError, match=r"channels\.c700: unknown key 'rnage'"):
        read_config(write_config(tmp_path, top.replace("c700.range", "c700.rnage"), rest=""))


@pytest.mark.parametrize("kind", NOT_SMALL_FILES)
def test_a_config_a_model_or_a_secret_must_be_an_ordinary_file_within_its_limit(tmp_path, kind):
    NOT_SMALL_FILES[kind](tmp_path / "bad")
    why = WHY.get(kind, "not a file")
    for read, error in ((read_config, UserError), (state_dir_of, UserError), (load_model, DamagedModel)):
        with pytest.raises(error, match=f"bad: .*{why}"):
            read(tmp_path / "bad")
    (tmp_path / "empty").touch()
    for key in ("password_file", "ca_file", "cert_file", "key_file"):
        files = {"cert_file": "empty" if key == "key_file" else None, key: "bad"}
        with pytest.raises(UserError, match=f"{key} .*{why}"):
            load_access(MqttSettings(url="mqtts://127.0.0.1", username="pit", **files), tmp_path)


@pytest.mark.parametrize("kind", BAD_JSON)
def test_each_bad_state_file_has_its_safe_outcome(tmp_path, monkeypatch, kind):
    why, file = WHY.get(kind, "not a file"), AlarmsFile(tmp_path / "alarms.json")
    for name in ("alarms.json", "pin.json", "mqtt-position.json"):
        BAD_JSON[kind](tmp_path / name)
    state, _ = restore(file, None, tmp_path / "journal.db")
    [fault] = state.memory.alerts
    assert fault.alert.cuts and why in fault.alert.reason
    with pytest.raises(UserError, match=rf"pin\.json: .*{why}.*edge-console pin"):
        PinGuard(tmp_path, 0).log_in("2468", 0)
    assert load_progress(tmp_path / "mqtt-position.json", "") == Progress()

    (run := tmp_path / "run").mkdir()
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(run))
    SpareState(file.path).write(state)
    assert SpareState(file.path).read() == state
    [spare] = run.iterdir()
    spare.unlink()
    BAD_JSON[kind](spare)
    assert SpareState(file.path).read() is None


def test_the_right_pin_at_an_unknown_version_opens_nothing(tmp_path):
    PinGuard(tmp_path, 0).set_pin("2468")
    (tmp_path / "pin.json").write_text(
        json.dumps(json.loads((tmp_path / "pin.json").read_text()) | {"version": 99})
    )
    with pytest.raises(UserError, match="version, 99"):
        PinGuard(tmp_path, 0).log_in("2468", 0)


@pytest.mark.parametrize(
    "state",
    [
        NESTED,
        b'{"serial":%d,"memory":{}}' % 2**63,
        b'{"serial":1,"memory":{},"x":[%s0]}' % (b"{}," * 400_000),
    ],
    ids=["nested", "serial", "many values"],
)
def test_a_right_checksum_does_not_lift_the_limits_of_the_alarms(tmp_path, state):
    (tmp_path / "alarms.json").write_bytes(alarms(state))
    assert AlarmsFile(tmp_path / "alarms.json").read() is None


def test_a_saved_board_that_makes_no_sense_is_named_and_the_others_are_still_tried(tmp_path):
    board = {"name": "old", "settings": {"driver": "gone"}, "relays": [0], "heartbeats": []}
    (tmp_path / "state").mkdir()
    state = json.dumps({"serial": 1, "memory": {}, "boards": [board]}).encode()
    (tmp_path / "state" / "alarms.json").write_bytes(alarms(state))
    rest = '[devices.b]\ndriver = "modbus"\nport = "absent"\n[outputs]\np = { device = "b", relay = 0, role = "trip" }'
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("edge.daemon.release.RELEASE_FOR_S", 0.05)
        with pytest.raises(UserError, match="the relays of old, relay 0 of b may still be energised"):
            release_lines(write_config(tmp_path, rest=CHANNELS + rest))


def test_a_request_past_its_limit_is_not_taken_for_a_dead_daemon(tmp_path):
    with pytest.raises(UserError, match="at most 4 kB"):
        ask(tmp_path, Request("note", text="x" * 5000))


BAD_CARDS = {
    "32 levels": lambda card: card.update(origin=json.loads("[" * 40 + "]" * 40)),
    "limit of 4 MB": lambda card: card.update(origin={"table": "x" * (4 << 20)}),
    "more labels": lambda card: card.update(labels=list(map(str, range(101)))),
    "more test vectors": lambda card: card.update(tests=card["tests"] * 101),
    "at_least": lambda card: card["inputs"][0].update(at_least=[[9, 5]]),
    "not below": lambda card: card["inputs"][0].update(low=1, high=1),
    "window": lambda card: card.update(
        forecast={"channels": [], "horizon_s": 1, "period_s": 1, "windows": [2**70]}
    ),
}


@pytest.mark.parametrize("suffix", [".lssvm", ".onnx"])
@pytest.mark.parametrize("why", BAD_CARDS)
def test_a_bad_card_behind_a_right_checksum_is_refused(gas_model, why, suffix):
    graph = onnx.load(gas_model.with_suffix(".onnx"))
    del graph.metadata_props[-1]
    [entry] = (each for each in graph.metadata_props if each.key == onnx_file.CARD_KEY)
    BAD_CARDS[why](card := json.loads(entry.value))
    entry.value = json.dumps(card)
    files = {
        ".lssvm": lssvm(gas_model, lambda header: header.update(card=card)),
        ".onnx": onnx_file.seal(graph.SerializeToString()),
    }
    with pytest.raises(DamagedModel, match=why):
        decode_model(files[suffix])


def test_arrays_that_numpy_would_stretch_and_version_0_are_refused(gas_model):
    with pytest.raises(DamagedModel, match="'shift'"):
        decode_model(lssvm(gas_model, lambda header: header["shapes"].update(shift=[6, 1])))
    with pytest.raises(DamagedModel, match="no format version 0"):
        decode_model(lssvm(gas_model, lambda header: None, version=0))


@pytest.fixture
def journal(tmp_path):
    with closing(Journal(tmp_path / "journal.db", 1 << 30)) as journal:
        summary = Summary(2e9, 0, 1, "ok", {"ch4": Trend("%vol")})
        journal.write(
            [StoredEvent(0, 2e9, 0, "start", "", "é" * 3_000_000, "")], [(summary, b'[0,"ok",null,0.2]\n')]
        )
    return journal.path


def read_all(path):
    with open_journal(path) as reader:
        return reader.state_serial(), list(reader.events()), list(reader.rows()), reader.first_break()


def test_the_longest_event_is_cut_to_fit_its_row(journal):
    _, [event], [(_, [row])], broken = read_all(journal)
    assert (len(event.text), row.readings, broken) == (250_000, {"ch4": 0.2}, None)


ENDLESS_VIEW = (
    "CREATE VIEW chain AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n"
)
BAD_JOURNALS = {
    "nested data": ("UPDATE events SET data = ?", NESTED.decode(), "32 levels"),
    "nested summary": ("UPDATE batches SET summary = ?", NESTED.decode(), "32 levels"),
    "nested rows": ("UPDATE batches SET rows = ?", zlib.compress(NESTED), "32 levels"),
    "packed": ("UPDATE batches SET rows = ?", zlib.compress(b" " * (3 << 20)), "limit of 2 MB"),
    "long": ("UPDATE events SET text = zeroblob(?)", 3 << 20, "too big"),
    "not packed": ("UPDATE batches SET rows = ?", 7, "impossible"),
    "short row": ("UPDATE batches SET rows = ?", zlib.compress(b"[0]"), "impossible"),
    "odd cell": ("UPDATE batches SET rows = ?", zlib.compress(b'[0,"ok",null,{}]'), "impossible"),
    "serial": ("UPDATE chain SET state_serial = ?", 2**63 - 1, "impossible"),
    "view": (f"DROP TABLE chain; {ENDLESS_VIEW}", None, "authorized|prohibited"),
    "version 99": ("PRAGMA user_version = 99", None, "version 99"),
    "version -1": ("PRAGMA user_version = -1", None, "version, -1"),
}


@pytest.mark.parametrize("kind", BAD_JOURNALS)
def test_an_edited_journal_is_refused_by_name(journal, kind):
    statement, value, why = BAD_JOURNALS[kind]
    with closing(sqlite3.connect(journal)) as db, db:
        db.executescript(statement) if value is None else db.execute(statement, (value,))
    with pytest.raises(UserError, match=rf"journal\.db .*({why})"):
        read_all(journal)


@pytest.mark.parametrize("ending", ["", "-wal", "-shm", "-journal"])
def test_a_pipe_among_the_journals_files_is_set_aside(journal, ending):
    (pipe := journal.with_name(journal.name + ending)).unlink(missing_ok=True)
    os.mkfifo(pipe)
    with pytest.raises(UserError, match="not a file"):
        read_all(journal)
    with pytest.raises(sqlite3.DatabaseError, match="not a file"):
        Journal(journal, 1 << 30)
    set_aside(journal)
    Journal(journal, 1 << 30).close()
    assert read_all(journal) == (0, [], [], None)
