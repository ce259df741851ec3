"""What the gateway owes, such as a lock or an entry in the journal, and whether a crash may excuse it."""

import math

RECORD = ("peak", "cut", "action")
# How long the card must work for a duty to be on it: from when the duty began, and after the card was failing.
STATE_S = 0.9
RECORD_S = 2.0
RETRY_S = 2.5


class Duties:
    def __init__(self, world):
        self._world = world
        self._began_at = {}  # by kind and subject
        self._on_card = set()
        self._has_state_file = self._has_journal = False
        self._started_at = self._state_failed_at = self._record_failed_at = -math.inf
        self._spoilt = False

    def add(self, kind, subject=None):
        self._began_at.setdefault((kind, subject), self._world.scheduler.now)

    def has(self, kind, subject=None):
        return (kind, subject) in self._began_at

    def end(self, kind, subject=None):
        for duty in [duty for duty in self._began_at if duty[0] == kind and subject in (None, duty[1])]:
            del self._began_at[duty]
            self._on_card.discard(duty)

    def card_takes_state(self):
        mode = self._world.disk.mode
        return mode in ("ok", "slow") or (mode == "full" and self._has_state_file)

    def card_has_kept_up(self):
        return (
            self._world.scheduler.now - self._state_failed_at > RETRY_S + STATE_S and self.card_takes_state()
        )

    def journal_has_failed(self):
        return self._record_failed_at > -math.inf

    def started(self):
        self._started_at = self._world.scheduler.now
        if self._spoilt:
            self.add("lock")
        self._spoilt = False

    def follow(self, running):
        """Note which duties the card has by now had the time to take."""
        now = self._world.scheduler.now
        disk = self._world.disk
        if self._world.process.alive:
            if not running or not self.card_takes_state():
                self._state_failed_at = now
            if not running or disk.mode not in ("ok", "slow") or disk.fails_once:
                self._record_failed_at = now
        if not running:
            return
        if disk.mode != "read-only":  # a start whose write was only late has saved its state
            self.end("lock if the card stays so")
        elif self.has("lock if the card stays so"):
            self.add("lock")
        state_since = max(self._state_failed_at + RETRY_S, self._started_at)
        record_since = max(self._record_failed_at + RETRY_S, self._started_at)
        self._has_state_file |= disk.mode == "ok" and now - state_since > STATE_S
        self._has_journal |= now - record_since > RECORD_S
        for duty in self._began_at.keys() - self._on_card:
            since, takes_s = (record_since, RECORD_S) if duty[0] in RECORD else (state_since, STATE_S)
            if now - max(self._began_at[duty], since) >= takes_s:
                self._on_card.add(duty)

    def ended(self, power_cut):
        """Forget what the gateway had no way to keep."""
        has_spare = self._world.site.service and not power_cut
        for duty in self._began_at.keys() - self._on_card:
            if duty[0] in RECORD or not has_spare:
                del self._began_at[duty]
        self.end("lock if the card stays so")

    def state_spoilt(self, older):
        """Note that the saved alarms are gone. A start must then lock, if something else remembers the last run."""
        self._spoilt = self._world.site.service or (self._has_journal and not older) or self._is_settled()
        self._has_state_file = False
        for duty in [duty for duty in self._began_at if duty[0] not in RECORD]:
            self.end(*duty)

    def for_the_record(self):
        """Return the duties that the journal must hold."""
        return [duty for duty in self._on_card if duty[0] in RECORD]

    def _is_settled(self):
        """Say whether the last run was long enough, and its card sound enough, for the journal to know of it."""
        return (
            self._world.scheduler.now - max(self._record_failed_at + RETRY_S, self._started_at) > 2 * RECORD_S
        )
