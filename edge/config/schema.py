"""The keys of the config file, as docs/config.md describes them. Drivers and links declare their own."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from edge.digits import MOST_DECIMALS
from edge.monitor.plan.channel import FROZEN_S
from edge.monitor.plan.output import Role

Positive = Annotated[float, Meta(gt=0, le=1e12)]
NotNegative = Annotated[float, Meta(ge=0, le=1e12)]
Finite = Annotated[float, Meta(ge=-1e12, le=1e12)]
Basis = Annotated[float, Meta(gt=0, le=100)]
PresetName = Literal["us", "cn", "none"]
Hold = Annotated[float, Meta(ge=0, le=3600)]
Decimals = Annotated[int, Meta(ge=0, le=MOST_DECIMALS)]
Label = str | int
MOST_AMBIENT_PPM = 50
NO_RANGE = (0.0, 0.0)


class Settings(Struct, kw_only=True, forbid_unknown_fields=True):
    """A table of the config. An unknown key is a mistake."""


class OwnLimits(Settings):
    """A channel's `limits`, where it gives its own."""

    warning: str | float | list[str] = []
    alarm: str | float | list[str] = []
    cutoff: str | float | list[str] = []


class ChannelSettings(Settings):
    """An entry of [channels]."""

    device: str
    unit: str
    range: tuple[Finite, Finite] = NO_RANGE  # only a switch needs none
    field: str | None = None
    quantity: str | None = None
    lel: Basis | None = None
    drift: NotNegative | None = None
    place: str | None = None
    ambient: NotNegative | None = None
    limits: PresetName | OwnLimits | None = None
    waiver: Annotated[str, Meta(max_length=200)] = ""
    plausible: tuple[Finite, Finite] | None = None
    calibration_days: Positive | None = None
    bump_days: Positive | None = None
    response_s: Positive | None = None
    hysteresis: NotNegative | None = None
    hold_s: Hold | None = None
    latch: list[Literal["over_range", "alarm", "warning"]] = []
    neighbours: list[str] | None = None
    frozen_s: Annotated[float, Meta(ge=10, le=1e12)] | Literal["never"] = FROZEN_S
    decimals: Decimals | None = None

    def __post_init__(self) -> None:
        self.waiver = self.waiver.strip()

    def preset(self, file: "FileSettings") -> PresetName | None:
        """Return the channel's own preset, or else the file's."""
        return self.limits if isinstance(self.limits, str) else file.limits


class InputSettings(Settings):
    """An entry of [model.inputs] or [forecast.inputs]."""

    channel: str | None = None
    worst_of: Annotated[list[str], Meta(min_length=1)] | None = None
    constant: Finite | str | None = None
    unit: str | None = None
    lel: Basis | None = None


class ModelSettings(Settings):
    """The [model] table."""

    path: str
    alarm: Annotated[list[Label], Meta(min_length=1)]
    warning: list[Label] = []
    hold_s: Hold = 10.0
    latch: bool = False
    accept_poor: list[str] = []  # checksums
    inputs: dict[str, str | InputSettings] = {}


class ForecastSettings(Settings):
    """The [forecast] table."""

    path: str
    grade: bool = False
    accept_poor: list[str] = []  # checksums
    inputs: dict[str, str | InputSettings] = {}


class DerivedSettings(Settings):
    """An entry of [derived]."""

    formula: Literal["graham", "co_co2", "co_make", "coward", "ratio", "rate"]
    of: list[str] = []
    area_m2: Positive | None = None
    noise_ppm: Positive | None = None
    window_s: Positive | None = None
    limits: OwnLimits | None = None
    hysteresis: NotNegative | None = None
    hold_s: Hold | None = None
    latch: list[Literal["alarm", "warning"]] = []
    decimals: Decimals | None = None


class OutputSettings(Settings):
    """An entry of [outputs]."""

    device: str
    relay: Annotated[int, Meta(ge=0)]
    role: Role
    reset: Literal["auto", "manual"] = "auto"
    channels: Annotated[list[str], Meta(min_length=1)] | None = None
    feedback: str = ""


class SimulationSettings(Settings):
    """The [simulation] table."""

    values: dict[str, Finite | Annotated[list[tuple[NotNegative, Finite]], Meta(min_length=1)]] = {}
    unplugged: dict[str, list[tuple[NotNegative, NotNegative]]] = {}
    connected: list[str] = []


class FileSettings(Settings):
    """The whole file, apart from the links' tables."""

    devices: dict[str, dict[str, Any]]
    channels: Annotated[dict[str, ChannelSettings], Meta(min_length=1)]
    name: str | None = None
    limits: PresetName | None = None
    place: str | None = None
    ambient: Annotated[float, Meta(ge=0, le=MOST_AMBIENT_PPM)] = 0.0
    timezone: str | None = None
    shifts: list[str] = []
    state_dir: str = "state"
    console_ascii: bool = False  # the console reads it alone, as it does state_dir
    hold_s: Hold = 5.0
    journal_mb: Annotated[float, Meta(ge=1, le=1e6)] = 256.0
    latency_budget_ms: Positive = 50.0
    model: ModelSettings | None = None
    forecast: ForecastSettings | None = None
    derived: dict[str, DerivedSettings] = {}
    outputs: dict[str, OutputSettings] = {}
    simulation: SimulationSettings = field(default_factory=SimulationSettings)

    def hold_s_of(self, entry: ChannelSettings | DerivedSettings) -> float:
        """Return a channel's own hold time, or else the file's."""
        return self.hold_s if entry.hold_s is None else entry.hold_s
