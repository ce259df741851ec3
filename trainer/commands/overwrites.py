"""Where the replay command finds its check of -o."""

from trainer.pipeline.outputs import refuse_models_report

__all__ = ["refuse_models_report"]
