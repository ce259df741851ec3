"""The laptop's side of Firedamp: tables, solvers, searches, evaluation, export and replay."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trainer.estimator import SwarmLSSVM

__all__ = ["SwarmLSSVM"]


def __getattr__(name: str) -> Any:
    # On first use, so that `edge-train --help` is quick and works without the train extra.
    if name == "SwarmLSSVM":
        from trainer.estimator import SwarmLSSVM

        return SwarmLSSVM
    raise AttributeError(name)
