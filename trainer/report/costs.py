"""What a model costs to run."""

import statistics
import time

import numpy as np

from edge.model.base import Model
from trainer.dataset import Dataset
from trainer.evaluation.study import Study
from trainer.report.chart import Chart, Line, line_chart

MOST_CALLS, PATIENCE_S = 500, 0.05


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
    model.classify(row)  # the first call finds cold caches
    times: list[float] = []
    while len(times) < MOST_CALLS and sum(times) < PATIENCE_S:
        began = time.perf_counter()
        model.classify(row)
        times.append(time.perf_counter() - began)
    return statistics.median(times)
