"""A loaded model, whichever file it came from."""

import re
from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from edge.errors import DamagedModel, UserError
from edge.model.card import NO_CLASS, TIE_MARGIN, Card, Floats, Input, Ints, Status, TestVector
from edge.model.envelope import Envelope
from edge.model.probabilities import probabilities_of
from edge.model.rules import Rule
from edge.quantities import channel_name

Values = Floats | Sequence[float | str | None]


class Result(NamedTuple):
    """The answer for one row."""

    label: str | None
    status: Status
    channels: tuple[str, ...] = ()  # those that made it outside or invalid
    margin_label: str | None = None  # outside on the dangerous side: the class with inputs at the margin


class Model:
    """A classifier or a forecast, ready to run. It is safe to share between threads."""

    def __init__(self, card: Card, rule: Rule | None, checksum: str = "") -> None:
        self.card = card
        self.rule = rule  # None if the model does not show its scores
        self.checksum = checksum
        self.labels = card.labels
        self.channels = tuple(each.name for each in card.inputs)
        self.envelope = Envelope(card)
        self._ok_results = [Result(label, "ok") for label in card.labels]

    def classify_rows(self, rows: Floats) -> tuple[Ints, Ints]:
        """Return two arrays for rows of raw values: an index into `labels` or -1, and a status of 0, 1 or 2."""
        raise NotImplementedError

    def forecast_rows(self, rows: Floats) -> Floats:
        """Return a forecast's value for each row of trends, or NaN for a row that is not finite."""
        raise NotImplementedError

    def scores(self, rows: Floats) -> Floats:
        """Return the matrix [rows, scores] for raw rows, with each input held within its margins."""
        raise NotImplementedError

    def probabilities(self, rows: Floats) -> Floats:
        """Return the matrix [rows, labels] for rows of raw values. It is an estimate, and no guarantee.

        A row with no class gets NaN. A row that is outside on the dangerous side gets its most severe level by
        rule, and so 1 for that.
        """
        if not (self.card.confidence and self.rule):
            raise UserError("this model holds no probabilities; export it again with edge-train export")
        rows = self._matrix(rows)
        held = probabilities_of(self.scores(rows), self.rule, self.card.confidence)
        return self.envelope.apply_to_probabilities(rows, held)

    def confidence(self, values: Values, label: str) -> float | None:
        """Return the probability of one label for one row, or None if the model has none to give."""
        if not self.card.confidence:
            return None
        probability = float(self.probabilities(self._row(values))[0, self.labels.index(label)])
        return None if np.isnan(probability) else probability

    def classify(self, values: Values, /) -> Result:
        """Classify raw values in the order of `channels`. A category is its text, or its code."""
        if self.card.forecast:
            raise UserError(
                "this model is a forecast, and gives no class; name it under [forecast], and use replay"
            )
        row = self._row(values)
        invalid, dangerous, unknown = self.envelope.breaches(row)
        if names := self._names(invalid):
            return Result(None, "invalid", names)
        if self._names(dangerous):
            classes, _ = self.classify_rows(self.envelope.hold(row))
            at_margin = classes.item()
            return Result(
                self.labels[-1], "outside", self._names(dangerous | unknown), self._label(at_margin)
            )
        if names := self._names(unknown):
            return Result(None, "outside", names)
        classes, _ = self.classify_rows(row)
        found = classes.item()
        return Result(None, "outside") if found == NO_CLASS else self._ok_results[found]

    def replay_tests(self) -> None:
        """Run the stored test vectors. Raise DamagedModel if this machine disagrees with the trainer."""
        for number, test in enumerate(self.card.tests, 1):
            row = np.array([test.values], dtype=float)
            if not self._passes(test, row):
                raise DamagedModel(
                    f"test vector {number} gives a wrong answer here; reinstall Firedamp, or export it again"
                )

    def _passes(self, test: TestVector, row: Floats) -> bool:
        if self.card.forecast:
            return np.allclose(self.forecast_rows(row), test.scores, rtol=TIE_MARGIN, atol=TIE_MARGIN)
        classes, statuses = self.classify_rows(row)
        expected = test.label, test.status, self._label(test.label)
        answers = classes[0], statuses[0], self.classify(row[0]).label
        return answers == expected and self._scores_match(row, test.scores)

    def _scores_match(self, row: Floats, scores: Sequence[float]) -> bool:
        if not scores or not self.rule:
            return True
        return np.allclose(self.scores(row)[0], scores, rtol=0, atol=TIE_MARGIN)

    def _label(self, index: int) -> str | None:
        return None if index == NO_CLASS else self.labels[index]

    def _row(self, values: Values) -> Floats:
        if len(values) != len(self.channels):
            raise UserError(f"the model takes {len(self.channels)} values: {', '.join(self.channels)}")
        numbers = list(map(_number, values, self.card.inputs))
        return np.array([numbers], dtype=float).reshape(1, len(values))

    def _matrix(self, rows: Any) -> Floats:
        """Return an array, a list of rows or a DataFrame, as floats."""
        is_frame = hasattr(rows, "columns")
        try:
            matrix = _floats(rows.to_numpy() if is_frame else rows)
        except (TypeError, ValueError) as error:
            raise UserError(f"the model takes rows of numbers, with NaN for a gap ({error})") from None
        if matrix.shape[1:] != (len(self.channels),):
            raise UserError(
                f"the model takes rows of {len(self.channels)} values: {', '.join(self.channels)}; "
                f"these have the shape {matrix.shape}"
            )
        return matrix[:, self._places(list(rows.columns))] if is_frame else matrix

    def _places(self, headers: list[Any]) -> list[int] | slice:
        """Return the place of each channel, if the headers have their names, with or without units."""
        if set(headers) != set(self.channels):
            headers = [channel_name(re.split(r"[(\[]", str(header))[0]) for header in headers]
        places = {name: place for place, name in enumerate(headers)}
        return (
            [places[name] for name in self.channels] if places.keys() == set(self.channels) else slice(None)
        )

    def _names(self, flags: np.ndarray) -> tuple[str, ...]:
        """Return the channels that are flagged in a matrix of one row."""
        return tuple(compress(self.channels, flags.tolist()[0]))


def _floats(rows: Any) -> Floats:
    """Return rows as floats. A masked value is a gap, and `asarray` would show the number under the mask."""
    parts = rows if isinstance(rows, list | tuple) else [rows]
    if type(rows) is not np.ndarray and any(hasattr(part, "filled") for part in parts):
        return np.ma.array(rows, dtype=float).filled(np.nan)
    return np.asarray(rows, dtype=float)


def _number(value: float | str | None, channel: Input) -> float | str | None:
    if isinstance(value, str) and channel.categories:
        return channel.code_of(value)
    return value
