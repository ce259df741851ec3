"""All the channels together: the sensors, and the derived channels that follow from them."""

import math
from collections.abc import Collection, Iterable, Mapping

import numpy as np
from msgspec import structs

from edge.model.card import Floats
from edge.monitor.plan.channel import Channel
from edge.monitor.plan.derived import Derivation
from edge.monitor.plan.deriver import Deriver
from edge.monitor.sensors import Sample, Sensor
from edge.monitor.stretch import Column, Incoming, Stretch, leading
from firmware_bridge.readings import Quality


class Sensors(dict[str, Sensor]):
    """The sensors by channel, with the derived ones after their sources."""

    def __init__(self, channels: Iterable[Channel] = (), before: "Sensors | None" = None) -> None:
        """Make a sensor for each channel. One that is still the same sensor keeps its reading from `before`."""
        old: Mapping[str, Sensor] = before or {}
        super().__init__({channel.name: Sensor(channel, old.get(channel.name)) for channel in channels})
        # A new calibration is a step in the readings, and a rate must not take it for a rise.
        unchanged = {name for name in self.keys() & old.keys() if self[name].reads_as(old[name])}
        kept: dict[Derivation, Deriver] = {}
        if before:
            for deriver in before._derivers.values():
                if unchanged.issuperset(deriver.derivation.names):
                    kept[deriver.derivation] = deriver
        self._derivers: dict[str, Deriver] = {}
        for name, sensor in self.items():
            if derivation := sensor.channel.derivation:
                self._derivers[name] = kept.get(derivation) or Deriver(derivation)

    def sample(
        self, now: float, inhibited_s: Mapping[str, float], only: Collection[str] | None = None
    ) -> tuple[dict[str, Sample], dict[str, float]]:
        """Return each channel's sample, and the values of the good ones."""
        samples: dict[str, Sample] = {}
        good: dict[str, float] = {}
        if only is None or self._derivers:  # a derived channel needs its other sources too
            only = self
        for name in only:
            if name in self._derivers:
                sample = self._derive(name, now, inhibited_s.get(name, 0.0), samples, good)
            else:
                sample = self[name].sample(now, inhibited_s.get(name, 0.0))
            samples[name] = sample
            if sample.value is not None and not sample.inhibited_s:
                good[name] = sample.value
        return samples, good

    def _derive(
        self,
        name: str,
        now: float,
        inhibited_s: float,
        samples: Mapping[str, Sample],
        good: Mapping[str, float],
    ) -> Sample:
        """Return a derived channel's sample. It is as old as its oldest source."""
        sensor, deriver = self[name], self._derivers[name]
        sources = [samples[source] for source in deriver.derivation.names]
        bad = [source for source in sources if source.quality is not Quality.GOOD]
        oldest = min(source.heard_at for source in sources)
        if bad and all(source.inhibited_s for source in bad):
            sensor.hear(oldest, Quality.INHIBITED)
        else:
            sensor.hear(oldest, deriver.step(now, good))
        sample = sensor.sample(now, inhibited_s)
        return structs.replace(
            sample,
            damaged=sample.damaged and all(source.damaged or source.inhibited_s for source in bad),
            awaited=sample.damaged and all(source.awaited for source in bad),
            least=deriver.least,
        )

    def look_ahead(self, now: Floats, incoming: Mapping[str, Incoming]) -> Stretch:
        """Return the rows in which each channel keeps its quality."""
        stretch = Stretch(now, {})
        for name, sensor in self.items():
            if name in self._derivers:
                column = self._derive_ahead(name, stretch)
            else:
                column = sensor.look_ahead(stretch.now, incoming[name].first(stretch.rows))
            stretch = Stretch(stretch.now, {**stretch.columns, name: column}).first(len(column.numbers))
            if not stretch.rows:
                break
        return stretch

    def pass_over(self, stretch: Stretch, incoming: Mapping[str, Incoming]) -> None:
        """Take in the readings of quiet rows."""
        for name, readings in incoming.items():
            self[name].pass_over(stretch.now, readings.first(stretch.rows))
        for deriver in self._derivers.values():
            deriver.pass_over(stretch.now, stretch.good())

    def _derive_ahead(self, name: str, stretch: Stretch) -> Column:
        """Return a derived channel's column, for as long as it keeps its quality or is only not computable."""
        sensor, deriver = self[name], self._derivers[name]
        sources = [stretch.columns[source] for source in deriver.derivation.names]
        heard_at = np.min([source.heard_at for source in sources], axis=0)
        if not all(source.usable for source in sources):
            return Column(np.full(stretch.rows, math.nan), heard_at, usable=False)
        values = deriver.look_ahead(stretch.now, stretch.good())
        is_usable = np.isnan(values) | sensor.channel.are_good(values)
        return Column(values, heard_at, usable=True).first(leading(is_usable))
