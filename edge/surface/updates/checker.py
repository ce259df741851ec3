"""The thread that has each message checked, and reports on it. A flood gets few processes and few journal entries."""

import math
import threading
import time
from collections import deque
from contextlib import suppress
from importlib.util import find_spec
from typing import NamedTuple

from msgspec.structs import replace

from edge.bell import Bell
from edge.client import DaemonDown, ask
from edge.control import Request
from edge.errors import UserError
from edge.facts import Facts
from edge.state import StateFolder
from edge.surface.link import Site
from edge.surface.mqtt.messages import MAX_UPDATE_BYTES
from edge.surface.updates.child import BY, TIME_LIMIT_S, Unfinished, run_intake
from edge.surface.updates.settings import UpdateSettings
from edge.update_report import UpdateReport
from edge.updates.serials import Taken, load_taken
from edge.updates.signed_file import NO_NACL
from edge.worker import Worker

MAX_WAITING = 16
MAX_REMEMBERED = 64
CHECKS_AT_ONCE = 10
CHECK_EVERY_S = 3.0
ENTRIES_AT_ONCE = 30  # in the journal
ENTRY_EVERY_S = 60.0
LOOK_EVERY_S = 10.0  # at the keys and the record
TRY_AGAIN_S = 300.0
PATIENCE_S = 2.0 * TIME_LIMIT_S


class Message(NamedTuple):
    """What came from the broker. One that was not read has a refusal, and an empty one withdraws another."""

    id: str
    data: bytes = b""
    retained: bool = True  # so it may have been seen before
    refusal: str = ""


class Refused(NamedTuple):
    """When a refused message is worth another try: after a reload, or at a time."""

    reloads: int
    again_at: float


class RateLimiter:
    """Lets so many things happen at once, and after that one at each interval."""

    def __init__(self, at_once: int, every_s: float) -> None:
        self._ahead_s = (at_once - 1) * every_s
        self._every_s = every_s
        self._paid_until = -math.inf

    def wait_s(self, now: float) -> float:
        return max(0.0, self._paid_until - self._ahead_s - now)

    def use(self, now: float) -> None:
        self._paid_until = max(self._paid_until, now) + self._every_s


def trouble_in(settings: UpdateSettings, site: Site) -> str:
    """Say why every model would be refused, or return nothing."""
    try:
        settings.read_keys(site.folder)
        load_taken(StateFolder(site.state_dir))
    except UserError as error:
        return f"every update is refused: {error}"
    return "" if find_spec("nacl") else f"every update is refused: {NO_NACL}"


class Checker:
    """Takes messages from the listener's thread, and checks one at a time."""

    def __init__(self, settings: UpdateSettings, site: Site) -> None:
        self.worker = Worker("update checker", self._run, PATIENCE_S)
        self.facts = Facts()
        self.trouble = ""
        self.wants_again = threading.Event()  # the listener then asks the broker for what it holds
        self._settings = settings
        self._site = site
        self._bell = Bell()
        self._lock = threading.Lock()
        self._waiting: deque[Message] = deque()
        self._refused: dict[str, Refused] = {}  # by id, the oldest first
        self._reloads = 0
        self._checks = RateLimiter(CHECKS_AT_ONCE, CHECK_EVERY_S)
        self._entries = RateLimiter(ENTRIES_AT_ONCE, ENTRY_EVERY_S)
        self._last_refusal = UpdateReport()
        self._unrecorded = 0  # refusals that are not in the journal, up to the last
        self._closing = False

    def put(self, message: Message) -> bool:
        """Keep a message for its turn. If too many wait, drop them all, and return False."""
        with self._lock:
            self._waiting.append(message)
            size_bytes = sum(len(each.data) for each in self._waiting)
            fits = len(self._waiting) == 1 or (
                len(self._waiting) <= MAX_WAITING and size_bytes <= MAX_UPDATE_BYTES
            )
            if not fits:
                self._waiting.clear()
        self._bell.ring()
        return fits

    def note_reload(self) -> None:
        """Have the refused messages tried again, since the new config may accept them."""
        self._reloads += 1
        self._bell.ring()

    def close(self) -> None:
        """Have the thread end. A check that has begun is finished and reported, since its own reload can end a link."""
        self._closing = True
        self._bell.ring()

    def _run(self) -> None:
        if self.facts.update is None:
            self._show_last_taken()
        while not self._closing:
            self.worker.note_progress()
            self.trouble = trouble_in(self._settings, self._site)
            self._forget_refusals_that_may_pass()
            self._record_refusals()
            if wait_s := self._checks.wait_s(time.monotonic()):
                time.sleep(wait_s)
            elif not self._handle_next():
                self._bell.wait(LOOK_EVERY_S)

    def _handle_next(self) -> bool:
        with self._lock:
            if not self._waiting:
                return False
            message = self._waiting.popleft()
        if not message.retained:
            self._refused.clear()  # the broker has something new, so what follows it is news too
        elif message.id in self._refused or self._was_taken(message.id):
            return True
        self._checks.use(time.monotonic())
        if message.data or message.refusal:
            self._check(message)
        else:
            self._show_last_taken()
        return True

    def _check(self, message: Message) -> None:
        refused = Refused(self._reloads, math.inf)  # counted first, as a reload may come during the check
        report: UpdateReport | None = UpdateReport(message.id, refusal=message.refusal)
        if not message.refusal:
            try:
                report = run_intake(self._site.config_path, message.data, retained=message.retained)
            except Unfinished as error:
                report = UpdateReport(message.id, refusal=str(error), note="it will be tried again")
                refused = refused._replace(again_at=time.monotonic() + TRY_AGAIN_S)
        if report is None:
            return
        self.facts.update = report
        if not report.refusal:
            self._ask(Request("update", BY, update=report))
            return
        self._refused[message.id] = refused
        if len(self._refused) > MAX_REMEMBERED:
            del self._refused[next(iter(self._refused))]
        self._last_refusal = report
        self._unrecorded += 1
        self._record_refusals()

    def _forget_refusals_that_may_pass(self) -> None:
        now = time.monotonic()
        for message_id, refused in list(self._refused.items()):
            if refused.reloads != self._reloads or now >= refused.again_at:
                del self._refused[message_id]
                self.wants_again.set()

    def _record_refusals(self) -> None:
        """Journal the last refusal, and count those before it that got no entry."""
        now = time.monotonic()
        if self._unrecorded and not self._entries.wait_s(now):
            self._entries.use(now)
            report = self._last_refusal
            if self._unrecorded > 1:
                report = replace(report, note=f"{self._unrecorded - 1} more were refused before it")
            # It goes as text, since it may no longer be the last update.
            if self._ask(Request("refusal", BY, text=report.sentence())):
                self._unrecorded = 0

    def _ask(self, request: Request) -> bool:
        with suppress(DaemonDown):
            ask(self._site.state_dir, request)
            return True
        return False

    def _taken(self) -> Taken | None:
        with suppress(UserError):  # `trouble` says why
            return load_taken(StateFolder(self._site.state_dir))
        return None

    def _was_taken(self, message_id: str) -> bool:
        taken = self._taken()
        return taken is not None and taken.has(message_id)

    def _show_last_taken(self) -> None:
        taken = self._taken()
        self.facts.update = taken.last if taken else None
