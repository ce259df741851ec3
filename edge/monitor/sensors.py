"""Each channel's latest reading, and how far it can be trusted now."""

import math
from collections.abc import Collection, Iterable, Mapping

from msgspec import Struct, structs

from edge.monitor.channel import Channel
from edge.monitor.derived import Deriver
from firmware_bridge.readings import Doubted, Quality, Reading

SILENT = (Quality.OFFLINE, Quality.STALE)
DAMAGED = (Quality.CORRUPT, Quality.MISSING)
UNSETTLED = (Quality.WARMING, Quality.OTHER_SENDER)
NO_ERROR = (Quality.WARMING, Quality.NOT_COMPUTABLE)


class Sample(Struct, frozen=True):
    """One channel at one moment."""

    channel: Channel
    quality: Quality
    value: float | None  # an inhibited channel may have one too
    heard_at: float
    age_s: float | None
    errors: int
    trouble: str  # why nothing is heard
    inhibited_s: float  # how much longer
    reading: Reading  # what it would be with no inhibit
    damaged: bool = False  # its frame was spoilt on the way, or has not come yet
    awaited: bool = False  # its first reading has not come, and is not yet late
    least: float | None = None  # of a quotient that is not computable
    doubted: float | None = None  # the number in a bad reading, which can still raise a limit


class Sensor:
    def __init__(self, channel: Channel, before: "Sensor | None" = None) -> None:
        self.channel = channel
        self.errors = 0
        self.trouble = ""
        self.sender: str | None = None  # the first that was heard
        self.headings: dict[str, str] = {}  # likewise, by key
        self.heard_at: float | None = None
        self._raw: Reading | Doubted = Quality.MISSING
        self._latest: Reading = Quality.MISSING
        self._doubted: float | None = None
        self._lost_power = True
        self._cold_until = self._warm_at = 0.0
        self._change_of_sender, self._mixed_until = "", -math.inf
        self._late_at: float | None = None
        if before and before.channel.signature == channel.signature:
            vars(self).update(vars(before), channel=channel)
            if self.heard_at is not None and self._latest is not Quality.OFFLINE:
                self._evaluate(self.heard_at)

    def hear(
        self, now: float, reading: Reading | Doubted, sender: str = "", heading: Mapping[str, str] = {}
    ) -> None:
        channel = self.channel
        # After a silence we cannot know that the sensor kept its power.
        if channel.warmup_s and (self._lost_power or self.reading(now) in SILENT):
            self._warm_at = now + channel.warmup_s
            if self._lost_power:
                self._cold_until = self._warm_at
        # An error message often has no sender's name.
        if not isinstance(reading, Quality) and (change := self._check_sender(sender, heading)):
            self._change_of_sender, self._mixed_until = change, now + channel.stale_s
        self._raw, self.heard_at = reading, now
        self._lost_power, self.trouble = False, ""
        self._evaluate(now)
        if isinstance(self._latest, Quality) and self._latest not in NO_ERROR:
            self.errors += 1

    def _check_sender(self, sender: str, heading: Mapping[str, str]) -> str:
        """Remember the first sender, and describe the change if this is another one."""
        if self.sender is None:
            self.sender = sender
        if sender != self.sender:
            return ", then ".join(each or "a sender with no name" for each in (self.sender, sender))
        # A board may print its name only when it starts, so a missing heading is no change.
        for key, name in heading.items():
            if (first := self.headings.setdefault(key, name)) != name:
                return f"{key}={first}, then {key}={name}"
        return ""

    def _evaluate(self, now: float) -> None:
        found = self.channel.checked(self._raw)
        self._latest, self._doubted = found if isinstance(found, Doubted) else (found, None)
        if now < self._cold_until:  # a cold head gives any number at all
            self._latest, self._doubted = Quality.WARMING, None
        elif now <= self._mixed_until:
            self._doubt(Quality.OTHER_SENDER)
            self.trouble = f"{self._change_of_sender}; choose one with the device's `match`"
        elif now < self._warm_at:
            self._doubt(Quality.WARMING)

    def _doubt(self, quality: Quality) -> None:
        if not isinstance(self._latest, Quality):
            self._doubted = self._latest
        self._latest = quality

    def reads_as(self, other: "Sensor") -> bool:
        """Whether the same air gives both the same number."""
        ours, theirs = self.channel, other.channel
        return (ours.signature, ours.zero, ours.gain) == (theirs.signature, theirs.zero, theirs.gain)

    def lose(self, trouble: str, lost_power: bool) -> None:
        self._lost_power |= lost_power
        self.errors += self._latest != Quality.OFFLINE
        self._latest, self.trouble = Quality.OFFLINE, trouble

    def reading(self, now: float) -> Reading:
        silent = self.heard_at is not None and now - self.heard_at > self.channel.stale_s
        return Quality.STALE if silent and self._latest != Quality.OFFLINE else self._latest

    def sample(self, now: float, inhibited_s: float) -> Sample:
        reading, heard_at = self.reading(now), self.heard_at
        value, quality = (None, reading) if isinstance(reading, Quality) else (reading, Quality.GOOD)
        if inhibited_s:
            quality = Quality.INHIBITED
        if heard_at is None:
            self._late_at = self._late_at or now + self.channel.stale_s
            age_s, awaited = None, quality is Quality.MISSING and now <= self._late_at
        else:
            age_s, awaited = round(now - heard_at, 3) if now > heard_at else 0.0, False
        damaged = value is None and reading in DAMAGED
        doubted = None if value is not None or reading in SILENT else self._doubted
        if inhibited_s and reading in UNSETTLED:
            doubted = None  # it can raise nothing now, and a calibration must not rest on it
        return Sample(
            self.channel,
            quality,
            value,
            heard_at or 0.0,
            age_s,
            self.errors,
            self.trouble,
            inhibited_s,
            reading,
            damaged,
            awaited,
            None,
            doubted,
        )


