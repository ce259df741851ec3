"""A model in words, for `edge-train inspect` and the console."""

import json
from collections.abc import Sequence

from edge.durations import duration_text
from edge.model.base import Model
from edge.model.builds import best_build
from edge.model.card import Input
from edge.model.compiled import CompiledModel
from edge.model.numpy_model import NumpyModel
from edge.model.proof import proof_text
from edge.model.trigger import trigger_text
from edge.model.trust import distrust_text
from edge.text import Table, columns


def summarise(model: Model) -> list[str | Table]:
    """Return the lines that describe a model: its facts, and then a table of its inputs."""
    inputs = [["channel", "unit", "trained on", "outside beyond", "danger"]]
    inputs += map(_input_row, model.card.inputs, model.envelope.floor, model.envelope.ceiling)
    return [*fact_lines(model), "", inputs]


def fact_lines(model: Model) -> list[str]:
    """Return a line for each fact about a model. The verdict on it comes first."""
    return columns([[f"{key}:", value] for key, value in _facts(model).items()])


def short_checksum(model: Model) -> str:
    """Return the start of a model's checksum, which names it to people and in a config."""
    return model.checksum[:16]


def accepting_line(model: Model, accepted: Sequence[str] = ()) -> str:
    """Return the line of a config that accepts a poor model, beside those that it already accepts."""
    return f"accept_poor = {json.dumps([*accepted, short_checksum(model)], ensure_ascii=False)}"


def kind_of(model: Model) -> str:
    """Return "model" or "forecast", which is also its table in a config."""
    return "forecast" if model.card.forecast else "model"


def is_on_numpy(model: Model) -> bool:
    """Say whether a model runs on the numpy code, which is the slowest."""
    return type(model) is NumpyModel


def inference_text(model: Model) -> str:
    """Say which code runs a model, with the cure if that is numpy."""
    if not is_on_numpy(model):
        return f"compiled, for {model.build.name}" if isinstance(model, CompiledModel) else "onnxruntime"
    if best_build():
        return (
            "numpy, as the compiled routine fails the model's test vectors. For more speed, export it again"
        )
    cure = "install a bundle, or reinstall with gcc and python3-dev, and restart the daemon"
    return f"numpy, as no compiled routine fits this install. For more speed, {cure}"


def _verdict_facts(model: Model) -> dict[str, str]:
    if model.card.distrust is None:
        # An old file holds no verdict however poor it is, so this must not read as praise.
        return {"verdict": "the file holds no warning against it"}
    return {
        "verdict": distrust_text(model.card.distrust),
        "on a gateway": f"it runs only if [{kind_of(model)}] accepts it, with {accepting_line(model)}",
    }


def _facts(model: Model) -> dict[str, str]:
    card = model.card
    facts = _verdict_facts(model)
    if card.forecast:
        target, unit = card.forecast.channels[0]
        facts["forecasts"] = f"the highest {target} within {duration_text(card.forecast.horizon_s)}"
        facts["trigger"] = (
            trigger_text(card.trigger, unit) if card.trigger else "none, so it warns only past a limit"
        )
    elif card.ordered:
        facts["labels"] = " < ".join(card.labels)
        facts["proof"] = proof_text(card)
    else:
        facts["labels"] = ", ".join(card.labels) + " (no order)"
    if not card.forecast:
        facts["probabilities"] = "estimated from held-out scores" if card.confidence else "none"
    facts |= card.origin
    for channel in card.inputs:
        if channel.derivation:
            facts[f"derived {channel.name}"] = channel.derivation
    if isinstance(model, NumpyModel):
        facts["support vectors"] = str(len(model.machine.vectors))
    for channel in card.inputs:
        if channel.at_least:
            facts[f"level floors of {channel.name}"] = _level_floors_text(channel, card.labels)
    facts["checksum"] = short_checksum(model)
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
    if channel.ignored:
        return [channel.name, channel.unit or "-", trained_on, "ignored", "-"]
    margins = f"{floor:.4g} to {ceiling:.4g}"
    return [channel.name, channel.unit or "-", trained_on, margins, channel.danger or "-"]
