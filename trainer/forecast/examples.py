"""Makes training examples from a log: what was known at each moment, and the highest value that followed."""

import math
from dataclasses import dataclass

import numpy as np

from edge.errors import UserError
from edge.model.card import Floats, Horizon, Input, Ints
from edge.model.numpy_model import NumpyModel
from edge.model.trends import LONGEST_BRIDGE, LONGEST_GAP, highest_forecast, trend_names
from trainer.dataset import Dataset
from trainer.forecast.history import blocks, history_of, inputs_at
from trainer.forecast.log import Log

SAMPLES_IN_A_HORIZON = 6
WINDOWS = (1 / 3, 1, 10 / 3)  # in horizons
TEST_SHARE = 0.3
FEWEST_EXAMPLES = 100
KNOWS_THE_FUTURE = 0.9  # the share of moments at which such a channel equals the answer


@dataclass(frozen=True)
class Examples:
    """Moments of a log, each with the forecast's inputs and its right answer."""

    horizon: Horizon
    times: Floats
    inputs: Floats  # the first is the target's level
    highest: Floats  # over the horizon
    doubt: Floats  # how far missed samples could move each input

    @property
    def level(self) -> Floats:
        """The target's reading at each moment."""
        return self.inputs[:, 0]

    def subset(self, rows: slice) -> "Examples":
        return Examples(
            self.horizon, self.times[rows], self.inputs[rows], self.highest[rows], self.doubt[rows]
        )

    def split(self, at: float | None = None) -> tuple["Examples", "Examples"]:
        """Return the moments before and after a time, with a gap, so that the two parts share no reading."""
        if at is None:
            at = float(np.quantile(self.times, 1 - TEST_SHARE))
        gap = self.horizon.horizon_s + max(self.horizon.windows) * self.horizon.period_s
        before = self.subset(slice(np.searchsorted(self.times, at - gap)))
        after = self.subset(slice(np.searchsorted(self.times, at), None))
        if len(before.times) < FEWEST_EXAMPLES / 2 or not np.ptp(before.level):
            raise UserError(
                "its first part is too short, or its target never changes there; give a longer log"
            )
        return before, after

    def apart_from(self, block: slice) -> Ints:
        """Return the moments outside a block whose answers share no reading with the block's."""
        first, last = self.times[block][[0, -1]]
        horizon_s = self.horizon.horizon_s
        return np.flatnonzero((self.times < first - horizon_s) | (self.times > last + horizon_s))

    def forecast_by(self, model: NumpyModel, progress: bool = False) -> Floats:
        """Return a model's forecast at each moment."""
        names = [name for name, _ in trend_names(self.horizon)]
        columns = [names.index(name) for name in model.channels]
        forecast = np.empty(len(self.times))
        for block in blocks(len(forecast), "scoring", progress):
            inputs, doubt = self.inputs[block, columns], self.doubt[block, columns]
            forecast[block] = highest_forecast(model.forecast_rows, inputs, doubt)
        return forecast

    def dataset(self) -> Dataset:
        """Return the moments as a regression on how far the target rises.

        The change is learned, and not the level, which a kernel could not carry beyond its data.
        """
        inputs = tuple(Input(name, unit, 0, 1) for name, unit in trend_names(self.horizon))
        count = len(self.times)
        classes: Ints = np.zeros(count, dtype=np.int64)
        change = self.highest - self.level
        return Dataset(
            inputs, self.inputs, classes, (), groups=np.arange(count), in_time=True, targets=change
        )


def examples(log: Log, horizon_s: float, progress: bool = False) -> Examples:
    """Return each sampled moment of a log that has enough history before it and a whole horizon after."""
    step_s = log.step_s() if len(log.times) > 1 else horizon_s
    if horizon_s < 0.99 * step_s:
        raise UserError(f"its rows are {step_s:g} s apart; give a --horizon of at least that")
    rows_per_sample = max(1, math.floor(horizon_s / SAMPLES_IN_A_HORIZON / step_s + 0.01))
    period_s = float(f"{step_s * rows_per_sample:.4g}")
    windows = tuple(sorted({max(2, round(share * horizon_s / period_s)) for share in WINDOWS}))
    horizon = Horizon(log.channels, horizon_s, period_s, windows)

    history = history_of(log, horizon, progress)
    highest = _highest_after(log, history.times, horizon_s, step_s)
    known = ~np.isnan(highest)
    if known.sum() < FEWEST_EXAMPLES:
        raise UserError(
            f"only {known.sum()} moments have {max(windows) * period_s:g} s of unbroken history and a whole horizon "
            f"after them; give a log with at least {FEWEST_EXAMPLES}, or a shorter --horizon"
        )
    places = history.places[known]
    inputs = np.empty((len(places), len(trend_names(horizon))))
    doubt = np.zeros(inputs.shape)  # which takes no memory until it is written
    was_bridged = history.doubts.any()
    for block in blocks(len(places), "finding trends", progress):
        inputs[block] = inputs_at(history.samples, places[block], windows)
        if was_bridged:
            doubt[block] = inputs_at(history.doubts, places[block], windows)
    return Examples(horizon, history.times[known], inputs, highest[known], doubt)


def channels_that_know_the_future(found: Examples) -> list[int]:
    """Return the channels that mostly equal the answer while the target moves, as a label from later rows does."""
    moving = found.highest != found.level
    levels = found.inputs[:, :: 1 + len(found.horizon.windows)]
    matches = np.sum((levels == found.highest[:, None])[moving], axis=0)
    return np.flatnonzero(matches > KNOWS_THE_FUTURE * moving.sum()).tolist()


def _highest_after(log: Log, moments: Floats, horizon_s: float, step_s: float) -> Floats:
    """Return the target's highest value in the horizon after each moment, or NaN unless it was seen.

    One missed row does not hide a horizon, but two in a row do.
    """
    has_target = np.isfinite(log.values[:, 0])
    times = log.times[has_target]
    values = log.values[has_target, 0]
    starts = np.searchsorted(times, moments, side="right")
    ends = np.searchsorted(times, moments + horizon_s + step_s / 4, side="right")
    breaks_after = np.diff(times, append=math.inf) > LONGEST_BRIDGE * step_s
    breaks_before = np.r_[0, np.cumsum(breaks_after)]
    unbroken = breaks_before[ends - 1] == breaks_before[starts - 1]
    reaches_the_end = moments + horizon_s - times[ends - 1] + step_s <= LONGEST_GAP * step_s
    seen = (ends > starts) & unbroken & (reaches_the_end | ~breaks_after[ends - 1])
    bounds = np.column_stack([starts, ends]).ravel()
    highest = np.maximum.reduceat(np.r_[values, math.nan], bounds)[::2]
    return np.where(seen, highest, math.nan)
