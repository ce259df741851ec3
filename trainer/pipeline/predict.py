"""From a model and a table to each row's class: all that `edge-train predict` does."""

from dataclasses import dataclass
from typing import Unpack

from edge import load_model
from edge.errors import UserError
from edge.model.card import NO_CLASS, STATUSES
from trainer.option_checks import existing_file
from trainer.options import FilePath, ReadingOptions, check_one, checked, reading_from
from trainer.pipeline.reader import OnNotice, TableReader
from trainer.tables.binding import bound_rows


@dataclass(frozen=True)
class Predictions:
    """The answer for each row of a table."""

    labels: list[str | None]  # None where there is no class
    statuses: list[str]
    notices: list[str]


def predict_table(
    model: FilePath, table: FilePath, *, on_notice: OnNotice | None = None, **options: Unpack[ReadingOptions]
) -> Predictions:
    """Classify each row of a table, whose columns are bound to the model's channels by name and unit."""
    model_path = check_one("model", existing_file, model)
    path = check_one("table", existing_file, table)
    reading = reading_from(checked(ReadingOptions, options))
    loaded = load_model(model_path)
    if loaded.card.forecast:
        raise UserError(
            f"{model_path} is a forecast; name it under [forecast] in a config, and use edge-train replay"
        )
    with TableReader(reading, on_notice) as reader, reader.open(path) as opened:
        rows = bound_rows(opened, loaded.card.inputs, "invalid")
    classes, statuses = loaded.classify_rows(rows)
    return Predictions(
        labels=[None if index == NO_CLASS else loaded.labels[index] for index in classes.tolist()],
        statuses=[STATUSES[status] for status in statuses.tolist()],
        notices=reader.notices,
    )
