"""Keeping the health figures fresh for the console and the links, and their counts on the disk."""

from edge import calibration
from edge.config.loaded import LoadedConfig
from edge.daemon.storage.storage import Storage
from edge.facts import Facts, GainTrend, HealthFigures
from edge.monitor.causes import FROZEN
from edge.monitor.monitor import Monitor
from edge.monitor.verdict import Verdict

FIRST_SAVE_S = 60.0  # so that a gateway which is killed again and again still counts
SAVE_EVERY_S = 600.0  # the most that a kill or a power cut takes from a count


class HealthKeeper:
    """Updates the health figures when they change, and has their counts saved from time to time."""

    def __init__(self, monitor: Monitor, storage: Storage, facts: Facts) -> None:
        self._monitor = monitor
        self._storage = storage
        self._facts = facts
        self._loaded: LoadedConfig | None = None
        self._gains: dict[str, GainTrend] = {}
        self._frozen: list[str] = []
        self._save_at = FIRST_SAVE_S

    def follow(self, now: float, verdict: Verdict, loaded: LoadedConfig) -> None:
        """Take a verdict whose outputs are set, and the config that made it."""
        is_new = loaded is not self._loaded
        if is_new:
            self._loaded = loaded
            self._gains = _gain_trends(loaded)
        if self._monitor.sample_air() or is_new:
            recent = self._monitor.unseen_air.recent()
            share = None if recent.share is None else round(recent.share, 3)
            self._facts.health = HealthFigures(share, recent.samples, self._gains)
        frozen = [cause.name for cause in verdict.causes if cause.kind == FROZEN] if verdict.warning else []
        if now >= self._save_at or frozen != self._frozen:
            self._frozen = frozen
            self._save_at = now + SAVE_EVERY_S
            self.save()

    def save(self) -> None:
        """Hand the counts to the disk's writer."""
        self._storage.save_health(self._monitor.health_memory())


def _gain_trends(loaded: LoadedConfig) -> dict[str, GainTrend]:
    trends = {}
    for name, channel in loaded.config.sensed.items():
        found = calibration.find(loaded.calibrations, channel)
        if found and (history := found.history()):
            times, gains = zip(*history, strict=True)
            trends[name] = GainTrend(gains, round(gains[-1] / gains[0] - 1, 3), times[0])
    return trends
