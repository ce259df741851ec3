"""Topics and payloads."""

import os
import re
import time
from typing import Any

import msgspec

from edge.errors import UserError
from edge.facts import Facts
from edge.journal.records import StoredEvent
from edge.limited import MB
from edge.monitor.verdict import Verdict
from edge.surface.link import Site

REAL_ROOT = "firedamp"
# A root of its own, so that simulated air never reaches a real gateway's retained state or subscribers.
SIMULATED_ROOT = "firedamp-simulated"
# Also a root of its own, so that those who subscribe to a gateway's topics get only JSON.
UPDATES_ROOT = "firedamp-updates"
MAX_UPDATE_BYTES = 4 * MB  # the daemon holds a message in its memory
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
OFFLINE = "offline"
STATE_EVERY_S = 5.0


def topic(site: Site, leaf: str) -> str:
    """Return the gateway's topic that ends in `leaf`."""
    root = SIMULATED_ROOT if site.simulated else REAL_ROOT
    return f"{root}/{site.name}/{leaf}"


def update_topic(name: str) -> str:
    """Return the topic on which a gateway, real or simulated, is sent signed models."""
    return f"{UPDATES_ROOT}/{name}/model"


def check_name(name: str | None) -> None:
    """Raise UserError unless a gateway's name can go in a topic."""
    if name is None:
        raise UserError('the gateway needs a name; put name = "face-1" above the first [section]')
    if not NAME.fullmatch(name):
        raise UserError(
            f"the name '{name}' cannot go in a topic; use up to 64 of A-Z, a-z, 0-9, '.', '_' "
            "and '-', starting with a letter or digit"
        )


class Messages:
    """Makes the JSON payloads for one run of the link."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self._run = os.urandom(8).hex()  # a verdict's seq counts from 1 again at each start

    def state(self, verdict: Verdict, facts: Facts, age_s: float, backlog: int, events_lost: int) -> bytes:
        """Return the state message: the facts, the verdict, and the link's own counts."""
        link = {"online": True, "backlog": backlog, "events_lost": events_lost}
        keys = msgspec.to_builtins(facts) | msgspec.to_builtins(verdict)
        return msgspec.json.encode(keys | self._common_keys(verdict, age_s) | link)

    def readings(self, verdict: Verdict, age_s: float) -> bytes:
        """Return the readings message, with each channel's value and quality."""
        channels = {
            name: {"value": c.value, "unit": c.unit, "quality": c.quality, "age_s": c.age_s}
            for name, c in verdict.channels.items()
        }
        return msgspec.json.encode(
            self._common_keys(verdict, age_s) | {"state": verdict.state, "channels": channels}
        )

    def offline(self, reason: str, last: Verdict | None = None, facts: Facts | None = None) -> bytes:
        """Return an offline state. It has no `alarm` flag, as not knowing must never clear one."""
        return self._encode(
            **(msgspec.to_builtins(facts) if facts else {}),
            run=self._run,
            seq=last.seq if last else None,
            time=round(time.time(), 3),
            state=OFFLINE,
            online=False,
            fault=True,
            reasons=[reason, *(last.reasons if last else ())],
            last_state=last.state if last else None,
        )

    def event(self, journal_id: str, event: StoredEvent) -> bytes:
        """Return the message for one event of the journal."""
        keys = msgspec.structs.asdict(event)
        keys["channels"] = event.channels.split()
        return self._encode(**keys, journal=journal_id)

    def _encode(self, **keys: Any) -> bytes:
        return msgspec.json.encode({"gateway": self.site.name, **keys, "simulated": self.site.simulated})

    def _common_keys(self, verdict: Verdict, age_s: float) -> dict[str, Any]:
        return {
            "gateway": self.site.name,
            "run": self._run,
            "seq": verdict.seq,
            "time": verdict.time,
            "age_s": round(age_s, 2),
            "simulated": verdict.simulated or any(c.simulated for c in verdict.channels.values()),
        }
