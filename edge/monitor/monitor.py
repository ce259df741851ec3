"""Readings, limits and the model, brought to one verdict."""

import math
from collections.abc import Iterable, Mapping

from edge.errors import UserError, choices
from edge.monitor.alerts import Alert, Alerts, News
from edge.monitor.channel import Channel, Sensor
from edge.monitor.derived import Deriver
from edge.monitor.fault_news import FaultNews
from edge.monitor.forecaster import FORECAST_KEYS, Forecaster
from edge.monitor.grader import MODEL_KEYS, Grader
from edge.monitor.outputs import Outputs
from edge.monitor.verdict import SEVERITY, ChannelVerdict, Forecast, Verdict
from edge.monitor.watch import Watch
from firmware_bridge.readings import Quality, Reading

LONGEST_INHIBIT_S = 8 * 3600


class Monitor:
    """`now` is in seconds, on any clock that never steps back."""

    def __init__(
        self,
        channels: Iterable[Channel],
        grader: Grader | None = None,
        *,
        restored: Iterable[Alert] = (),
        expects_model: bool = False,
        simulated: bool = False,
    ) -> None:
        self.faults: dict[str, str] = {}  # the caller's own, such as a full disk
        self.news: list[News] = []  # for the caller to journal and empty
        self.alerts = Alerts(restored, self.news)
        self.outputs = Outputs()
        self.forecaster: Forecaster | None = None
        self._sensors: dict[str, Sensor] = {}
        self._derivers: dict[str, Deriver] = {}
        self._inhibited_until: dict[str, float] = {}
        self._fault_news = FaultNews(self.news)
        self._simulated = simulated
        self._seq = 0
        self.configure(channels, grader, expects_model=expects_model)

    def configure(
        self,
        channels: Iterable[Channel],
        grader: Grader | None,
        forecaster: Forecaster | None = None,
        *,
        expects_model: bool = False,
    ) -> None:
        """Alarms stay as they are, and so does the reading of each channel that still reads the same sensor."""
        self.grader, before = grader, self._sensors
        self._sensors = {channel.name: Sensor(channel, before.get(channel.name)) for channel in channels}
        if forecaster and self.forecaster and forecaster.continues(self.forecaster):
            forecaster.trends = self.forecaster.trends
        self.forecaster = forecaster
        # A new calibration is a step in the readings, and a rate must not take it for a rise.
        unchanged = {n for n, s in self._sensors.items() if n in before and s.reads_as(before[n])}
        derivers = {
            deriver.derivation: deriver
            for deriver in self._derivers.values()
            if unchanged.issuperset(source for source, _ in deriver.derivation.sources)
        }
        derivations = {
            name: s.channel.derivation for name, s in self._sensors.items() if s.channel.derivation
        }
        self._derivers = {name: derivers.get(found) or Deriver(found) for name, found in derivations.items()}
        self._watches = {name: Watch(sensor.channel) for name, sensor in self._sensors.items()}
        for name in self._sensors.keys() & before.keys() - unchanged:
            self.alerts.latch(self._watches[name].keys)  # or a lost calibration could clear its alarm
        self.alerts.watched = {key for watch in self._watches.values() for key in watch.keys}
        self.alerts.watched.update(MODEL_KEYS if grader or expects_model else ())
        self.alerts.watched.update(FORECAST_KEYS if forecaster else ())

    def hear(self, now: float, readings: Mapping[str, Reading]) -> None:
        for name, reading in readings.items():
            self._sensors[name].hear(now, reading)

    def lose(self, names: Iterable[str], trouble: str) -> None:
        for name in names:
            self._sensors[name].lose(trouble)

    def doubt(self, names: Iterable[str], trouble: str) -> None:
        """Say why readings may be missing or stale. It changes no quality."""
        for name in names:
            self._sensors[name].trouble = trouble

    def acknowledge(self, now: float, by: str = "") -> list[Alert]:
        """Silence the sounder, and release each alarm whose cause is seen to have gone."""
        self._assess(now)
        channels = tuple(sorted({name for alert in self.alerts.active() for name in alert.channels}))
        self.news.append(News("ack", "acknowledged", channels, by))
        return self.alerts.acknowledge()

    def inhibit(self, now: float, name: str, seconds: float, by: str = "") -> None:
        """For so long, the channel raises nothing and clears nothing. Zero ends it."""
        if name not in self._sensors:
            raise UserError(f"There is no channel '{name}'; {choices(name, self._sensors)}")
        if not 0 <= seconds <= LONGEST_INHIBIT_S:
            raise UserError(f"An inhibit lasts at most {LONGEST_INHIBIT_S // 60} minutes.")
        self._inhibited_until[name] = now + seconds
        text = f"{name} inhibited for {seconds:g} s" if seconds else f"{name} inhibit ended by hand"
        self.news.append(News("inhibit", text, (name,), by))
        if not seconds:
            del self._inhibited_until[name]

    def glance(self, now: float, names: Iterable[str]) -> bool:
        """For a frame that there is no time to judge: apply its limits, and say whether they raised anything."""
        good: dict[str, float] = {}
        passing: list[Alert] = []
        for name in (
            self._sensors if self._derivers else names
        ):  # a derived channel needs its other sources too
            if name in self._sensors:
                self._apply_limits(name, now, good, passing)
        self._fault_news.follow(passing, now)
        return bool(self.news)

    def decide(self, now: float) -> Verdict:
        label, status, forecast, channels, passing = self._assess(now)
        lives = self.alerts.lives.values()
        causes = [(life.alert, life.explain()) for life in lives]
        causes += [(alert, alert.reason) for alert in passing]
        causes.sort(key=lambda cause: -SEVERITY[cause[0].level])
        for alert, _ in causes:
            for name in channels.keys() & alert.channels:
                setattr(channels[name], alert.level, True)
        levels = [alert.level for alert, _ in causes]
        self._seq += 1
        verdict = Verdict(
            seq=self._seq,
            state=levels[0] if levels else "ok",
            label=label,
            model_status=status,
            forecast=forecast,
            warning="warning" in levels,
            fault="fault" in levels,
            alarm="alarm" in levels,
            sounding=any(life.alert.level == "alarm" and not life.silenced for life in lives),
            reasons=[reason for _, reason in causes],
            levels=list(levels),
            channels=channels,
            outputs={},
            simulated=self._simulated,
        )
        verdict.outputs = self.outputs.decide(now, verdict, lives, passing)
        return verdict

    def _assess(
        self, now: float
    ) -> tuple[str | None, str | None, Forecast | None, dict[str, ChannelVerdict], list[Alert]]:
        """The last item is the faults and inhibits, which last exactly as long as their causes."""
        self.alerts.begin()
        passing = [Alert(key, "fault", reason) for key, reason in self.faults.items()]
        good: dict[str, float] = {}
        channels: dict[str, ChannelVerdict] = {}
        for name, sensor in self._sensors.items():
            value, quality, inhibited_s = self._apply_limits(name, now, good, passing)
            shown = channels[name] = ChannelVerdict(
                value, sensor.channel.unit, quality, sensor.age(now), sensor.errors, self._simulated
            )
            if inhibited_s:
                shown.inhibited_s = inhibited_s

        answers = self._consult_models(now, good, channels, passing)
        self.alerts.end()
        self._fault_news.follow(passing, now)
        return *answers, channels, passing

    def _apply_limits(
        self, name: str, now: float, good: dict[str, float], passing: list[Alert]
    ) -> tuple[float | None, Quality, int]:
        """One channel's value, quality and seconds of inhibit left. It adds itself to `good` or `passing`."""
        sensor, watch, deriver = self._sensors[name], self._watches[name], self._derivers.get(name)
        if deriver:  # these come after their sources
            sources = [source for source, _ in deriver.derivation.sources]
            paused = not self._inhibited_until.keys().isdisjoint(sources)
            sensor.hear(self._oldest(sources, now), Quality.INHIBITED if paused else deriver.step(now, good))
        reading = sensor.reading(now)
        value, quality = (None, reading) if isinstance(reading, Quality) else (reading, Quality.GOOD)
        if name in self._inhibited_until and (left := self._inhibit_left(name, now)):
            reason = f"{name} is inhibited, and NOT monitored, for {math.ceil(left / 60)} min more"
            passing.append(Alert(f"inhibit:{name}", "warning", reason, (name,)))
            watch.inhibited()
            return value, Quality.INHIBITED, math.ceil(left)
        if value is not None:
            good[name] = value
            watch.good(value, now, sensor.heard_at or 0.0, self.alerts)
        elif quality is Quality.NOT_COMPUTABLE and deriver:
            watch.not_computable(deriver.least, self.alerts)
        elif fault := watch.bad(quality, sensor.trouble, self.alerts):
            passing.append(fault)
        return value, quality, 0

    def _consult_models(
        self, now: float, good: dict[str, float], channels: dict[str, ChannelVerdict], passing: list[Alert]
    ) -> tuple[str | None, str | None, Forecast | None]:
        label, status, forecast = None, None, None
        try:
            if self.grader:
                heard_at = self._oldest(self.grader.channels, now) if self.alerts.lives else now
                label, status, *_ = self.grader.grade(good, now, heard_at, self.alerts)
                for name in self._derivers if label is None else ():
                    if name in self.grader.channels and channels[name].quality is Quality.NOT_COMPUTABLE:
                        reason = f"the model gives no class without {name}"
                        passing.append(Alert("blind", "warning", reason, (name,)))
            if self.forecaster:
                forecast = self.forecaster.step(good, now, self.alerts)
        except Exception as error:  # whatever a model does, the limits go on
            passing.append(Alert("model", "fault", f"the model failed: {error}"))
        return label, status, forecast

    def _oldest(self, names: Iterable[str], now: float) -> float:
        """When the oldest of these channels' readings was heard."""
        return min((self._sensors[name].heard_at or 0.0 for name in names), default=now)

    def _inhibit_left(self, name: str, now: float) -> float:
        if (left := self._inhibited_until[name] - now) > 0:
            return left
        del self._inhibited_until[name]
        self.news.append(News("inhibit", f"{name} inhibit expired", (name,)))
        return 0
