"""Binding a forecast's channels."""

from edge.config.gateway import Config
from edge.config.model import bind_inputs
from edge.errors import UserError, at
from edge.model.card import Input
from edge.model.loading import load_model
from edge.monitor.forecaster import Forecaster
from edge.monitor.grader import Grader


def load_forecaster(config: Config, grader: Grader | None) -> Forecaster | None:
    keys = config.settings.forecast
    if keys is None:
        return None
    model = load_model(config.path.parent / keys.path)
    with at(config.path):
        if model.card.forecast is None:
            raise UserError(
                f"forecast.path: {keys.path} is a classifier; make a forecast with edge-train forecast"
            )
        if keys.grade and config.settings.model is None:
            raise UserError("forecast.grade needs a [model]; add one, or remove it")
        wanted = [Input(name, unit, 0, 0) for name, unit in model.card.forecast.channels]
        feeds = bind_inputs("forecast", wanted, keys.inputs, config)
        if len(feeds[0].sources) != 1:
            raise UserError(f"forecast.inputs.{wanted[0].name} is what is forecast; bind it to one channel")
    [target] = feeds[0].sources
    return Forecaster(model, feeds, config.channels[target], grader if keys.grade else None)
