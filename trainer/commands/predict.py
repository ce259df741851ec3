"""edge-train predict."""

import csv
import math
import sys
from pathlib import Path
from typing import Any

import numpy as np

from edge.text import spreadsheet_text
from trainer.commands.printing import print_notice
from trainer.pipeline.predict import predict_table


def predict(model: Path, table: tuple[Path, ...], **options: Any) -> None:
    """Print the class and status of each row, as CSV."""
    result = predict_table(model, table, progress=True, on_notice=print_notice, **options)
    cells = {label: spreadsheet_text(label or "") for label in set(result.labels)}
    columns: dict[str, list[Any]] = {"class": list(map(cells.get, result.labels)), "status": result.statuses}
    if result.times is not None:
        columns["time"] = np.datetime_as_string(
            np.round(result.times * 1000).astype("datetime64[ms]")
        ).tolist()
    for label, shares in result.probabilities.items():
        columns[f"p_{label}"] = ["" if math.isnan(share) else f"{share:.4f}" for share in shares.tolist()]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip(*columns.values(), strict=True))
