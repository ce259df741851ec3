"""Refusing a poor model or forecast, unless the config accepts it.

A model is poor if its card says not to rely on it. The config names it by its checksum, since a path would accept
whatever is put there later.
"""

from edge.config.gateway import Config
from edge.errors import UserError
from edge.model.base import Model
from edge.model.summary import accepting_line, kind_of, short_checksum
from edge.model.trust import distrust_text


class PoorModel(UserError):
    """A poor model or forecast that the config does not accept."""


def is_refused(model: Model, config: Config) -> bool:
    """Say whether a gateway with this config refuses the model for being poor."""
    return model.card.distrust is not None and short_checksum(model) not in _accepted(model, config)


def refuse_poor(model: Model, config: Config) -> None:
    """Raise PoorModel if the model is poor and the config does not accept it."""
    if is_refused(model, config):
        raise PoorModel(poor_text(model, config))


def poor_text(model: Model, config: Config) -> str:
    """Return the verdict on a poor model, and what the config does about it. For any other, return nothing."""
    if model.card.distrust is None:
        return ""
    verdict = distrust_text(model.card.distrust)
    section = kind_of(model)
    if not is_refused(model, config):
        return f"{verdict} It runs only because `accept_poor` under [{section}] names it."
    return (
        f"{verdict} Train a better one, or take [{section}] out of the config. To run it on a gateway anyway, "
        f"set this under [{section}]: {accepting_line(model, _accepted(model, config))}"
    )


def _accepted(model: Model, config: Config) -> list[str]:
    settings = config.settings.forecast if model.card.forecast else config.settings.model
    return settings.accept_poor if settings else []
