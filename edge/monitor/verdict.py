"""What the monitor concludes."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType, field

from edge.monitor.causes import Cause
from edge.monitor.events import Event
from firmware_bridge.readings import Quality

State = Literal["ok", "warning", "fault", "alarm"]
SEVERITY: dict[State, int] = {"ok": 0, "warning": 1, "fault": 2, "alarm": 3}


class ChannelVerdict(Struct, frozen=True, gc=False):
    """One channel's part of a verdict."""

    value: float | None
    unit: str
    quality: Quality
    age_s: float | None
    errors: int
    simulated: bool
    decimals: int | None = None  # for `edge.digits.reading_text`; `value` keeps all its digits
    warning: bool = False
    fault: bool = False
    alarm: bool = False
    inhibited_s: int = 0  # how much longer
    doubted: float | UnsetType = UNSET  # the number in a bad reading


class Forecast(Struct, frozen=True, omit_defaults=True):
    """The value that a channel is expected to reach within the horizon."""

    channel: str
    value: float  # its highest, in its own unit
    horizon_s: float
    warns: bool  # whether it gives a warning now
    label: str | None = field(default=None, name="class")  # of the air with that value, if asked for


class ShadowGrade(Struct, frozen=True):
    """What a candidate makes of the same air. It moves nothing."""

    label: str | None = field(name="class")
    model_status: str | None
    alarm: bool  # whether this grade would raise one


class Skipped(Struct, frozen=True):
    """The frames since the last verdict that came too fast for one of their own."""

    frames: int
    extremes: dict[str, tuple[float, float]]  # each channel's lowest and highest


class Verdict(Struct, frozen=True, kw_only=True):
    """The state of the air and of the outputs, at one moment. Its fields are the public JSON."""

    seq: int
    time: float | None = None  # seconds since 1970, for the record only
    state: State
    label: str | None = field(name="class")
    model_status: str | None
    confidence: float | None = None  # the estimated probability of the class; see `Monitor.with_confidence`
    shadow: ShadowGrade | None = None  # the daemon adds it, after the outputs
    forecast: Forecast | None = None
    warning: bool
    fault: bool
    alarm: bool
    sounding: bool  # an alarm that is not silenced
    reasons: tuple[str, ...] = ()  # the most severe first
    levels: tuple[State, ...] = ()  # of each reason
    causes: tuple[Cause, ...] = ()  # likewise
    channels: dict[str, ChannelVerdict]
    outputs: dict[str, bool]  # whether each is to be energised
    kept: tuple[str, ...] = ()  # those that are left as they are: one that has let go is not energised again
    relays: dict[str, bool | None] = {}  # whether each was read back as energised
    simulated: bool
    calibration_due: tuple[str, ...] = ()  # channels
    bump_due: tuple[str, ...] = ()  # likewise
    latency_ms: float | None = None  # from the frame that it answers
    skipped: Skipped | None = None
    events: tuple[Event, ...] = ()  # since the last verdict

    def headline(self) -> str:
        """Return the state and the class, with a mark for each inhibit and for a simulation."""
        text = self.state.upper()
        if self.label is not None:
            text += f", class {self.label}"
        for name, channel in self.channels.items():
            if channel.inhibited_s:
                text += f" [{name} INHIBITED]"
        if self.simulated:
            text += " [SIMULATED]"
        return text

    def line(self) -> str:
        """Return the headline and the reasons, as one line."""
        reasons = "; ".join(self.reasons)
        return f"{self.headline()}: {reasons}" if reasons else self.headline()
