"""edge-train export."""

import textwrap
from pathlib import Path
from typing import Any

from edge.model.proof import proof_text
from trainer.commands.imports import keep_pandas_unloaded
from trainer.commands.printing import WIDTH, fact_lines, print_lines, print_notice, written_lines
from trainer.evaluation.study import Study
from trainer.pipeline.export import ExportedModel, export_model
from trainer.report.opening import hazard_facts, how_to_accept


def export(table: tuple[Path, ...], *, quiet: bool, **options: Any) -> None:
    """Export a model, and print its verdict, its hazard, its cautions, its scores and its files."""
    keep_pandas_unloaded()
    result = export_model(table, progress=not quiet, on_notice=print_notice, **options)
    if not quiet:
        print_lines(_summary(result))
    elif result.distrust:
        for line in _verdict(result):
            print_notice(line)


def _summary(result: ExportedModel) -> list[str]:
    hazard = _hazard(result.study)
    statistics = {key: value for key, value in _statistics(result.study).items() if key not in hazard}
    facts = fact_lines(hazard | statistics)
    lines = [*_verdict(result), *facts[: len(hazard)]]
    if result.model.card.monotone:
        lines += textwrap.wrap(proof_text(result.model.card), WIDTH)
    for caution in result.cautions:
        lines += textwrap.wrap(caution, WIDTH, initial_indent="- ", subsequent_indent="  ")
    return [*lines, "", *facts[len(hazard) :], *written_lines(result.paths)]


def _verdict(result: ExportedModel) -> list[str]:
    """Return the verdict's lines. They are not wrapped, so that they can be searched for and copied."""
    return [result.verdict, how_to_accept(result.model)] if result.distrust else [result.verdict]


def _hazard(study: Study) -> dict[str, str]:
    danger = study.evaluation.danger
    if not danger:
        return {}
    facts = hazard_facts(danger)
    if len(study.data.labels) > 2:  # with two, it is the missed danger again
        facts["graded too low"] = f"{danger.too_low.text} above the lowest level"
    return facts


def _statistics(study: Study) -> dict[str, str]:
    scores = study.evaluation.scores
    card = study.model.card
    facts = {key: value for key, value in card.origin.items() if key != "firedamp"}
    facts["commonest class"] = f"{scores.commonest_share:.1%} by always guessing it"
    facts["balanced accuracy"] = f"{scores.balanced_accuracy:.1%}"
    f_measure = scores.mean(scores.f_measure)
    youden = scores.mean(scores.youden)
    facts["also"] = f"MCC {scores.mcc:.2f}, F-measure {f_measure:.2f}, Youden's index {youden:.2f}"
    if scores.unanswered:
        facts["given no class"] = f"{scores.unanswered} of {len(scores.truth)} rows, counted as wrong"
    vectors = len(study.model.machine.vectors)
    if vectors != len(study.data.rows):
        facts["support vectors"] = f"{vectors:,}"
    if dropped := [channel.name for channel in study.data.inputs if channel.name not in study.model.channels]:
        facts["channels dropped"] = ", ".join(dropped)
    if floored := [channel.name for channel in card.inputs if channel.at_least]:
        facts["level floors"] = f"the level fell as {', '.join(floored)} worsened, and now cannot"
    return facts
