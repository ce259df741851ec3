"""All the channels together: the sensors, and the derived channels that follow from them.

Most channels are calm most of the time, and a step spends little on those. A channel becomes calm when a verdict finds
it good, clear of every limit, and with no alert. It stays calm for as long as such readings keep coming on time,
and it is not frozen. Any other channel is notable.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Set

import numpy as np
from msgspec import structs

from edge.model.card import Floats
from edge.monitor.causes import FROZEN, Cause, Source
from edge.monitor.memory import Memory, SavedStillness
from edge.monitor.plan.channel import Channel
from edge.monitor.plan.derived import Derivation
from edge.monitor.plan.deriver import Deriver
from edge.monitor.sensors import GOOD, Sample, Sensor
from edge.monitor.stillness import Stillness
from edge.monitor.stretch import Column, Incoming, Stretch, leading
from firmware_bridge.readings import Quality, Reading, SuspectReading

# By channel: every sample, the values of the good ones, and the samples that are not calm.
Sampled = tuple[dict[str, Sample], dict[str, float], dict[str, Sample]]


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

    def hear(
        self,
        now: float,
        frame: Mapping[str, Reading | SuspectReading],
        sender: str = "",
        heading: Mapping[str, str] = {},
    ) -> None:
        """Take one frame's raw readings."""
        for name, reading in frame.items():
            sensor = self[name]
            calm = sensor.calm
            # Its last reading was good, so no warm-up or doubt runs. Only a silence or a new sender starts one.
            if (
                calm is not None
                and 0.0 <= now - calm.heard_at <= sensor.stale_s
                and sender == sensor.sender
                and (not heading or heading == sensor.headings)
            ):
                value = sensor.channel.checked(reading) if sensor.needs_checking else reading
                if type(value) is float and sensor.calm_low < value < sensor.calm_high:
                    sensor.raw = reading
                    sensor.latest = value
                    sensor.heard_at = now
                    sensor.calm = Sample(calm.channel, GOOD, value, now, calm.errors, "", 0.0, value)
                    still = sensor.still  # as `Stillness.hear` does; a call would slow a calm step by a tenth
                    still.until = now
                    if reading != still.value:
                        still.value = reading  # type: ignore[assignment]
                        still.since = now
                    elif now - still.since >= sensor.frozen_s and sensor.is_frozen_on(value):
                        sensor.calm = None
                    continue
            sensor.hear(now, reading, sender, heading)

    def sample(
        self, now: float, inhibited_s: Mapping[str, float], only: Collection[str] | None = None
    ) -> Sampled:
        """Return the channels as they are now."""
        samples: dict[str, Sample] = {}
        good: dict[str, float] = {}
        notable: dict[str, Sample] = {}
        derivers = self._derivers
        sensors: Mapping[str, Sensor] = self
        if only is not None and not derivers:  # a derived channel needs its other sources too
            sensors = {name: self[name] for name in only}
        for name, sensor in sensors.items():
            if derivers and name in derivers:
                self._derive(name, now, samples, good)
            sample = sensor.calm
            if sample is None or now - sample.heard_at > sensor.stale_s:
                sample = sensor.sample(now, inhibited_s.get(name, 0.0))
                if name in derivers:
                    sample = self._with_cause(sample, samples)
                notable[name] = sample
            samples[name] = sample
            value = sample.value
            if value is not None and sample.quality is GOOD:
                good[name] = value
        return samples, good, notable

    def calm_down(self, notable: Mapping[str, Sample], alerted: Set[str]) -> None:
        """Take the notable samples of a verdict, and the names that it left with an alert."""
        for name, sample in notable.items():
            if name not in alerted:
                self[name].calm_down(sample)
        self.end_calm(name for name in alerted if name in self)

    def end_calm(self, names: Iterable[str]) -> None:
        """Have the next verdict examine these channels in full."""
        for name in names:
            self[name].calm = None

    def saved_stillness(self) -> dict[str, SavedStillness]:
        """Return how long each sensor has stayed on its value, for those that have."""
        saved = {}
        for name, sensor in self.items():
            still = sensor.still
            if still.seconds > 0 and name not in self._derivers:
                is_long = still.seconds >= sensor.frozen_s
                saved[name] = SavedStillness(sensor.channel.signature, still.value, still.seconds, is_long)
        return saved

    def restore_stillness(self, saved: Mapping[str, SavedStillness], memory: Memory) -> None:
        """Go on counting for each sensor that is still the same one.

        A saved warning stands even if its count is lost, or was last saved before the warning.
        """
        raised = {each.alert.cause for each in memory.alerts}
        for name, sensor in self.items():
            channel, last, origin = sensor.channel, saved.get(name), memory.origins.get(name)
            if last and last.signature != channel.signature:
                last = None
            is_same = origin is not None and origin.signature == channel.signature
            is_warned = is_same and Cause(Source.SENSOR, FROZEN, name) in raised
            if is_warned and not (last and last.is_long) and channel.frozen_s < math.inf:
                sensor.still = Stillness(None, channel.frozen_s)
            elif last:
                sensor.still = Stillness(last.value, last.seconds)

    def _derive(
        self, name: str, now: float, samples: Mapping[str, Sample], good: Mapping[str, float]
    ) -> None:
        """Give a derived channel its reading. That is as old as its oldest source."""
        deriver = self._derivers[name]
        oldest = min([samples[source].heard_at for source in deriver.names])
        bad = _bad_sources(deriver, samples)
        if bad and all(source.inhibited_s for source in bad):
            self.hear(oldest, {name: Quality.INHIBITED})
        else:
            self.hear(oldest, {name: deriver.step(now, good)})

    def _with_cause(self, sample: Sample, samples: Mapping[str, Sample]) -> Sample:
        """Return a derived channel's sample, with what its sources say of why it may have no value."""
        deriver = self._derivers[sample.channel.name]
        bad = _bad_sources(deriver, samples)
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


def _bad_sources(deriver: Deriver, samples: Mapping[str, Sample]) -> list[Sample]:
    return [samples[name] for name in deriver.names if samples[name].quality is not GOOD]
