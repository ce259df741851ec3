"""Writing a model's files and reports, and refusing to replace one kind of output with another."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from edge import load_model
from edge.errors import DamagedModel, UserError
from edge.files import write_atomically

MODEL_SUFFIXES = (".lssvm", ".onnx")
OTHER_PAGE_TAG = b'<meta name="firedamp-page" content="other">'  # on a comparison or a replay


@dataclass(frozen=True)
class ModelFiles:
    """The paths of a model in both formats, and of its report."""

    lssvm_path: Path
    onnx_path: Path
    report_path: Path

    @property
    def paths(self) -> tuple[Path, Path, Path]:
        return self.lssvm_path, self.onnx_path, self.report_path


def make_folder(prefix: str) -> None:
    """Make the folder that the output goes in."""
    Path(prefix).parent.mkdir(parents=True, exist_ok=True)


def write_model(prefix: str, encoded: Mapping[str, bytes], report: str) -> tuple[Path, Path, Path]:
    """Write both formats and the report, or none of them. Return the paths, in the order of `ModelFiles`."""
    files = {Path(prefix + suffix): encoded[suffix] for suffix in MODEL_SUFFIXES}
    files[Path(prefix + ".html")] = report.encode()
    write_atomically(files)
    lssvm_path, onnx_path, report_path = files
    return lssvm_path, onnx_path, report_path


def write_page(prefix: str, page: str) -> Path:
    """Write a report that has no model, and return its path."""
    path = Path(prefix + ".html")
    make_folder(prefix)
    write_atomically({path: page.encode()})
    return path


def call_text(function: str, *arguments: object, **keywords: object) -> str:
    """Write a call in Python, for the part of a report that says how to rebuild it."""
    parts = [_literal(argument) for argument in arguments]
    parts += [f"{name}={_literal(value)}" for name, value in keywords.items()]
    return f"{function}({', '.join(parts)})"


def _literal(value: object) -> str:
    if isinstance(value, tuple) and value and isinstance(value[0], Path):
        paths = list(map(os.fspath, value))
        return repr(paths[0] if len(paths) == 1 else paths)
    return repr(os.fspath(value) if isinstance(value, Path) else value)


def refuse_other_kind_of_model(prefix: str, *, forecast: bool) -> None:
    """Raise a UserError if a forecast would replace a classifier, or a classifier a forecast."""
    for path in _existing_models(prefix):
        try:
            is_forecast = bool(load_model(path).card.forecast)
        except DamagedModel:
            continue  # to replace it is no loss
        if is_forecast != forecast:
            raise UserError(
                f"{path} is a {_kind(is_forecast)}, and this {_kind(forecast)} would replace it; give another -o"
            )


def refuse_models_report(prefix: str | None) -> None:
    """Raise a UserError if a page at this prefix would replace the report of a model."""
    if not prefix:
        return
    models = _existing_models(prefix)
    page = Path(prefix + ".html")
    if models and page.is_file():
        with page.open("rb") as file:
            head = file.read(1000)
        if OTHER_PAGE_TAG not in head:
            raise UserError(
                f"{page} is the report of the model {models[0]}, or a page of your own; give another -o"
            )


def _kind(forecast: bool) -> str:
    return "forecast" if forecast else "classifier"


def _existing_models(prefix: str) -> list[Path]:
    paths = [Path(prefix + suffix) for suffix in MODEL_SUFFIXES]
    return [path for path in paths if path.is_file()]
