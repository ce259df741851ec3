"""Values and columns that deserve a second look before they shape a model."""

from contextlib import suppress

import numpy as np

from edge.errors import UserError
from edge.model.card import Floats, Ints
from edge.quantities import known_quantity
from edge.text import listed
from edge.units import conversion
from trainer.dataset import Dataset
from trainer.tables.table import Column, Table

WILD_SPANS = 6  # beyond the middle 90 % of a column, in widths of that middle
MOST_NOTICES = 8
LEAK_ROWS = 50  # in fewer, one honest column often sorts the classes perfectly
LEAK_ERRORS = 0.02  # of the errors that always guessing would make


def impossible(column: Column, values: Floats) -> np.ndarray:
    """Gas readings that no air can give."""
    quantity = known_quantity(column.name)
    if not (quantity and quantity.is_gas):
        return np.zeros(len(values), dtype=bool)
    with suppress(UserError):
        scale = conversion(column.unit, "%vol").scale
        drift = conversion(quantity.unit, "%vol")(quantity.drift or 0.01 * quantity.fresh_air + 1)
        return (values * scale < -drift) | (values * scale > 100)
    return _wild(values) & (values < 0)


def report_wild_values(table: Table, data: Dataset, whole: np.ndarray) -> None:
    """They stay in, since a rare high reading may be the very danger to learn."""
    found = [
        (channel, values)
        for channel, values in zip(data.inputs, data.rows.T, strict=True)
        if not channel.categories
    ]
    wild = [(channel, values, flags) for channel, values in found if (flags := _wild(values)).any()]
    for channel, values, flags in wild[:MOST_NOTICES]:
        in_table = np.zeros_like(whole)
        in_table[whole] = flags
        furthest = values[flags][np.abs(values[flags] - np.median(values)).argmax()]
        table.notify(
            f"'{channel.name}' reaches {furthest:g}, far from its other values, in {table.rows_text(in_table)}, "
            f"and that sets its scale; if it is no reading, give --missing={furthest:g}"
        )
    if others := [channel.name for channel, _, _ in wild[MOST_NOTICES:]]:
        table.notify(f"{len(others)} more columns have far values too: {listed(others)}")


def report_leaks(table: Table, data: Dataset) -> None:
    sample = data.subset(np.arange(0, len(data.rows), 1 + len(data.rows) // 20_000))
    for channel, values in zip(data.inputs, sample.rows.T, strict=True):
        if _gives_away(values, sample.classes):
            table.notify(
                f"'{channel.name}' alone gives the label away; if it was made from the label, "
                f"or a gateway will not know it, give --ignore {channel.name}"
            )


def _wild(values: Floats) -> np.ndarray:
    low, high = np.nanquantile(values, [0.05, 0.95], method="nearest")
    if low == high:  # nearly constant, so judge by the few other values
        low, high = np.nanquantile(np.unique(values), [0.25, 0.75], method="nearest")
    far = (values < low - WILD_SPANS * (high - low)) | (values > high + WILD_SPANS * (high - low))
    # A logger's mark for 'no reading', such as -200, can be too common to look rare.
    lowest = values == np.nanmin(values)
    marked = (
        lowest.sum() > 1 and np.nanmin(values) <= -99 and not np.any(values[~lowest] < np.nanmin(values) / 4)
    )
    return (far & (low < high)) | (lowest & marked)


def _gives_away(values: Floats, classes: Ints) -> bool:
    distinct, groups = np.unique(values, return_inverse=True)
    counts = np.zeros((len(distinct), classes.max() + 1), dtype=np.int64)
    np.add.at(counts, (groups, classes), 1)
    errors, class_count = len(values) - counts.max(axis=1).sum(), len(np.unique(classes))
    if len(values) < LEAK_ROWS:
        return errors == 0 and len(distinct) == class_count
    if len(distinct) > 2 * class_count:  # then the classes must also lie in stretches
        errors += max(0, int(np.count_nonzero(np.diff(counts.argmax(axis=1)))) - class_count + 1) / 2
    return bool(errors <= LEAK_ERRORS * (len(values) - counts.sum(axis=0).max()))
