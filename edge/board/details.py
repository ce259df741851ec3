"""What the board reads from a message besides the state. It is read apart, so a mistake here hides no alarm."""

from itertools import islice
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct, field

from edge.monitor.events import LimitRecord
from edge.surface.mqtt.fleet import MAX_NAMES, MAX_PAYLOAD_BYTES, MAX_TEXT_LENGTH

MAX_CHANNELS = 64
MAX_TRIPS = 16
MAX_LIMITS = 6  # three levels, on two sides
MAX_NAME_LENGTH = 64
MAX_REASON_LENGTH = 2 * MAX_TEXT_LENGTH
LARGEST = 1e30  # so that a trend's float32 holds it, and a chart's sums stay finite

Number = Annotated[float, Meta(ge=-LARGEST, le=LARGEST)]
T = TypeVar("T")


class Channel(Struct, gc=False):
    """One channel's reading. Only a state message has `decimals`, `doubted` and the three flags."""

    value: Number | None = None
    unit: str = ""
    quality: str = "missing"
    decimals: int | None = None
    doubted: float | None = None
    warning: bool = False
    fault: bool = False
    alarm: bool = False

    @property
    def good_value(self) -> float | None:
        return self.value if self.quality == "good" else None

    @property
    def trend_value(self) -> float | None:
        """Return its good value, or the number at which it is over-range, as that is the hour's peak."""
        if self.quality == "over_range" and self.doubted is not None:
            return max(-LARGEST, min(self.doubted, LARGEST))
        return self.good_value

    @property
    def state(self) -> str:
        """Return the worst of its flags. A reading that is not good is never ok, but for an index in fresh air."""
        if self.alarm:
            return "alarm"
        if self.fault or (self.good_value is None and self.quality not in ("inhibited", "not_computable")):
            return "fault"
        return "warning" if self.warning or self.quality == "inhibited" else "ok"


class Details(Struct):
    """The keys of a state or readings message that the board shows. An older gateway sends only some."""

    run: str = ""
    channels: dict[str, Channel] = {}
    reasons: list[str] = []
    label: str | None = field(default=None, name="class")
    limits: dict[str, list[LimitRecord]] = {}
    trips: list[str] = []
    outputs: dict[str, bool] = {}
    relays: dict[str, bool | None] = {}
    calibration_due: list[str] = []
    bump_due: list[str] = []

    def cut_trips(self) -> list[str]:
        """Return the trips whose relays were read back as released."""
        return [name for name in self.trips if self.relays.get(name) is False]


def decode_details(payload: bytes) -> Details | None:
    """Return a message's details, with their texts and counts cut short, or None if they are unreadable."""
    try:
        found = msgspec.json.decode(payload[:MAX_PAYLOAD_BYTES], type=Details)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return None
    channels = _first(found.channels, MAX_CHANNELS)
    for channel in channels.values():
        channel.unit = channel.unit[:MAX_NAME_LENGTH]
        channel.quality = channel.quality[:MAX_NAME_LENGTH]
    return Details(
        run=found.run[:MAX_TEXT_LENGTH],
        channels=channels,
        reasons=[text[:MAX_REASON_LENGTH] for text in found.reasons[: MAX_NAMES + 1]],
        label=found.label and found.label[:MAX_NAME_LENGTH],
        limits={name: _sound_limits(limits) for name, limits in _first(found.limits, MAX_CHANNELS).items()},
        trips=_names(found.trips, MAX_TRIPS),
        outputs=_first(found.outputs, MAX_CHANNELS),
        relays=_first(found.relays, MAX_CHANNELS),
        calibration_due=_names(found.calibration_due, MAX_NAMES + 1),
        bump_due=_names(found.bump_due, MAX_NAMES + 1),
    )


def _names(names: list[str], most: int) -> list[str]:
    return [name[:MAX_NAME_LENGTH] for name in names[:most]]


def _first(by_name: dict[str, T], most: int) -> dict[str, T]:
    return {name[:MAX_NAME_LENGTH]: each for name, each in islice(by_name.items(), most)}


def _sound_limits(limits: list[LimitRecord]) -> list[LimitRecord]:
    return [
        limit
        for limit in limits[:MAX_LIMITS]
        if limit.operator in (">=", ">", "<=", "<") and abs(limit.value) <= LARGEST
    ]
