"""Results as Markdown tables."""

import numpy as np

THREE_COLUMNS = ("Published", "Paper's protocol", "Nested folds")


def table(title, rows, columns=THREE_COLUMNS, digits=1, mean=False):
    """Return a Markdown table, with a last row of means if `mean` is set.

    `rows` maps a name to its cells. A cell is a number, a list with one for each method, or None.
    """
    if mean:
        means = [np.mean(column, axis=0) for column in zip(*rows.values(), strict=True)]
        rows = {**rows, "**Mean**": means}
    header = [title, *columns]
    lines = [header, ["---" for _ in header]]
    for name, cells in rows.items():
        lines.append([name, *(_cell(cell, digits) for cell in cells)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(numbers, digits):
    if numbers is None:
        return "–"
    return " / ".join(f"{number:.{digits}f}" for number in np.atleast_1d(numbers))
