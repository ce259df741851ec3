"""Each build of the compiled row routine, against the numpy code."""

import gc
import inspect
import os
import pickle
import sys
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from edge import load_model
from edge.model.builds import runnable_builds
from edge.model.card import TIE_MARGIN, Card, Input
from edge.model.compiled import ROWS_PER_CALL, CompiledModel
from edge.model.machine import Kernel, Machine
from edge.model.numpy_model import NumpyModel
from edge.model.rules import Rule
from edge.model.summary import inference_text
from tests.edge.model.random_models import KERNELS, KINDS, random_model, with_extremes

BUILDS = [build for build in runnable_builds() if build.path().exists() or os.environ.get("CI") == "true"]
pytestmark = pytest.mark.skipif(
    not BUILDS, reason="the row routine is not compiled; install gcc, and Firedamp again"
)


def compiled(reference):
    """Return the model on each build."""
    return [CompiledModel(reference.card, reference.machine, "", build) for build in BUILDS]


@pytest.mark.parametrize(("kernel", "rule"), KINDS)
def test_every_kind_of_model_answers_as_on_numpy(kernel, rule):
    answers = set()
    for seed in range(8):
        reference, rows = random_model(kernel, rule, seed)
        rows = with_extremes(reference, rows)
        scores = reference.scores(rows)
        clear = rows[reference.machine.rule.margins(scores) > TIE_MARGIN]
        expected = [reference.classify(row) for row in clear]
        answers |= {(each.status, each.label is None, each.margin_label is None) for each in expected}
        for model in compiled(reference):
            assert np.abs(model.scores(rows) - scores).max() < 1e-11 * (1 + np.abs(scores).max())
            assert np.array_equal(model.classify_rows(clear), reference.classify_rows(clear))
            assert list(map(model.classify, clear)) == expected
            assert list(map(model.classify, clear.tolist())) == expected
    assert {("ok", False, True), ("outside", True, True), ("invalid", True, True)} <= answers
    assert ("outside", False, False) in answers


@pytest.mark.parametrize(
    ("kernel", "exact"), [("laplacian", lambda x: np.exp(-abs(x - 1))), ("sigmoid", np.tanh)]
)
def test_its_own_exp_is_right_to_the_last_digits(kernel, exact):
    machine = Machine(Kernel(kernel, 1), Rule("cuts", (0,)), np.ones((1, 1)), np.ones((1, 1)), np.zeros(1))
    rows = np.r_[np.linspace(-50, 50, 20_001), 1 + np.logspace(-16, 0, 99), -800, 1e300][:, None]
    for model in compiled(NumpyModel(Card((Input("x", "", 0, 1),), ("a", "b"), False), machine)):
        model.envelope.floor[:], model.envelope.ceiling[:] = -1e301, 1e301
        unbounded = model.build.load()(model)
        scores = np.empty_like(rows)
        unbounded.score_rows(rows, scores)
        assert np.abs(scores - exact(rows)).max() < 1e-15


@pytest.mark.parametrize("rule", ["cuts", "highest", "votes", "dag"])
def test_an_exact_tie_goes_the_same_way(rule):
    card = Card((Input("x", "", 0, 1),), tuple("abcd"), False)
    scores = {"cuts": 3, "highest": 4}.get(rule, 6)
    cuts = (0, 0, 0) if rule == "cuts" else ()
    machine = Machine(
        Kernel("rbf", 1), Rule(rule, cuts), np.ones((1, 1)), np.zeros((1, scores)), np.zeros(scores)
    )
    reference = NumpyModel(card, machine)
    assert {model.classify([0.5]) for model in compiled(reference)} == {reference.classify([0.5])}


def mixed_model():
    """Return a model of two numbers and a category, in which each of the three changes the class."""
    inputs = (Input("a", "", 0, 4, "high"), Input("b", "", 0, 4), Input("c", "", 0, 1, None, ("dry", "wet")))
    vectors = np.array([[1.0, 2, 0, 1]])
    machine = Machine(
        Kernel("linear", 1), Rule("cuts", (0.6, 1.1, 2.1)), vectors, np.ones((1, 1)), np.zeros(1)
    )
    return NumpyModel(Card(inputs, tuple("0123"), True), machine)


ROW = np.array([1.0, 2.0, 1.0])


@pytest.mark.parametrize(
    "values",
    [
        *(ROW.astype(kind) for kind in (np.float32, np.float16, int, np.uint8, ">f8", object, str, bool)),
        np.array([[1.0, 9], [2, 9], [1, 9]])[:, 0],
        ROW[::-1].copy()[::-1],
        np.broadcast_to(1.0, 3),
        np.frombuffer(b"\0" + ROW.tobytes(), offset=1),
        np.ma.array(ROW),
        pd.Series(ROW, index=[2, 1, 0]),
        *((1, 2, text) for text in ("wet", "dry", "WET", "mud", "", np.str_("wet"), 1, 0.5, None)),
        *([value, 2, 1] for value in (None, "1", True, Decimal(1), Fraction(1), np.float32(1), 10**30)),
        range(3),
    ],
    ids=repr,
)
def test_values_in_any_form_get_the_same_answer(values):
    reference = mixed_model()
    assert {model.classify(values) for model in compiled(reference)} == {reference.classify(values)}


