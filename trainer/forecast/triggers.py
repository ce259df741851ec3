"""Tuning a forecast's trigger: the one that catches most crossings, and is much quieter than a plain threshold."""

import math
from bisect import bisect_left

import numpy as np

from edge.model.card import Floats, Trigger
from edge.model.trigger import triggered
from trainer.fitting.training import Fitted
from trainer.forecast.examples import Examples
from trainer.forecast.held_out import held_out_forecast
from trainer.forecast.judge import Judge, WarningScores
from trainer.recipe import Recipe

THRESHOLD_SHARE = 0.1  # of the way from the limit down to the lowest reading
# What a trigger may give, as shares of the plain threshold's. The aim is half of its false minutes, on air
# that the tuning never saw. The count of warnings is capped so that a trigger does not flicker.
FALSE_MINUTES = 0.45
FALSE_WARNINGS = 1.2
# These two are in margins, where one margin is the way from the plain threshold up to the limit.
HYSTERESES = (0, 0.02, 0.05, 0.1, 0.2, 0.4)
ON_BELOW_LIMIT = np.linspace(2, 0, 401)


def plain_threshold(part: Examples, limit: float) -> float:
    """Return the rival's threshold: a tenth of the way from the limit down to the lowest reading.

    A coarse sensor may have no step between that and the limit, so the threshold goes down to the next one.
    """
    lowest = min(limit, float(part.level.min()))
    threshold = float(f"{limit - THRESHOLD_SHARE * (limit - lowest):.12g}")
    if part.level.min() < threshold <= part.level.max():
        return float(part.level[part.level <= threshold].max())
    return threshold


def trigger_for(
    fitted: Fitted, recipe: Recipe, part: Examples, limit: float, progress: bool = False
) -> Trigger:
    """Return the trigger for a model, tuned on `part`, which holds the moments that it was trained on."""
    held_out = held_out_forecast(part, fitted, recipe, progress)
    return tune_trigger(part, held_out, part.forecast_by(fitted.model, progress), limit)


def tune_trigger(part: Examples, held_out: Floats, own: Floats, limit: float) -> Trigger:
    """Return the trigger that catches most crossings within the budget. In a tie, the quieter wins.

    `held_out` are forecasts from fits that did not see each moment, and `own` those of the model itself.
    If no trigger is within the budget, or none catches more, it is the limit itself.
    """
    judge = Judge(part, limit)
    threshold = plain_threshold(part, limit)
    rival = judge.score_threshold(threshold)

    def score(trigger: Trigger, forecasts: Floats = held_out) -> WarningScores:
        return judge.score("", triggered(trigger, forecasts))

    def is_within_budget(trigger: Trigger) -> bool:
        # Steady air gives one forecast for hours. The model's may lie just above the other fits', so ask it too.
        allowed = FALSE_MINUTES * rival.false_minutes_a_day
        scores = score(trigger)
        if scores.false_minutes_a_day > allowed or scores.false_a_day > FALSE_WARNINGS * rival.false_a_day:
            return False
        return score(trigger, own).false_minutes_a_day <= allowed

    def best_of(rising: list[Trigger]) -> list[Trigger]:
        affordable = rising[bisect_left(rising, True, key=is_within_budget) :]
        if not affordable:
            return []
        most = score(affordable[0]).caught
        catches_fewer = bisect_left(affordable, True, key=lambda trigger: score(trigger).caught < most)
        return [affordable[(catches_fewer - 1) // 2]]  # midway, so that no crossing is only just caught

    def merit(trigger: Trigger) -> tuple[int, float]:
        scores = score(trigger)
        return scores.caught, -scores.false_minutes_a_day

    candidates = [Trigger(limit, limit, limit)]
    margin = limit - threshold
    if margin > 0:
        for hysteresis in HYSTERESES:
            candidates += best_of(_rising_triggers(limit, margin, hysteresis))
    return max(candidates, key=merit)


def _rising_triggers(limit: float, margin: float, hysteresis: float) -> list[Trigger]:
    """Return triggers with one hysteresis, from the most eager to the least, in short numbers."""
    decimals = 4 - math.floor(math.log10(margin))
    ons = limit - margin * ON_BELOW_LIMIT
    levels = np.minimum(limit, np.round([ons, ons - margin * hysteresis], decimals))
    return [Trigger(limit, on, off) for on, off in levels.T.tolist()]
