"""A config with its model, loaded and ready to run."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from edge import calibration
from edge.calibration import Calibration
from edge.config.forecast import load_forecaster
from edge.config.gateway import Gateway, load_gateway
from edge.config.model import load_grader
from edge.errors import DamagedModel, UserError, at
from edge.model.summary import summarise
from edge.monitor.events import Event, Kind
from edge.monitor.forecaster import Forecaster
from edge.monitor.grader import Grader
from edge.monitor.inputs import Plan
from edge.surface.link import Site


@dataclass(frozen=True)
class Setup:
    gateway: Gateway
    grader: Grader | None
    forecaster: Forecaster | None
    calibrations: dict[str, Calibration]
    troubles: dict[str, str] = field(default_factory=dict)  # what could not be loaded

    def plan(self) -> Plan:
        gateway = self.gateway
        channels = [
            calibration.calibrated(channel, self.calibrations) for channel in gateway.channels.values()
        ]
        outputs = list(gateway.outputs.values())
        return Plan(channels, self.grader, self.forecaster, outputs, gateway.keys.model is not None)

    def __post_init__(self) -> None:
        for name, keys in self.gateway.keys.links().items():
            with at(f"{self.gateway.path}: {name}"):
                keys.check(self.site())

    def site(self, simulated: bool = False) -> Site:
        gateway, labels = self.gateway, self.grader.model.labels if self.grader else ()
        channels = tuple((name, channel.unit) for name, channel in gateway.channels.items())
        return Site(gateway.keys.name, gateway.path.parent, gateway.state_dir, simulated, channels, labels)

    def overdue(self, time: float) -> list[str]:
        """The channels whose calibration is due, or was of another sensor."""
        applied = self._applied_calibrations
        return [
            name
            for name, channel in self.gateway.sensed.items()
            if (applied[name].days_left(channel, time) <= 0 if name in applied else name in self.calibrations)
        ]

    @cached_property
    def _applied_calibrations(self) -> dict[str, Calibration]:
        found = {name: calibration.find(self.calibrations, c) for name, c in self.gateway.sensed.items()}
        return {name: each for name, each in found.items() if each}

    @cached_property
    def model_lines(self) -> list[str]:
        lines = summarise(self.grader.model) if self.grader else []
        if ahead := self.forecaster:
            lines.append(
                f"A forecast is running: the highest {ahead.target.name} within {ahead.horizon.horizon_s:g} s."
            )
        lines += [self.troubles[key] for key in ("model", "forecast") if key in self.troubles]
        return lines or ["There is no model: the limits work alone."]

    def events(self, before: "Setup | None", by: str = "") -> list[Event]:
        """Return what an auditor needs to know of it: all at a start, and after that what changed."""
        old, new = before._facts() if before else {}, self._facts()
        changed = [Event(*fact, by=by) for key, fact in new.items() if old.get(key) != fact]
        return changed + [Event("setting", f"{key} is removed", by=by) for key in old if key not in new]

    def _facts(self) -> dict[str, tuple[Kind, str]]:
        limits = (
            f"{name} "
            + (", ".join(f"{limit.level} {limit.text(c.unit)}" for limit in c.limits) or "has no limit")
            for name, c in self.gateway.channels.items()
        )
        facts: dict[str, tuple[Kind, str]] = {
            "config": ("setting", f"config {self.gateway.digest}: {'; '.join(limits)}")
        }
        if self.grader:
            model = self.grader.model
            facts["the model"] = (
                "model",
                f"model {model.checksum[:16]}, from {model.card.origin.get('table', 'a table')}",
            )
        if self.forecaster:
            facts["the forecast"] = "model", f"forecast {self.forecaster.model.checksum[:16]}"
        for name, each in self._applied_calibrations.items():
            made = f"{datetime.fromtimestamp(each.time, UTC):%Y-%m-%d %H:%M:%S}"
            text = f"{name} calibrated on {made}: zero {each.zero:.4g}, gain {each.gain:.4g}"
            facts[f"the calibration of {name}"] = "calibration", text
        return facts


def load_setup(path: Path, simulate: bool) -> Setup:
    """A damaged file is no reason to leave the air unwatched. A mistake in the config raises UserError."""
    gateway, troubles = load_gateway(path), {}
    grader, forecaster, calibrations = None, None, {}
    try:
        grader = load_grader(gateway)
    except DamagedModel as error:
        troubles["model"] = f"the model is not running: {error}"
    try:
        forecaster = load_forecaster(gateway, grader)
    except DamagedModel as error:
        troubles["forecast"] = f"the forecast is not running: {error}"
    try:
        calibrations = calibration.load(
            calibration.calibration_path(gateway.state_dir, simulate), gateway.channels.values()
        )
    except UserError as error:
        troubles["calibration"] = f"no calibration is applied: {error}"
    return Setup(gateway, grader, forecaster, calibrations, troubles)


def strict_setup(path: Path) -> Setup:
    """For checks and replays: any damage is an error, and no calibration applies, as logs are already corrected."""
    gateway = load_gateway(path)
    grader = load_grader(gateway)
    return Setup(gateway, grader, load_forecaster(gateway, grader), {})