@pytest.mark.parametrize(
    "values",
    [
        [],
        ROW[:2],
        np.r_[ROW, 1],
        ROW[None],
        np.eye(3),
        np.array(1.0),
        [1, 2],
        ["x", 2, 1],
        [[1, 2], 2, 1],
        None,
    ],
    ids=repr,
)
def test_wrong_values_get_the_same_error(values):
    reference = mixed_model()
    with pytest.raises((TypeError, ValueError)) as expected:
        reference.classify(values)
    for model in compiled(reference):
        with pytest.raises(expected.type) as found:
            model.classify(values)
        assert str(found.value) == str(expected.value)


@pytest.mark.parametrize("count", [0, 1, ROWS_PER_CALL, 2 * ROWS_PER_CALL + 1])
@pytest.mark.parametrize("kernel", KERNELS)
def test_a_batch_of_any_size_and_layout(kernel, count):
    reference, rows = random_model(kernel, "highest", 1)
    rows = np.resize(with_extremes(reference, rows), (count, rows.shape[1]))
    model = compiled(reference)[0]
    for laid_out in (rows, np.asfortranarray(rows), np.repeat(rows, 2, axis=1)[:, ::2], rows[::-1]):
        assert np.array_equal(model.classify_rows(laid_out), reference.classify_rows(laid_out))
        assert np.allclose(model.scores(laid_out), reference.scores(laid_out))


def test_a_large_model_gives_its_large_batches_to_numpy(monkeypatch):
    monkeypatch.setattr("edge.model.compiled.LARGE_MODEL", 0)
    reference, rows = random_model("rbf", "votes", 1)
    rows = with_extremes(reference, rows)
    model = compiled(reference)[0]
    model._routine = None
    assert np.array_equal(model.scores(rows), reference.scores(rows))
    assert np.array_equal(model.classify_rows(rows), reference.classify_rows(rows))


def test_the_routine_refuses_an_array_that_it_would_overrun():
    routine = BUILDS[0].load()(mixed_model())
    for rows, scores in [(np.ones((2, 2)), np.ones((2, 1))), (np.ones((2, 3)), np.ones((1, 1)))]:
        with pytest.raises(ValueError, match="size"):
            routine.score_rows(rows, scores)


def test_a_dropped_model_frees_its_memory_at_once():
    watcher = weakref.ref(compiled(mixed_model())[0])
    assert watcher() is None


def test_a_call_in_the_middle_of_another_does_not_disturb_it():
    class Interrupting(int):
        def __float__(self):
            with ThreadPoolExecutor(1) as pool:
                assert pool.submit(model.classify, [4.0, 4.0, 1.0]).result().label == "3"
            return 0.0

    model = compiled(mixed_model())[0]
    assert model.classify([0.0, 0.0, Interrupting()]).label == "0"


def test_no_call_leaks_memory_or_changes_its_values():
    model = compiled(mixed_model())[0]
    rows = [ROW, np.array([99.0, 2, 1]), [np.nan, 2, "wet"], [1, 99, "WET"]]
    references = sys.getrefcount(ROW)
    tracemalloc.start()
    try:
        for row in rows * 500:
            model.classify(row)
            model.classify_rows(ROW[None])
            model.scores(ROW[None])
            with pytest.raises(ValueError, match="takes 3 values"):
                model.classify(row[:2])
        gc.collect()
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert kept < 20_000
    assert sys.getrefcount(ROW) == references
    assert rows[1].tolist() == [99, 2, 1]


def test_a_loaded_model_can_go_to_another_process(gas_model):
    model = load_model(gas_model)
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.build, copy.checksum) == (model.build, model.checksum)
    row = model.envelope.floor
    assert copy.classify(row) == pickle.loads(pickle.dumps(model.classify))(row) == model.classify(row)


def test_classify_shows_its_signature():
    assert list(inspect.signature(compiled(mixed_model())[0].classify).parameters) == ["values"]


def test_a_load_uses_the_quickest_build_only_if_it_passes_the_test_vectors(gas_model, monkeypatch):
    assert load_model(gas_model).build == BUILDS[0]

    class Miscompiled(CompiledModel):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.classify = lambda values: self._ok_results[0]

    monkeypatch.setattr("edge.model.compiled.CompiledModel", Miscompiled)
    model = load_model(gas_model)
    assert type(model) is NumpyModel
    assert "fails the model's test vectors" in inference_text(model)
