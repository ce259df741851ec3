"""Finds impossible values, outliers, and columns that were made from the label."""

from contextlib import suppress

import numpy as np

from edge.errors import UserError
from edge.model.card import Floats, Ints
from edge.quantities import known_quantity
from edge.text import comma_list
from edge.units import conversion
from trainer.dataset import Dataset
from trainer.tables.table import Column, Table

OUTLIER_SPANS = 6  # beyond the middle 90 % of a column, in widths of that middle
MOST_NOTICES = 8
LEAK_ROWS = 50  # in fewer, one honest column often sorts the classes perfectly
LEAK_ERRORS = 0.02  # of the errors that always guessing would make


def impossible(column: Column, values: Floats) -> np.ndarray:
    """Return which values are gas readings that no air can give."""
    quantity = known_quantity(column.name)
    if not (quantity and quantity.is_gas) or np.isnan(values).all():
        return np.zeros(len(values), dtype=bool)
    with suppress(UserError):
        scale = conversion(column.unit, "%vol").scale
        drift = conversion(quantity.unit, "%vol")(quantity.drift or 0.01 * quantity.fresh_air + 1)
        return (values * scale < -drift) | (values * scale > 100)
    return _outliers(values) & (values < 0)  # its unit is not known


def without_impossible(column: Column, values: Floats) -> Floats:
    """Return the values, with NaN for each one that is impossible."""
    return np.where(impossible(column, values), np.nan, values)


def report_outliers(table: Table, data: Dataset, complete: np.ndarray) -> None:
    """Tell the user of values that lie far from the rest. `complete` marks the table's rows that are in `data`.

    They stay in, since a rare high reading may be the very danger to learn.
    """
    found = []
    for channel, values in zip(data.inputs, data.rows.T, strict=True):
        if channel.categories:
            continue
        flags = _outliers(values)
        if flags.any():
            found.append((channel.name, values, flags))
    for name, values, flags in found[:MOST_NOTICES]:
        in_table = np.zeros_like(complete)
        in_table[complete] = flags
        outliers = values[flags]
        furthest = outliers[np.abs(outliers - np.median(values)).argmax()]
        table.notify(
            f"'{name}' reaches {furthest:g}, far from its other values, in {table.rows_text(in_table)}, "
            f"and that sets its scale; if it is no reading, give --missing={furthest:g}"
        )
    if others := [name for name, _, _ in found[MOST_NOTICES:]]:
        table.notify(f"{len(others)} more columns have far values too: {comma_list(others)}")


def report_leaks(table: Table, data: Dataset) -> None:
    """Tell the user of each input that predicts the label by itself, as one made from the label would."""
    sample = data.subset(np.arange(0, len(data.rows), 1 + len(data.rows) // 20_000))
    for channel, values in zip(data.inputs, sample.rows.T, strict=True):
        if _leaks_the_label(values, sample.classes):
            table.notify(
                f"'{channel.name}' predicts the label by itself; if it was made from the label, "
                f"or a gateway will not know it, give --ignore {channel.name}"
            )


def _outliers(values: Floats) -> np.ndarray:
    low, high = np.nanquantile(values, [0.05, 0.95], method="nearest")
    if low == high:  # nearly constant, so judge by the few other values
        low, high = np.nanquantile(np.unique(values), [0.25, 0.75], method="nearest")
    reach = OUTLIER_SPANS * (high - low)
    far = (values < low - reach) | (values > high + reach)
    return (far & (low < high)) | _no_reading_marks(values)


def _no_reading_marks(values: Floats) -> np.ndarray:
    """Return which values are a logger's mark for 'no reading', such as -200. It can be too common to look rare."""
    lowest = np.nanmin(values)
    is_lowest = values == lowest
    stands_apart = lowest <= -99 and not np.any(values[~is_lowest] < lowest / 4)
    return is_lowest & (is_lowest.sum() > 1 and stands_apart)


def _leaks_the_label(values: Floats, classes: Ints) -> bool:
    """Return whether giving each distinct value its commonest class makes almost no errors."""
    distinct, value_index = np.unique(values, return_inverse=True)
    counts = np.zeros((len(distinct), classes.max() + 1), dtype=np.int64)  # [distinct values, classes]
    np.add.at(counts, (value_index, classes), 1)
    errors = len(values) - counts.max(axis=1).sum()
    class_count = len(np.unique(classes))
    if len(values) < LEAK_ROWS:
        return errors == 0 and len(distinct) == class_count
    if len(distinct) > 2 * class_count:  # then each class must also cover one stretch of values
        changes = int(np.count_nonzero(np.diff(counts.argmax(axis=1))))
        errors += max(0, changes - (class_count - 1)) / 2
    guessing_errors = len(values) - counts.sum(axis=0).max()
    return bool(errors <= LEAK_ERRORS * guessing_errors)
