"""What `doctor` says of frozen sensors, of calibration gains, and of air that the model has not seen."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal

from edge.calibration import GAINS, MOST_GAINS
from edge.control import Snapshot
from edge.durations import duration_text
from edge.facts import GainTrend, HealthFigures
from edge.monitor.causes import FROZEN
from edge.monitor.unseen import ADVICE, SAMPLE_S, Count

WORN_CHANGE = 0.2  # of the first gain
NEAR_FAILING = 0.1  # of the gain at which a calibration fails

Line = tuple[Literal["ok", "note", "FAIL"], str, str]  # a mark, a subject and a text


def health_lines(snapshot: Snapshot) -> Iterator[Line]:
    """Yield a line for each frozen sensor, for each calibrated one, and for the model."""
    verdict, health = snapshot.verdict, snapshot.facts.health
    for cause, reason in zip(verdict.causes, verdict.reasons, strict=True):
        if cause.kind == FROZEN:
            yield "FAIL", "sensor", f"{reason}. If it is sound, raise the channel's frozen_s"
    for name, trend in health.gains.items():
        yield _gain(name, trend)
    if snapshot.model_checksum:
        yield _unseen(health)


def _gain(name: str, trend: GainTrend) -> Line:
    gains = [f"{gain:.2f}" for gain in trend.gains]
    day = f"{datetime.fromtimestamp(trend.since, UTC):%Y-%m-%d}"
    if len(gains) == MOST_GAINS:  # some after the first may have been dropped
        gains[:2] = [f"{gains[0]} ... {gains[1]}"]
    change = f"{trend.change:+.0%} since {day}" if gains[1:] else f"its only one, of {day}"
    text = f"{name} {', '.join(gains)}; {change}"
    is_near_failing = not GAINS[0] * (1 + NEAR_FAILING) < trend.gains[-1] < GAINS[1] * (1 - NEAR_FAILING)
    if abs(trend.change) >= WORN_CHANGE or is_near_failing:
        ends = f"{GAINS[0]:.2f} to {GAINS[1]:.2f}"
        return "note", "gain", f"{text}. A calibration passes only from {ends}, so have a new sensor ready"
    return "ok", "gain", text


def _unseen(health: HealthFigures) -> Line:
    share, samples = health.unseen_share, health.unseen_minutes
    if share is None:
        return "ok", "unseen air", "no share yet; the model has had no air to grade"
    text = f"the model has not seen {share:.0%} of the last {duration_text(samples * SAMPLE_S)} of air"
    if Count(samples, round(share * samples)).has_changed():
        return "note", "unseen air", f"{text}. {ADVICE}"
    return "ok", "unseen air", text
