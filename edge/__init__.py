"""The gateway's side of Firedamp: models, channels, the monitor, the daemon and the console."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from edge.model.loading import load_model

__all__ = ["load_model"]
__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    # On first use, so that the console never loads numpy and the daemon can limit its threads first.
    if name == "load_model":
        from edge.model.loading import load_model

        return load_model
    raise AttributeError(name)
