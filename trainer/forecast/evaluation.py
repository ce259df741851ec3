"""A forecast beside its two plain rivals: 'nothing changes', and a lower threshold on the reading itself."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edge.model.card import Floats, Ints
from edge.model.trends import LONGEST_BRIDGE
from trainer.forecast.examples import Examples

FEW_CROSSINGS = 20


class WarningScores(NamedTuple):
    """How one way of warning did. A warning counts only while the reading is still below the limit."""

    name: str
    crossings: int
    caught: int
    minutes: float  # the median warning, over the crossings that were caught
    false_a_day: float


@dataclass(frozen=True)
class ForecastScores:
    """The scores of a forecast and of its rivals, on the part of the log that it never saw."""

    limit: float
    rmse: float
    no_change_rmse: float  # of "nothing changes"
    auc: float | None  # for reaching the limit, on rows below it; None if none does
    no_change_auc: float | None
    forecast: WarningScores
    no_change: WarningScores
    threshold: WarningScores

    def summary(self) -> list[str]:
        """Return sentences that say whether the forecast beats its rivals, with any bad news first."""
        ours = self.forecast
        rival = self.threshold
        gain = 1 - self.rmse / (self.no_change_rmse or 1)
        direction = "below" if gain > 0 else "above"
        error = f"Its error is {abs(gain):.1%} {direction} that of 'nothing changes'."
        counts = (
            f"It caught {ours.caught} of {ours.crossings} crossings, with {ours.false_a_day:.1f} false warnings a day. "
            f"A {rival.name} caught {rival.caught}, with {rival.false_a_day:.1f}."
        )
        if gain <= 0.01:
            return ["This forecast does not beat 'nothing changes'. Do not use it.", error, counts]
        if not ours.crossings:
            return [
                f"This forecast does not beat a plain threshold here: nothing in the test crosses {self.limit:g}.",
                error,
            ]
        if ours.caught <= rival.caught or ours.false_a_day > rival.false_a_day:
            return ["As a warning, this forecast does not beat a plain lower threshold.", counts, error]
        sentences = ["This forecast beats both 'nothing changes' and a plain lower threshold.", error, counts]
        if ours.crossings < FEW_CROSSINGS:
            sentences.append("So few crossings prove little.")
        return sentences


def score_forecast(
    before: Examples, fitted: Floats, after: Examples, forecast: Floats, limit: float
) -> ForecastScores:
    """Score `forecast` on the test part, `after`, beside its rivals.

    `fitted` is the forecast on the training part, `before`, where the rival's threshold is chosen.
    """
    lower = _rival_threshold(before, fitted, limit)
    return ForecastScores(
        limit=limit,
        rmse=rmse(after, forecast),
        no_change_rmse=rmse(after, after.level),
        auc=auc(after, forecast, limit),
        no_change_auc=auc(after, after.level, limit),
        forecast=score_warnings("forecast", after, forecast >= limit, limit),
        no_change=score_warnings("nothing changes", after, after.level >= limit, limit),
        threshold=score_warnings(f"threshold at {lower:.4g}", after, after.level >= lower, limit),
    )


def _rival_threshold(part: Examples, forecast: Floats, limit: float) -> float:
    """Return the highest threshold on the reading that gives at least as many false warnings as the forecast."""
    allowed = score_warnings("", part, forecast >= limit, limit).false_a_day
    below = np.unique(part.level[part.level < limit])
    if not below.size:
        return limit
    candidates = np.unique(np.quantile(below, np.linspace(0.5, 1, 60), method="nearest"))
    for threshold in candidates[::-1]:
        if score_warnings("", part, part.level >= threshold, limit).false_a_day >= allowed:
            return threshold
    return candidates[0]


def rmse(part: Examples, forecast: Floats) -> float:
    """Return the root mean square error against the highest values that followed."""
    return float(np.sqrt(np.mean(np.square(forecast - part.highest))))


def auc(part: Examples, forecast: Floats, limit: float) -> float | None:
    """Return the area under the ROC curve for reaching the limit from below; None if all or no moments do."""
    from sklearn.metrics import roc_auc_score  # scikit-learn takes a second to import

    below = part.level < limit
    reaches = part.highest[below] >= limit
    if reaches.all() or not reaches.any():
        return None
    return float(roc_auc_score(reaches, forecast[below]))


def score_warnings(name: str, part: Examples, warns: np.ndarray, limit: float) -> WarningScores:
    """Count the crossings caught and the false warnings, given whether there was a warning at each moment.

    A crossing is a run of moments from which the limit is reached within the horizon.
    """
    period_s = part.horizon.period_s
    below = part.level < limit
    coming = below & (part.highest >= limit)
    warns = warns & below
    starts, ends = _runs(coming, part)
    warned = np.r_[np.flatnonzero(warns), len(warns)]  # the last stands for no more warnings
    first_warnings = warned[np.searchsorted(warned, starts)]
    caught = first_warnings < ends
    seconds_ahead = part.times[ends[caught] - 1] - part.times[first_warnings[caught]] + period_s
    minutes = float(np.median(seconds_ahead)) / 60 if caught.any() else 0.0

    warning_starts, warning_ends = _runs(warns, part)
    dangers = np.flatnonzero(coming)
    is_false = np.searchsorted(dangers, warning_starts) == np.searchsorted(dangers, warning_ends)
    days = len(part.times) * period_s / 86_400
    return WarningScores(name, len(starts), int(caught.sum()), minutes, int(is_false.sum()) / days)


def _runs(flags: np.ndarray, part: Examples) -> tuple[Ints, Ints]:
    """Return the starts and the ends of the runs of true flags. A gap of more than one sample ends a run."""
    joined = flags[1:] & flags[:-1] & (np.diff(part.times) <= LONGEST_BRIDGE * part.horizon.period_s)
    starts = np.flatnonzero(flags & ~np.r_[False, joined])
    ends = np.flatnonzero(flags & ~np.r_[joined, False]) + 1
    return starts, ends
