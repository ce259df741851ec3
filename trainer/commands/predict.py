"""edge-train predict."""

import csv
import io
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from edge.model.card import Floats
from edge.text import spreadsheet_text
from trainer.commands.imports import keep_pandas_unloaded
from trainer.commands.printing import print_notice
from trainer.pipeline.predict import Predictions, predict_table
from trainer.tables.time.stamps import iso_texts

LINES_AT_ONCE = 10_000


def predict(model: Path, table: tuple[Path, ...], **options: Any) -> None:
    """Print the class and status of each row, as CSV."""
    keep_pandas_unloaded()
    result = predict_table(model, table, progress=True, on_notice=print_notice, **options)
    headers = ["class", "status"]
    columns: list[Iterable[str]] = [_answer_cells(result)]
    if result.times is not None:
        headers.append("time")
        columns.append(iso_texts(result.times))
    if result.probabilities:
        headers += [f"p_{label}" for label in result.probabilities]
        columns.append(_share_cells(list(result.probabilities.values())))
    print(_csv_line(headers))
    lines = map(",".join, zip(*columns, strict=True))
    while some := list(islice(lines, LINES_AT_ONCE)):
        print("\n".join(some))


def _answer_cells(result: Predictions) -> Iterator[str]:
    """Yield each row's class and status. There are few different answers, so each is written only once."""

    @cache
    def cells(label: str | None, status: str) -> str:
        return _csv_line([spreadsheet_text(label or ""), status])

    return map(cells, result.labels, result.statuses)


def _share_cells(columns: list[Floats]) -> Iterator[str]:
    """Yield each row's probabilities, which are empty where it has none."""
    template = ",".join(["%.4f"] * len(columns))
    for shares in zip(*(column.tolist() for column in columns), strict=True):
        yield (template % shares).replace("nan", "")


def _csv_line(cells: list[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(cells)
    return line.getvalue().removesuffix("\n")
