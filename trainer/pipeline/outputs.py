"""Refusing an -o that would replace one kind of Firedamp's output with another."""

from contextlib import suppress
from pathlib import Path

from edge import load_model
from edge.errors import DamagedModel, UserError

MODEL_REPORT_MARKS = (
    b'<meta name="firedamp-page" content="model">',
    # Reports from before that tag have only these. They stay as they are, whatever today's titles say.
    b"<title>Model report: ",
    b"<title>Forecast report: ",
)


def refuse_other_kind_of_model(prefix: str, *, forecast: bool) -> None:
    for path in _models(prefix):
        with suppress(DamagedModel):  # which is no loss
            if bool(load_model(path).card.forecast) != forecast:
                old, new = ("classifier", "forecast") if forecast else ("forecast", "classifier")
                raise UserError(f"{path} is a {old}, and this {new} would replace it; give another -o")


def refuse_models_report(prefix: str | None) -> None:
    if prefix and (models := _models(prefix)) and (page := Path(prefix + ".html")).is_file():
        with page.open("rb") as file:
            head = file.read(1000)
        if any(mark in head for mark in MODEL_REPORT_MARKS):
            raise UserError(f"{page} is the report of the model {models[0]}; give another -o")


def _models(prefix: str) -> list[Path]:
    return [path for suffix in (".lssvm", ".onnx") if (path := Path(prefix + suffix)).is_file()]
