"""Results as Markdown tables."""

import numpy as np

THREE_COLUMNS = ("Published", "Paper's protocol", "Nested folds")


def table(title, rows, columns=THREE_COLUMNS, digits=1, mean=False):
    """`rows` maps a name to its cells. A cell is a number, a list with one for each method, or None."""
    if mean:
        rows = {**rows, "**Mean**": [np.mean(cells, axis=0) for cells in zip(*rows.values(), strict=True)]}
    lines = [[title, *columns], ["---"] * (1 + len(columns))]
    lines += [[name, *(_cell(cell, digits) for cell in cells)] for name, cells in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(numbers, digits):
    return "–" if numbers is None else " / ".join(f"{number:.{digits}f}" for number in np.atleast_1d(numbers))
