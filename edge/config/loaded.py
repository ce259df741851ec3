"""A config with its model, loaded and ready to run."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import structs

from edge import bumps, calibration
from edge.bumps import Bump, Failures
from edge.calibration import Calibration
from edge.config.acceptance import PoorModel, poor_text
from edge.config.gateway import Config, read_config
from edge.config.model import bind, load_forecaster, load_grader
from edge.config.presets import bump_days
from edge.errors import DamagedModel, UserError
from edge.model.base import Model
from edge.model.loading import load_model
from edge.model.summary import fact_lines, inference_text, is_on_numpy, short_checksum, summarise
from edge.monitor.events import Details, Event
from edge.monitor.inputs import Plan
from edge.monitor.memory import Origin
from edge.monitor.plan.channel import Channel
from edge.monitor.plan.models import Forecaster, Grader
from edge.state import StateFolder
from edge.surface.link import Link
from edge.text import Table

DAY_S = 86_400
AT_ONCE = -math.inf


@dataclass
class Due:
    """The channels that are due for a test, with the origins and the times for which that holds."""

    calibrations: dict[str, bool] = field(default_factory=dict)  # and whether each is late
    bumps: dict[str, bool] = field(default_factory=dict)  # likewise
    names: tuple[tuple[str, ...], tuple[str, ...]] = (), ()  # of both, as a verdict has them
    origins: Mapping[str, Origin] | None = None  # the monitor replaces them, and never changes them
    since: float = 0.0
    until: float = 0.0


@dataclass(frozen=True)
class LoadedConfig:
    """A config, with the model, forecast and calibrations that it names."""

    config: Config
    grader: Grader | None
    forecaster: Forecaster | None
    calibrations: dict[str, Calibration]
    troubles: dict[str, str] = field(default_factory=dict)  # what could not be loaded
    candidate: Grader | None = None  # it runs in shadow
    candidate_trouble: str = ""  # this is no fault, since a candidate moves nothing
    bump_tests: dict[str, Bump] = field(default_factory=dict)  # the last of each channel

    def __post_init__(self) -> None:
        self.make_links()  # which checks their settings

    def plan(self) -> Plan:
        """Return what the monitor needs of it, with each channel calibrated."""
        config = self.config
        failed = self.bump_failures.out_of_service
        channels = [
            replace(calibration.calibrated(channel, self.calibrations), failed_bump=name in failed)
            for name, channel in config.channels.items()
        ]
        outputs = list(config.outputs.values())
        return Plan(channels, self.grader, self.forecaster, outputs, config.settings.model is not None)

    def with_candidate(self) -> "LoadedConfig":
        """Return it with the candidate that is now in the state folder. This never raises."""
        path = StateFolder(self.config.state_dir).candidate_model
        settings = self.config.settings.model
        candidate, trouble = None, ""
        try:
            if path.exists():
                if settings is None:
                    raise UserError("the config has no [model]")
                candidate = bind(load_model(path), settings, self.config)
        except Exception as error:  # whatever is wrong with it, the air must be watched
            trouble = f"the candidate is not running: {error}"
        return replace(self, candidate=candidate, candidate_trouble=trouble)

    def checksums(self) -> tuple[str | None, str | None]:
        """Return the short checksums of the live model and of the candidate."""
        live, candidate = (
            short_checksum(each.model) if each else None for each in (self.grader, self.candidate)
        )
        return live, candidate

    def inference(self) -> dict[str, bool]:
        """Say which code runs the model and the forecast, and for each sentence whether that is numpy."""
        models = [each.model for each in (self.grader, self.forecaster) if each]
        return {inference_text(model): is_on_numpy(model) for model in models}

    def make_links(self, simulated: bool = False) -> dict[str, Link[Any]]:
        """Return the config's links, not yet started, with the labels of its model."""
        return self.config.make_links(self.grader.model.labels if self.grader else (), simulated)

    def due(self, time: float, origins: Mapping[str, Origin]) -> Due:
        """Return the calibrations and the bump tests that are due.

        The daemon asks at every frame, so the answer is kept until a date passes or there are other origins.
        """
        last = self._last_due
        if last.origins is not origins or not last.since <= time < last.until:
            both = self._calibration_dates(origins), self._bump_dates(origins)
            moments = [date for dates in both for pair in dates.values() for date in pair]
            last.origins, last.since = origins, time
            last.until = min((date for date in moments if date > time), default=math.inf)
            last.calibrations, last.bumps = (
                {name: time >= late_at for name, (due_at, late_at) in dates.items() if time >= due_at}
                for dates in both
            )
            last.names = tuple(last.calibrations), tuple(last.bumps)
        return last

    def _calibration_dates(self, origins: Mapping[str, Origin]) -> dict[str, tuple[float, float]]:
        """Return when each channel's calibration is due, and when it is late."""
        dates = {}
        for name, channel in self.config.sensed.items():
            if not channel.is_local or channel.is_switch:
                continue
            origin = origins.get(name)
            interval_s = channel.calibration_days * DAY_S
            if last := self._applied_calibrations.get(name):
                due_at = AT_ONCE if last.failed else last.time + interval_s
                dates[name] = due_at, due_at
            elif name in self.calibrations or (origin and origin.lost_calibration):
                dates[name] = AT_ONCE, AT_ONCE
            elif channel.needs_calibration:
                dates[name] = _first_dates(origin, interval_s)
        return dates

    def _bump_dates(self, origins: Mapping[str, Origin]) -> dict[str, tuple[float, float]]:
        """Return when each channel's bump test is due, and when it is late."""
        dates = {}
        failed = {fault.cause.name for fault in self.bump_failures.faults}
        for name, days in self._bump_days.items():
            if name in failed:
                dates[name] = AT_ONCE, AT_ONCE
            elif last := bumps.find(self.bump_tests, name, self.config.channels[name].signature):
                dates[name] = (last.time + days * DAY_S,) * 2
            elif days < math.inf:
                dates[name] = _first_dates(origins.get(name), days * DAY_S)
        return dates

    @cached_property
    def bump_failures(self) -> Failures:
        channels = [self.config.channels[name] for name in self._bump_days]
        return bumps.failures(self.bump_tests, channels, self.config.outputs.values())

    @cached_property
    def _bump_days(self) -> dict[str, float]:
        """Return the days between the tests of each channel that can have one."""
        found = {name: bump_days(each, self.config.settings) for name, each in self.config.sensed.items()}
        return {name: days for name, days in found.items() if days}

    @cached_property
    def _last_due(self) -> Due:
        return Due()

    @cached_property
    def _applied_calibrations(self) -> dict[str, Calibration]:
        found = {name: calibration.find(self.calibrations, c) for name, c in self.config.sensed.items()}
        return {name: each for name, each in found.items() if each}

    def poor_models(self) -> list[Model]:
        """Return those of its model and its forecast that should not be relied on."""
        models = [part.model for part in (self.grader, self.forecaster) if part]
        return [model for model in models if model.card.distrust]

    @cached_property
    def model_lines(self) -> list[str | Table]:
        """Return the model and the forecast in words, for the console's `model`."""
        lines: list[str | Table] = [
            self.troubles[key] for key in ("model", "forecast") if key in self.troubles
        ]
        if self.grader:
            lines += summarise(self.grader.model)
        if forecast := self.forecaster:
            lines.append(
                f"A forecast is running: the highest {forecast.target.name} within {forecast.horizon.horizon_s:g} s."
            )
            lines += fact_lines(forecast.model)
        return lines or ["There is no model: the limits work alone."]

    def events(self, before: "LoadedConfig | None", by: str = "") -> list[Event]:
        """Return what an auditor needs to know of it: all at a start, and after that what changed."""
        old = before._facts() if before else {}
        new = self._facts()
        changed = [structs.replace(fact, by=by) for key, fact in new.items() if old.get(key) != fact]
        removed = [Event("setting", f"{key} is removed", by=by) for key in old if key not in new]
        return changed + removed

    def _facts(self) -> dict[str, Event]:
        channels = self.config.channels.values()
        text = f"config {self.config.digest}: {'; '.join(map(_limits_text, channels))}"
        waivers = {channel.name: channel.waiver for channel in channels if channel.waiver}
        feedbacks = {name: each.feedback for name, each in self.config.outputs.items() if each.feedback}
        data = Details(
            waivers=waivers,
            limits=self.config.limit_records(),
            trips=self.config.trips(),
            feedbacks=feedbacks,
        )
        facts = {"config": Event("setting", text, data=data)}
        if self.grader:
            model = self.grader.model
            table = model.card.origin.get("table", "a table")
            facts["the model"] = self._model_event(model, f"model {short_checksum(model)}, from {table}")
        if self.candidate:
            model = self.candidate.model
            facts["the candidate"] = self._model_event(model, f"candidate {short_checksum(model)}, in shadow")
        elif self.candidate_trouble:
            facts["the candidate"] = Event("model", self.candidate_trouble)
        if self.forecaster:
            model = self.forecaster.model
            facts["the forecast"] = self._model_event(model, f"forecast {short_checksum(model)}")
        for name, each in self._applied_calibrations.items():
            note = each.test.note if each.test else ""
            data = Details(unit=each.sensor[2], test=each.test, passed=not each.failed, note=note)
            text = each.text(self.config.channels[name])
            facts[f"the calibration of {name}"] = Event("calibration", text, (name,), data=data)
        return facts

    def _model_event(self, model: Model, text: str) -> Event:
        poor = poor_text(model, self.config)
        return Event("model", f"{text}: {poor}" if poor else text)


