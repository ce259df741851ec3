"""Who may change things: the PIN that guards the serial port."""

import hashlib
import hmac
import math
import os
from contextlib import suppress
from pathlib import Path

import msgspec

from edge.console_lock import write_lock
from edge.errors import UserError
from edge.limited import KB
from edge.state import StateFile, StateFolder

VERSION = 1
MAX_PIN_BYTES = 4 * KB
LOGIN_LASTS_S = 300  # after the last change
LONGEST_WAIT_S = 900


class StoredPin(msgspec.Struct):
    version: int
    salt: bytes
    scrypt: bytes
    failures: int = 0  # in a row; stored, so that cutting the power gives no fresh guesses


FILE = StateFile(StoredPin, (VERSION,), MAX_PIN_BYTES, cure="set it again: edge-console pin", mode=0o660)


class PinGuard:
    """Checks the PIN, and remembers a login. There is no PIN until someone sets it.

    `now` is in seconds, on a clock that never steps.
    """

    def __init__(self, state_dir: Path, now: float) -> None:
        self._folder = StateFolder(state_dir)
        self._path = self._folder.pin
        self._logged_in_until = -math.inf
        self._failures = 0
        self._last_try_at = now

    def set_pin(self, pin: str) -> None:
        if not 4 <= len(pin) <= 32:
            raise UserError("A PIN has 4 to 32 characters.")
        salt = os.urandom(16)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with write_lock(self._folder):
            self._store(StoredPin(VERSION, salt, _hashed(pin, salt)))

    def refuse_if_too_soon(self, now: float) -> None:
        """Raise UserError during the wait that follows a wrong PIN. Each wrong one doubles it."""
        self._failures = max(self._failures, self._stored().failures)
        wait_s = min(2.0 ** min(self._failures, 10), LONGEST_WAIT_S)
        left_s = self._last_try_at + wait_s - now
        if self._failures and left_s > 0:
            raise UserError(f"After a wrong PIN, wait {math.ceil(left_s)} s more.")

    def log_in(self, pin: str, now: float) -> bool:
        """Try a PIN, and return whether it was right. A wrong one also ends any login."""
        self.refuse_if_too_soon(now)
        stored = self._stored()
        right = hmac.compare_digest(_hashed(pin, stored.salt), stored.scrypt)
        self._last_try_at = now
        self._failures = 0 if right else self._failures + 1
        self._logged_in_until = now + LOGIN_LASTS_S if right else -math.inf
        if stored.failures != self._failures:
            # On a full disk the count lives in this process alone.
            with write_lock(self._folder), suppress(OSError):
                # It is read again, or a PIN that was set meanwhile would be undone.
                self._store(msgspec.structs.replace(self._stored(), failures=self._failures))
        return right

    def check(self) -> None:
        """Raise UserError if no PIN can be read."""
        self._stored()

    def log_out(self) -> None:
        self._logged_in_until = -math.inf

    def require_login(self, now: float) -> None:
        """Raise UserError unless someone is logged in, and make the login last longer."""
        if now >= self._logged_in_until:
            self.check()
            raise UserError("A change needs the PIN. Type login first.")
        self._logged_in_until = now + LOGIN_LASTS_S

    def _stored(self) -> StoredPin:
        try:
            return FILE.read(self._path)
        except PermissionError:
            raise UserError(
                f"{self._path} may not be read by this user. Set it again: edge-console pin"
            ) from None
        except OSError:
            raise UserError(
                "A change from this port needs a PIN, and none is set.\nOn the gateway itself, run: edge-console pin"
            ) from None

    def _store(self, stored: StoredPin) -> None:
        FILE.write(self._path, stored)


def _hashed(pin: str, salt: bytes) -> bytes:
    return hashlib.scrypt(pin.encode(), salt=salt, n=1 << 14, r=8, p=1, dklen=32)
