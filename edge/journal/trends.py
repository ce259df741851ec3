"""Adding readings up into trends, and merging many trends into one, so that every peak survives."""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from operator import attrgetter

from edge.journal.records import Summary, Trend, rounded_mean
from edge.monitor.verdict import SEVERITY
from edge.units import usual_unit

SUMMARIES_AT_ONCE = 64

Key = tuple[str, str]  # a channel's name and unit


class TrendTotals:
    """One channel's count, extremes and sum, as readings or whole trends are added."""

    def __init__(self, unit: str, decimals: int | None = None) -> None:
        self.troubles: set[str] = set()
        self._unit = unit
        self._decimals = decimals  # or those of the latest trend that has a value
        self._count = 0
        self._total = 0.0
        self._low, self._high = math.inf, -math.inf

    def add(self, value: float) -> None:
        self._count += 1
        self._total += value
        if value < self._low:
            self._low = value
        if value > self._high:
            self._high = value

    def add_trends(self, trends: Iterable[Trend]) -> None:
        count, total, low, high = self._count, self._total, self._low, self._high  # locals are faster
        for trend in trends:
            count += trend.count
            total += trend.count * (trend.mean or 0)
            if trend.low is not None and trend.low < low:
                low = trend.low
            if trend.high is not None and trend.high > high:
                high = trend.high
            if trend.count:
                self._decimals = trend.decimals
            if trend.troubles:
                self.troubles.update(trend.troubles)
        self._count, self._total, self._low, self._high = count, total, low, high

    def finish(self) -> Trend:
        """Return the trend to store."""
        troubles = sorted(self.troubles)
        if not self._count or self._low > self._high:
            return Trend(self._unit, troubles=troubles)
        mean = rounded_mean(self._total, self._count)
        return Trend(self._unit, self._count, self._low, mean, self._high, troubles, self._decimals)


def merge_trends(summaries: Iterable[Summary]) -> dict[Key, Trend]:
    """Return one trend for each channel and unit. It holds only a few summaries at a time."""
    merged: dict[Key, TrendTotals] = {}
    remaining = iter(summaries)
    while some := list(islice(remaining, SUMMARIES_AT_ONCE)):
        for (name, unit), trends in _by_channel(some):
            merged.setdefault((name, unit), TrendTotals(unit)).add_trends(trends)
    return {key: totals.finish() for key, totals in merged.items()}


def merge_summaries(summaries: list[Summary]) -> Summary:
    """Return one summary in the place of several. A channel whose unit changed stays apart."""
    trends = merge_trends(summaries)
    channels = {heading: trends[key] for heading, key in headings(trends).items()}
    worst = max((summary.worst for summary in summaries), key=SEVERITY.__getitem__)
    seconds = round(sum(summary.seconds for summary in summaries), 3)
    return Summary(summaries[0].time, summaries[0].uptime_s, seconds, worst, channels, summaries[-1].due)


def headings(keys: Iterable[Key]) -> dict[str, Key]:
    """Return a heading for each channel and unit: its name, with the unit if that is not its first."""
    found: dict[str, Key] = {}
    for name, unit in keys:
        found[f"{name} ({unit})" if name in found else name] = name, unit
    return found


def key_of(heading: str, unit: str) -> Key:
    """Return the channel and the unit of a stored trend."""
    return heading.removesuffix(f" ({unit})"), usual_unit(unit, "")


def _by_channel(summaries: list[Summary]) -> Iterator[tuple[Key, Iterable[Trend]]]:
    """Yield each channel's trends, in order. A channel comes again after a change of the channels or of its unit."""
    for names, alike in groupby((summary.channels for summary in summaries), tuple):
        columns = zip(*(channels.values() for channels in alike), strict=True)
        for heading, column in zip(names, columns, strict=True):
            for unit, trends in groupby(column, attrgetter("unit")):
                yield key_of(heading, unit), trends
