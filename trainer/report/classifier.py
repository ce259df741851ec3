"""The report on a classifier."""

import numpy as np

from edge.model.base import Model
from edge.model.proof import proof_text
from edge.timing import median_call_s
from trainer.dataset import Dataset
from trainer.evaluation.danger import danger_of
from trainer.evaluation.study import Study
from trainer.report import fitness, statutes
from trainer.report.cautions import cautions
from trainer.report.chart import Chart, Line, line_chart
from trainer.report.mistakes import hardest_classes, wrong_rows
from trainer.report.opening import how_to_accept, levels_text, opening
from trainer.report.page import render
from trainer.report.sweeps import hazard_sweeps


def render_report(study: Study) -> str:
    """Return the page that export writes for a classifier."""
    rules = statutes.rules_for(study.data.inputs, study.limits)
    contradictions = statutes.contradictions(study.data, rules)
    sweeps = hazard_sweeps(study, rules)
    return render(
        "report.html",
        study=study,
        card=study.model.card,
        scores=study.evaluation.scores,
        opening=opening(study),
        how_to_accept=how_to_accept(study.model),
        proof=proof_text(study.model.card),
        contrary_names=[study.data.inputs[side.column].name for side in study.contrary_sides],
        danger_of=danger_of,
        levels_text=levels_text,
        cautions=cautions(study, rules, contradictions, sweeps),
        hardest_classes=hardest_classes(study.evaluation.scores),
        wrong_rows=wrong_rows(study.evaluation, study.model.card),
        fitness_chart=fitness.fitness_chart(study),
        landscape_chart=fitness.landscape_chart(study),
        sweeps=sweeps,
        rules=rules,
        contradictions=contradictions,
        latency_s=_latency_s(study.model, study.data),
        size_chart=_size_chart(study),
        sizes=[(sized, _latency_s(sized.model, study.data)) for sized in study.sizes],
        command=study.command,
    )


def where_not_to_trust(study: Study) -> list[str]:
    """Return the report's cautions, for the terminal."""
    rules = statutes.rules_for(study.data.inputs, study.limits)
    return cautions(study, rules, statutes.contradictions(study.data, rules), hazard_sweeps(study, rules))


def _size_chart(study: Study) -> Chart | None:
    if not study.sizes:
        return None
    vectors = np.array([len(sized.model.machine.vectors) for sized in study.sizes], dtype=float)
    percents = np.array([100 * sized.accuracy for sized in study.sizes])
    return line_chart(
        "Accuracy against size", "Support vectors", "Accuracy, %", [Line("", vectors, percents)]
    )


def _latency_s(model: Model, data: Dataset) -> float:
    """Return the median time to classify one row, on this machine."""
    [row] = data.subset(np.array([0])).rows_for(model.card)
    return median_call_s(model.classify, row)
