"""Writes the cautions that say where not to trust a model."""

from collections.abc import Iterator

import numpy as np

from edge.model.card import Card, Input
from trainer.dataset import Dataset
from trainer.evaluation.sides import ContrarySide
from trainer.evaluation.study import Study
from trainer.fitting.hazard import worse
from trainer.recipe import EXACT_ROWS
from trainer.report.statutes import Contradiction, Rules
from trainer.report.sweeps import Sweeps
from trainer.tables.neighbours import is_log
from trainer.words import counted, listed, reading, score, short

FEW_ROWS = 100
FEW_ROWS_OF_A_CLASS = 10
MOST_CONTRARY_SIDES = 3
FAR_BEHIND = 0.06  # in accuracy; one row of twenty is less
NO_EFFECT = 0.1  # of a level, over a channel's whole range
EFFECT_ROWS = 50


def cautions(study: Study, rules: Rules, contradictions: list[Contradiction], sweeps: Sweeps) -> list[str]:
    """Return every caution that applies to the model: those about the hazard, and then those about the score."""
    return [
        *_about_falling_levels(study.model.card),
        *_about_the_sides(study),
        *_about_the_rival(study),
        *_about_the_sweeps(sweeps),
        *_about_the_limits(study.model.card, rules, contradictions),
        *_about_the_channels(study),
        *_about_the_score(study),
        *_about_the_classes(study),
    ]


def _about_falling_levels(card: Card) -> Iterator[str]:
    if not card.ordered:
        yield (
            "No --levels were given, so the model does not know which class is the most severe. "
            "A reading far outside the training ranges gets no class, however dangerous it is."
        )
    elif not card.monotone and any(channel.danger for channel in card.inputs):
        yield (
            "This model has no proof, so its level can fall as the air gets worse. "
            "With the default method it cannot."
        )
    if with_floors := listed(c.name for c in card.inputs if c.at_least):
        yield (
            f"As trained, its level fell while {with_floors} worsened. "
            "A level floor prevents that along the hazard sweep, but it may still happen in other air."
        )


def _about_the_rival(study: Study) -> Iterator[str]:
    lead = study.rival.plain.accuracy - study.rival.own.accuracy if study.rival else 0
    if lead > FAR_BEHIND:
        yield (
            f"The plain RBF gets {100 * lead:.0f} points more. Look for a wrong or missing --danger. "
            "If a channel is dangerous both when low and when high, give --danger CHANNEL=none."
        )


def _about_the_sides(study: Study) -> Iterator[str]:
    for side in study.contrary_sides[:MOST_CONTRARY_SIDES]:
        channel = study.data.inputs[side.column]
        cost = " The model keeps to the side, so it cannot follow them." if study.model.card.monotone else ""
        yield (
            f"The labels contradict the dangerous side of {short(channel.name)}: {_trend(side, channel)}. "
            f"{_example(side, study.data)}Check the labels, the order of --levels, and --danger.{cost}"
        )
    others = study.contrary_sides[MOST_CONTRARY_SIDES:]
    if names := listed(study.data.inputs[side.column].name for side in others):
        yield f"The labels also contradict the dangerous side of {names}."


def _trend(side: ContrarySide, channel: Input) -> str:
    where = ""
    if side.part != "whole":
        is_upper_half = (side.part == "dangerous half") == (channel.danger == "high")
        where = f"{'above' if is_upper_half else 'below'} {reading(side.middle, channel)}, and "
    return (
        f"{where}with the other channels equal, {short(worse(channel))} goes with a lower label "
        f"(partial correlation {score(side.correlation)})"
    )


def _example(side: ContrarySide, data: Dataset) -> str:
    if side.pair is None or data.row_numbers is None:
        return ""
    pair = list(side.pair)
    bad_row, mild_row = data.row_numbers[pair]
    bad, mild = (reading(value, data.inputs[side.column]) for value in data.rows[pair, side.column])
    low, high = (short(data.labels[level]) for level in data.classes[pair])
    return (
        f"Row {bad_row} has {bad} and level {low}. Row {mild_row} has {mild} and level {high}, "
        "though it is worse on no channel that has a side. "
    )


def _about_the_score(study: Study) -> Iterator[str]:
    data = study.data
    scores = study.evaluation.scores
    by_test_table = study.evaluation.by_test_table
    if data.groups is None and not by_test_table and is_log(data):
        yield (
            "Neighbouring rows are nearly equal and the folds were shuffled, so the score may be far too high. "
            "If the table is a log, export it again with --split blocks."
        )
    if data.groups is not None and not by_test_table:
        yield from _about_the_folds(study)
    if not study.recipe.is_exact_lssvm and len(data.rows) > EXACT_ROWS:
        yield f"It was fitted on a sample of {EXACT_ROWS:,} rows. The default machine and solver use them all."
    if len(data.rows) < FEW_ROWS:
        yield f"It learned from only {len(data.rows)} rows, which cannot cover all that a mine does."
    if by_test_table and len(scores.truth) < FEW_ROWS:
        yield f"The test table has only {counted(len(scores.truth), 'row')}, so the score is rough."
    if scores.unanswered:
        yield (
            f"It gave no class to {counted(scores.unanswered, 'held-out row')} outside its training ranges. "
            "Such rows count as wrong."
        )


