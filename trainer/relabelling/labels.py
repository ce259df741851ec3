"""Reads the labelled rows of an update, and refuses those that would damage the model."""

import numpy as np

from edge.errors import UserError, choices
from edge.model.card import Card, Floats, Ints
from edge.model.numpy_model import NumpyModel
from edge.quantities import spelled_as
from trainer.dataset import Dataset
from trainer.evaluation.danger import low_levels
from trainer.relabelling.evidence import worse_by
from trainer.relabelling.ranges import FAR
from trainer.relabelling.readings import good_rows
from trainer.relabelling.spikes import unsupported_safe_rows
from trainer.tables.binding import matching_dataset
from trainer.tables.cells import plain_number
from trainer.tables.inputs import normalised_texts
from trainer.tables.options import Roles
from trainer.tables.table import Table
from trainer.words import counted, short

LEAST_ROWS = 6
MOST_ROWS = 3000
MOST_CONTRARY = 0.05  # of the rows
SAFE_REACH = 1.0  # spans past the dangerous end of the range, beyond which a safe label is not believed
MORE_ROWS = "label more of the rows that edge-train pick gives"


def labelled_rows(table: Table, card: Card, label: str) -> Dataset:
    """Return the rows that have one of the model's labels, and a good reading of each of its channels."""
    _check_labels(table, card, label)
    model_only = Dataset(
        card.inputs, np.empty((0, len(card.inputs))), np.arange(0), card.labels, card.ordered
    )
    data = matching_dataset(table, model_only, Roles(label), scored=False)
    return data.subset(np.flatnonzero(good_rows(table, card.inputs, data.rows, _numbers(data))))


def rows_to_learn(table: Table, model: NumpyModel, label: str) -> Dataset:
    """Return the labelled rows that are fit to correct the model, each once."""
    card = model.card
    data = labelled_rows(table, card, label)
    if len(data.rows) > MOST_ROWS:
        raise UserError(
            f"an update takes at most {MOST_ROWS:,} labelled rows; with so many, use edge-train export"
        )
    _, firsts = np.unique(np.c_[data.rows, data.classes], axis=0, return_index=True)
    if len(firsts) < len(data.rows):
        table.notices.gather("another row is the same as", np.delete(_numbers(data), firsts), ": left out")
    data = _within_reach(table, card, data.subset(np.sort(firsts)))
    data = _without_contrary(table, card, data)
    if card.ordered:
        is_alone = unsupported_safe_rows(model, data)
        table.notices.gather(
            "the label is safe where the model sees danger, and the other rows show no such drift, in",
            _numbers(data)[is_alone],
            ": left out, since a bump test or a spike must not teach that gas is safe",
        )
        data = data.without(np.flatnonzero(is_alone))
    if len(data.rows) < LEAST_ROWS:
        raise UserError(
            f"it has only {counted(len(data.rows), 'row')} to learn from, and an update needs at least "
            f"{LEAST_ROWS}; {MORE_ROWS}"
        )
    if np.ptp(data.classes) == 0:
        raise UserError(
            f"every row is '{card.labels[data.classes[0]]}', and one class alone would teach the model to give "
            "it to all air; add rows of another class"
        )
    return data


def _numbers(data: Dataset) -> Ints:
    assert data.row_numbers is not None
    return data.row_numbers


def _check_labels(table: Table, card: Card, label: str) -> None:
    column = table.column(label, "--label")
    texts = normalised_texts(table, column, card.labels)
    if not any(texts):
        raise UserError(f"'{column.header}' is empty in every row; fill it in with the labels of the model")
    known = {each.casefold() for each in card.labels}
    for text in filter(None, dict.fromkeys(texts)):
        if not known & {spelled_as(text.casefold(), known), plain_number(text).casefold()}:
            raise UserError(
                f"the model has no label '{short(text)}', which is in {table.rows_text(np.array(texts) == text)}; "
                f"{choices(text, card.labels)} (a new class needs edge-train export)"
            )


def _within_reach(table: Table, card: Card, data: Dataset) -> Dataset:
    """Leave out the rows that lie too far from the model's range for drift to explain."""
    is_safe = data.classes < low_levels(card.labels)
    is_worst = data.classes == len(card.labels) - 1
    is_far = np.zeros(len(data.rows), dtype=bool)
    for channel, values in zip(card.inputs, data.rows.T, strict=True):
        if channel.ignored:
            continue
        span = channel.high - channel.low
        above, below = (values - channel.high) / span, (channel.low - values) / span
        beyond: Floats = {"high": above, "low": below, None: np.maximum(above, below)}[channel.danger]
        if channel.danger and (unlikely := is_safe & (beyond > SAFE_REACH)).any():
            raise UserError(
                f"'{channel.name}' is far worse than any air that the model knows, yet has a safe label, in "
                f"{table.notices.rows_text(_numbers(data)[unlikely])}; check the label and the unit, "
                "or calibrate that sensor"
            )
        # A row of the most severe level moves no dangerous margin, so it may lie anywhere past one.
        is_far |= (beyond > SAFE_REACH) & ~is_worst if channel.danger else beyond > FAR
    table.notices.gather(
        "a reading is too far from the model's range in",
        _numbers(data)[is_far],
        ": left out, and still outside",
    )
    return data.subset(np.flatnonzero(~is_far))


def _without_contrary(table: Table, card: Card, data: Dataset) -> Dataset:
    """Leave out the few rows that contradict others. Raises UserError if there are more than a few."""
    contradicts = _contradictions(card, data)
    contrary: list[int] = []
    example = ""
    while contradicts.any():
        row = int(np.lexsort((data.classes, -contradicts.sum(axis=1)))[0])  # of equals, the milder label goes
        other = int(contradicts[row].argmax())
        example = example or " and ".join(
            f"{table.notices.rows_text(_numbers(data)[[each]])} is '{card.labels[data.classes[each]]}'"
            for each in (row, other)
        )
        contrary.append(row)
        contradicts[row] = contradicts[:, row] = False
        if len(contrary) >= MOST_CONTRARY * len(data.rows):
            how = "their readings are the same"
            if card.ordered:
                how = "the milder label has air that is no better"
            raise UserError(f"the labels contradict each other: {example}, but {how}; correct or remove them")
    table.notices.gather(
        "the label contradicts other rows in", _numbers(data)[sorted(contrary)], ": left out"
    )
    return data.without(np.array(contrary, dtype=int))


def _contradictions(card: Card, data: Dataset) -> np.ndarray:
    """Return which rows contradict which: the same air with two labels, or worse air two levels lower."""
    _, air = np.unique(data.rows, axis=0, return_inverse=True)
    contradicts = (air[:, None] == air) & (data.classes[:, None] != data.classes)
    if card.ordered:
        for index, row in enumerate(data.rows):
            higher = np.flatnonzero(data.classes >= data.classes[index] + 2)
            contradicts[index, higher] |= (worse_by(card, data.rows[higher], row) <= 0).all(axis=1)
    return contradicts | contradicts.T
