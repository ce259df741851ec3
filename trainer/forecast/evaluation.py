"""Compares a forecast with two baselines: 'nothing changes', and a lower threshold on the reading itself."""

from dataclasses import dataclass

import numpy as np

from edge.model.card import Floats, Trigger
from edge.model.trigger import triggered
from edge.model.trust import Distrust, distrust_text
from trainer.dataset import ranks
from trainer.forecast.examples import Examples
from trainer.forecast.judge import Judge, WarningScores
from trainer.words import counted

FEW_CROSSINGS = 20
ENOUGH_TO_FAIL = 10  # crossings; with fewer, a loss to the threshold may be chance
LEAST_GAIN = 0.01  # in error, as a share of that of 'nothing changes'
QUIETER = 0.8  # as a share of a threshold's false minutes; on a random walk, chance gives smaller gains
SELDOM_WRONG = 0.1  # false minutes for each true one
LEAST_CAUGHT = 0.5  # as a share of what the plain threshold catches


@dataclass(frozen=True)
class ForecastScores:
    """The scores of a forecast and of its rivals, on the part of the log that it never saw."""

    limit: float
    trigger: Trigger  # of the model that was scored
    rmse: float
    no_change_rmse: float  # of "nothing changes"
    auc: float | None  # for reaching the limit, on rows below it; None if none does
    no_change_auc: float | None
    forecast: WarningScores
    no_change: WarningScores
    threshold: WarningScores  # about a tenth below the limit
    equal_threshold: WarningScores  # the highest that catches as much as the forecast, chosen in hindsight

    @property
    def distrust(self) -> Distrust | None:
        """Why the forecast should not be relied on, if it should not.

        A gateway uses a forecast only to warn, so a clear win as a warning outweighs a large error.
        """
        if not self._beats_no_change() and not self._clearly_beats_threshold():
            return "no_better_than_no_change"
        if self.forecast.crossings >= ENOUGH_TO_FAIL and not self._beats_threshold():
            return "no_better_than_threshold"
        return None

    def thresholds(self) -> list[WarningScores]:
        """Return the plain threshold, and the one that catches as much as the forecast if that is another."""
        if self.equal_threshold == self.threshold or not self.forecast.caught:
            return [self.threshold]
        return [self.threshold, self.equal_threshold]

    def summary(self) -> list[str]:
        """Return sentences that say whether the forecast beats its rivals, with any bad news first."""
        ours = self.forecast
        sentences = [self._verdict()]
        if ours.crossings:
            sentences.append(
                f"It caught {ours.caught} of {counted(ours.crossings, 'crossing')}, "
                f"in {ours.false_minutes_a_day:.0f} false minutes a day."
            )
            for rival in self.thresholds():
                sentences.append(f"A {rival.name} caught {rival.caught}, in {rival.false_minutes_a_day:.0f}.")
        sentences.append(self._error_text())
        if 0 < ours.crossings < FEW_CROSSINGS:
            sentences.append("So few crossings prove little.")
        return sentences

    def _beats_no_change(self) -> bool:
        return self.rmse < (1 - LEAST_GAIN) * self.no_change_rmse

    def _clearly_beats_threshold(self) -> bool:
        ours = self.forecast
        if ours.crossings < FEW_CROSSINGS or not self._beats_threshold():
            return False
        return all(_cost(ours) < QUIETER * _cost(rival) for rival in self.thresholds() if rival.caught)

    def _beats_threshold(self) -> bool:
        ours, plain = self.forecast, self.threshold
        if ours.caught < max(1, LEAST_CAUGHT * plain.caught):
            return False
        # On a clean ramp, hindsight finds a threshold that is never wrong, and nothing could be quieter.
        is_seldom_wrong = ours.false_minutes_a_day <= SELDOM_WRONG * ours.true_minutes_a_day
        if is_seldom_wrong and ours.caught >= plain.caught and ours.minutes > plain.minutes:
            return True
        as_good = [rival for rival in self.thresholds() if rival.caught >= ours.caught]
        return all(ours.false_minutes_a_day < QUIETER * rival.false_minutes_a_day for rival in as_good)

    def _verdict(self) -> str:
        if self.distrust:
            return distrust_text(self.distrust)
        if not self.forecast.crossings:
            return f"As a warning, this forecast is untested: nothing in the test crosses {self.limit:g}."
        if not self._beats_threshold():
            return "As a warning, this forecast is unproven: it does not beat a plain lower threshold here."
        if not self._beats_no_change():
            return "Only as a warning does this forecast beat its rivals: its value is no better than the reading."
        return "This forecast beats both 'nothing changes' and a plain lower threshold."

    def _error_text(self) -> str:
        if not self.no_change_rmse:
            return "In the test, 'nothing changes' is never wrong."
        gain = 1 - self.rmse / self.no_change_rmse
        return f"Its error is {abs(gain):.1%} {'below' if gain > 0 else 'above'} that of 'nothing changes'."


def _cost(scores: WarningScores) -> float:
    return scores.false_minutes_a_day / scores.caught


def score_forecast(part: Examples, forecast: Floats, trigger: Trigger, threshold: float) -> ForecastScores:
    """Score a forecast and its trigger on the test part, beside its rivals. Both were set on the training part."""
    limit = trigger.limit
    judge = Judge(part, limit)
    warns = triggered(trigger, forecast)
    return ForecastScores(
        limit=limit,
        trigger=trigger,
        rmse=rmse(part, forecast),
        no_change_rmse=rmse(part, part.level),
        auc=auc(part, forecast, limit),
        no_change_auc=auc(part, part.level, limit),
        forecast=judge.score("forecast", warns),
        no_change=judge.score("nothing changes", part.level >= limit),
        threshold=judge.score_threshold(threshold),
        equal_threshold=judge.score_threshold(judge.threshold_as_good_as(warns)),
    )


def rmse(part: Examples, forecast: Floats) -> float:
    """Return the root mean square error against the highest values that followed."""
    return float(np.sqrt(np.mean(np.square(forecast - part.highest))))


def auc(part: Examples, forecast: Floats, limit: float) -> float | None:
    """Return the area under the ROC curve for reaching the limit from below; None if all or no moments do."""
    below = part.level < limit
    reaches = part.highest[below] >= limit
    if reaches.all() or not reaches.any():
        return None
    # The area follows from the mean ranks (Mann and Whitney), so scikit-learn need not be imported for it.
    places = ranks(forecast[below])
    return float(0.5 + (places[reaches].mean() - places[~reaches].mean()) / len(places))
