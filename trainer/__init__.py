"""The laptop's side of Firedamp: tables, solvers, searches, evaluation, export and replay."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trainer.estimator import SwarmLSSVM
    from trainer.pipeline.export import export_model
    from trainer.pipeline.forecast import export_forecast
    from trainer.pipeline.pick import pick_rows
    from trainer.pipeline.update import update_model

__all__ = ["SwarmLSSVM", "export_forecast", "export_model", "pick_rows", "update_model"]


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
    if name == "pick_rows":
        from trainer.pipeline.pick import pick_rows

        return pick_rows
    if name == "update_model":
        from trainer.pipeline.update import update_model

        return update_model
    raise AttributeError(f"module 'trainer' has no attribute '{name}'")
