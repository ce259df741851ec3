"""Writes the first sentences of the report and the summary: whether to rely on a model, and what it misses."""

from typing import NamedTuple

from edge.model.base import Model
from edge.model.summary import accepting_line, kind_of
from edge.model.trust import Distrust, distrust_text
from trainer.evaluation.danger import Danger
from trainer.evaluation.held_out import Evaluation
from trainer.evaluation.rival import Rival
from trainer.evaluation.study import Study
from trainer.evaluation.verdict import is_uneven
from trainer.words import counted, listed, percent, short, with_interval

GUESSING = "always guessing the commonest class"


class Opening(NamedTuple):
    """The sentences that open a report."""

    distrust: Distrust | None
    headline: str
    hazard: list[str]  # sentences
    statistics: list[str]


def opening(study: Study) -> Opening:
    """Return the sentences that open the report."""
    evaluation = study.evaluation
    danger = evaluation.danger
    hazard = []
    if danger:
        hazard = [
            f"Missed danger: {danger.missed.text}.",
            f"False alarms: {danger.false_alarms.text}.",
            f"Here {levels_text(danger)}.",
        ]
    statistics = _statistics(evaluation)
    if study.rival:
        statistics.append(f"The plain RBF, which has no proof, gets {rival_text(study.rival)}.")
    return Opening(study.model.card.distrust, headline(study), hazard, statistics)


def headline(study: Study) -> str:
    """Return the verdict on the model, against always guessing the commonest class."""
    scores = study.evaluation.scores
    if distrust := study.model.card.distrust:
        return distrust_text(distrust)
    if is_uneven(scores) and scores.accuracy <= scores.commonest_share:
        return f"This model gets no more rows right than {GUESSING}, but it is better at finding the rarer classes."
    return f"This model is better than {GUESSING}."


def how_to_accept(model: Model) -> str:
    """Return what a gateway's config needs before it runs this model, if that is a poor one."""
    return (
        "A gateway refuses it. To run the .lssvm file all the same, "
        f"set this under [{kind_of(model)}] in its config: {accepting_line(model)}"
    )


def hazard_facts(danger: Danger) -> dict[str, str]:
    """Return the missed danger and the false alarms by name, for the model's card and the terminal."""
    return {
        "missed danger": danger.missed.text,
        "false alarms": danger.false_alarms.text,
        "levels": levels_text(danger),
    }


def levels_text(danger: Danger) -> str:
    """Return which levels count as safe, and which as dangerous."""
    return f"safe means {_levels(danger.safe_levels)}, and dangerous means {_levels(danger.dangerous_levels)}"


def rival_text(rival: Rival) -> str:
    """Return the plain RBF's accuracy beside the model's."""
    size = f" with at most {counted(rival.max_vectors, 'vector')}" if rival.max_vectors else ""
    return (
        f"{percent(rival.plain.accuracy)}{size}, against this model's {percent(rival.own.accuracy)} "
        f"on the same {counted(len(rival.own.truth), 'row')}"
    )


def _levels(labels: tuple[str, ...]) -> str:
    if len(labels) > 3:
        return f"levels {short(labels[0])} to {short(labels[-1])}"
    return f"{'level' if len(labels) == 1 else 'levels'} {listed(labels)}"


def _statistics(evaluation: Evaluation) -> list[str]:
    scores = evaluation.scores
    commonest = evaluation.data.labels[scores.support.argmax()]
    sentences = [
        f"Scored by {evaluation.method}, it got {scores.right:,} of {counted(len(scores.truth), 'held-out row')} "
        f"right: {with_interval(scores.accuracy, scores.interval)}.",
        f"Always guessing '{short(commonest)}' gets {percent(scores.commonest_share)}.",
    ]
    if is_uneven(scores):
        sentences.append(
            "The classes are uneven, so judge it by balanced accuracy, which counts each class alike: "
            f"{with_interval(scores.balanced_accuracy, scores.balanced_interval)}, "
            f"against {percent(1 / scores.classes_scored)} for guessing."
        )
    return sentences
