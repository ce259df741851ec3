"""What the monitor must still know after a restart. These fields are stored in alarms.json and health.json."""

from typing import Annotated

from msgspec import Meta, Struct

from edge.monitor.causes import Alert

WINDOW_SAMPLES = 24 * 60


class SavedAlert(Struct, frozen=True):
    """A raised alert, as it was at its peak."""

    alert: Alert
    raised_time: float = 0.0  # in seconds since 1970
    latched: bool = False


class SavedTrip(Struct, frozen=True):
    """A trip, with the relay by which a start knows it under a new name."""

    board: str
    relay: int
    owes_hold: bool  # it must still wait for its hold time


class Origin(Struct, frozen=True):
    """Where a channel's numbers come from: its sensor, calibration and sender."""

    signature: str
    zero: float
    gain: float
    calibrated: bool
    lost_calibration: bool = False  # and has had none since
    failed_calibration: bool = False
    first_used: float = 0.0  # in seconds since 1970
    sender: str = ""
    headings: dict[str, str] = {}
    limits: tuple[str, ...] = ()
    remote_signature: str = ""  # of the sensor at another gateway


class Memory(Struct, frozen=True):
    """The whole saved state. Origins are by channel, and trips by output."""

    alerts: list[SavedAlert] = []
    origins: dict[str, Origin] = {}
    trips: dict[str, SavedTrip] = {}
    model: str = ""  # the checksum of the last one that ran


class SavedStillness(Struct, frozen=True):
    """How long a sensor has given one raw value. With no value, that is the next one that it gives."""

    signature: str
    value: float | None
    seconds: Annotated[float, Meta(ge=0, le=1e11)]
    is_long: bool = False  # it had reached `frozen_s`


class HealthMemory(Struct, frozen=True):
    """What changes all the time, and is saved only now and then. No alarm and no trip depends on it."""

    still: dict[str, SavedStillness] = {}  # by channel
    model: str = ""  # its checksum
    unseen: Annotated[str, Meta(pattern="^[01]*$", max_length=WINDOW_SAMPLES)] = ""  # the oldest first
