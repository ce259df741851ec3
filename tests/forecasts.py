"""Forecast files with a trigger that a test chooses."""

from pathlib import Path

import numpy as np
from msgspec import structs

from edge.model.card import Card, Horizon, Input
from edge.model.machine import Kernel, Machine
from edge.model.numpy_model import NumpyModel
from edge.model.rules import Rule
from edge.model.trends import trend_names
from trainer.encoding import encode_forecast_checked


def steady_rise(rise, unit="%vol"):
    """Return a forecast that is always so much above the methane. It takes a sample every 30 s, and needs two."""
    horizon = Horizon((("ch4", unit),), 180, 30, (2,))
    inputs = tuple(Input(name, unit, 0, 1) for name, unit in trend_names(horizon))
    machine = Machine(
        Kernel("rbf", 1.0), Rule("change"), np.zeros((1, 2)), np.zeros((1, 1)), np.array([rise])
    )
    return NumpyModel(Card(inputs, (), False, forecast=horizon), machine)


def write_forecast(model, prefix, trigger):
    """Write a forecast in both formats, with this trigger or none, and with no verdict against it."""
    card = structs.replace(model.card, trigger=trigger, distrust=None)
    rows = np.array([[each.low, each.high] for each in card.inputs], float).T
    for suffix, data in encode_forecast_checked(NumpyModel(card, model.machine), rows).items():
        Path(f"{prefix}{suffix}").write_bytes(data)
