"""Choosing `stale_s` and `frozen_s` from what a log shows. Both lean towards no false alarm."""

import math

from edge.durations import duration_text
from edge.monitor.plan.channel import FROZEN_S, Channel
from edge.monitor.sensors import STANDS_PERIODS
from edge.text import amount
from trainer.first_config.channels import Sensor
from trainer.first_config.survey import HOLE_PERIODS, Survey

HOUR_S = 3600
USUAL_STALE_S = 5
MOST_STALE_S = 86_400
USUAL_STEPS = 0.999  # the share of a log's steps that must not go stale, apart from its holes

SHORTER_FROZEN_S = [hours * HOUR_S for hours in (2, 3, 4, 6, 8, 12, 18)]
# Times the longest still run. A sound methane head moved every hour for two days, and stood for 12 h on another.
MARGIN = 16
LEAST_SAMPLES = 100  # in a `frozen_s`
LEAST_EVIDENCE_S = 48 * HOUR_S
EVIDENCE_TIMES = 4  # the log must be so many times as long as a shorter `frozen_s`
NEAR_A_DAY_S = 18 * HOUR_S


def stale_for_period(period_s: float) -> int:
    """Return a `stale_s` that outlasts one missed sample."""
    return min(max(USUAL_STALE_S, math.ceil(STANDS_PERIODS * period_s)), MOST_STALE_S)


def stale_for_log(survey: Survey) -> int:
    """Return a `stale_s` that outlasts the log's usual gaps too, but not its holes."""
    period_s = survey.step_s(0.5)
    usual_s = survey.step_s(USUAL_STEPS)
    gap_s = max(step for step in survey.steps if step <= min(usual_s, (HOLE_PERIODS - 0.5) * period_s))
    return max(stale_for_period(period_s), min(math.ceil(gap_s + period_s / 2), MOST_STALE_S))


def pace_text(survey: Survey, stale_s: float) -> str:
    """Say how often the log has a sample, and in how many gaps it would go stale."""
    text = f"The log has a sample every {duration_text(survey.step_s(0.5))}."
    if gaps := {step: count for step, count in survey.steps.items() if step > stale_s}:
        text += f" Gaps that would be a fault: {sum(gaps.values()):,}, of up to {duration_text(max(gaps))}."
    return text


def set_frozen(sensor: Sensor, channel: Channel) -> None:
    """Give the sensor's entry a `frozen_s` where its log supports one, and a note of what the log showed."""
    survey, entry = sensor.survey, sensor.entry
    if not survey or not survey.steps:
        return
    runs = {
        value: seconds
        for value, seconds in survey.longest_s.items()
        if channel.low - channel.drift <= value < channel.full_scale and not channel.is_at_rest(value)
    }
    if not runs:
        return
    value = max(runs, key=runs.__getitem__)
    still_s = runs[value]
    if still_s:
        entry.notes.append(
            f"It stood still for up to {duration_text(still_s)}, at {amount(value, sensor.unit)}."
        )
    if still_s < NEAR_A_DAY_S:
        if frozen_s := _shorter(survey, runs):
            entry.keys["frozen_s"] = frozen_s
            entry.notes.append(f"So {duration_text(frozen_s)} on one value is a warning.")
        return
    elsewhere_s = max((seconds for other, seconds in runs.items() if other != value), default=0)
    if sensor.may_be_gas and still_s >= FROZEN_S and still_s > 2 * elsewhere_s:
        entry.notes.append("A gas sensor that does so is frozen, so the warning after 24 h stays.")
        entry.marks.append("test this sensor, which looks frozen in the log")
        return
    never_moved = len(survey.longest_s) == 1 and not sensor.may_be_gas
    entry.keys["frozen_s"] = "never" if never_moved else math.ceil(2 * still_s / FROZEN_S) * FROZEN_S
    entry.marks.append("frozen_s, which takes the sensor to have been sound then")


def _shorter(survey: Survey, runs: dict[float, float]) -> int | None:
    """Return a time well above any still run, if the log has enough readings away from rest to show it."""
    evidence_s = sum(survey.total_s[value] for value in runs)
    least_s = max(MARGIN * max(runs.values()), LEAST_SAMPLES * survey.step_s(0.5))
    frozen_s = next((each for each in SHORTER_FROZEN_S if each >= least_s), None)
    return frozen_s if frozen_s and evidence_s >= max(LEAST_EVIDENCE_S, EVIDENCE_TIMES * frozen_s) else None
