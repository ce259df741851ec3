"""Each channel's latest reading, and how far it can be trusted now."""

import math
from collections.abc import Collection, Iterable, Mapping

from msgspec import Struct, structs

from edge.monitor.plan.channel import Channel
from edge.monitor.plan.derived import Derivation, Deriver
from firmware_bridge.readings import Quality, Reading, SuspectReading

SILENT = (Quality.OFFLINE, Quality.STALE)
DAMAGED = (Quality.CORRUPT, Quality.MISSING)
UNSETTLED = (Quality.WARMING, Quality.OTHER_SENDER)  # there may be a number, but not one to rely on
NO_ERROR = (Quality.WARMING, Quality.NOT_COMPUTABLE)  # these do not count in a channel's `errors`


class Sample(Struct, frozen=True):
    """One channel at one moment."""

    channel: Channel
    quality: Quality
    value: float | None  # an inhibited channel may have one too
    heard_at: float  # when its latest reading came
    age_s: float | None
    errors: int
    trouble: str  # why nothing is heard
    inhibited_s: float  # how much longer
    reading: Reading  # what it would be with no inhibit
    damaged: bool = False  # its frame was spoilt on the way, or has not come yet
    awaited: bool = False  # its first reading has not come, and is not yet late
    least: float | None = None  # of a quotient that is not computable
    doubted: float | None = None  # the number in a bad reading, which can still raise a limit

    def is_not_computable(self) -> bool:
        """Return whether it is a derived channel with good sources but no value, as in fresh air."""
        return self.quality is Quality.NOT_COMPUTABLE and self.channel.derivation is not None


class Sensor:
    """One channel's latest reading, with its warm-up and its sender."""

    def __init__(self, channel: Channel, before: "Sensor | None" = None) -> None:
        """Start with no reading. If `before` is the same sensor, take over all its state."""
        self.channel = channel
        self.errors = 0
        self.trouble = ""
        self.sender: str | None = None  # the first that was heard
        self.headings: dict[str, str] = {}  # likewise, by key
        self.heard_at: float | None = None
        self._raw: Reading | SuspectReading = Quality.MISSING
        self._latest: Reading = Quality.MISSING
        self._doubted: float | None = None
        self._lost_power = True
        self._cold_until = 0.0  # the end of the warm-up after a loss of power
        self._warm_at = 0.0  # the end of any warm-up
        self._change_of_sender = ""
        self._mixed_until = -math.inf  # until then, a reading may be another sender's
        self._late_at: float | None = None  # when the first reading becomes late
        if before and before.channel.signature == channel.signature:
            vars(self).update(vars(before), channel=channel)
            if self.heard_at is not None and self._latest is not Quality.OFFLINE:
                self._evaluate(self.heard_at)

    def hear(
        self, now: float, reading: Reading | SuspectReading, sender: str = "", heading: Mapping[str, str] = {}
    ) -> None:
        """Take a new raw reading."""
        channel = self.channel
        # After a silence we cannot know that the sensor kept its power.
        if channel.warmup_s and (self._lost_power or self.reading(now) in SILENT):
            self._warm_at = now + channel.warmup_s
            if self._lost_power:
                self._cold_until = self._warm_at
        if not isinstance(reading, Quality):  # an error message often has no sender's name
            change = self._check_sender(sender, heading)
            if change:
                self._change_of_sender = change
                self._mixed_until = now + channel.stale_s
        self._raw = reading
        self.heard_at = now
        self._lost_power = False
        self.trouble = ""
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
            first = self.headings.setdefault(key, name)
            if first != name:
                return f"{key}={first}, then {key}={name}"
        return ""

    def _evaluate(self, now: float) -> None:
        """Work out the latest reading, and the number in it if it is bad, from the raw one."""
        found = self.channel.checked(self._raw)
        if isinstance(found, SuspectReading):
            self._latest, self._doubted = found
        else:
            self._latest, self._doubted = found, None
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
        """Return whether the same air gives both the same number."""
        ours, theirs = self.channel, other.channel
        return (ours.signature, ours.zero, ours.gain) == (theirs.signature, theirs.zero, theirs.gain)

    def lose(self, trouble: str, lost_power: bool) -> None:
        """Mark it as offline until its next reading."""
        if self._latest != Quality.OFFLINE:
            self.errors += 1
        self._lost_power |= lost_power
        self._latest = Quality.OFFLINE
        self.trouble = trouble

    def reading(self, now: float) -> Reading:
        """Return the latest reading, or `STALE` if it is too old."""
        silent = self.heard_at is not None and now - self.heard_at > self.channel.stale_s
        return Quality.STALE if silent and self._latest != Quality.OFFLINE else self._latest

    def sample(self, now: float, inhibited_s: float) -> Sample:
        """Return the channel as it is now."""
        reading = self.reading(now)
        if isinstance(reading, Quality):
            value, quality = None, reading
            damaged = reading in DAMAGED
            doubted = None if reading in SILENT else self._doubted
        else:
            value, quality = reading, Quality.GOOD
            damaged = False
            doubted = None
        if inhibited_s:
            quality = Quality.INHIBITED
            if reading in UNSETTLED:
                doubted = None  # it can raise nothing now, and a calibration must not rest on it

        heard_at = self.heard_at
        if heard_at is None:
            self._late_at = self._late_at or now + self.channel.stale_s
            age_s = None
            awaited = quality is Quality.MISSING and now <= self._late_at
        else:
            age_s = round(now - heard_at, 3) if now > heard_at else 0.0
            awaited = False
        # By position, since keywords would slow every reading.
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
            None,  # least
            doubted,
        )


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
