"""edge-train update."""

import textwrap
from pathlib import Path
from typing import Any

from edge.model.proof import proof_text
from edge.model.trust import distrust_text
from trainer.commands.imports import keep_pandas_unloaded
from trainer.commands.printing import WIDTH, fact_lines, print_lines, print_notice, written_lines
from trainer.evaluation.danger import Rate, danger_of, low_levels
from trainer.evaluation.scores import Scores
from trainer.pipeline.update import UpdatedModel, update_model
from trainer.relabelling.evaluation import Trial
from trainer.relabelling.evidence import later_danger
from trainer.report.opening import how_to_accept
from trainer.words import counted, listed, percent, reading


def update(model: Path, table: tuple[Path, ...], *, quiet: bool, **options: Any) -> None:
    """Correct a model, and print whether that helped, its scores before and after, and its files."""
    keep_pandas_unloaded()
    result = update_model(model, table, on_notice=print_notice, **options)
    if quiet:
        for line in _warnings(result):
            print_notice(line)
        return
    lines = [_change_text(result.trial), *_warnings(result)]
    if result.model.card.monotone:
        lines += textwrap.wrap(proof_text(result.model.card), WIDTH)
    facts = fact_lines(_facts(result))
    print_lines([*lines, "", *facts, *written_lines([result.lssvm_path, result.onnx_path])])


def _change_text(trial: Trial) -> str:
    counts = f"It corrected {counted(trial.fixed, 'held-out row')}, and made {trial.broken:,} wrong."
    if trial.change == "better":
        return f"The update made the model better. {counts}"
    return f"These rows cannot tell whether the update helps. {counts} Label more rows, or give --test."


def _warnings(result: UpdatedModel) -> list[str]:
    trial = result.trial
    lines = []
    if trial.broken > trial.fixed + 1:  # one row is too often luck
        lines.append(
            "The new model did worse than the old one here. Keep the old one until more rows decide."
        )
    if result.model.card.ordered:
        before, after = (danger_of(each, result.model.labels).missed for each in (trial.before, trial.after))
        if after.count > before.count:
            lines.append("The new model missed more danger than the old one. Run it in shadow first.")
    if result.distrust:
        lines += [distrust_text(result.distrust), how_to_accept(result.model)]
    return lines


def _facts(result: UpdatedModel) -> dict[str, str]:
    trial, card, old = result.trial, result.model.card, result.parent
    facts = {"scored by": trial.method, "before": _right(trial.before), "after": _right(trial.after)}
    if card.ordered:
        before, after = (danger_of(each, card.labels) for each in (trial.before, trial.after))
        facts["missed danger"] = _rate_text(before.missed, after.missed)
        facts["false alarms"] = _rate_text(before.false_alarms, after.false_alarms)
        facts |= _later_levels(result)
    pairs = zip(card.inputs, old.card.inputs, strict=True)
    if wider := [new.name for new, was in pairs if (new.low, new.high) != (was.low, was.high)]:
        facts["range widened"] = listed(wider)
    facts["support vectors"] = (
        f"{len(result.model.machine.vectors):,}, and {len(old.machine.vectors):,} before"
    )
    return facts


def _rate_text(before: Rate, after: Rate) -> str:
    return f"{after.text}, and {before.count:,} before" if after.rows else after.text


def _later_levels(result: UpdatedModel) -> dict[str, str]:
    """Say for each channel that now reaches a dangerous level later where it does so, and where it did."""
    level = result.model.labels[low_levels(result.model.labels)]
    facts = {}
    for channel, *values in later_danger(result.parent, result.model):
        was, now = (reading(value, channel) for value in values)
        facts[f"{channel.name} alone"] = f"reaches level {level} at {now}, and at {was} before"
    return facts


def _right(scores: Scores) -> str:
    return f"{percent(scores.accuracy)} ({scores.right:,} of {len(scores.truth):,} right)"
