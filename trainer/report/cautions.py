"""Where not to trust a model, in a sentence or two each."""

from collections.abc import Iterator

import numpy as np

from edge.model.card import Card, Floats
from trainer.dataset import Dataset
from trainer.evaluation.study import Study
from trainer.recipe import EXACT_ROWS
from trainer.report.chart import thinned
from trainer.report.statutes import Contradiction, Rules
from trainer.report.sweeps import Sweeps
from trainer.words import counted, figure, listed

FEW_ROWS = 100
FEW_ROWS_OF_A_CLASS = 10
MOST_PAIRS = 2000  # of neighbouring rows to compare
FEWEST_PAIRS = 20
NEARLY_EQUAL = 0.5  # of the distance between any two rows of a class


def cautions(study: Study, rules: Rules, contradictions: list[Contradiction], sweeps: Sweeps) -> list[str]:
    """Return every caution that applies to the model."""
    return [
        *_about_the_score(study),
        *_about_the_classes(study),
        *_about_the_limits(study.model.card, rules, contradictions),
        *_about_the_sweeps(sweeps),
        *_about_the_channels(study),
    ]


def _about_the_score(study: Study) -> Iterator[str]:
    data = study.data
    scores = study.evaluation.scores
    by_test_table = study.evaluation.by_test_table
    if data.groups is None and not by_test_table and _neighbours_are_alike(data):
        yield (
            "Neighbouring rows are nearly equal and the folds were shuffled, so the score may be far too high. "
            "If the table is a log, export it again with --split blocks."
        )
    if not study.recipe.is_exact_lssvm and len(data.rows) > EXACT_ROWS:
        yield f"It was fitted on a sample of {EXACT_ROWS:,} rows. The default machine and solver use them all."
    if len(data.rows) < FEW_ROWS:
        yield f"It learned from only {len(data.rows)} rows, which cannot cover all that a mine does."
    if by_test_table and len(scores.truth) < FEW_ROWS:
        yield f"The test table has only {counted(len(scores.truth), 'row')}, so the score is rough."
    if unanswered := int(scores.confusion[:, -1].sum()):
        yield (
            f"It gave no class to {counted(unanswered, 'held-out row')} outside its training ranges. "
            "Such rows count as wrong."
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
    if not study.data.ordered:
        yield (
            "No --levels were given, so the model does not know which class is the most severe. "
            "A reading far outside the training ranges gets no class, however dangerous it is."
        )


def _about_the_limits(card: Card, rules: Rules, contradictions: list[Contradiction]) -> Iterator[str]:
    short_ranges = []
    for channel in card.inputs:
        seen = np.array([channel.low, channel.high])
        own_rules = rules.by_channel.get(channel.name, [])
        unmet = [rule for rule in own_rules if not rule.broken_by(seen).any()]
        if unmet:
            nearest = min(unmet, key=lambda rule: abs(rule.limit.value - seen.mean()))
            end = channel.high if nearest.limit.side == "high" else channel.low
            short_ranges.append(f"{channel.name} ends at {figure(end, channel.unit)} ({nearest.text})")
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
    sideless = listed(c.name for c in card.inputs if not (c.danger or c.categories))
    if card.ordered and sideless:
        yield (
            f"No dangerous side is known for {sideless}, so a reading far outside the training range "
            "gets no class. Declare a side with --danger."
        )
    if dropped := listed(c.name for c in study.data.inputs if c.name not in used):
        yield f"The model dropped {dropped}, and is blind to any danger there."
    if with_floors := listed(c.name for c in card.inputs if c.at_least):
        yield (
            f"As trained, its level fell while {with_floors} worsened. "
            "A level floor prevents that along the hazard sweep, but it may still happen in other air."
        )


def _neighbours_are_alike(data: Dataset) -> bool:
    """Return whether each row is much like the next, as in a log.

    It is judged within classes, since a table that is merely sorted by class gives nothing away.
    """
    firsts = thinned(np.flatnonzero(data.classes[:-1] == data.classes[1:]), MOST_PAIRS)
    classes = data.classes[firsts]
    rows = data.rows[firsts]
    order = np.lexsort((np.random.default_rng(0).random(len(rows)), classes))
    any_two = np.diff(rows[order], axis=0)[np.diff(classes[order]) == 0]
    if len(any_two) < FEWEST_PAIRS:
        return False
    spans = np.ptp(rows, axis=0)
    spans = np.where(spans > 0, spans, np.inf)  # a constant channel counts for nothing

    def median_distance(steps: Floats) -> float:
        return float(np.median(np.abs(steps / spans).sum(axis=1)))

    return median_distance(data.rows[firsts + 1] - rows) < NEARLY_EQUAL * median_distance(any_two)
