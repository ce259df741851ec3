"""The life of each warning and alarm. It is raised at once, and only evidence clears it."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal, NamedTuple

from msgspec import Struct, structs


class Phase(Enum):
    OFF = auto()
    ON = auto()
    FADING = auto()  # the cause has gone, and the hold time runs
    LATCHED = auto()


class Sign(Enum):
    PRESENT = auto()
    UNSURE = auto()  # no good reading, or one within the hysteresis
    GONE = auto()
    GONE_FOR_GOOD = auto()  # for the whole hold time
    GONE_BUT_LATCHES = auto()
    RELEASE = auto()  # an acknowledgement while the cause is seen to be gone


# Any pair that is not here leaves the phase as it is.
TRANSITIONS = {
    (Phase.OFF, Sign.PRESENT): Phase.ON,
    (Phase.ON, Sign.GONE): Phase.FADING,
    (Phase.FADING, Sign.PRESENT): Phase.ON,
    (Phase.FADING, Sign.UNSURE): Phase.ON,
    (Phase.FADING, Sign.GONE_FOR_GOOD): Phase.OFF,
    (Phase.FADING, Sign.GONE_BUT_LATCHES): Phase.LATCHED,
    (Phase.FADING, Sign.RELEASE): Phase.OFF,
    (Phase.LATCHED, Sign.PRESENT): Phase.ON,
    (Phase.LATCHED, Sign.RELEASE): Phase.OFF,
}


class Alert(Struct, frozen=True):
    key: str  # names the cause, and stays the same while its reason changes
    level: Literal["warning", "fault", "alarm"]
    reason: str
    channels: tuple[str, ...] = ()
    latching: bool = False


class News(NamedTuple):
    """Something for the journal."""

    kind: str
    text: str
    channels: tuple[str, ...] = ()
    by: str = ""


@dataclass
class Life:
    alert: Alert
    phase: Phase
    sign: Sign = Sign.UNSURE  # the latest
    waits_for: str = ""
    gone_at: float = 0.0
    silenced: bool = False

    def explain(self) -> str:
        if self.sign is Sign.PRESENT:
            note = "acknowledged" * self.silenced
        elif self.sign is Sign.UNSURE:
            unseen = (
                "the model can grade the air" if self.alert.key.startswith("model:") else "a good reading"
            )
            note = f"held until {self.waits_for or unseen}{', then ack' * self.alert.latching}"
        else:
            note = "latched; ack releases it" if self.alert.latching else "clearing"
        return f"{self.alert.reason} ({note})" if note else self.alert.reason


class Alerts:
    def __init__(self, restored: Iterable[Alert], news: list[News]) -> None:
        self.lives = {alert.key: Life(alert, Phase.ON) for alert in restored}
        self.watched: set[str] = set()  # keys that are reported on; any other waits for an acknowledgement
        self.was_in_alarm = False  # at the last verdict
        self._news = news

    def begin(self) -> None:
        self.was_in_alarm = any(life.alert.level == "alarm" for life in self.lives.values())
        for life in self.lives.values():
            life.sign, life.waits_for = Sign.UNSURE, ""

    def present(self, alert: Alert) -> None:
        life = self.lives.get(alert.key) or self.lives.setdefault(alert.key, Life(alert, Phase.OFF))
        if life.phase in (Phase.OFF, Phase.LATCHED):
            life.silenced = False
            self._news.append(News(alert.level, alert.reason, alert.channels))
        life.alert, life.sign = alert, Sign.PRESENT
        self._move(life, Sign.PRESENT)

    def gone(self, key: str, now: float, hold_s: float, heard_at: float) -> None:
        """The hold ends on a reading, and not on the clock, or one low frame and then silence would clear it."""
        if life := self.lives.get(key):
            life.gone_at = now if life.phase is Phase.ON else life.gone_at
            life.sign = Sign.GONE
            self._move(life, Sign.GONE)
            if heard_at - life.gone_at >= hold_s:
                self._move(life, Sign.GONE_BUT_LATCHES if life.alert.latching else Sign.GONE_FOR_GOOD)

    def unsure(self, key: str) -> None:
        """A reading that does not show the cause to be gone starts the hold time again."""
        if life := self.lives.get(key):
            self._move(life, Sign.UNSURE)

    def latch(self, keys: Iterable[str]) -> None:
        """These alarms wait for a person, unless a reading raises them afresh."""
        for life in filter(None, map(self.lives.get, keys)):
            if life.alert.level == "alarm":
                life.alert = structs.replace(life.alert, latching=True)

    def unknowable(self, key: str) -> None:
        """No reading can show that the cause has gone, so only a person can say so."""
        if life := self.lives.get(key):
            life.alert = structs.replace(life.alert, latching=True)
            life.phase, life.sign = Phase.LATCHED, Sign.GONE

    def end(self) -> None:
        for key, life in self.lives.items():
            if key not in self.watched:
                self.unknowable(key)
            elif life.sign is Sign.UNSURE:
                self._move(life, Sign.UNSURE)

    def acknowledge(self) -> list[Alert]:
        """Silence them all, and release those whose cause is seen to be gone."""
        released = []
        for life in list(self.lives.values()):
            life.silenced = True
            if life.sign is Sign.GONE:
                self._move(life, Sign.RELEASE)
                released.append(life.alert)
        return released

    def release_latched(self) -> list[Alert]:
        ended = [
            life for life in self.lives.values() if life.phase is Phase.LATCHED and life.sign is Sign.GONE
        ]
        for life in ended:
            self._move(life, Sign.RELEASE)
        return [life.alert for life in ended]

    def active(self) -> list[Alert]:
        return [life.alert for life in self.lives.values()]

    def _move(self, life: Life, sign: Sign) -> None:
        life.phase = TRANSITIONS.get((life.phase, sign), life.phase)
        if life.phase is Phase.OFF:
            del self.lives[life.alert.key]
            self._news.append(
                News("clear", f"{life.alert.level} cleared: {life.alert.reason}", life.alert.channels)
            )
