"""Finding the rows at the foot of a table that sum up the others."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from edge.quantities import slug
from trainer.tables.cells import parse_numbers
from trainer.tables.grid import SAMPLE_ROWS, Row

LOWEST = "min minimum minimo 最小 最小值".split()
HIGHEST = "max maximum maks maksimum maximo 最大 最大值".split()
TOTALS = "total sum average avg mean razem suma srednia promedio 合计 总计 平均 平均值".split()
SUMMARY_WORDS = {
    *LOWEST,
    *HIGHEST,
    *TOTALS,
    *"median count std stdev std_dev standard_deviation 标准差".split(),
}


def footer_start(body: Sequence[Row], decimal: str) -> int:
    """Return the index of the first row of the summary, or the number of rows if there is none."""
    place = next(index for index, cell in enumerate(body[-1].cells) if cell.strip())
    if slug(body[-1].cells[place]) not in SUMMARY_WORDS:
        return len(body)
    titles = [cell.strip() for cell in _column(body, place)]
    counts = Counter(titles)
    start = len(body)
    while start > 1 and slug(titles[start - 1]) in SUMMARY_WORDS and counts[titles[start - 1]] == 1:
        start -= 1  # a word that comes twice is a category or a label
    if _are_numbers_or_times([title for title in titles[:start][:SAMPLE_ROWS] if title]):
        return start
    # Among other names, 'max' may be one more, unless its numbers bear it out.
    words = {index: slug(titles[index]) for index in range(start, len(body))}
    while words.get(start) in LOWEST + HIGHEST:
        if _is_extreme(body[start], words[start], body[:start], decimal):
            return start
        del words[start]
        start += 1
    return start if set(words.values()) & {*TOTALS, *LOWEST, *HIGHEST} else len(body)


def _are_numbers_or_times(titles: list[str]) -> bool:
    """Return whether these are values. Short numbers that repeat, such as a fan's settings, are names."""
    repeats = len(set(titles)) < len(titles)
    return all(title[0].isdigit() and (len(title) > 4 or not repeats) for title in titles)


def _is_extreme(row: Row, word: str, above: Sequence[Row], decimal: str) -> bool:
    """Return whether each number in the row is the lowest, or the highest, of its column above."""
    extreme = np.fmin if word in LOWEST else np.fmax
    numbers = [each.number for each in above]
    matches = [
        value == extreme.reduce(parse_numbers(_column(above, place), numbers, decimal))
        for place, value in enumerate(parse_numbers(row.cells, [row.number] * len(row.cells), decimal))
        if not np.isnan(value)
    ]
    return bool(matches) and all(matches)


def _column(rows: Sequence[Row], place: int) -> list[str]:
    return [row.cells[place] if place < len(row.cells) else "" for row in rows]
