"""What a model costs to run."""

import numpy as np

from edge.model.base import Model
from edge.timing import median_call_s
from trainer.dataset import Dataset
from trainer.evaluation.study import Study
from trainer.report.chart import Chart, Line, line_chart


def size_chart(study: Study) -> Chart | None:
    if not study.sizes:
        return None
    vectors, percents = np.array([(len(s.model.machine.vectors), 100 * s.accuracy) for s in study.sizes]).T
    return line_chart(
        "Accuracy against size", "Support vectors", "Accuracy, %", [Line("", vectors, percents)]
    )


def latency_s(model: Model, data: Dataset) -> float:
    """The median time to classify one row, on this machine."""
    [row] = data.subset(np.array([0])).rows_for(model.card)
    return median_call_s(model.classify, row)
