"""A model in words, for `edge-train inspect` and the console."""

from edge.durations import duration_text
from edge.model.base import Model
from edge.model.numpy_model import NumpyModel
from edge.text import columns


def summarise(model: Model) -> list[str]:
    card, envelope = model.card, model.envelope
    facts = {"labels": " < ".join(card.labels) if card.ordered else ", ".join(card.labels) + " (no order)"}
    if card.forecast:
        facts = {
            "forecasts": f"the highest {card.forecast.channels[0][0]} within {duration_text(card.forecast.horizon_s)}"
        }
    facts |= card.origin | {f"derived {i.name}": i.derivation for i in card.inputs if i.derivation}
    if isinstance(model, NumpyModel):
        facts["support vectors"] = str(len(model.machine.vectors))
    for channel in card.inputs:
        side = "<=" if channel.danger == "low" else ">="
        if floors := [
            f"at least {card.labels[level]} where {side} {value:.4g}" for value, level in channel.at_least
        ]:
            facts[f"mended {channel.name}"] = "; ".join(floors)
    facts["checksum"] = model.checksum[:16]
    inputs = [["channel", "unit", "trained on", "outside beyond", "danger"]]
    for channel, floor, ceiling in zip(card.inputs, envelope.floor, envelope.ceiling, strict=True):
        if channel.categories:
            inputs.append([channel.name, "category", ", ".join(channel.categories), "any other", "-"])
        else:
            ranges = f"{channel.low:.6g} to {channel.high:.6g}", f"{floor:.4g} to {ceiling:.4g}"
            inputs.append([channel.name, channel.unit or "-", *ranges, channel.danger or "-"])
    return [*columns([[key + ":", value] for key, value in facts.items()]), "", *columns(inputs)]
