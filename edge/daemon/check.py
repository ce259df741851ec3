"""`edge-daemon check`: describing a config in words."""

import math
import re
from importlib.util import find_spec
from pathlib import Path

from edge.config.acceptance import poor_text
from edge.config.advice import output_advice
from edge.config.gateway import Config
from edge.config.limit_table import limit_lines
from edge.config.loaded import LoadedConfig, load_strictly
from edge.config.marks import MARK, marked_lines
from edge.config.review import every_mistake
from edge.errors import install_hint
from edge.monitor.plan.models import Feed, Forecaster, Grader
from edge.text import amount, columns, lay_out

MAX_SHOWN_MARKS = 40


def check_lines(path: Path) -> list[str]:
    """Return a description of the config and its model. Raises UserError with all the mistakes in either."""
    with every_mistake(path):
        loaded = load_strictly(path)
    config = loaded.config
    sections = [_device_lines(config), lay_out(limit_lines(config.channels.values()))]
    if config.outputs:
        sections.append(_output_lines(config))
    sections.append(_model_lines(loaded))
    sections += [link.describe() for link in loaded.make_links().values()]
    if marks := _mark_lines(path):
        sections.append(marks)

    lines = []
    for section in sections:
        lines += [*section, ""]
    budget_ms = config.settings.latency_budget_ms
    return [
        *lines,
        f"{path} is valid. The latency budget is {budget_ms:g} ms, and state_dir is {config.state_dir}",
    ]


def _mark_lines(path: Path) -> list[str]:
    """Return what is still to be settled in a first config."""
    marked = marked_lines(path)
    lines = [f"Lines that still say {MARK}: {len(marked)}"] if marked else []
    for number, line in list(marked.items())[:MAX_SHOWN_MARKS]:
        shown = re.sub(r"\{.*\}", "{ ... }", line)  # an inline table is too long to show
        lines.append(f"  line {number}: {shown}")
    if len(marked) > MAX_SHOWN_MARKS:
        lines.append("  ...")
    return lines


def _device_lines(config: Config) -> list[str]:
    rows = [["device", "driver", "at", "stale after", "warm-up"]]
    for name, device in config.devices.items():
        rows.append(
            [name, device.driver, device.location(), f"{device.stale_s:g} s", f"{device.warmup_s:g} s"]
        )
    lines = columns(rows)
    remote = [name for name, table in config.settings.devices.items() if "host" in table]
    if remote and find_spec("pymodbus") is None:
        lines.append(f"{', '.join(remote)} cannot be read from here: {install_hint('pymodbus', 'scada')}")
    return lines


def _output_lines(config: Config) -> list[str]:
    rows = [["output", "role", "at", "channels"]]
    for output in config.outputs.values():
        role = f"{output.role}, manual reset" if output.manual else output.role
        if output.feedback:
            role += f", feedback {output.feedback}"
        place = f"{output.device} relay {output.relay}"
        rows.append([output.name, role, place, " ".join(sorted(output.channels))])
    return columns(rows) + output_advice(config)


def _model_lines(loaded: LoadedConfig) -> list[str]:
    lines = _grader_lines(loaded.grader) if loaded.grader else ["No model: the limits work alone."]
    if forecaster := loaded.forecaster:
        horizon_s = forecaster.horizon.horizon_s
        lines.append(f"Forecast: the highest {forecaster.target.name} within {horizon_s:g} s.")
        lines += _trigger_advice(forecaster)
    return lines + [poor_text(model, loaded.config) for model in loaded.poor_models()]


def _trigger_advice(forecaster: Forecaster) -> list[str]:
    """Return a line if the forecast's trigger was tuned for none of its channel's limits."""
    trigger, target = forecaster.model.card.trigger, forecaster.target
    limits = [limit.value for limit in target.limits if limit.side == "high"]
    if not trigger or not limits:
        return []
    tuned_for = forecaster.in_target_unit(trigger.limit)
    if any(math.isclose(tuned_for, limit, rel_tol=1e-5) for limit in limits):
        return []
    return [
        f"Its trigger was tuned for {amount(tuned_for, target.unit)}, which is no limit of {target.name}, so it "
        f"may warn late or not at all. Train it again with a --limit of {amount(min(limits), target.unit)}."
    ]


def _grader_lines(grader: Grader) -> list[str]:
    def listed(labels: frozenset[str]) -> str:
        return ", ".join(label for label in grader.model.labels if label in labels) or "none"

    rows = [["model input", "unit", "from"]]
    for model_input, feed in zip(grader.model.card.inputs, grader.feeds, strict=True):
        rows.append([model_input.name, model_input.unit, _sources_text(feed)])
    classes = f"Classes that warn: {listed(grader.warning)}. Classes that alarm: {listed(grader.alarm)}."
    return [*columns(rows), classes]


def _sources_text(feed: Feed) -> str:
    sources = [
        name if conversion.scale == 1 else f"{name} x {conversion.scale:g}"
        for name, conversion in feed.sources.items()
    ]
    if len(sources) > 1:
        return f"the worst of {', '.join(sources)}"
    return sources[0] if sources else "a constant"
