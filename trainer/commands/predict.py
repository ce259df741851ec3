"""edge-train predict."""

import csv
import sys
from pathlib import Path

from edge import load_model
from edge.errors import UserError
from edge.model.card import NO_CLASS, STATUSES
from edge.text import spreadsheet_text
from trainer.tables.binding import bound_rows
from trainer.tables.options import ReadOptions
from trainer.tables.table import open_table


def predict(model_path: Path, path: Path, reading: ReadOptions) -> None:
    model = load_model(model_path)
    if model.card.forecast:
        raise UserError(
            f"{model_path} is a forecast; name it under [forecast] in a config, and use edge-train replay"
        )
    with open_table(path, reading) as table:
        rows = bound_rows(table, model.card.inputs, "invalid")
    labels = dict(enumerate(map(spreadsheet_text, model.labels))) | {NO_CLASS: ""}
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["class", "status"])
    classes, statuses = model.classify_rows(rows)
    writer.writerows(
        (labels[c], STATUSES[s]) for c, s in zip(classes.tolist(), statuses.tolist(), strict=True)
    )
