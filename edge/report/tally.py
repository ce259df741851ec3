"""One channel's extremes, mean and time past each limit, as its readings are added."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress, repeat
from operator import mul

from edge.journal.batch import OVERLOAD
from edge.journal.records import Trend, rounded_mean
from edge.monitor.events import LimitRecord
from edge.monitor.plan.limits import COMPARE
from edge.report.records import MAYBE_TEST_GAS, MIXED, ChannelReport, LimitTime, QualityTime
from firmware_bridge.readings import Quality


class LaterPeaks:
    """The highest value since any time. It keeps only the values that no later one has reached."""

    def __init__(self) -> None:
        self._peaks: list[tuple[float, float]] = []

    def add(self, time: float, value: float) -> None:
        while self._peaks and self._peaks[-1][1] <= value:
            self._peaks.pop()
        self._peaks.append((time, value))

    def since(self, time: float) -> float | None:
        return next((value for at, value in self._peaks if at >= time), None)


class Tally:
    """Adds up one channel in one unit. Call `use_limits` before each summary's readings."""

    def __init__(self, unit: str) -> None:
        self.decimals: int | None = None
        self._unit = unit
        self._qualities = defaultdict[str, QualityTime](QualityTime)
        self._past: dict[LimitRecord, LimitTime] = {}
        self._limits: Sequence[LimitRecord] = ()
        self._total = self._weight_s = 0.0
        self._over_range = False
        self._highs, self._negated_lows = LaterPeaks(), LaterPeaks()
        self._runs = defaultdict[str, list[tuple[float, float, float]]](list)  # each start, end and highest

    def use_limits(self, limits: Sequence[LimitRecord]) -> None:
        self._limits = [limit for limit in limits if limit.operator in COMPARE]
        for limit in self._limits:
            if limit not in self._past:
                self._past[limit] = LimitTime(level=limit.level, operator=limit.operator, value=limit.value)

    def note_in_force(self, seconds: float) -> None:
        """Count this time for the limits that are in use."""
        for limit in self._limits:
            past = self._past[limit]
            past.in_force_s = (past.in_force_s or 0.0) + seconds

    def add(
        self, quality: str, times: Sequence[float], seconds: Sequence[float], values: Sequence[float]
    ) -> None:
        """Add readings of one quality, each with how long it stood. `values` is empty if they had no numbers."""
        total_s = sum(seconds)
        self._qualities[quality].seconds += total_s
        self._over_range |= quality == Quality.OVER_RANGE
        if not values:
            if quality == Quality.OVER_RANGE:  # an older journal has no number for it
                self._note_maybe(total_s, float("inf"), float("inf"))
            return
        low, high = min(values), max(values)
        self._note_extremes(quality, (low, times[values.index(low)]), (high, times[values.index(high)]))
        if quality in (Quality.INHIBITED, Quality.OVER_RANGE):
            self._runs[quality].append((round(times[0], 3), round(times[-1], 3), high))
        if quality == Quality.INHIBITED:
            return
        self._note_peaks(times[-1], low, high)
        if quality == Quality.GOOD:
            self._total += sum(map(mul, values, seconds))
            self._weight_s += total_s
        for limit in self._limits:
            breaks = COMPARE[limit.operator]
            past_s = 0.0
            if breaks(low, limit.value) or breaks(high, limit.value):
                past_s = sum(compress(seconds, map(breaks, values, repeat(limit.value))))
            self._note_past(limit, past_s)

    def add_skipped(self, inhibited: bool, time: float, seconds: float, low: float, high: float) -> None:
        """Add the extremes of frames that came too fast for rows of their own, within these seconds."""
        self._note_extremes(Quality.INHIBITED if inhibited else Quality.GOOD, (low, time), (high, time))
        if not inhibited:
            self._note_peaks(time, low, high)
            self._note_maybe(seconds, low, high)

    def add_trend(self, trend: Trend, time: float, seconds: float) -> None:
        """Add thinned readings, of which only the extremes and the mean are left."""
        troubles = set(trend.troubles) - {OVERLOAD}
        self._over_range |= Quality.OVER_RANGE in troubles
        if trend.low is None or trend.mean is None or trend.high is None:
            self.add(troubles.pop() if len(troubles) == 1 else MIXED, [time], [seconds], [])
            return
        quality = MAYBE_TEST_GAS if Quality.INHIBITED in troubles else MIXED if troubles else Quality.GOOD
        self._qualities[quality].seconds += seconds
        self._note_extremes(quality, (trend.low, time), (trend.high, time))
        self._note_peaks(time + seconds, trend.low, trend.high)
        if quality != MAYBE_TEST_GAS:
            self._total += trend.mean * seconds
            self._weight_s += seconds
        high = float("inf") if Quality.OVER_RANGE in troubles else trend.high
        for limit in self._limits:
            breaches = [COMPARE[limit.operator](value, limit.value) for value in (trend.low, high)]
            is_certain = all(breaches) and not troubles
            self._note_past(limit, seconds if is_certain else 0.0)
            if any(breaches) and not is_certain:
                self._past[limit].maybe_s += seconds

    def worst_since(self, time: float, value: float, *, low: bool) -> float:
        """Return the worse of a value and of the readings since a time."""
        sign, peaks = (-1, self._negated_lows) if low else (1, self._highs)
        peak = peaks.since(time)
        return value if peak is None else sign * max(peak, sign * value)

    def highest(self, quality: Quality, start: float, end: float) -> float | None:
        """Return the highest of the inhibited or the over-range readings between two times."""
        highs = (high for first, last, high in self._runs[quality] if first < end and last >= start)
        return max(highs, default=None)

    def has_low_limit(self) -> bool:
        return any(limit.operator.startswith("<") for limit in self._past)

    def finish(self) -> ChannelReport:
        """Return the channel's part of the report."""
        report = ChannelReport(unit=self._unit, decimals=self.decimals, over_range=self._over_range)
        report.limits = list(self._past.values())
        if self._weight_s:
            report.mean = rounded_mean(self._total, self._weight_s)
        for limit in report.limits:
            limit.seconds = limit.seconds and round(limit.seconds, 3)
            limit.maybe_s = round(limit.maybe_s, 3)
            limit.in_force_s = round(limit.in_force_s or 0.0, 3)
        # The good readings come first, so that they win a tie.
        for quality in sorted(self._qualities, key=lambda quality: quality != Quality.GOOD):
            each = report.qualities[str(quality)] = self._qualities[quality]
            each.seconds = round(each.seconds, 3)
            if quality == Quality.INHIBITED or each.max is None or each.min is None:
                continue
            if report.max is None or each.max > report.max:
                report.max, report.max_time, report.max_quality = each.max, each.max_time, str(quality)
            if report.min is None or each.min < report.min:
                report.min, report.min_time, report.min_quality = each.min, each.min_time, str(quality)
        return report

    def _note_extremes(self, quality: str, low: tuple[float, float], high: tuple[float, float]) -> None:
        """Take the lowest and the highest value, each with its time."""
        each = self._qualities[quality]
        if each.min is None or low[0] < each.min:
            each.min, each.min_time = low[0], round(low[1], 3)
        if each.max is None or high[0] > each.max:
            each.max, each.max_time = high[0], round(high[1], 3)

    def _note_peaks(self, time: float, low: float, high: float) -> None:
        self._highs.add(time, high)
        self._negated_lows.add(time, -low)

    def _note_past(self, limit: LimitRecord, seconds: float) -> None:
        past = self._past[limit]
        past.seconds = (past.seconds or 0.0) + seconds

    def _note_maybe(self, seconds: float, low: float, high: float) -> None:
        for limit in self._limits:
            if any(COMPARE[limit.operator](value, limit.value) for value in (low, high)):
                self._past[limit].maybe_s += seconds
