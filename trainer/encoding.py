"""Encodes a fitted model as .lssvm and .onnx, and checks that both answer as the trainer does."""

import numpy as np
from msgspec.structs import replace

from edge.errors import DamagedModel, UserError
from edge.model import lssvm_file
from edge.model.base import Model
from edge.model.card import NO_CLASS, OK, TIE_MARGIN, Floats, TestVector
from edge.model.loading import MAX_MODEL_BYTES, decode_model
from edge.model.machine import Machine
from edge.model.numpy_model import NumpyModel
from trainer import onnx_graph

CHECKED_ROWS = 500
TESTED_CLASSES = 3
TESTED_FORECASTS = 3
DISAGREES = "the {} model disagrees with the trainer, so nothing was written; try a smaller --gamma, or another --seed"


def encode_checked(fitted: NumpyModel, rows: Floats, origin: dict[str, str]) -> dict[str, bytes]:
    """Return a classifier's bytes in each format, by suffix, once each is seen to answer as `fitted` does.

    `rows` are the training rows.
    """
    fitted = NumpyModel(fitted.card, fitted.machine)  # the reference, since a loaded file may be compiled
    trials = trial_rows(fitted, rows)
    trials = trials[fitted.machine.rule.margins(fitted.scores(trials)) > TIE_MARGIN]
    card = replace(fitted.card, origin=origin, tests=_test_vectors(fitted, trials))
    files = _encode(NumpyModel(card, fitted.machine))
    expected = np.array(fitted.classify_rows(trials))
    labels = [None if index == NO_CLASS else fitted.labels[index] for index in expected[0]]
    for suffix, data in files.items():
        model = _decode(suffix, data)
        one_by_one = [model.classify(row).label for row in trials]
        if one_by_one != labels or not np.array_equal(model.classify_rows(trials), expected):
            raise UserError(DISAGREES.format(suffix))
    return files


def encode_forecast_checked(fitted: NumpyModel, rows: Floats) -> dict[str, bytes]:
    """Return a forecast's bytes in each format, by suffix, once each is seen to answer as `fitted` does."""
    trials = trial_rows(fitted, rows)
    expected = fitted.forecast_rows(trials)
    tests = (
        TestVector(tuple(trials[at].tolist()), NO_CLASS, OK, (float(expected[at]),))
        for at in range(TESTED_FORECASTS)
    )
    files = _encode(NumpyModel(replace(fitted.card, tests=tuple(tests)), fitted.machine))
    for suffix, data in files.items():
        found = _decode(suffix, data).forecast_rows(trials)
        if not np.allclose(found, expected, rtol=TIE_MARGIN, atol=TIE_MARGIN, equal_nan=True):
            raise UserError(DISAGREES.format(suffix))
    return files


def _encode(model: NumpyModel) -> dict[str, bytes]:
    files = {".lssvm": lssvm_file.encode(model.card, model.machine), ".onnx": onnx_graph.encode(model)}
    if max(map(len, files.values())) > MAX_MODEL_BYTES:
        raise UserError(f"the model would exceed {MAX_MODEL_BYTES >> 20} MB; give --max-vectors")
    return files


def _decode(suffix: str, data: bytes) -> Model:
    try:
        return decode_model(data)
    except DamagedModel as error:
        raise UserError(f"{DISAGREES.format(suffix)} (the load said: {error})") from None


def _has_firm_scores(machine: Machine) -> bool:
    """Say whether every runtime's rounding leaves the scores within TIE_MARGIN. Huge α that cancel may not."""
    lengths = np.square(machine.vectors).sum(axis=1)
    longest = machine.vectors[[lengths.argmax()]]
    largest_kernel = max(1, abs(machine.kernel(longest, longest).item()))
    rounding = np.finfo(float).eps * largest_kernel * (1 + lengths.max() / machine.kernel.sigma2)
    return rounding * np.abs(machine.alpha).sum(axis=0).max() < TIE_MARGIN


def trial_rows(model: NumpyModel, rows: Floats) -> Floats:
    """Return training rows, blends of them, and rows at, past and far beyond each margin."""
    random = np.random.default_rng(0)
    envelope = model.envelope
    sample = rows[random.permutation(len(rows))[:CHECKED_ROWS]]
    first, second = rows[random.integers(len(rows), size=(2, CHECKED_ROWS))]
    blends = np.where(envelope.is_category, first, first + random.random(first.shape) * (second - first))
    edges = [envelope.floor, envelope.ceiling]
    edges += [np.nextafter(envelope.floor, -np.inf), np.nextafter(envelope.ceiling, np.inf)]
    edges += [np.full_like(envelope.floor, value) for value in (np.nan, np.inf, -np.inf, 1e300)]
    extremes = np.array(edges)[random.integers(len(edges), size=CHECKED_ROWS)]
    chosen = random.random(first.shape) < 1.5 / rows.shape[1]
    return np.vstack([sample, blends, np.where(chosen, extremes, first)])


def _test_vectors(model: NumpyModel, trials: Floats) -> tuple[TestVector, ...]:
    """Return a row for each of a few classes, one that is outside and one that is invalid."""
    trials = trials[~np.isinf(trials).any(axis=1)]
    classes, statuses = model.classify_rows(trials)
    # A row's kind is its class if its status is OK, and otherwise minus its status.
    kinds, first_rows = np.unique(np.where(statuses == OK, classes, -statuses), return_index=True)
    chosen = [*first_rows[kinds >= 0][-TESTED_CLASSES:], *first_rows[kinds < 0]]
    has_scores = (statuses == OK) & _has_firm_scores(model.machine)
    vectors = []
    for index in chosen:
        values = tuple(None if np.isnan(value) else value for value in trials[index].tolist())
        scores = model.scores(trials[[index]])[0].round(9).tolist() if has_scores[index] else []
        vectors.append(TestVector(values, int(classes[index]), int(statuses[index]), tuple(scores)))
    return tuple(vectors)
