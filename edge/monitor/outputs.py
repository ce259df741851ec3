"""Which relays a verdict energises."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from edge.errors import UserError, choices
from edge.monitor.causes import Alert, Source
from edge.monitor.sensors import Sample
from firmware_bridge.readings import Quality

Role = Literal["trip", "sounder", "fault", "heartbeat"]
HEALTHY = (Quality.GOOD, Quality.INHIBITED, Quality.NOT_COMPUTABLE)
LONGEST_TEST_S = 60
HEARTBEAT_S = 0.5


@dataclass(frozen=True)
class Output:
    name: str
    role: Role
    device: str
    relay: int
    channels: frozenset[str]


class Outputs:
    def __init__(self) -> None:
        self._outputs: dict[str, Output] = {}
        self._graded: Collection[str] = ()
        self._tested_until: dict[str, float] = {}
        self._energised: dict[str, bool] = {}
        self._beat, self._beat_at = False, -math.inf

    def configure(self, outputs: Iterable[Output], graded: Collection[str]) -> None:
        """`graded` are the channels that feed the model, whose alarm is theirs too."""
        self._outputs, self._graded = {output.name: output for output in outputs}, graded

    def test(self, now: float, name: str, seconds: float) -> None:
        """Put an output where an alarm or a fault would. So a test can never energise a trip."""
        if name not in self._outputs:
            raise UserError(f"There is no output '{name}'; {choices(name, self._outputs)}")
        if not 0 <= seconds <= LONGEST_TEST_S:
            raise UserError(f"A test lasts at most {LONGEST_TEST_S} s.")
        self._tested_until[name] = now + seconds

    def decide(
        self,
        now: float,
        samples: Mapping[str, Sample],
        alerts: Collection[Alert],
        sounding: Collection[Alert],
    ) -> dict[str, bool]:
        if now - self._beat_at >= HEARTBEAT_S:
            self._beat, self._beat_at = not self._beat, now
        energised = {}
        for name, output in self._outputs.items():
            own = [alert for alert in alerts if self._concerns(alert, output, samples)]
            if output.role == "trip":
                on = self._trip_holds(output, own, samples)
            elif output.role == "sounder":
                on = any(alert in sounding for alert in own)
            elif output.role == "fault":
                on = not any(alert.level == "fault" for alert in own)
            else:
                on = self._beat
            if now < self._tested_until.get(name, -math.inf):
                on = output.role == "sounder"
            energised[name] = on
        self._energised = energised
        return energised

    def _trip_holds(self, output: Output, alerts: list[Alert], samples: Mapping[str, Sample]) -> bool:
        holds = all(samples[name].quality in HEALTHY for name in output.channels)
        holds &= not any(alert.cuts for alert in alerts)
        if not self._energised.get(output.name):  # both presets restore power only below the warning level
            holds &= not any(alert.cause.source is Source.LIMIT for alert in alerts)
        return holds

    def _concerns(self, alert: Alert, output: Output, samples: Mapping[str, Sample]) -> bool:
        """What belongs to no channel of today's config concerns every output."""
        channels = self._graded if alert.cause.source is Source.MODEL else alert.channels
        return not output.channels.isdisjoint(channels) or samples.keys().isdisjoint(channels)
