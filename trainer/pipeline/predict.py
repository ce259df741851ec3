"""Classifies each row of a table. This is all that `edge-train predict` does."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np

from edge import load_model
from edge.errors import UserError
from edge.model.card import STATUSES, Floats
from trainer.option_checks import existing_file, existing_paths
from trainer.options import FilePath, FilePaths, ReadingOptions, check_one, checked, reading_from
from trainer.pipeline.reader import TableReader
from trainer.tables.binding import bound_rows
from trainer.tables.notices import OnNotice
from trainer.tables.options import Purpose


@dataclass(frozen=True)
class Predictions:
    """The answer for each row of a table."""

    labels: list[str | None]  # None where there is no class
    statuses: list[str]
    times: Floats | None  # if the rows are not those of the files, but one for each time
    probabilities: dict[str, Floats]  # by label, if they were asked for
    notices: list[str]


def predict_table(
    model: FilePath,
    table: FilePaths,
    *,
    probabilities: bool = False,
    progress: bool = False,
    on_notice: OnNotice | None = None,
    **options: Unpack[ReadingOptions],
) -> Predictions:
    """Classify each row of a table, whose columns are bound to the model's channels by name and unit."""
    model_path = check_one("model", existing_file, model)
    paths = check_one("table", existing_paths, table)
    reading = reading_from(checked(ReadingOptions, options))
    loaded = load_model(model_path)
    if loaded.card.forecast:
        raise UserError(
            f"{model_path} is a forecast; name it under [forecast] in a config, and use edge-train replay"
        )
    if probabilities and not loaded.card.confidence:
        raise UserError(f"{model_path} holds no probabilities; export it again, or leave out --probabilities")
    purpose = Purpose(names=tuple(loaded.channels), labels=tuple(loaded.labels))
    with TableReader(reading, on_notice, progress) as reader, reader.open(paths, purpose) as opened:
        rows = bound_rows(opened, loaded.card.inputs, "invalid")
    classes, statuses = loaded.classify_rows(rows)
    by_label = {}
    if probabilities:
        by_label = dict(zip(loaded.labels, loaded.probabilities(rows).T, strict=True))
    return Predictions(
        labels=np.array([*loaded.labels, None], dtype=object)[classes].tolist(),  # no class is -1
        statuses=np.array(STATUSES, dtype=object)[statuses].tolist(),
        times=opened.times if opened.rearranged else None,
        probabilities=by_label,
        notices=reader.notices,
    )
