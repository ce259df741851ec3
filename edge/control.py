"""What passes between the daemon and the console: one line of JSON each way."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from edge.bumps import Bump
from edge.calibration import Calibration
from edge.facts import Facts
from edge.limited import KB
from edge.monitor.events import Event
from edge.monitor.tally import Tally
from edge.monitor.verdict import Verdict
from edge.text import Table
from edge.update_report import UpdateReport

MAX_REQUEST_BYTES = 4 * KB
SOCKET_NAME = "console.sock"
LONGEST_SOCKET_PATH = 100


Command = Literal[
    "look",
    "readings",
    "raw",
    "limits",
    "flush",
    "note",
    "record",
    "refusal",
    "update",
    "ack",
    "silence",
    "reset",
    "inhibit",
    "test",
    "reload",
    "shadow",
    "calibrate",
    "bump",
]
READ_ONLY_COMMANDS = ("look", "readings", "raw", "limits", "flush")
RELOADING_COMMANDS = ("reload", "shadow", "calibrate", "bump")  # these load files, so they take longer


class Request(Struct):
    """What a console asks of the daemon. Each command uses only the fields that it needs."""

    command: Command = "look"
    by: str = ""  # who sent it and from where, for the journal
    name: str = ""  # of a channel, a device or an output
    seconds: float = 0
    text: str = ""
    note: str = ""  # why, in the person's own words
    calibration: Calibration | None = None
    bump: Bump | None = None
    update: UpdateReport | None = None
    event: Event | None = None  # to record
    expires: float = 0  # on the monotonic clock, which every process shares; 0 leaves it to the daemon

    def summary(self) -> str:
        """Return the command and its subject, such as `inhibit ch4`."""
        return f"{self.command} {self.name}".strip()


class DeviceReport(Struct):
    """One device's counts, and its present trouble."""

    name: str
    driver: str
    location: str
    frames: int = 0
    bad_frames: int = 0
    link_errors: int = 0
    lost_frames: int = 0
    reboots: int = 0
    trouble: str = ""


class LinkReport(Struct):
    """The state of one link to the surface."""

    name: str
    state: str  # a few words, such as "connected to mqtt://broker:1883"
    trouble: str = ""  # with its cure
    backlog: int | None = None  # events that wait to be sent, if it sends any


class LatencyReport(Struct):
    """The time from a frame to its verdict. The median and the p99 are of the latest frames only."""

    budget_ms: float
    frames: int
    overruns: int
    median_ms: float
    p99_ms: float
    worst_ms: float
    skipped: int


class ShadowReport(Struct):
    """How the candidate has done."""

    tally: Tally
    trouble: str = ""  # why it does not run


class Snapshot(Struct):
    """The reply to every request. The deciding loop makes it, so a hung loop gives no answer, and never an old one."""

    verdict: Verdict
    uptime_s: float
    devices: list[DeviceReport]
    latency: LatencyReport
    links: list[LinkReport]
    dropped_lines: int
    config: dict[str, str]  # a digest of each top-level key in force
    model: list[str | Table]
    model_checksum: str
    overdue: list[str]  # channels whose calibration is not only due, but late
    corrections: dict[str, tuple[float, float]]  # the zero and gain in force, by channel
    power_off: dict[str, str]  # each released trip, and what it waits for
    lines: list[str | Table]  # what the request did
    refusal: str = ""  # or why it did nothing
    inference: dict[str, bool] = {}  # which code runs the models, and whether that is numpy
    shadow: ShadowReport | None = None
    bump_overdue: list[str] = []  # channels whose bump test is late
    readings: dict[str, str] = {}  # each value as a person is shown it, if they were asked for
    facts: Facts = field(default_factory=Facts)


@contextmanager
def socket_address(state_dir: Path) -> Iterator[str]:
    """Yield the address of the console's socket.

    A socket's path is limited to about 100 bytes, so a deep folder is reached by its descriptor.
    """
    path = str(state_dir / SOCKET_NAME)
    if len(os.fsencode(path)) <= LONGEST_SOCKET_PATH:
        yield path
        return
    descriptor = os.open(state_dir, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{descriptor}/{SOCKET_NAME}"
    finally:
        os.close(descriptor)