def _about_the_folds(study: Study) -> Iterator[str]:
    data = study.data
    unseen = list(study.evaluation.unseen_classes)
    if names := listed(f"'{data.labels[each]}'" for each in unseen):
        yield (
            f"All or nearly all the rows of {names} lie in one {'block of time' if data.in_time else 'fold'}. "
            "They were scored by a model that had not learned their class, which lowers the score. "
            "The exported model has learned them. Record each class on several occasions, or give --test."
        )
    starts = np.r_[True, np.diff(data.classes) != 0]
    once = np.setdiff1d(np.flatnonzero(np.bincount(data.classes[starts]) == 1), unseen)
    names = listed(f"'{data.labels[each]}'" for each in once)
    if names and data.in_time and is_log(data):
        yield (
            f"The table has only one stretch of {names}. The score shows how well the model knows other parts "
            "of that stretch, and it may do worse on another day."
        )


def _about_the_classes(study: Study) -> Iterator[str]:
    labels = np.array([f"'{label}'" for label in study.data.labels])
    rows = np.bincount(study.data.classes, minlength=len(labels))
    if empty := listed(labels[rows == 0]):
        yield f"The table has no rows of {empty}, so the model has not learned what such rows look like."
    if thin := listed(labels[(rows > 0) & (rows < FEW_ROWS_OF_A_CLASS)]):
        yield (
            f"Some classes have fewer than {FEW_ROWS_OF_A_CLASS} rows each, "
            f"too few to learn or score well: {thin}."
        )
    if unscored := listed(labels[(rows > 0) & (study.evaluation.scores.support == 0)]):
        yield f"No row of {unscored} was scored."


def _about_the_limits(card: Card, rules: Rules, contradictions: list[Contradiction]) -> Iterator[str]:
    short_ranges = []
    for channel in card.inputs:
        seen = np.array([channel.low, channel.high])
        own_rules = rules.by_channel.get(channel.name, [])
        unmet = [rule for rule in own_rules if not rule.broken_by(seen).any()]
        if unmet:
            nearest = min(unmet, key=lambda rule: abs(rule.limit.value - seen.mean()))
            end = channel.high if nearest.limit.side == "high" else channel.low
            short_ranges.append(f"{channel.name} ends at {reading(end, channel)} ({nearest.text})")
    if short_ranges:
        yield (
            f"The table stops short of a statutory limit: {listed(short_ranges, width=120)}. "
            "The model has seen no air past such a limit, so keep the gateway's limits on."
        )
    if contradictions:
        rows = np.unique(np.concatenate([found.rows for found in contradictions]))
        yield (
            f"In {counted(len(rows), 'row')} the label is a low level although a statutory limit is broken. "
            "The model learned from those labels, so a low level does not mean that the air is within the limits."
        )


def _about_the_sweeps(sweeps: Sweeps) -> Iterator[str]:
    mild = [sweep for sweep in sweeps.shown if any(crossing.too_mild for crossing in sweep.crossings)]
    if names := listed(sweep.channel.name for sweep in mild):
        yield f"In the hazard sweep it still gives a low level at an alarm limit of {names}."


def _about_the_channels(study: Study) -> Iterator[str]:
    card = study.model.card
    used = set(study.model.channels)
    if names := listed(c.name for c in card.inputs if c.ignored):
        yield (
            f"The model ignores {names}: such an index can fall while a channel that it is made from worsens. "
            "It learns from those channels themselves."
        )
    if names := listed(_without_effect(study)):
        yield f"The labels show no danger from {names}, so within its margins the level hardly depends on it."
    sideless = listed(c.name for c in card.inputs if not (c.danger or c.categories or c.ignored))
    if card.ordered and sideless:
        yield (
            f"No dangerous side is known for {sideless}, so the level can fall as such a reading gets worse, "
            "and one far outside the training range gets no class. Declare a side with --danger."
        )
    if dropped := listed(c.name for c in study.data.inputs if c.name not in used):
        yield f"The model dropped {dropped}, and is blind to any danger there."


def _without_effect(study: Study) -> Iterator[str]:
    """Yield the channels with a side that hardly move a monotone model's score, in air like the table's."""
    model = study.model
    if not model.card.monotone:
        return
    rows = study.data.rows_for(model.card)[:: 1 + len(study.data.rows) // EFFECT_ROWS]
    for index, channel in enumerate(model.card.inputs):
        if channel.danger:
            low, high = rows.copy(), rows.copy()
            low[:, index], high[:, index] = channel.low, channel.high
            if np.abs(model.scores(high) - model.scores(low)).max() < NO_EFFECT:
                yield channel.name
