"""Corrects a model with a few labelled rows, and writes its files. This is all that `edge-train update` does."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Unpack

import numpy as np
from msgspec import structs

from edge import __version__, load_model
from edge.errors import UserError, at
from edge.files import write_atomically
from edge.model import lssvm_file
from edge.model.numpy_model import NumpyModel
from edge.model.summary import short_checksum
from edge.model.trust import Distrust
from trainer.dataset import Dataset
from trainer.encoding import encode_checked
from trainer.evaluation.danger import danger_of
from trainer.fitting.confidence import with_slope_refitted
from trainer.fitting.threads import one_thread
from trainer.option_checks import existing_file, existing_paths, prefix, text
from trainer.options import FilePath, FilePaths, ReadingOptions, check_one, checked, reading_from
from trainer.pipeline import outputs
from trainer.pipeline.reader import TableReader
from trainer.relabelling import evaluation
from trainer.relabelling.evaluation import Trial
from trainer.relabelling.labels import labelled_rows, rows_to_learn
from trainer.relabelling.updater import Updater
from trainer.report.opening import hazard_facts
from trainer.tables.files.paths import describe_paths
from trainer.tables.notices import OnNotice
from trainer.tables.options import Purpose
from trainer.words import counted, listed, with_interval

KEPT_ORIGIN = ("table", "pooled", "method")  # the rest describes the old model alone


@dataclass(frozen=True)
class UpdatedModel:
    """What `update_model` wrote and found."""

    lssvm_path: Path
    onnx_path: Path
    model: NumpyModel = field(repr=False)  # as loaded from the .lssvm bytes
    parent: NumpyModel = field(repr=False)
    trial: Trial = field(repr=False)  # before and after, on rows that the update did not fit
    notices: list[str]

    @property
    def distrust(self) -> Distrust | None:
        """Why not to rely on the new model, as both files store it, or None."""
        return self.model.card.distrust


def update_model(
    model: FilePath,
    table: FilePaths,
    *,
    label: str,
    output: FilePath,
    test: FilePaths | None = None,
    on_notice: OnNotice | None = None,
    **options: Unpack[ReadingOptions],
) -> UpdatedModel:
    """Correct a model with a few labelled rows, and write OUTPUT.lssvm and OUTPUT.onnx.

    The other keywords are the options of `edge-train update`. Rows that would damage the model raise a ValueError
    that names the cure, and no file is changed.
    """
    model_path = check_one("model", existing_file, model)
    paths = check_one("table", existing_paths, table)
    label = check_one("label", text, label)
    output = check_one("output", prefix, output)
    test_paths = check_one("test", existing_paths, test) if test else ()
    reading = reading_from(checked(ReadingOptions, options))
    parent = _parent(model_path)
    lssvm_path, onnx_path = _output_paths(output, model_path)
    purpose = Purpose(names=(label, *parent.channels), labels=parent.labels)

    with TableReader(reading, on_notice) as reader, one_thread():
        with reader.open(paths, purpose) as opened:
            data = rows_to_learn(opened, parent, label)
        test_data = _test_rows(reader, test_paths, purpose, parent, data) if test_paths else None
        with at(describe_paths(paths)):
            updated, trial = _updated(parent, data, test_data, test_paths)
            origin = {
                "updated from": f"{model_path.name}, checksum {short_checksum(parent)}",
                "updated with": f"{describe_paths(paths, short=True)}, {len(data.rows)} rows",
            }
            encoded = encode_checked(updated, data.rows, origin | _origin(parent, trial))
        if absent := [f"'{each}'" for index, each in enumerate(data.labels) if index not in data.classes]:
            reader.notify(
                f"there is no labelled row of {listed(absent)}, so such air is neither corrected nor scored, and "
                "may now be graded less well; add some if you can"
            )
        if Path(output + ".html").exists():
            reader.notify(f"{output}.html is not a report of this model, since an update writes none")
        outputs.make_folder(output)
        write_atomically({lssvm_path: encoded[".lssvm"], onnx_path: encoded[".onnx"]})
    written = lssvm_file.decode(encoded[".lssvm"])
    return UpdatedModel(lssvm_path, onnx_path, written, parent, trial, reader.notices)


def _parent(path: Path) -> NumpyModel:
    model = load_model(path)
    if model.card.forecast:
        raise UserError(f"{path} is a forecast, which has no labels; run edge-train forecast on a newer log")
    if not isinstance(model, NumpyModel):
        raise UserError(
            f"{path} is a graph, which cannot be corrected; give {path.with_suffix('.lssvm')}, "
            "which was written beside it"
        )
    return model


def _output_paths(output: str, model: Path) -> list[Path]:
    """Return the files to write. Raises UserError if one is the old model, which is the only way back."""
    paths = [Path(output + suffix) for suffix in outputs.MODEL_SUFFIXES]
    if any(path.exists() and path.samefile(model) for path in paths):
        raise UserError(f"-o {output} would replace {model}, and that could not be undone; give another -o")
    outputs.refuse_other_kind_of_model(output, forecast=False)
    return paths


def _test_rows(
    reader: TableReader, paths: Sequence[Path], purpose: Purpose, parent: NumpyModel, data: Dataset
) -> Dataset:
    with reader.open(paths, purpose, extra=True) as table:
        test = labelled_rows(table, parent.card, purpose.names[0])
        is_learned = data.has_rows(test.rows)
        if is_learned.all():
            raise UserError("the update learns from all of its rows; give other rows, or leave out --test")
        if is_learned.any():
            table.notify(f"the update learns from {counted(int(is_learned.sum()), 'row')} of it: not scored")
        return test.subset(np.flatnonzero(~is_learned))


def _updated(
    parent: NumpyModel, data: Dataset, test: Dataset | None, test_paths: Sequence[Path]
) -> tuple[NumpyModel, Trial]:
    """Return the corrected model, with its own probabilities and verdict, and the trial that those rest on."""
    updater = Updater(parent, data)
    folds = evaluation.trial_by_folds(updater, data)
    evaluation.refuse_shuffled_labels(parent, data, folds)
    model = updater.update(data)
    evaluation.refuse_lost_classes(updater, model, data)
    if data.ordered:
        evaluation.refuse_unproven_safety(parent, model, data)
    trial, scores = folds
    if test:
        trial = evaluation.trial_by_table(parent, model, test, describe_paths(test_paths, short=True))
        scores = model.scores(test.rows)
    evaluation.refuse_worse(trial)
    confidence = parent.card.confidence
    if confidence:
        confidence = with_slope_refitted(confidence, scores, model.machine.rule, trial.after.truth)
    distrust = evaluation.distrust_after(parent.card.distrust, trial)
    card = structs.replace(model.card, confidence=confidence, distrust=distrust)
    return NumpyModel(card, model.machine), trial


def _origin(parent: NumpyModel, trial: Trial) -> dict[str, str]:
    after = trial.after
    facts = hazard_facts(danger_of(after, parent.labels)) if parent.card.ordered else {}
    facts["held-out accuracy"] = with_interval(after.accuracy, after.interval)
    facts["scored by"] = (
        f"{trial.method}: {after.right} of {len(after.truth)} right, and {trial.before.right} before the update"
    )
    kept = {key: value for key, value in parent.card.origin.items() if key in KEPT_ORIGIN}
    return facts | kept | {"firedamp": __version__}
