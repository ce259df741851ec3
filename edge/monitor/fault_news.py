"""Faults as the journal hears of them: once when each begins, and once when it has stayed away."""

from edge.monitor.alerts import Alert, News

SETTLES_S = 5.0  # a fault that comes and goes faster than this is one event


class FaultNews:
    def __init__(self, news: list[News]) -> None:
        self._news = news
        self._last_seen: dict[str, tuple[Alert, float]] = {}

    def follow(self, alerts: list[Alert], now: float) -> None:
        for alert in alerts:
            if alert.level == "fault":
                if alert.key not in self._last_seen:
                    self._news.append(News("fault", alert.reason, alert.channels))
                self._last_seen[alert.key] = alert, now
        for key, (fault, seen_at) in list(self._last_seen.items()):
            if now - seen_at >= SETTLES_S:
                del self._last_seen[key]
                self._news.append(News("clear", f"fault cleared: {fault.reason}", fault.channels))
