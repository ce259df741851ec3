"""All that one export found out, for its summary and its report."""

from dataclasses import dataclass

from edge.model.numpy_model import NumpyModel
from trainer.dataset import Dataset
from trainer.evaluation.held_out import Evaluation
from trainer.evaluation.rival import Rival
from trainer.evaluation.sides import ContrarySide
from trainer.evaluation.sizes import SizedModel
from trainer.fitting.training import Fitted
from trainer.fitting.tuning import Landscape
from trainer.recipe import Recipe


@dataclass(frozen=True)
class Study:
    """The rows, the method, the model and its scores."""

    table_name: str
    label_name: str
    data: Dataset  # the training rows, with every input that was offered to the model
    notices: list[str]  # what the reader skipped, assumed or doubted
    recipe: Recipe
    fitted: Fitted
    model: NumpyModel  # as loaded from the .lssvm bytes
    evaluation: Evaluation
    rival: Rival | None  # the plain RBF, for a monotone model
    contrary_sides: list[ContrarySide]
    limits: str | None  # the one country whose limits are shown, or None for all
    landscape: Landscape | None  # None where nothing was searched by held-out loss
    sizes: list[SizedModel]  # for a reduced or capped model; otherwise empty
    file_sizes: dict[str, int]  # by file name
    command: str  # that rebuilds it
