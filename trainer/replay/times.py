"""Times and lengths of time, as replay writes them."""

from datetime import UTC, datetime, timedelta

EARLIEST_DATE_S = 365 * 86_400  # below this, a time counts from the start of the log
UNITS = {"d": 86_400, "h": 3600, "min": 60, "s": 1}


def when(time: float) -> str:
    if not EARLIEST_DATE_S < time < 1e11:
        return f"{time:.10g} s"
    return f"{datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=time):%Y-%m-%d %H:%M:%S}"


def duration(seconds: float) -> str:
    """Its two largest units, such as '3 h 20 min'."""
    if seconds < 59.95:
        return f"{round(seconds, 1):g} s"
    left, parts = round(seconds), list[str]()
    for name, size in UNITS.items():
        count, left = divmod(left, size)
        if count or parts:
            parts.append(f"{count} {name}" if count else "")
    return " ".join(filter(None, parts[:2]))