def _first_dates(origin: Origin | None, interval_s: float) -> tuple[float, float]:
    """Return the dates of a channel's first test: it is due at once, and late after a whole interval."""
    return AT_ONCE, origin.first_used + interval_s if origin else math.inf


def _limits_text(channel: Channel) -> str:
    limits = ", ".join(f"{limit.level} {limit.text(channel.unit)}" for limit in channel.limits)
    waiver = f" (waiver: {channel.waiver})" if channel.waiver else ""
    return f"{channel.name} {limits or 'has no limit'}{waiver}"


def load_config(path: Path, simulate: bool) -> LoadedConfig:
    """Read a config and load the files that it names, for the daemon.

    A mistake in the config raises UserError. A damaged file or a refused model goes in `troubles`, since it is
    no reason to leave the air unwatched.
    """
    config = read_config(path)
    grader = forecaster = None
    folder = StateFolder(config.state_dir, simulate)
    calibrations = {}
    bump_tests = {}
    troubles = {}
    try:
        grader = load_grader(config)
    except DamagedModel as error:
        troubles["model"] = f"the model is not running: {error}"
    except PoorModel as error:
        troubles["model"] = f"the model is refused: {error}"
    try:
        forecaster = load_forecaster(config, grader)
    except DamagedModel as error:
        troubles["forecast"] = f"the forecast is not running: {error}"
    except PoorModel as error:
        troubles["forecast"] = f"the forecast is refused: {error}"
    try:
        calibrations = calibration.load(folder.calibration, config.channels.values())
    except UserError as error:
        troubles["calibration"] = f"the calibrations cannot be read: {error}"
    try:
        bump_tests = bumps.load(folder.bumps)
    except UserError as error:
        troubles[bumps.TROUBLE] = f"the bump tests cannot be read: {error}"
    return LoadedConfig(
        config, grader, forecaster, calibrations, troubles, bump_tests=bump_tests
    ).with_candidate()


def load_strictly(path: Path, *, allow_poor: bool = False) -> LoadedConfig:
    """Read a config and load its models, for a check or a replay.

    Any damage is an error. No calibration applies, since logs are already corrected.
    `allow_poor` is for work on a log, where a poor model can switch nothing.
    """
    config = read_config(path)
    grader = load_grader(config, allow_poor=allow_poor)
    return LoadedConfig(config, grader, load_forecaster(config, grader, allow_poor=allow_poor), {})