class Sensors(dict[str, Sensor]):
    """By channel, with the derived ones after their sources."""

    def __init__(self, channels: Iterable[Channel] = (), before: "Sensors | None" = None) -> None:
        """A channel that still reads the same sensor keeps its reading from `before`."""
        old: Mapping[str, Sensor] = before or {}
        super().__init__({channel.name: Sensor(channel, old.get(channel.name)) for channel in channels})
        unchanged = {name for name in self.keys() & old.keys() if self[name].reads_as(old[name])}
        # A new calibration is a step in the readings, and a rate must not take it for a rise.
        kept = {
            deriver.derivation: deriver
            for deriver in (before._derivers.values() if before else ())
            if unchanged.issuperset(deriver.derivation.names)
        }
        self._derivers: dict[str, Deriver] = {
            name: kept.get(derivation) or Deriver(derivation)
            for name, sensor in self.items()
            if (derivation := sensor.channel.derivation)
        }

    def sample(
        self, now: float, inhibited_s: Mapping[str, float], only: Collection[str] | None = None
    ) -> tuple[dict[str, Sample], dict[str, float]]:
        """Return each channel's sample, and the values of the good ones."""
        samples: dict[str, Sample] = {}
        good: dict[str, float] = {}
        # A derived channel needs its other sources too.
        for name in self if only is None or self._derivers else only:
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
        sensor, deriver = self[name], self._derivers[name]
        sources = [samples[source] for source in deriver.derivation.names]
        bad = [source for source in sources if source.quality is not Quality.GOOD]
        paused = bad and all(source.inhibited_s for source in bad)
        oldest = min(source.heard_at for source in sources)
        sensor.hear(oldest, Quality.INHIBITED if paused else deriver.step(now, good))
        sample = sensor.sample(now, inhibited_s)
        return structs.replace(
            sample,
            damaged=sample.damaged and all(source.damaged or source.inhibited_s for source in bad),
            awaited=sample.damaged and all(source.awaited for source in bad),
            least=deriver.least,
        )
