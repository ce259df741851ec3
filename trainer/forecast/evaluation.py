"""A forecast beside its two plain rivals: 'nothing changes', and a lower threshold on the reading itself."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edge.model.card import Floats
from trainer.forecast.examples import Examples

FEW_CROSSINGS = 20


class Warnings(NamedTuple):
    """How one way of warning did. A warning counts only while the reading is still below the limit."""

    name: str
    crossings: int
    caught: int
    minutes: float  # the median warning, over the crossings that were caught
    false_a_day: float


@dataclass(frozen=True)
class Judgement:
    limit: float
    rmse: float
    still_rmse: float  # of "nothing changes"
    auc: float | None  # for reaching the limit, on rows below it; None if none does
    still_auc: float | None
    forecast: Warnings
    still: Warnings
    threshold: Warnings

    def opening(self) -> list[str]:
        """The bad news comes first."""
        ours, rival, gain = self.forecast, self.threshold, 1 - self.rmse / (self.still_rmse or 1)
        error = f"Its error is {abs(gain):.1%} {'below' if gain > 0 else 'above'} that of 'nothing changes'."
        tally = (
            f"It caught {ours.caught} of {ours.crossings} crossings, with {ours.false_a_day:.1f} false warnings a day. "
            f"A {rival.name} caught {rival.caught}, with {rival.false_a_day:.1f}."
        )
        if gain <= 0.01:
            return ["This forecast does not beat 'nothing changes'. Do not use it.", error, tally]
        if not ours.crossings:
            return [
                f"This forecast does not beat a plain threshold here: nothing in the test crosses {self.limit:g}.",
                error,
            ]
        if ours.caught <= rival.caught or ours.false_a_day > rival.false_a_day:
            return ["As a warning, this forecast does not beat a plain lower threshold.", tally, error]
        few = ["So few crossings prove little."] if ours.crossings < FEW_CROSSINGS else []
        return ["This forecast beats both 'nothing changes' and a plain lower threshold.", error, tally, *few]


def judge(before: Examples, fitted: Floats, after: Examples, forecast: Floats, limit: float) -> Judgement:
    """`fitted` is the forecast on the training part, where the rival's threshold is chosen."""
    allowed = warnings("", before, fitted >= limit, limit).false_a_day
    below = np.unique(before.level[before.level < limit])
    candidates = (
        np.unique(np.quantile(below, np.linspace(0.5, 1, 60), method="nearest"))[::-1]
        if below.size
        else [limit]
    )
    # The highest threshold that gives at least as many false warnings as the forecast.
    lower = next(
        (t for t in candidates if warnings("", before, before.level >= t, limit).false_a_day >= allowed),
        candidates[-1],
    )
    return Judgement(
        limit,
        rmse(after, forecast),
        rmse(after, after.level),
        auc(after, forecast, limit),
        auc(after, after.level, limit),
        warnings("forecast", after, forecast >= limit, limit),
        warnings("nothing changes", after, after.level >= limit, limit),
        warnings(f"threshold at {lower:.4g}", after, after.level >= lower, limit),
    )


def rmse(part: Examples, forecast: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(forecast - part.highest))))


def auc(part: Examples, forecast: Floats, limit: float) -> float | None:
    from sklearn.metrics import roc_auc_score

    below = part.level < limit
    reaches = part.highest[below] >= limit
    return float(roc_auc_score(reaches, forecast[below])) if 0 < reaches.sum() < len(reaches) else None


def warnings(name: str, part: Examples, warns: np.ndarray, limit: float) -> Warnings:
    """A crossing is a run of moments from which the limit is reached within the horizon."""
    below, period_s = part.level < limit, part.horizon.period_s
    coming, warns = below & (part.highest >= limit), warns & below
    leads = []
    for start, end in (crossings := _runs(coming, part)):
        if warns[start:end].any():
            leads.append((end - start - int(np.argmax(warns[start:end]))) * period_s / 60)
    false = sum(not coming[start:end].any() for start, end in _runs(warns, part))
    days = len(part.times) * period_s / 86_400
    return Warnings(name, len(crossings), len(leads), float(np.median(leads)) if leads else 0.0, false / days)


def _runs(flags: np.ndarray, part: Examples) -> list[tuple[int, int]]:
    joined = flags[1:] & flags[:-1] & (np.diff(part.times) < 2 * part.horizon.period_s)
    starts = np.flatnonzero(flags & ~np.r_[False, joined])
    ends = np.flatnonzero(flags & ~np.r_[joined, False]) + 1
    return list(zip(starts.tolist(), ends.tolist(), strict=True))
