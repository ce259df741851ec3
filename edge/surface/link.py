"""What a link to the surface is given, and what it provides."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from edge.control import LinkReport
from edge.monitor.verdict import Verdict
from edge.worker import Worker


@dataclass(frozen=True)
class Site:
    """The gateway, as a link sees it. When any of this changes on a reload, its links start again."""

    name: str | None
    folder: Path  # where the config's relative paths start
    state_dir: Path
    simulated: bool
    channels: tuple[tuple[str, str], ...]  # names and units, in the order of the config
    labels: tuple[str, ...]  # of the model


class Link(Protocol):
    def start(self) -> None:
        """Returns at once. Trouble, even a missing library, goes in its report."""

    def offer(self, verdict: Verdict) -> None:
        """Called by the deciding loop for every verdict, so it must take microseconds and never wait."""

    def report(self) -> LinkReport: ...

    def workers(self) -> list[Worker]:
        """Return its threads. This is called for every verdict, so it must be cheap."""

    def stop(self) -> None:
        """Returns within about a second."""
