"""A model in words, for `edge-train inspect` and the console."""

from edge.durations import duration_text
from edge.model.base import Model
from edge.model.card import Input
from edge.model.lssvm_file import NumpyModel
from edge.text import columns


def summarise(model: Model) -> list[str]:
    """Return the lines that describe a model: its facts, and then a table of its inputs."""
    facts = [[f"{key}:", value] for key, value in _facts(model).items()]
    inputs = [["channel", "unit", "trained on", "outside beyond", "danger"]]
    inputs += map(_input_row, model.card.inputs, model.envelope.floor, model.envelope.ceiling)
    return [*columns(facts), "", *columns(inputs)]


def _facts(model: Model) -> dict[str, str]:
    card = model.card
    facts = {}
    if card.forecast:
        target, _ = card.forecast.channels[0]
        facts["forecasts"] = f"the highest {target} within {duration_text(card.forecast.horizon_s)}"
    elif card.ordered:
        facts["labels"] = " < ".join(card.labels)
    else:
        facts["labels"] = ", ".join(card.labels) + " (no order)"
    facts |= card.origin
    for channel in card.inputs:
        if channel.derivation:
            facts[f"derived {channel.name}"] = channel.derivation
    if isinstance(model, NumpyModel):
        facts["support vectors"] = str(len(model.machine.vectors))
    for channel in card.inputs:
        if channel.at_least:
            facts[f"level floors of {channel.name}"] = _level_floors_text(channel, card.labels)
    facts["checksum"] = model.checksum[:16]
    return facts


def _level_floors_text(channel: Input, labels: tuple[str, ...]) -> str:
    side = "<=" if channel.danger == "low" else ">="
    return "; ".join(
        f"at least {labels[level]} where {side} {value:.4g}" for value, level in channel.at_least
    )


def _input_row(channel: Input, floor: float, ceiling: float) -> list[str]:
    if channel.categories:
        return [channel.name, "category", ", ".join(channel.categories), "any other", "-"]
    trained_on = f"{channel.low:.6g} to {channel.high:.6g}"
    margins = f"{floor:.4g} to {ceiling:.4g}"
    return [channel.name, channel.unit or "-", trained_on, margins, channel.danger or "-"]
