"""edge-train export."""

import textwrap
from pathlib import Path
from typing import Any

from edge.text import columns
from trainer.commands.printing import WIDTH, print_lines, print_notice, written_lines
from trainer.evaluation.study import Study
from trainer.pipeline.export import export_model


def export(table: tuple[Path, ...], *, quiet: bool, **options: Any) -> None:
    """Export a model, and print its scores, its cautions and its files."""
    result = export_model(table, progress=not quiet, on_notice=print_notice, **options)
    if quiet:
        return
    lines = _summary(result.study)
    for caution in result.cautions:
        lines += textwrap.wrap(caution, WIDTH, initial_indent="- ", subsequent_indent="  ")
    print_lines([*lines, *written_lines(result.paths)])


def _summary(study: Study) -> list[str]:
    scores = study.evaluation.scores
    card = study.model.card
    facts = {key: value for key, value in card.origin.items() if key != "firedamp"}
    facts["commonest class"] = f"{scores.commonest_share:.1%} by always guessing it"
    facts["balanced accuracy"] = f"{scores.balanced_accuracy:.1%}"
    f_measure = scores.mean(scores.f_measure)
    youden = scores.mean(scores.youden)
    facts["also"] = f"MCC {scores.mcc:.2f}, F-measure {f_measure:.2f}, Youden's index {youden:.2f}"
    if card.ordered:
        facts["graded too low"] = f"{scores.too_low.sum()} of {len(scores.truth)} rows"
    if unanswered := scores.confusion[:, -1].sum():
        facts["given no class"] = f"{unanswered} of {len(scores.truth)} rows, counted as wrong"
    vectors = len(study.model.machine.vectors)
    if vectors != len(study.data.rows):
        facts["support vectors"] = f"{vectors:,}"
    if dropped := [channel.name for channel in study.data.inputs if channel.name not in study.model.channels]:
        facts["channels dropped"] = ", ".join(dropped)
    if floored := [channel.name for channel in card.inputs if channel.at_least]:
        facts["level floors"] = f"the level fell as {', '.join(floored)} worsened, and now cannot"
    return columns([[key + ":", value] for key, value in facts.items()])
