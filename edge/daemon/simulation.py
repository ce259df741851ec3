"""The air and the cables around simulated devices: fresh air, or the config's [simulation] script."""

import time
from collections.abc import Callable

import numpy as np

from edge.config.schema import SimulationSettings
from edge.monitor.channel import Channel


class ScriptedScene:
    def __init__(
        self,
        script: SimulationSettings,
        device: str,
        channels: list[Channel],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._clock, self._start = clock, clock()
        self._unplugged = script.unplugged.get(device, [])
        self._curves = {}
        for channel in channels:
            given = script.values.get(channel.name, fresh_air(channel))
            points = sorted(given, key=lambda point: point[0]) if isinstance(given, list) else [(0.0, given)]
            self._curves[channel.field] = np.array(points).T

    def values(self) -> dict[str, float]:
        now = self._clock() - self._start
        return {field: round(float(np.interp(now, *curve)), 6) for field, curve in self._curves.items()}

    def plugged(self) -> bool:
        now = self._clock() - self._start
        return not any(start <= now < end for start, end in self._unplugged)


def fresh_air(channel: Channel) -> float:
    low = max([channel.low, *(limit.value for limit in channel.limits if limit.side == "low")])
    high = min([channel.full_scale, *(limit.value for limit in channel.limits if limit.side == "high")])
    return channel.normal if low < channel.normal < high else (low + high) / 2
