"""Finding the rows at the foot of a table that sum up the others."""

from collections import Counter

import numpy as np

from edge.quantities import slug
from trainer.tables.cells import as_text, decimal_mark, parse_numbers
from trainer.tables.files.headers import SAMPLE_ROWS
from trainer.tables.files.source import Rows

MOST_ROWS = 1000  # at the foot, that are looked at
LOWEST = "min minimum minimo 最小 最小值".split()
HIGHEST = "max maximum maks maksimum maximo 最大 最大值".split()
TOTALS = "total sum average avg mean razem suma srednia promedio 合计 总计 平均 平均值".split()
SUMMARY_WORDS = {
    *LOWEST,
    *HIGHEST,
    *TOTALS,
    *"median count std stdev std_dev stddev sd standard_deviation 标准差".split(),
}


def footer_start(rows: Rows) -> int:
    """Return the index of the first row of the summary, or the number of rows if there is none."""
    count = len(rows.numbers)
    last = [slug(cell) for cell in rows.row(count - 1).cells]
    place = next((place for place, word in enumerate(last[:3]) if word in SUMMARY_WORDS), None)
    if place is None:
        return count
    offset = max(0, count - MOST_ROWS)
    titles = [cell.strip() for cell in as_text(rows.columns[place][offset:]).to_pylist()]
    counts = Counter(titles)
    start = len(titles)
    while start > 1 and slug(titles[start - 1]) in SUMMARY_WORDS and counts[titles[start - 1]] == 1:
        start -= 1  # a word that comes twice is a category or a label
    if _are_numbers_or_times([title for title in titles[:start][:SAMPLE_ROWS] if title]):
        return offset + start
    if any(last[:place]):  # it may be the label of a row like the others
        return count
    # Among other names, 'max' may be one more, unless its numbers bear it out.
    words = {index: slug(titles[index]) for index in range(start, len(titles))}
    while words.get(start) in LOWEST + HIGHEST:
        if _is_extreme(rows, offset + start, words[start]):
            return offset + start
        del words[start]
        start += 1
    return offset + start if set(words.values()) & {*TOTALS, *LOWEST, *HIGHEST} else count


def _are_numbers_or_times(titles: list[str]) -> bool:
    """Return whether these are values. Short numbers that repeat, such as a fan's settings, are names."""
    repeats = len(set(titles)) < len(titles)
    return all(title[0].isdigit() and (len(title) > 4 or not repeats) for title in titles)


def _is_extreme(rows: Rows, index: int, word: str) -> bool:
    """Return whether each number in a row is the lowest, or the highest, of its column above."""
    extreme = np.fmin if word in LOWEST else np.fmax
    mark = decimal_mark(rows.columns, point_by_default=True) or "."
    columns = [parse_numbers(cells[: index + 1], mark) for cells in rows.columns]
    matches = [values[-1] == extreme.reduce(values[:-1]) for values in columns if not np.isnan(values[-1])]
    return bool(matches) and all(matches)
