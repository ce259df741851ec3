"""edge-train predict."""

import csv
import sys
from pathlib import Path
from typing import Any

from edge.text import spreadsheet_text
from trainer.commands.printing import print_notice
from trainer.pipeline.predict import predict_table


def predict(model: Path, table: Path, **options: Any) -> None:
    """Print the class and status of each row, as CSV."""
    result = predict_table(model, table, on_notice=print_notice, **options)
    cells = {label: spreadsheet_text(label or "") for label in set(result.labels)}
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["class", "status"])
    writer.writerows(zip((cells[label] for label in result.labels), result.statuses, strict=True))
