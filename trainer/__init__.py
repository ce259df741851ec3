"""The laptop's side of Firedamp: tables, solvers, searches, evaluation, export and replay."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trainer.estimator import SwarmLSSVM
    from trainer.pipeline.export import export_model
    from trainer.pipeline.forecast import export_forecast

__all__ = ["SwarmLSSVM", "export_forecast", "export_model"]


def __getattr__(name: str) -> Any:
    # On first use, so that `edge-train --help` is quick and works without the train extra.
    if name == "SwarmLSSVM":
        from trainer.estimator import SwarmLSSVM

        return SwarmLSSVM
    if name == "export_model":
        from trainer.pipeline.export import export_model

        return export_model
    if name == "export_forecast":
        from trainer.pipeline.forecast import export_forecast

        return export_forecast
    raise AttributeError(f"module 'trainer' has no attribute '{name}'")
