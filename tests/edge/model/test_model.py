import dataclasses
import hashlib
import json
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from msgspec.structs import replace

from edge import load_model
from edge.model import lssvm_file
from edge.model.loading import decode_model
from edge.model.machine import Kernel
from edge.model.rules import Rule
from tests.edge.model.random_models import random_model
from tests.support import GAS_TABLE

ROWS = np.loadtxt(GAS_TABLE, delimiter=",", skiprows=1, encoding="utf-8")[:, 1:-1]
SAFE, BAD = ROWS[1], ROWS[17]
H2S, TEMPERATURE, WIND, CH4, CO, O2 = range(6)


def changed(row, *pairs):
    row = row.copy()
    row[list(pairs[::2])] = pairs[1::2]
    return row


def test_any_row_with_far_too_much_gas_is_the_worst_level(either_format):
    model = load_model(either_format)
    hazards = [(CH4, v) for v in np.geomspace(1.5, 100, 9)] + [
        (CO, v / 1e4) for v in np.geomspace(50, 2000, 9)
    ]
    for row in ROWS:
        for channel, value in hazards:
            assert model.classify(changed(row, channel, value))[:3] == (
                "5",
                "outside",
                (model.channels[channel],),
            )


def test_the_harmless_side_is_held_at_the_margin(either_format):
    model = load_model(either_format)
    at_margin = model.classify(changed(BAD, WIND, model.envelope.ceiling[WIND]))
    assert at_margin.status == "ok"
    assert model.classify(changed(BAD, WIND, 1e300)) == at_margin


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf])
def test_invalid_wins_over_danger(either_format, value):
    result = load_model(either_format).classify(changed(BAD, CH4, value, CO, 1))
    assert result[:3] == (None, "invalid", ("ch4",))


def test_the_graph_needs_nothing_but_onnxruntime(gas_model):
    import onnx
    import onnxruntime  # here, since the other tests also run on arm64, without it

    path = gas_model.with_suffix(".onnx")
    session = onnxruntime.InferenceSession(path)
    rows = np.array([SAFE, changed(SAFE, CO, 0.04), changed(BAD, CH4, math.nan)])
    assert np.array(session.run(["class", "status"], {"x": rows})).tolist() == [[0, 4, -1], [0, 1, 2]]
    assert json.loads(session.get_modelmeta().custom_metadata_map["labels"]) == list("12345")
    proto = onnx.load(path)
    assert (proto.ir_version, [(o.domain, o.version) for o in proto.opset_import]) == (8, [("", 17)])


@pytest.mark.parametrize("values", [[0.25], [0.25] * 7, []])
def test_the_wrong_number_of_values_is_refused(either_format, values):
    with pytest.raises(ValueError, match="takes 6 values: h2s, temperature"):
        load_model(either_format).classify(np.array(values))


@pytest.mark.parametrize("rows", [ROWS[:, :1], ROWS[:, :5], SAFE, [[0.25] * 7], [["high"] * 6]])
def test_rows_of_the_wrong_shape_or_kind_are_refused(either_format, rows):
    with pytest.raises(ValueError, match="the model takes rows of"):
        load_model(either_format).classify_rows(rows)


def test_rows_may_be_a_list_or_a_data_frame(either_format):
    pd = pytest.importorskip("pandas")
    model = load_model(either_format)
    named = pd.DataFrame(ROWS, columns=model.channels)
    headed = pd.read_csv(GAS_TABLE).iloc[:, -2:0:-1]
    for rows in (ROWS.tolist(), pd.DataFrame(ROWS), named, named.iloc[:, ::-1], headed):
        assert np.array_equal(model.classify_rows(rows), model.classify_rows(ROWS))


@pytest.mark.parametrize("form", [np.ma.array, list])
def test_a_masked_reading_is_a_gap(either_format, form):
    model = load_model(either_format)
    rows = np.ma.array(ROWS[:2].copy())
    rows[0, 3] = np.ma.masked
    _, statuses = model.classify_rows(form(rows))
    assert statuses.tolist() == [2, 0]
    assert np.isnan(model.probabilities(form(rows))).all(axis=1).tolist() == [True, False]


def test_threads_can_share_a_model(either_format):
    model = load_model(either_format)
    rows = list(ROWS) * 200
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda start: [model.classify(row) for row in rows[start:]], range(8)))
    alone = [model.classify(row) for row in rows]
    assert answers == [alone[start:] for start in range(8)]


def test_every_flipped_bit_and_every_cut_is_refused(either_format):
    data = either_format.read_bytes()
    for at in range(len(data)):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]):
            with pytest.raises(ValueError, match=r"checksum|newer|cut short"):
                decode_model(damaged)


def test_a_newer_version_is_refused_by_name(either_format, tmp_path):
    data = either_format.read_bytes()
    if either_format.suffix == ".lssvm":
        body = data[:8] + b"\x63" + data[9:-32]
        newer = body + hashlib.sha256(body).digest()
    else:
        body = data[:-64].replace(b"version=1 sha", b"version=9 sha")
        newer = body + hashlib.sha256(body).hexdigest().encode()
    (tmp_path / "future").write_bytes(newer)
    with pytest.raises(ValueError, match=r"future: format version \d+ is newer"):
        load_model(tmp_path / "future")


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(1 << 36)
    with pytest.raises(ValueError, match="limit of 64 MB"):
        load_model(tmp_path / "huge")


def test_test_vectors_catch_wrong_maths_behind_a_right_checksum(gas_model):
    model = load_model(gas_model)
    first, *others = model.card.inputs
    card = replace(model.card, inputs=(replace(first, high=first.high * 1.01), *others))
    with pytest.raises(ValueError, match="test vector"):
        decode_model(lssvm_file.encode(card, model.machine))


def test_the_twenty_row_model_is_small(gas_model):
    assert gas_model.stat().st_size <= 4000


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"kernel": Kernel("poly", 1, 0)}, "degree"),
        ({"kernel": Kernel("poly", 1, 10**9)}, "degree"),
        ({"rule": Rule("change")}, "no other model may have it"),
    ],
)
def test_a_machine_that_no_trainer_makes_is_refused(changes, message):
    model, _ = random_model("poly", "one score", 0)
    with pytest.raises(ValueError, match=message):
        decode_model(lssvm_file.encode(model.card, dataclasses.replace(model.machine, **changes)))
