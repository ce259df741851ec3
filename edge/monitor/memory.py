"""What the monitor must still know after a restart. These fields are stored in alarms.json."""

from msgspec import Struct

from edge.monitor.causes import Alert


class SavedAlert(Struct, frozen=True):
    alert: Alert
    raised_time: float = 0.0  # in seconds since 1970
    latched: bool = False


class SavedTrip(Struct, frozen=True):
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


class Memory(Struct, frozen=True):
    """The whole saved state. Origins are by channel, and trips by output."""

    alerts: list[SavedAlert] = []
    origins: dict[str, Origin] = {}
    trips: dict[str, SavedTrip] = {}
    model: str = ""  # the checksum of the last one that ran
