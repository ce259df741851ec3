"""Times, as replay writes them."""

from datetime import UTC, datetime, timedelta

EARLIEST_DATE_S = 365 * 86_400  # below this, a time counts from the start of the log


def when(time: float) -> str:
    if not EARLIEST_DATE_S < time < 1e11:
        return f"{time:.10g} s"
    return f"{datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=time):%Y-%m-%d %H:%M:%S}"
